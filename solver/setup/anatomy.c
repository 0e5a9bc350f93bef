// Marks the body, and divides it into regions. A humanoid map says it outright. Without one, names
// decide where they say anything, and the shape of the skeleton where they do not.
#include "solver/setup/figure.h"

#include <string.h>

// Of a bone's subtree.
typedef struct {
    double lowest, widest; // the least height, and the greatest distance from the middle
    double length;         // along the longest path from the bone
    double loose_skin;     // what it shares with bones outside it that are not above it
    bool has_left_limb, has_right_limb; // among the bone's children
    bool bears_head;
    bool has_limbs_above, has_limbs_below;
} outline;

const char *sinew_setup_region_name(region part) {
    static const char *const names[REGION_COUNT] = {"hips", "torso", "head",     "thighs", "shins",
                                                    "feet", "arms",  "forearms", "hands"};
    return names[part];
}

static bool is_present(const figure *it, int32_t bone) {
    return it->sample_count ? it->bones[bone].skin_below > 0 : it->bones[bone].is_eligible;
}

static double off_middle(const figure *it, int32_t bone) {
    return vec3_dot(origin_of(it, bone), it->side) - it->middle;
}

static bool is_central(const figure *it, int32_t bone) {
    return fabs(off_middle(it, bone)) < 0.02 * it->height;
}

static void measure_extent(figure *it) {
    const vec3 axes[3] = {it->up, vec3_cross(it->side, it->up), it->side};
    double least[3] = {INFINITY, INFINITY, INFINITY}, most[3] = {-INFINITY, -INFINITY, -INFINITY};
    for (uint32_t i = 0; i < it->sample_count + it->bone_count; i++) {
        bool is_bone = i < it->bone_count;
        if (is_bone && (it->sample_count ? it->bones[i].skin == 0 : !it->bones[i].is_eligible))
            continue;
        vec3 at = is_bone ? it->bones[i].rest.origin : it->samples[i - it->bone_count].at;
        for (int axis = 0; axis < 3; axis++) {
            least[axis] = fmin(least[axis], vec3_dot(at, axes[axis]));
            most[axis] = fmax(most[axis], vec3_dot(at, axes[axis]));
        }
    }
    // Its width is mostly arms or wings, and counts by half.
    it->size = fmax(fmax(most[0] - least[0], most[1] - least[1]), (most[2] - least[2]) / 2);
    it->floor = it->size >= 0 ? least[0] : 0;
    if (!(it->size > 0)) it->size = 1;
    it->height = fmax(most[0] - least[0], 0.3 * it->size);
    // The last bone that carries nearly all the skin, or without skin the first.
    for (uint32_t rank = 0, found = 0; rank < it->bone_count; rank++) {
        const figure_bone *bone = &it->bones[bone_at(it, rank)];
        if (it->sample_count ? bone->skin_below > 0.9 * it->sample_count
                             : bone->is_eligible && !found++)
            it->middle = vec3_dot(bone->rest.origin, it->side);
    }
}

// With a map

static bool role_region(const char *role, region *found) {
    static const struct {
        const char *ending;
        region part;
    } roles[] = {
        {"hips", REGION_HIPS},       {"spine", REGION_TORSO},      {"hest", REGION_TORSO},
        {"neck", REGION_HEAD},       {"head", REGION_HEAD},        {"Eye", REGION_HEAD},
        {"jaw", REGION_HEAD},        {"UpperLeg", REGION_THIGH},   {"LowerLeg", REGION_SHIN},
        {"Foot", REGION_FOOT},       {"Toes", REGION_FOOT},        {"Shoulder", REGION_ARM},
        {"UpperArm", REGION_ARM},    {"LowerArm", REGION_FOREARM}, {"Hand", REGION_HAND},
        {"Metacarpal", REGION_HAND}, {"Proximal", REGION_HAND},    {"Intermediate", REGION_HAND},
        {"Distal", REGION_HAND},
    };
    size_t length = strlen(role);
    for (size_t i = 0; i < sizeof roles / sizeof *roles; i++) {
        size_t ending = strlen(roles[i].ending);
        *found = roles[i].part;
        if (length >= ending && strcmp(role + length - ending, roles[i].ending) == 0) return true;
    }
    return false;
}

