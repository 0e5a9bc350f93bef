#include "clients/assets/humanoid/roles.h"

#include <string.h>

#define FINGER(name) name "Proximal", name "Intermediate", name "Distal"
#define SIDE(side)                                                                             \
    side "Eye", side "UpperLeg", side "LowerLeg", side "Foot", side "Toes", side "Shoulder",   \
        side "UpperArm", side "LowerArm", side "Hand", side "ThumbMetacarpal",                 \
        side "ThumbProximal", side "ThumbDistal", FINGER(side "Index"), FINGER(side "Middle"), \
        FINGER(side "Ring"), FINGER(side "Little")

static const char *const names[ROLES] = {
    "hips", "spine", "chest", "upperChest", "neck", "head", "jaw", SIDE("left"), SIDE("right"),
};

const char *role_name(int role) { return names[role]; }

int role_named(const char *name) {
    for (int role = 0; role < ROLES; role++)
        if (strcmp(name, names[role]) == 0) return role;
    return -1;
}

humanoid_map humanoid_empty(void) {
    humanoid_map map = {.source = ROLES_FROM_NAMES};
    for (int role = 0; role < ROLES; role++) map.nodes[role] = -1;
    return map;
}

int humanoid_missing_role(const humanoid_map *map) {
    static const int limbs[] = {ROLE_UPPER_LEG, ROLE_LOWER_LEG, ROLE_FOOT,
                                ROLE_UPPER_ARM, ROLE_LOWER_ARM, ROLE_HAND};
    for (size_t i = 0; i < sizeof limbs / sizeof *limbs; i++)
        for (int side = 0; side < SIDES; side++)
            if (map->nodes[role_on(side, limbs[i])] < 0) return role_on(side, limbs[i]);
    return map->nodes[ROLE_HIPS] < 0 ? ROLE_HIPS : map->nodes[ROLE_HEAD] < 0 ? ROLE_HEAD : -1;
}

bool node_is_above(const character_asset *asset, int32_t ancestor, int32_t node) {
    while (node >= 0 && node != ancestor) node = asset->bones[node].parent;
    return node >= 0;
}

static int depth_of(const character_asset *asset, int32_t node) {
    int depth = 0;
    for (; node >= 0; node = asset->bones[node].parent) depth++;
    return depth;
}

int32_t nodes_common_ancestor(const character_asset *asset, int32_t a, int32_t b) {
    int lead = depth_of(asset, a) - depth_of(asset, b);
    for (; lead > 0; lead--) a = asset->bones[a].parent;
    for (; lead < 0; lead++) b = asset->bones[b].parent;
    for (; a != b; b = asset->bones[b].parent) a = asset->bones[a].parent;
    return a;
}
