#include "clients/assets/humanoid/humanoid.h"

#include "clients/assets/bvh/bvh.h"
#include "clients/assets/humanoid/names.h"
#include "clients/assets/humanoid/shape.h"
#include "clients/assets/vrm/vrm.h"

#include <string.h>

// The least cosine between the spine and each leg, taken upwards.
#define IN_LINE 0.5
// The same between a bone and its partner's mirror image, and between a thigh and its shin.
#define SYMMETRIC 0.96
#define STRAIGHT_KNEE 0.8
// The hips lie within this share of a leg's length from the thighs.
#define HIPS_REACH 0.5

static void fill(humanoid_map *map, int role, int32_t node) {
    for (int other = 0; other < ROLES; other++)
        if (map->nodes[other] == node) return;
    if (map->nodes[role] < 0) map->nodes[role] = node;
}

// The node below `top` on the way to `node`, `steps` further down; -1 if that is past `node`.
static int32_t step_down(const character_asset *asset, int32_t top, int32_t node, int steps,
                         int *count) {
    *count = 0;
    if (top < 0 || !node_is_above(asset, top, node)) return -1;
    for (int32_t at = node; at != top; at = asset->bones[at].parent) ++*count;
    if (steps >= *count) return -1;
    for (int up = *count - 1; up > steps; up--) node = asset->bones[node].parent;
    return node;
}

// Names of the trunk differ from rig to rig, so its roles follow from where the limbs join.
static void find_trunk(const character_asset *asset, humanoid_map *map) {
    const int32_t *nodes = map->nodes;
    int32_t chest = nodes_common_ancestor(asset, nodes[ROLE_UPPER_ARM],
                                          nodes[role_on(SIDE_RIGHT, ROLE_UPPER_ARM)]);
    int32_t pelvis = nodes_common_ancestor(asset, nodes[ROLE_UPPER_LEG],
                                           nodes[role_on(SIDE_RIGHT, ROLE_UPPER_LEG)]);
    if (chest < 0 || pelvis < 0) return;
    fill(map, ROLE_HIPS, nodes_common_ancestor(asset, chest, pelvis));
    if (nodes[ROLE_HEAD] < 0) fill(map, ROLE_HEAD, shape_find_head(asset, map));
    int count;
    fill(map, ROLE_SPINE, step_down(asset, nodes[ROLE_HIPS], chest, 0, &count));
    if (count >= 2)
        fill(map, ROLE_CHEST, step_down(asset, nodes[ROLE_HIPS], chest, count / 2, &count));
    if (count >= 3) fill(map, ROLE_UPPER_CHEST, chest);
    fill(map, ROLE_NECK, step_down(asset, chest, nodes[ROLE_HEAD], 0, &count));
    for (int side = 0; side < SIDES; side++)
        fill(map, role_on(side, ROLE_SHOULDER),
             step_down(asset, chest, nodes[role_on(side, ROLE_UPPER_ARM)], 0, &count));
}

static bool refuse_role(const char *name, sinew_error *error) {
    sinew_spelling spelling = {.wanted = name};
    for (int role = 0; role < ROLES; role++) sinew_spelling_offer(&spelling, role_name(role));
    if (spelling.best)
        return asset_malformed(error, "no role is named %s; did you mean %s?", name, spelling.best);
    return asset_malformed(error, "no role is named %s; roles are VRM's, such as leftUpperArm",
                           name);
}

static bool correct(const character_asset *asset, json_object *corrections, humanoid_map *map,
                    sinew_error *error) {
    if (!corrections) return true;
    json_object_object_foreach(corrections, name, bone) {
        int role = role_named(name);
        if (role < 0) return refuse_role(name, error);
        if (bone && !json_text(bone))
            return asset_malformed(error, "%s: a bone's name or null is due", name);
        int32_t node = bone ? asset_find_node(asset, json_text(bone), error) : -1;
        if (bone && node < 0) return sinew_fail(error, error->code, "%s: %s", name, error->message);
        for (int other = 0; other < ROLES; other++)
            if (map->nodes[other] == node) map->nodes[other] = -1;
        map->nodes[role] = node;
    }
    return true;
}

static bool has_limbs(const humanoid_map *map) {
    return humanoid_missing_role(map) < ROLE_UPPER_LEG;
}

static vec3 joint(const humanoid_map *map, int side, int role) {
    return map->world[map->nodes[role_on(side, role)]].origin;
}

// From the joint of `role` to the next of its limb.
static vec3 direction(const humanoid_map *map, int side, int role) {
    return vec3_unit(vec3_sub(joint(map, side, role + 1), joint(map, side, role)));
}

static vec3 between_sides(const humanoid_map *map, int role) {
    return vec3_lerp(joint(map, SIDE_LEFT, role), joint(map, SIDE_RIGHT, role), 0.5);
}

static vec3 leftwards(const humanoid_map *map, int role) {
    return vec3_sub(joint(map, SIDE_LEFT, role), joint(map, SIDE_RIGHT, role));
}

bool humanoid_stands(const humanoid_map *map) {
    vec3 spine =
        vec3_unit(vec3_sub(between_sides(map, ROLE_UPPER_ARM), between_sides(map, ROLE_UPPER_LEG)));
    for (int side = 0; side < SIDES; side++) {
        vec3 leg = vec3_sub(joint(map, side, ROLE_UPPER_LEG), joint(map, side, ROLE_FOOT));
        if (!(vec3_dot(vec3_unit(leg), spine) > IN_LINE)) return false;
    }
    return true;
}

