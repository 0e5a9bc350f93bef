#include "clients/assets/humanoid/shape.h"

// Left and right differ by less than this share, and a limb's two bones by less than this factor.
#define SYMMETRY 0.15
#define BONE_RATIO 2.0
// The least cosine between a leg and straight down.
#define UPRIGHT 0.8

enum { LIMB_JOINTS = 3 };

static vec3 place(const character_asset *asset, int32_t node) {
    return asset->nodes[node].world.origin;
}

static double distance(const character_asset *asset, int32_t a, int32_t b) {
    return vec3_distance(place(asset, a), place(asset, b));
}

// The bone farthest along `direction`, of those above `floor`.
static int32_t farthest(const character_asset *asset, vec3 direction, double floor) {
    int32_t best = -1;
    for (int32_t node = 0; node < (int32_t)asset->node_count; node++) {
        if ((asset->is_joint && !asset->is_joint[node]) || asset->bones[node].parent < 0 ||
            place(asset, node).y < floor)
            continue;
        if (best < 0 || vec3_dot(vec3_sub(place(asset, node), place(asset, best)), direction) > 0)
            best = node;
    }
    return best;
}

// On the way from `tip` up to `trunk`, the two longest bones in a row.
static bool find_limb(const character_asset *asset, int32_t trunk, int32_t tip, int32_t *joints) {
    double best = 0;
    for (int32_t end = tip; end != trunk; end = asset->bones[end].parent) {
        int32_t middle = asset->bones[end].parent;
        int32_t root = middle == trunk ? trunk : asset->bones[middle].parent;
        if (root == trunk) break;
        double upper = distance(asset, root, middle), lower = distance(asset, middle, end);
        if (fmin(upper, lower) <= best || fmax(upper, lower) > BONE_RATIO * fmin(upper, lower))
            continue;
        best = fmin(upper, lower);
        joints[0] = root;
        joints[1] = middle;
        joints[2] = end;
    }
    return best > 0;
}

// The first of the pair lies towards +X.
static bool find_pair(const character_asset *asset, vec3 direction, double floor,
                      int32_t joints[SIDES][LIMB_JOINTS], int32_t *tips) {
    tips[0] = farthest(asset, direction, floor);
    tips[1] = farthest(asset, (vec3){-direction.x, direction.y, direction.z}, floor);
    int32_t trunk = nodes_common_ancestor(asset, tips[0], tips[1]);
    if (trunk < 0 || !find_limb(asset, trunk, tips[0], joints[0]) ||
        !find_limb(asset, trunk, tips[1], joints[1]))
        return false;
    double one = distance(asset, joints[0][0], joints[0][2]);
    return fabs(one - distance(asset, joints[1][0], joints[1][2])) < SYMMETRY * one;
}

bool shape_find_limbs(const character_asset *asset, humanoid_map *map) {
    int32_t legs[SIDES][LIMB_JOINTS], arms[SIDES][LIMB_JOINTS], toes[SIDES], fingers[SIDES];
    if (!find_pair(asset, (vec3){0.3, -1, 0}, -INFINITY, legs, toes)) return false;
    vec3 thigh = place(asset, legs[0][0]), ankle = place(asset, legs[0][2]);
    if (vec3_unit(vec3_sub(thigh, ankle)).y < UPRIGHT ||
        !find_pair(asset, (vec3){1, 0, 0}, (thigh.y + ankle.y) / 2, arms, fingers))
        return false;
    if (node_is_above(asset, arms[0][0], toes[0]) || node_is_above(asset, legs[0][0], fingers[0]))
        return false;
    vec3 torso = vec3_sub(place(asset, arms[0][0]), thigh);
    if (vec3_unit((vec3){0, torso.y, torso.z}).y < UPRIGHT) return false;
    // The toes point forwards.
    bool faces_back = place(asset, toes[0]).z < ankle.z - 0.02 * vec3_distance(thigh, ankle);
    for (int side = 0; side < SIDES; side++) {
        for (int joint = 0; joint < LIMB_JOINTS; joint++) {
            int32_t *leg = &map->nodes[role_on(side, ROLE_UPPER_LEG + joint)];
            int32_t *arm = &map->nodes[role_on(side, ROLE_UPPER_ARM + joint)];
            if (*leg < 0) *leg = legs[side != faces_back][joint];
            if (*arm < 0) *arm = arms[side != faces_back][joint];
        }
    }
    return true;
}

// The neck rises from the chest, and ends where the bones fork or stop rising.
int32_t shape_find_head(const character_asset *asset, const humanoid_map *map) {
    enum { MOST_NECK_BONES = 2 };
    int32_t left = map->nodes[ROLE_UPPER_ARM],
            right = map->nodes[role_on(SIDE_RIGHT, ROLE_UPPER_ARM)];
    int32_t chest = nodes_common_ancestor(asset, left, right), head = -1;
    if (chest < 0) return -1;
    for (int32_t node = asset->nodes[chest].first_child; node >= 0;
         node = asset->nodes[node].next_sibling)
        if (place(asset, node).y > place(asset, head < 0 ? chest : head).y &&
            !node_is_above(asset, node, left) && !node_is_above(asset, node, right))
            head = node;
    for (int step = 0; head >= 0 && step < MOST_NECK_BONES; step++) {
        int32_t child = asset->nodes[head].first_child;
        if (child < 0 || asset->nodes[child].next_sibling >= 0 ||
            place(asset, child).y <= place(asset, head).y)
            break;
        // A last bone far above the neck marks the top of the head.
        if (step > 0 && asset->nodes[child].first_child < 0 &&
            distance(asset, head, child) > 1.3 * distance(asset, head, asset->bones[head].parent))
            break;
        head = child;
    }
    return head;
}
