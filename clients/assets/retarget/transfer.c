#include "clients/assets/retarget/transfer.h"

#include "clients/assets/humanoid/humanoid.h"
#include "clients/assets/retarget/stance.h"

// Nodes times frames, which bounds the time that a small file can ask for.
#define MAX_SAMPLES 4e8

typedef struct {
    int32_t source; // -1: the node is not bound
    quat offset;    // from its partner's axes to its own
    bool writes[TRACK_PROPERTIES];
    float *values[TRACK_PROPERTIES];
    // Its place is its partner's in the world, scaled, plus `shift`. Else it moves from rest as its
    // partner moves against its parent.
    bool travels;
    vec3 shift;
} binding;

typedef struct {
    const retarget_job *job;
    const anim_clip *clip;
    sinew_arena scratch;
    binding *bindings; // by target node
    quat turn;         // from the source's world to the target's
    double ratio;      // of their sizes
    bool *keyed;       // by source node and property
    sinew_transform *pose;
    affine *source_world, *target_world;
} transfer;

static bool is_keyed(const transfer *t, int32_t node, track_property property) {
    return t->keyed[(size_t)node * TRACK_PROPERTIES + property];
}

static bool begin(transfer *t, const retarget_job *job, const anim_clip *clip) {
    *t = (transfer){.job = job, .clip = clip, .turn = QUAT_IDENTITY, .ratio = 1};
    size_t sources = job->source->node_count, targets = job->target->node_count;
    if (!TAKE(&t->scratch, t->bindings, targets, job->error) ||
        !TAKE(&t->scratch, t->target_world, targets, job->error) ||
        !TAKE(&t->scratch, t->source_world, sources, job->error) ||
        !TAKE(&t->scratch, t->pose, sources, job->error) ||
        !TAKE(&t->scratch, t->keyed, sources * TRACK_PROPERTIES, job->error))
        return false;
    for (size_t node = 0; node < targets; node++) t->bindings[node].source = -1;
    for (const anim_track *track = clip->tracks; track < clip->tracks + clip->track_count; track++)
        t->keyed[(size_t)track->node * TRACK_PROPERTIES + track->property] = true;
    return true;
}

// The two rotations are those of one and the same pose.
static binding *bind_pair(const transfer *t, int32_t source, quat source_rotation, int32_t target,
                          quat target_rotation) {
    binding *bound = &t->bindings[target];
    *bound = (binding){source, quat_mul(quat_inverse(source_rotation), target_rotation),
                       .writes[TRACK_ROTATION] = true};
    return bound;
}

static vec3 follow_translation(const transfer *t, const binding *bound, affine parent, vec3 rest) {
    const sinew_bone_def *partner = &t->job->source->bones[bound->source];
    affine to_local = affine_inverse(parent);
    if (bound->travels) {
        vec3 place = quat_rotate(t->turn, t->source_world[bound->source].origin);
        return affine_point(to_local, vec3_move(bound->shift, place, t->ratio));
    }
    vec3 move = vec3_sub(vec3_load(t->pose[bound->source].translation),
                         vec3_load(partner->rest.translation));
    if (partner->parent >= 0) move = affine_vector(t->source_world[partner->parent], move);
    return vec3_move(rest, affine_vector(to_local, quat_rotate(t->turn, move)), t->ratio);
}

static void follow_scale(const transfer *t, const binding *bound, float *scale) {
    const float *now = t->pose[bound->source].scale;
    const float *rest = t->job->source->bones[bound->source].rest.scale;
    double growth[3];
    for (int axis = 0; axis < 3; axis++)
        growth[axis] = rest[axis] != 0 ? now[axis] / rest[axis] : 1;
    for (int axis = 0; axis < 3; axis++) {
        vec3 along = quat_rotate(bound->offset, (vec3){axis == 0, axis == 1, axis == 2});
        scale[axis] *= (float)vec3_length(
            (vec3){along.x * growth[0], along.y * growth[1], along.z * growth[2]});
    }
}

static void pose_target(const transfer *t, size_t frame) {
    const character_asset *target = t->job->target;
    for (uint32_t i = 0; i < target->node_count; i++) {
        uint32_t node = target->order[i];
        const binding *bound = &t->bindings[node];
        int32_t above = target->bones[node].parent;
        affine parent = above < 0 ? AFFINE_IDENTITY : t->target_world[above];
        sinew_transform local = target->bones[node].rest;
        if (bound->source >= 0) {
            quat world = quat_mul(
                quat_mul(t->turn, affine_rotation(t->source_world[bound->source])), bound->offset);
            quat_store(quat_unit(quat_mul(quat_inverse(affine_rotation(parent)), world)),
                       local.rotation);
        }
        if (bound->writes[TRACK_TRANSLATION])
            vec3_store(follow_translation(t, bound, parent, vec3_load(local.translation)),
                       local.translation);
        if (bound->writes[TRACK_SCALE]) follow_scale(t, bound, local.scale);
        t->target_world[node] = affine_mul(parent, affine_from_transform(&local));
        for (track_property property = 0; property < TRACK_PROPERTIES; property++)
            for (uint32_t part = 0; bound->values[property] && part < track_width(property); part++)
                bound->values[property][frame * track_width(property) + part] =
                    transform_property(&local, property)[part];
    }
}