static bool stands_neutrally(const humanoid_map *map) {
    static const int bones[] = {ROLE_UPPER_LEG, ROLE_LOWER_LEG, ROLE_UPPER_ARM, ROLE_LOWER_ARM};
    vec3 across = vec3_unit(leftwards(map, ROLE_UPPER_ARM));
    for (size_t i = 0; i < sizeof bones / sizeof *bones; i++) {
        vec3 right = direction(map, SIDE_RIGHT, bones[i]);
        vec3 mirrored = vec3_move(right, across, -2 * vec3_dot(right, across));
        if (!(vec3_dot(direction(map, SIDE_LEFT, bones[i]), mirrored) > SYMMETRIC)) return false;
    }
    return humanoid_stands(map) &&
           vec3_dot(direction(map, SIDE_LEFT, ROLE_UPPER_LEG),
                    direction(map, SIDE_LEFT, ROLE_LOWER_LEG)) > STRAIGHT_KNEE;
}

static bool choose_pose(character_asset *asset, humanoid_map *map, sinew_error *error) {
    affine *rest, *world;
    sinew_transform *pose;
    if (!TAKE(&asset->memory, rest, asset->node_count, error)) return false;
    for (uint32_t node = 0; node < asset->node_count; node++) rest[node] = asset->nodes[node].world;
    map->world = rest;
    if (map->source == ROLES_DECLARED || humanoid_missing_role(map) >= 0) return true;
    if ((map->is_neutral = stands_neutrally(map))) return true;
    if (!TAKE(&asset->memory, world, asset->node_count, error) ||
        !TAKE(&asset->memory, pose, asset->node_count, error))
        return false;
    humanoid_map posed = *map;
    posed.pose = pose;
    posed.world = world;
    for (reference_pose kind = 0; kind < REFERENCE_POSES && !map->is_neutral; kind++) {
        if (!asset_read_reference(asset, kind, pose, error)) return false;
        asset_pose_world(asset, pose, world);
        if ((posed.is_neutral = stands_neutrally(&posed))) *map = posed;
    }
    return true;
}

static void guess(const character_asset *asset, humanoid_map *map) {
    names_find_limbs(asset, map);
    if (!has_limbs(map) && shape_find_limbs(asset, map)) {
        map->source = ROLES_FROM_SHAPE;
        names_find_limbs(asset, map);
    }
    find_trunk(asset, map);
    names_find_extremities(asset, map);
}

bool humanoid_find(character_asset *asset, json_object *corrections, humanoid_map *map,
                   sinew_error *error) {
    *map = humanoid_empty();
    json_object *declared = vrm_declared_roles(asset);
    json_object_object_foreach(declared, name, node) {
        if (role_named(name) >= 0) map->nodes[role_named(name)] = json_object_get_int(node);
    }
    json_object_put(declared);
    if (map->nodes[ROLE_HIPS] >= 0) map->source = ROLES_DECLARED;
    if (!correct(asset, corrections, map, error)) return false;
    if (map->source != ROLES_DECLARED) guess(asset, map);
    // Again, for the roles that are to stay empty.
    return correct(asset, corrections, map, error) && choose_pose(asset, map, error);
}

bool humanoid_is_usable(const character_asset *asset, const humanoid_map *map) {
    if (map->source == ROLES_DECLARED) return map->nodes[ROLE_HIPS] >= 0;
    return humanoid_missing_role(map) < 0 && (asset_is_bvh(asset) || humanoid_stands(map));
}

// Rigify moves its deforming bones by constraints, which an export does not keep.
static bool has_loose_spine(const character_asset *asset, int32_t hips) {
    for (int32_t node = 0; node < (int32_t)asset->node_count; node++)
        if (strncmp(asset->bones[node].name, "DEF-spine", strlen("DEF-spine")) == 0 &&
            !node_is_above(asset, hips, node))
            return true;
    return false;
}

static const char *find_doubt(const character_asset *asset, const humanoid_map *map) {
    if (!map->is_neutral)
        return "it rests in mid-motion and has no bind pose, so feet, spine and head may be tilted";
    vec3 thighs = between_sides(map, ROLE_UPPER_LEG);
    vec3 up = vec3_sub(thighs, between_sides(map, ROLE_FOOT));
    vec3 forward = vec3_cross(leftwards(map, ROLE_UPPER_ARM), up);
    if (map->nodes[ROLE_TOES] >= 0 &&
        vec3_dot(forward,
                 vec3_sub(joint(map, SIDE_LEFT, ROLE_TOES), joint(map, SIDE_LEFT, ROLE_FOOT))) < 0)
        return "its toes point backwards, so left and right may be swapped";
    if (vec3_distance(joint(map, 0, ROLE_HIPS), thighs) > HIPS_REACH * vec3_length(up))
        return "the bone that joins its legs and its spine lies far from the thighs";
    if (has_loose_spine(asset, map->nodes[ROLE_HIPS]))
        return "its deforming spine does not hang from its hips, and will not follow them";
    return map->source == ROLES_FROM_SHAPE ? "its humanoid roles are guessed from its shape" : NULL;
}

bool humanoid_check(const character_asset *asset, const humanoid_map *map, json_object *warnings,
                    sinew_error *error) {
    if (map->source == ROLES_DECLARED || !humanoid_stands(map)) return true;
    if (vec3_dot(leftwards(map, ROLE_UPPER_ARM), leftwards(map, ROLE_UPPER_LEG)) < 0)
        return asset_malformed(
            error, "%s and %s lie on opposite sides; sort out left and right with --bone-map",
            asset->bones[map->nodes[ROLE_UPPER_ARM]].name,
            asset->bones[map->nodes[ROLE_UPPER_LEG]].name);
    const char *doubt = find_doubt(asset, map);
    if (doubt)
        json_append_text(warnings, "%s: %s; check the roles with `sinew inspect`", asset->path,
                         doubt);
    return true;
}
