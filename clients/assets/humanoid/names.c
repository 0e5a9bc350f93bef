#include "clients/assets/humanoid/names.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

// A limb's joints are at most this many nodes apart, with twist bones between.
enum { STEM_BYTES = 96, MAX_NODES_BETWEEN = 6, NO_SIDE = SIDES };

// "mixamorig:LeftForeArm" and "DEF-forearm.L.001" both have the stem "forearm", on the left.
typedef struct {
    char stem[STEM_BYTES];
    int side;
} bone_name;

// Lists of words, each between two spaces.
static const char prefixes[] = " mixamorig bip biped valve j c b bn def org jnt joint bone cc base "
                               "character sk skel bind m x ";
static const char heads[] = " head 頭 ";
static const char *const limbs[][3] = {
    {" upleg upperleg legupper thigh thighbend thighstretch leg hip femur 足 足d ",
     " leg lowerleg lowleg leglower calf shin legstretch knee tibia ひざ ひざd 膝 ",
     " foot ankle 足首 足首d "},
    {" arm upperarm uparm armupper armstretch shoulder shldr shldrbend humerus 腕 ",
     " forearm lowerarm lowarm armlower forearmbend forearmstretch elbow radius ひじ 肘 ",
     " hand wrist 手首 "},
};
static const char toes[] = " toe toes toebase ball つま先 足先ex ";
static const char *const fingers[FINGERS][3] = {
    {"thumb", "親指"}, {"index", "人指", "人差"},   {"mid", "中指"},
    {"ring", "薬指"},  {"little", "pinky", "小指"},
};

const char *name_without_namespace(const char *name) {
    for (const char *mark; (mark = strpbrk(name, ":|")) && mark[1];) name = mark + 1;
    return name;
}

static bool is_among(const char *word, const char *list) {
    char spaced[STEM_BYTES + 2];
    snprintf(spaced, sizeof spaced, " %s ", word);
    return strstr(list, spaced) != NULL;
}

static bool is_letter(char byte) { return isalpha((unsigned char)byte) || byte & 0x80; }
static bool is_upper(char byte) { return isupper((unsigned char)byte); }
static bool is_lower(char byte) { return islower((unsigned char)byte); }

static size_t word_size(const char *at) {
    if (strncmp(at, "左", strlen("左")) == 0 || strncmp(at, "右", strlen("右")) == 0)
        return strlen("左");
    size_t size = 1;
    while (is_letter(at[size]) &&
           !(is_upper(at[size]) && (is_lower(at[size - 1]) || is_lower(at[size + 1]))))
        size++;
    return size;
}

static bone_name parse_name(const character_asset *asset, int32_t node) {
    bone_name name = {.side = NO_SIDE};
    const char *label = asset->nodes[node].label;
    size_t used = 0;
    for (const char *at = label ? name_without_namespace(label) : ""; *at;) {
        if (!is_letter(*at)) {
            at++;
            continue;
        }
        size_t size = word_size(at);
        if (used + size >= STEM_BYTES) return (bone_name){.side = NO_SIDE};
        char *word = name.stem + used;
        for (size_t i = 0; i < size; i++) word[i] = (char)tolower((unsigned char)*at++);
        word[size] = '\0';
        if (is_among(word, " l left 左 "))
            name.side = SIDE_LEFT;
        else if (is_among(word, " r right 右 "))
            name.side = SIDE_RIGHT;
        else if (!is_among(word, prefixes))
            used += size;
        name.stem[used] = '\0';
    }
    // As in "lhand" and "LEFTHAND".
    static const char *const marks[] = {"left", "right", "l", "r"};
    for (int i = 0; name.side == NO_SIDE && i < 4; i++) {
        const char *rest = name.stem + strlen(marks[i]);
        if (strncmp(name.stem, marks[i], strlen(marks[i])) != 0) continue;
        bool is_limb = is_among(rest, toes);
        for (int part = 0; part < 6; part++) is_limb |= is_among(rest, limbs[part / 3][part % 3]);
        if (!is_limb) continue;
        memmove(name.stem, rest, strlen(rest) + 1);
        name.side = i % SIDES;
    }
    return name;
}

static bool is_named(const character_asset *asset, int32_t node, int side, const char *stems) {
    bone_name name = parse_name(asset, node);
    return name.side == side && is_among(name.stem, stems);
}

// The nearest ancestor with one of the stems. Of a bone in segments, it is the first segment.
static int32_t find_above(const character_asset *asset, int32_t node, int side, const char *stems) {
    for (int step = 0; node >= 0 && step < MAX_NODES_BETWEEN; step++) {
        node = asset->bones[node].parent;
        if (node < 0 || !is_named(asset, node, side, stems)) continue;
        bone_name name = parse_name(asset, node);
        for (int32_t above; step++ < MAX_NODES_BETWEEN &&
                            (above = asset->bones[node].parent) >= 0 &&
                            strcmp(parse_name(asset, above).stem, name.stem) == 0;)
            node = above;
        return node;
    }
    return -1;
}