static bool sample_frames(transfer *t, anim_clip *out) {
    const retarget_job *job = t->job;
    sinew_arena *memory = &job->source->memory;
    size_t targets = job->target->node_count;
    frame_grid grid;
    if (!frame_grid_init(&grid, t->clip, out->rate, memory, job->error) ||
        !TAKE(memory, out->tracks, targets * TRACK_PROPERTIES, job->error))
        return false;
    if ((double)(targets + job->source->node_count) * grid.count > MAX_SAMPLES)
        return sinew_fail(job->error, SINEW_LIMIT_EXCEEDED,
                          "clip %s has too many frames for so many nodes", t->clip->name);
    for (uint32_t node = 0; node < targets; node++) {
        binding *bound = &t->bindings[node];
        for (track_property property = 0; property < TRACK_PROPERTIES; property++)
            if (bound->writes[property] && !(bound->values[property] = clip_add_sampled_track(
                                                 out, &grid, node, property, memory, job->error)))
                return false;
    }
    for (uint32_t frame = 0; frame < grid.count; frame++) {
        asset_sample_clip(job->source, t->clip, frame_time(&grid, frame), t->pose);
        asset_pose_world(job->source, t->pose, t->source_world);
        pose_target(t, frame);
    }
    for (binding *bound = t->bindings; bound < t->bindings + targets; bound++)
        if (bound->values[TRACK_ROTATION])
            track_align_rotations(bound->values[TRACK_ROTATION], grid.count);
    return true;
}

static int top_of_spine(const humanoid_map *map) {
    int role = ROLE_UPPER_CHEST;
    while (role > ROLE_HIPS && map->nodes[role] < 0) role--;
    return role;
}

static bool carries_a_role(const character_asset *asset, const humanoid_map *map, int32_t node) {
    for (int role = 0; role < ROLES; role++)
        if (node_is_above(asset, node, map->nodes[role])) return true;
    return false;
}

static void bind_roles(transfer *t, const humanoid_stance *from, const humanoid_stance *to) {
    const retarget_job *job = t->job;
    int source_top = top_of_spine(&job->source_roles),
        target_top = top_of_spine(&job->target_roles);
    for (int role = 0; role < ROLES; role++) {
        // The bone that carries the arms follows the one that carries them in the source.
        int partner =
            role == target_top && role > ROLE_HIPS && source_top > role ? source_top : role;
        int32_t source = job->source_roles.nodes[partner], target = job->target_roles.nodes[role];
        if (source >= 0 && target >= 0)
            bind_pair(t, source, from->rotations[source], target, to->rotations[target]);
    }
    for (int32_t source = 0; source < (int32_t)job->source->node_count; source++) {
        int32_t target = job->namesakes[source];
        if (target < 0 || !is_keyed(t, source, TRACK_ROTATION) ||
            carries_a_role(job->source, &job->source_roles, source) ||
            carries_a_role(job->target, &job->target_roles, target))
            continue;
        bind_pair(t, source, from->rotations[source], target, to->rotations[target])
            ->writes[TRACK_TRANSLATION] = is_keyed(t, source, TRACK_TRANSLATION);
    }
    binding *hips = &t->bindings[job->target_roles.nodes[ROLE_HIPS]];
    hips->writes[TRACK_TRANSLATION] = hips->travels = true;
    hips->shift = quat_rotate(quat_inverse(to->to_standard), (vec3){0, to->floor, 0});
}

// A clip's floor is at height 0, unless its hips stay about there: then they count from rest.
static void find_floor(const transfer *t, const humanoid_stance *from, const humanoid_stance *to) {
    enum { PROBES = 16 };
    const retarget_job *job = t->job;
    int32_t hips = job->source_roles.nodes[ROLE_HIPS];
    if (from->floor == 0) return;
    double highest = -INFINITY;
    for (int probe = 0; probe <= PROBES; probe++) {
        asset_sample_clip(job->source, t->clip,
                          t->clip->start + (t->clip->end - t->clip->start) * probe / PROBES,
                          t->pose);
        asset_pose_world(job->source, t->pose, t->source_world);
        highest = fmax(highest, quat_rotate(from->to_standard, t->source_world[hips].origin).y);
    }
    if (from->floor < 0 && highest > 0.1 * from->hips_height) return;
    binding *bound = &t->bindings[job->target_roles.nodes[ROLE_HIPS]];
    bound->shift =
        vec3_move(bound->shift, quat_rotate(quat_inverse(to->to_standard), (vec3){0, 1, 0}),
                  -from->floor * t->ratio);
}