bool sinew_is_humanoid_role(const char *role) { return role_region(role, &(region){0}); }

static bool read_map(figure *it) {
    int32_t thighs[2] = {NONE, NONE};
    for (uint32_t i = 0; i < it->def->role_count; i++) {
        const sinew_role_def *role = &it->def->humanoid[i];
        int32_t index = sinew_setup_find_bone(it, role->bone, "humanoid");
        if (index == NONE) return false;
        figure_bone *bone = &it->bones[index];
        if (!role_region(role->role, &bone->region))
            return sinew_fail(it->error, SINEW_INVALID_PARAMS,
                              "humanoid.%s: not a role of VRM, such as hips or leftUpperLeg",
                              role->role);
        bone->is_body = bone->has_role = true;
        if (bone->region == REGION_THIGH) thighs[role->role[0] == 'l'] = index;
    }
    if (thighs[0] == NONE || thighs[1] == NONE) return true;
    vec3 across = vec3_across(vec3_sub(origin_of(it, thighs[1]), origin_of(it, thighs[0])), it->up);
    if (vec3_length(across) > 0) it->side = vec3_unit(across);
    return true;
}

// Without one

// A gown's column reaches the floor as a leg does, but shares its skin with its neighbours.
static bool is_shaped_like_cloth(const figure *it, const outline *outlines, int32_t bone) {
    return it->bones[bone].naming != NAMED_LIMB &&
           outlines[bone].loose_skin > 0.22 * it->bones[bone].skin_below;
}

// A leg reaches the floor off the middle, and an arm far out to the side. An arm that hangs is told
// from a pigtail by the head above it.
static bool is_shaped_like_limb(const figure *it, const outline *outlines, int32_t top) {
    const outline *own = &outlines[top];
    if (is_shaped_like_cloth(it, outlines, top)) return false;
    bool is_arm = it->bones[top].naming == NAMED_LIMB ||
                  (outlines[it->bones[top].parent].bears_head && !is_central(it, top) &&
                   own->length > 0.15 * it->height);
    double least = own->lowest < 0.1 * it->height ? 0.02 : is_arm ? 0.1 : 0.22;
    return own->widest > least * it->height;
}

static bool bears_head(const figure *it, int32_t bone) {
    FOR_CHILDREN(child, it, bone) {
        vec3 way = vec3_unit(vec3_sub(origin_of(it, child), origin_of(it, bone)));
        if (is_central(it, child) && it->bones[child].naming != NAMED_SOFT &&
            vec3_dot(way, it->up) > 0.7 && it->bones[child].skin_below > 0.05 * it->sample_count)
            return true;
    }
    return false;
}

static double skin_shared_sideways(const figure *it, int32_t index) {
    double area = 0;
    for (const skin_bond *bond = it->bones[index].bonds; bond < it->bones[index].bonds + MOST_BONDS;
         bond++) {
        if (bond->area == 0 || is_below(it, bond->bone, index) || is_below(it, index, bond->bone))
            continue;
        // Fingers and twist bones share skin within their limb, close to where they part.
        if (it->bones[bond->bone].naming != NAMED_LIMB) area += bond->area;
    }
    return area;
}