// A rig may hold a limb twice, for control and for the skin. The skin's is the better.
static bool deforms(const character_asset *asset, int32_t node) {
    return !asset->is_joint || asset->is_joint[node];
}

static void find_limb(const character_asset *asset, int side, const char *const *stems,
                      int32_t *roles) {
    int32_t best[3] = {-1, -1, -1};
    for (uint32_t i = 0; i < asset->node_count; i++) {
        int32_t end = (int32_t)asset->order[i];
        if (roles[2] >= 0 ? end != roles[2] : !is_named(asset, end, side, stems[2])) continue;
        int32_t middle = roles[1] >= 0 ? roles[1] : find_above(asset, end, side, stems[1]);
        int32_t root = roles[0] >= 0 ? roles[0] : find_above(asset, middle, side, stems[0]);
        if (middle >= 0 && root >= 0 &&
            (best[2] < 0 || deforms(asset, end) > deforms(asset, best[2])))
            memcpy(best, (int32_t[]){root, middle, end}, sizeof best);
    }
    if (best[2] >= 0) memcpy(roles, best, sizeof best);
}

void names_find_limbs(const character_asset *asset, humanoid_map *map) {
    for (int side = 0; side < SIDES; side++) {
        find_limb(asset, side, limbs[0], &map->nodes[role_on(side, ROLE_UPPER_LEG)]);
        find_limb(asset, side, limbs[1], &map->nodes[role_on(side, ROLE_UPPER_ARM)]);
    }
    int32_t chest = nodes_common_ancestor(asset, map->nodes[ROLE_UPPER_ARM],
                                          map->nodes[role_on(SIDE_RIGHT, ROLE_UPPER_ARM)]);
    for (uint32_t i = 0; chest >= 0 && map->nodes[ROLE_HEAD] < 0 && i < asset->node_count; i++) {
        int32_t node = (int32_t)asset->order[i];
        if (is_named(asset, node, NO_SIDE, heads) && !asset->nodes[node].has_mesh &&
            node_is_above(asset, chest, node))
            map->nodes[ROLE_HEAD] = node;
    }
}

static bool hangs_near(const character_asset *asset, int32_t ancestor, int32_t node) {
    for (int step = 0; node >= 0 && step < MAX_NODES_BETWEEN; step++)
        if ((node = asset->bones[node].parent) == ancestor) return ancestor >= 0;
    return false;
}

static int finger_of(const char *stem) {
    for (int finger = 0; finger < FINGERS; finger++)
        for (int i = 0; i < 3 && fingers[finger][i]; i++)
            if (strstr(stem, fingers[finger][i]))
                return finger > 0 && (strstr(stem, "carpal") || strstr(stem, "palm")) ? -1 : finger;
    return -1;
}

static void add_finger(const character_asset *asset, int32_t node, int32_t *roles) {
    for (int bone = 0; bone < FINGER_BONES && node >= 0; bone++) {
        const char *label = asset->nodes[node].label;
        if (roles[bone] >= 0 || (label && (strstr(label, "_end") || strstr(label, "先")))) return;
        roles[bone] = node;
        node = asset->nodes[node].first_child;
    }
}

void names_find_extremities(const character_asset *asset, humanoid_map *map) {
    int32_t *nodes = map->nodes;
    for (uint32_t i = 0; i < asset->node_count; i++) {
        int32_t node = (int32_t)asset->order[i];
        if (asset->nodes[node].has_mesh) continue;
        bone_name name = parse_name(asset, node);
        bool on_head = hangs_near(asset, nodes[ROLE_HEAD], node);
        if (on_head && nodes[ROLE_JAW] < 0 && is_among(name.stem, " jaw ")) nodes[ROLE_JAW] = node;
        for (int side = 0; side < SIDES; side++) {
            int32_t *own = nodes + role_on(side, 0);
            if (on_head && own[ROLE_EYE] < 0 && name.side == side &&
                is_among(name.stem, " eye adjfaceeye 目 "))
                own[ROLE_EYE] = node;
            if (own[ROLE_TOES] < 0 && is_among(name.stem, toes) &&
                hangs_near(asset, own[ROLE_FOOT], node))
                own[ROLE_TOES] = node;
            int finger = finger_of(name.stem);
            if (finger >= 0 && hangs_near(asset, own[ROLE_HAND], node))
                add_finger(asset, node, own + ROLE_FINGERS + (ptrdiff_t)finger * FINGER_BONES);
        }
    }
}