static bool match_stances(transfer *t) {
    const retarget_job *job = t->job;
    // Some BVH writers lay every bone along one axis, and only the frames show a body.
    bool has_rest =
        job->source_roles.source == ROLES_DECLARED || humanoid_stands(&job->source_roles);
    if (!has_rest) {
        asset_sample_clip(job->source, t->clip, t->clip->start, t->pose);
        json_append_text(job->target->warnings,
                         "%s: its skeleton does not rest standing, so the first frame of %s stands "
                         "in for a T-pose; check the twist of the limbs",
                         job->source->path, t->clip->name);
    }
    humanoid_stance from, to;
    if (!stance_measure(job->source, &job->source_roles,
                        has_rest ? job->source_roles.pose : t->pose, &t->scratch, &from,
                        job->error) ||
        !stance_measure(job->target, &job->target_roles, job->target_roles.pose, &t->scratch, &to,
                        job->error))
        return false;
    t->turn = quat_mul(quat_inverse(to.to_standard), from.to_standard);
    if (from.hips_height > 0) t->ratio = to.hips_height / from.hips_height;
    bind_roles(t, &from, &to);
    if (has_rest) find_floor(t, &from, &to);
    return true;
}

bool transfer_by_roles(const retarget_job *job, const anim_clip *clip, anim_clip *out) {
    transfer t;
    bool ok = begin(&t, job, clip) && match_stances(&t) && sample_frames(&t, out);
    sinew_arena_release(&t.scratch);
    return ok;
}

static vec3 rest_span(const character_asset *asset, int32_t from, int32_t to) {
    return vec3_sub(asset->nodes[to].world.origin, asset->nodes[from].world.origin);
}

// The only child of `source` whose namesake hangs from the namesake of `source`, or -1.
static int32_t only_common_child(const retarget_job *job, int32_t source) {
    const asset_node *nodes = job->source->nodes;
    int32_t found = -1;
    for (int32_t child = nodes[source].first_child; child >= 0; child = nodes[child].next_sibling) {
        int32_t namesake = job->namesakes[child];
        if (namesake < 0 || job->target->bones[namesake].parent != job->namesakes[source]) continue;
        if (found >= 0) return -1;
        found = child;
    }
    return found;
}

// Each bone of the target is first swung to point as its namesake does at rest.
static bool bind_names(transfer *t) {
    const retarget_job *job = t->job;
    const character_asset *from = job->source, *to = job->target;
    quat *swings;
    bool *below_bound;
    if (!TAKE(&t->scratch, swings, from->node_count, job->error) ||
        !TAKE(&t->scratch, below_bound, from->node_count, job->error))
        return false;
    double source_size = 0, target_size = 0;
    for (uint32_t i = 0; i < from->node_count; i++) {
        int32_t source = (int32_t)from->order[i], target = job->namesakes[source];
        int32_t parent = from->bones[source].parent;
        swings[source] = parent < 0 ? QUAT_IDENTITY : swings[parent];
        below_bound[source] = parent >= 0 && (below_bound[parent] || job->namesakes[parent] >= 0);
        if (target < 0) continue;
        if (parent >= 0 && job->namesakes[parent] >= 0) {
            source_size += vec3_length(rest_span(from, parent, source));
            target_size += vec3_length(rest_span(to, job->namesakes[parent], target));
        }
        int32_t child = only_common_child(job, source);
        if (child >= 0 && below_bound[source]) {
            vec3 own = quat_rotate(swings[source], rest_span(to, target, job->namesakes[child]));
            swings[source] =
                quat_mul(quat_between(own, rest_span(from, source, child)), swings[source]);
        }
        binding *bound =
            bind_pair(t, source, affine_rotation(from->nodes[source].world), target,
                      quat_mul(swings[source], affine_rotation(to->nodes[target].world)));
        bound->travels = !below_bound[source];
        bound->writes[TRACK_TRANSLATION] = bound->travels || is_keyed(t, source, TRACK_TRANSLATION);
        bound->writes[TRACK_SCALE] = is_keyed(t, source, TRACK_SCALE);
    }
    if (source_size > 0 && target_size > 0) t->ratio = target_size / source_size;
    for (uint32_t node = 0; node < to->node_count; node++) {
        binding *bound = &t->bindings[node];
        if (bound->travels)
            bound->shift = vec3_move(to->nodes[node].world.origin,
                                     from->nodes[bound->source].world.origin, -t->ratio);
    }
    return true;
}

bool transfer_by_names(const retarget_job *job, const anim_clip *clip, anim_clip *out) {
    transfer t;
    bool ok = begin(&t, job, clip) && bind_names(&t) && sample_frames(&t, out);
    sinew_arena_release(&t.scratch);
    return ok;
}