static void draw_outlines(const figure *it, outline *outlines) {
    for (int32_t bone = 0; bone < (int32_t)it->bone_count; bone++)
        outlines[bone] = (outline){.lowest = height_of(it, origin_of(it, bone)),
                                   .widest = fabs(off_middle(it, bone)),
                                   .loose_skin = skin_shared_sideways(it, bone),
                                   .bears_head = bears_head(it, bone)};
    for (uint32_t rank = it->bone_count; rank-- > 0;) {
        int32_t bone = bone_at(it, rank), parent = it->bones[bone].parent;
        bone_naming naming = it->bones[bone].naming;
        if (parent == NONE || !is_present(it, bone) || naming == NAMED_SOFT ||
            naming == NAMED_CONTROL || is_shaped_like_cloth(it, outlines, bone))
            continue;
        outline *above = &outlines[parent], *own = &outlines[bone];
        above->lowest = fmin(above->lowest, own->lowest);
        above->widest = fmax(above->widest, own->widest);
        above->length = fmax(
            above->length, own->length + vec3_distance(origin_of(it, bone), origin_of(it, parent)));
        above->loose_skin += own->loose_skin;
        above->has_limbs_below |= own->has_limbs_below;
        if (own->has_limbs_below || !is_shaped_like_limb(it, outlines, bone)) continue;
        // A pelvis or a collar bone may start on the middle.
        int32_t outer = bone;
        for (int step = 0;
             step < 2 && is_central(it, outer) && it->bones[outer].first_child != NONE; step++)
            outer = it->bones[outer].first_child;
        if (is_central(it, outer)) continue;
        *(off_middle(it, outer) > 0 ? &above->has_left_limb : &above->has_right_limb) = true;
        above->has_limbs_below |=
            is_central(it, parent) && above->has_left_limb && above->has_right_limb;
    }
}

// A neck goes up or forward from between the limbs, and the head is the bone or two after it.
static bool is_shaped_like_neck(const figure *it, const outline *outlines, int32_t index) {
    const figure_bone *bone = &it->bones[index], *parent = &it->bones[bone->parent];
    vec3 way = vec3_unit(vec3_sub(bone->rest.origin, parent->rest.origin));
    if (!parent->is_body || !is_central(it, index) || vec3_dot(way, it->up) < -0.5) return false;
    // Forward is +Z where Y is up, and -Y where Z is.
    if (vec3_dot(way, vec3_cross(it->side, it->up)) < -0.4) return false;
    if (outlines[bone->parent].has_limbs_below)
        return outlines[index].has_limbs_above && bone->skin_below >= 0.03 * it->sample_count;
    if (parent->region != REGION_HEAD) return false;
    return it->sample_count ? bone->skin >= 0.03 * it->sample_count
                            : parent->parent != NONE && outlines[parent->parent].has_limbs_below;
}

// `top` is where the limb leaves the trunk.
static region region_in_limb(const figure *it, const outline *outlines, int32_t top, int32_t bone) {
    if (outlines[top].lowest < 0.1 * it->height) {
        double share = height_of(it, origin_of(it, bone)) / height_of(it, origin_of(it, top));
        return share > 0.75 ? REGION_THIGH : share > 0.25 ? REGION_SHIN : REGION_FOOT;
    }
    double share = 1 - outlines[bone].length / outlines[top].length;
    return share < 0.36 ? REGION_ARM : share < 0.7 ? REGION_FOREARM : REGION_HAND;
}

// The limb goes on through the child that reaches farthest. What else hangs from it may be a
// sleeve.
static bool continues_limb(const figure *it, const outline *outlines, int32_t bone) {
    int32_t parent = it->bones[bone].parent;
    if (it->bones[bone].naming == NAMED_LIMB) return true;
    if (!it->bones[parent].is_body || is_shaped_like_cloth(it, outlines, bone)) return false;
    bool goes_down = it->bones[parent].region <= REGION_FOOT;
    return goes_down ? outlines[bone].lowest <= outlines[parent].lowest
                     : outlines[bone].widest >= outlines[parent].widest;
}

