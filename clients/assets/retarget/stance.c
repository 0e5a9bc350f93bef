#include "clients/assets/retarget/stance.h"

#include "clients/assets/bvh/bvh.h"
#include "clients/assets/vrm/vrm.h"

// A direction this close to an axis is taken to mean that axis.
#define AXIS_COSINE 0.9
// An ankle is at most this share of the leg's length above the floor.
#define HIGHEST_ANKLE 0.3

static const vec3 up_axis = {0, 1, 0};

typedef struct {
    const character_asset *asset;
    const humanoid_map *map;
    affine *world;
    quat upright; // from the pose as given to the standard axes
} measurer;

static vec3 joint(const measurer *m, int side, int role) {
    return quat_rotate(m->upright, m->world[m->map->nodes[role_on(side, role)]].origin);
}

static vec3 between_sides(const measurer *m, int role) {
    return vec3_lerp(joint(m, SIDE_LEFT, role), joint(m, SIDE_RIGHT, role), 0.5);
}

static vec3 snap_to_axis(vec3 v, double least_cosine) {
    v = vec3_unit(v);
    double largest = fmax(fabs(v.x), fmax(fabs(v.y), fabs(v.z)));
    if (largest < least_cosine) return v;
    if (largest == fabs(v.y)) return (vec3){0, copysign(1, v.y), 0};
    return largest == fabs(v.z) ? (vec3){0, 0, copysign(1, v.z)} : (vec3){copysign(1, v.x), 0, 0};
}

static void find_axes(measurer *m, bool at_rest, humanoid_stance *stance) {
    if (m->map->source == ROLES_DECLARED) {
        m->upright = vrm_faces_backwards(m->asset) ? (quat){0, 1, 0, 0} : QUAT_IDENTITY;
        stance->to_standard = m->upright;
        return;
    }
    vec3 spine = vec3_sub(between_sides(m, ROLE_UPPER_ARM), between_sides(m, ROLE_UPPER_LEG));
    vec3 up = snap_to_axis(spine, AXIS_COSINE);
    vec3 across =
        vec3_sub(joint(m, SIDE_LEFT, ROLE_UPPER_LEG), joint(m, SIDE_RIGHT, ROLE_UPPER_LEG));
    if (vec3_length(across) == 0)
        across = vec3_sub(joint(m, SIDE_LEFT, ROLE_HAND), joint(m, SIDE_RIGHT, ROLE_HAND));
    vec3 left = vec3_unit(vec3_across(snap_to_axis(across, AXIS_COSINE), up));
    m->upright = quat_inverse(affine_rotation((affine){left, up, vec3_cross(left, up), {0, 0, 0}}));
    // Only BVH leaves open which way is up. Elsewhere, a body that rests lying is stood up by its
    // clips.
    bool is_bvh = asset_is_bvh(m->asset);
    if (at_rest && (is_bvh || up.y == 1))
        stance->to_standard = m->upright;
    else
        stance->to_standard =
            is_bvh ? quat_between(snap_to_axis(spine, 0), up_axis) : QUAT_IDENTITY;
}

static vec3 bone_direction(const measurer *m, int side, int role) {
    return vec3_sub(joint(m, side, role + 1), joint(m, side, role));
}

// `turns` is by node. The lower bone's turn is on top of the upper's, and the end follows it.
static void straighten_limb(const measurer *m, int side, int upper, vec3 direction, quat *turns) {
    quat turn = QUAT_IDENTITY;
    for (int role = upper; role < upper + 2; role++) {
        turn = quat_mul(quat_between(quat_rotate(turn, bone_direction(m, side, role)), direction),
                        turn);
        turns[m->map->nodes[role_on(side, role)]] = turn;
    }
}

