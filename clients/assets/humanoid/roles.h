// Which node of a skeleton is which part of a human body. The roles are VRM 1.0's.
#ifndef SINEW_ASSETS_HUMANOID_ROLES_H
#define SINEW_ASSETS_HUMANOID_ROLES_H

#include "clients/assets/asset.h"

enum { FINGERS = 5, FINGER_BONES = 3 };

typedef enum { SIDE_LEFT, SIDE_RIGHT, SIDES } body_side;

// Those from ROLE_EYE on are the left side's; role_on() gives either.
typedef enum {
    ROLE_HIPS,
    ROLE_SPINE,
    ROLE_CHEST,
    ROLE_UPPER_CHEST,
    ROLE_NECK,
    ROLE_HEAD,
    ROLE_JAW,
    ROLE_EYE,
    ROLE_UPPER_LEG,
    ROLE_LOWER_LEG,
    ROLE_FOOT,
    ROLE_TOES,
    ROLE_SHOULDER,
    ROLE_UPPER_ARM,
    ROLE_LOWER_ARM,
    ROLE_HAND,
    ROLE_FINGERS, // thumb first, each from its root
    ROLES_A_SIDE = ROLE_FINGERS + FINGERS * FINGER_BONES - ROLE_EYE,
    ROLES = ROLE_EYE + SIDES * ROLES_A_SIDE,
} humanoid_role;

typedef enum { ROLES_DECLARED, ROLES_FROM_NAMES, ROLES_FROM_SHAPE } roles_source;

typedef struct {
    int32_t nodes[ROLES]; // -1: none
    roles_source source;
    // The pose by which the body is judged and measured: at rest, unless only another stands
    // neutrally. `pose` is NULL for the rest pose.
    const sinew_transform *pose;
    const affine *world;
    bool is_neutral; // it stands with straight legs, and the same on both sides
} humanoid_map;

static inline int role_on(int side, int role) { return role + side * ROLES_A_SIDE; }

// Such as "leftUpperLeg".
const char *role_name(int role);
// -1 if there is none.
int role_named(const char *name);

humanoid_map humanoid_empty(void);
// The first role that retargeting needs and the map lacks, or -1: the hips, the head, and the three
// bones of each limb.
int humanoid_missing_role(const humanoid_map *map);

// A node counts as above itself.
bool node_is_above(const character_asset *asset, int32_t ancestor, int32_t node);
// The lowest node above both, or -1.
int32_t nodes_common_ancestor(const character_asset *asset, int32_t a, int32_t b);

#endif