static void guess_bone(figure *it, outline *outlines, int32_t *limb_tops, int32_t index) {
    figure_bone *bone = &it->bones[index];
    limb_tops[index] = NONE;
    if (bone->parent == NONE || !it->bones[bone->parent].is_eligible) {
        // The first joint of a skeleton carries all the rest.
        bone->is_body = bone->naming != NAMED_SOFT && bone->first_child != NONE;
        if (bone->parent == NONE) return;
    }
    const outline *above = &outlines[bone->parent];
    bool leaves_trunk = above->has_left_limb && above->has_right_limb && above->has_limbs_below;
    outlines[index].has_limbs_above = above->has_limbs_above || leaves_trunk;
    bone->region = it->bones[bone->parent].region;
    if (bone->naming == NAMED_SOFT || bone->naming == NAMED_CONTROL || !is_present(it, index))
        return;
    if (outlines[index].has_limbs_below) {
        bone->is_body = true;
        // MMD's upper body is a sibling of its hips, with no legs above it or below.
        bool bears_legs = outlines[index].lowest < 0.1 * it->height;
        bone->region = outlines[index].has_limbs_above || !bears_legs ? REGION_TORSO : REGION_HIPS;
    } else if (limb_tops[bone->parent] != NONE) {
        limb_tops[index] = limb_tops[bone->parent];
        bone->is_body = continues_limb(it, outlines, index);
    } else if (leaves_trunk && is_shaped_like_limb(it, outlines, index)) {
        limb_tops[index] = index;
        bone->is_body = true;
    } else if (bone->naming == NAMED_TRUNK ||
               (bone->naming == NAMED_NOTHING && is_shaped_like_neck(it, outlines, index))) {
        bone->is_body = true;
        if (outlines[index].has_limbs_above) bone->region = REGION_HEAD;
    }
    if (limb_tops[index] != NONE && bone->is_body)
        bone->region = region_in_limb(it, outlines, limb_tops[index], index);
}

static bool guess_body(figure *it) {
    outline *outlines = NULL;
    int32_t *limb_tops = NULL;
    if (!BORROW(it, outlines, it->bone_count) || !BORROW(it, limb_tops, it->bone_count))
        return false;
    draw_outlines(it, outlines);
    for (uint32_t rank = 0; rank < it->bone_count; rank++)
        guess_bone(it, outlines, limb_tops, bone_at(it, rank));
    return true;
}

// With or without

static void spread_regions(figure *it) {
    for (uint32_t rank = it->bone_count; rank-- > 0;) {
        const figure_bone *bone = &it->bones[bone_at(it, rank)];
        if (bone->is_body && bone->parent != NONE) it->bones[bone->parent].is_body = true;
    }
    for (uint32_t rank = 0; rank < it->bone_count; rank++) {
        int32_t index = bone_at(it, rank);
        figure_bone *bone = &it->bones[index];
        if (bone->is_body) bone->carrier = index;
        if (bone->parent == NONE) continue;
        if (!bone->is_body) bone->carrier = it->bones[bone->parent].carrier;
        if (!bone->is_body || (it->def->role_count && !bone->has_role))
            bone->region = it->bones[bone->parent].region;
    }
}

// A thigh is the highest bone above the knee from which the leg runs downwards.
static void find_thighs(figure *it) {
    for (int32_t knee = 0; knee < (int32_t)it->bone_count && it->thigh_count < MOST_THIGHS;
         knee++) {
        const figure_bone *bone = &it->bones[knee];
        if (!bone->is_body || bone->region != REGION_SHIN || bone->parent == NONE ||
            it->bones[bone->parent].region != REGION_THIGH)
            continue;
        int32_t thigh = bone->parent;
        while (!it->bones[thigh].has_role && it->bones[thigh].parent != NONE) {
            int32_t above = it->bones[thigh].parent;
            vec3 way = vec3_unit(vec3_sub(origin_of(it, thigh), origin_of(it, above)));
            if (it->bones[above].region != REGION_THIGH ||
                (!it->def->role_count && vec3_dot(way, it->up) > -0.9))
                break;
            thigh = above;
        }
        if (!(height_of(it, origin_of(it, thigh)) > height_of(it, bone->rest.origin))) continue;
        it->thighs[it->thigh_count] = thigh;
        it->knees[it->thigh_count++] = knee;
    }
}

bool sinew_setup_find_body(figure *it) {
    if (!read_map(it)) return false;
    measure_extent(it);
    if (it->def->role_count == 0 && !guess_body(it)) return false;
    spread_regions(it);
    find_thighs(it);
    return true;
}