static double lowest_below(const measurer *m, int32_t top, bool *below) {
    const character_asset *asset = m->asset;
    double lowest = INFINITY;
    for (uint32_t i = 0; i < asset->node_count; i++) {
        uint32_t node = asset->order[i];
        const sinew_bone_def *bone = &asset->bones[node];
        below[node] = (int32_t)node == top || (bone->parent >= 0 && below[bone->parent]);
        vec3 tip = affine_point(m->world[node], bone->has_tail ? vec3_load(bone->tail) : (vec3){0});
        if (below[node]) lowest = fmin(lowest, quat_rotate(m->upright, tip).y);
    }
    return lowest;
}

// A model stands on the plane of height 0. A BVH skeleton hangs from its hips there instead. Any
// other pose tells the body's size, but not where the floor is.
static void measure_height(const measurer *m, bool *scratch, humanoid_stance *stance) {
    double hips = joint(m, 0, ROLE_HIPS).y, ankle = joint(m, SIDE_LEFT, ROLE_FOOT).y;
    double leg = vec3_length(bone_direction(m, SIDE_LEFT, ROLE_UPPER_LEG)) +
                 vec3_length(bone_direction(m, SIDE_LEFT, ROLE_LOWER_LEG));
    bool is_placed = m->map->source == ROLES_DECLARED || (m->map->is_neutral && !m->map->pose);
    bool on_floor = is_placed && ankle >= 0 && ankle <= HIGHEST_ANKLE * leg;
    double sole = on_floor ? 0 : lowest_below(m, m->map->nodes[ROLE_FOOT], scratch);
    stance->floor = is_placed ? sole : 0;
    stance->hips_height = hips - between_sides(m, ROLE_UPPER_LEG).y + leg + ankle - sole;
    if (m->map->source == ROLES_DECLARED && on_floor) stance->hips_height = hips;
}

bool stance_measure(const character_asset *asset, const humanoid_map *map,
                    const sinew_transform *pose, sinew_arena *memory, humanoid_stance *stance,
                    sinew_error *error) {
    measurer m = {asset, map, NULL, QUAT_IDENTITY};
    quat *turns; // zero for a node that follows its parent
    bool *scratch;
    if (!TAKE(memory, m.world, asset->node_count, error) ||
        !TAKE(memory, turns, asset->node_count, error) ||
        !TAKE(memory, scratch, asset->node_count, error) ||
        !TAKE(memory, stance->rotations, asset->node_count, error))
        return false;
    for (uint32_t node = 0; node < asset->node_count; node++)
        m.world[node] = asset->nodes[node].world;
    if (pose) asset_pose_world(asset, pose, m.world);
    find_axes(&m, !pose, stance);
    if (humanoid_missing_role(map) < 0) {
        measure_height(&m, scratch, stance);
    } else {
        stance->hips_height = joint(&m, 0, ROLE_HIPS).y;
        stance->floor = 0;
    }
    // VRM requires the standard pose already.
    for (int side = 0; map->source != ROLES_DECLARED && side < SIDES; side++) {
        straighten_limb(&m, side, ROLE_UPPER_ARM, (vec3){side == SIDE_LEFT ? 1 : -1, 0, 0}, turns);
        straighten_limb(&m, side, ROLE_UPPER_LEG, (vec3){0, -1, 0}, turns);
        // A model's feet lie flat however its legs are spread; a captured skeleton's tilt with
        // them.
        if (asset_is_bvh(asset) ? pose != NULL : map->is_neutral)
            turns[map->nodes[role_on(side, ROLE_FOOT)]] = QUAT_IDENTITY;
    }
    for (uint32_t i = 0; i < asset->node_count; i++) {
        uint32_t node = asset->order[i];
        int32_t parent = asset->bones[node].parent;
        if (quat_dot(turns[node], turns[node]) == 0)
            turns[node] = parent < 0 ? QUAT_IDENTITY : turns[parent];
        stance->rotations[node] =
            quat_mul(turns[node], quat_mul(m.upright, affine_rotation(m.world[node])));
    }
    return true;
}
