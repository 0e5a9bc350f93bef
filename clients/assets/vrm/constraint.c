#include "clients/assets/vrm/constraint.h"

#include "clients/assets/gltf/document.h"

#include <string.h>

// Bounds the depth of the recursion, and the time that a small file can ask for.
enum { MAX_DEPENDENCIES = 1000 };
#define MAX_SAMPLES 4e8

typedef enum {
    CONSTRAINT_NONE,
    CONSTRAINT_ROLL,
    CONSTRAINT_AIM,
    CONSTRAINT_ROTATION
} constraint_kind;

typedef struct {
    constraint_kind kind;
    uint32_t source;
    vec3 axis;
    double weight;
} node_constraint;

typedef enum { UNSOLVED, SOLVING, SOLVED } progress;

typedef struct {
    node_constraint constraint;
    float *values;
    progress local_state, world_state;
    affine world;
} node_state;

typedef struct {
    const character_asset *asset;
    node_state *nodes;
    sinew_transform *pose;
    int depth;
    sinew_error *error;
} evaluator;

// "X", "PositiveX" or "NegativeX".
static vec3 read_axis(const char *name) {
    if (!name || !name[0]) return (vec3){0};
    char letter = name[strlen(name) - 1];
    return vec3_scale((vec3){letter == 'X', letter == 'Y', letter == 'Z'}, name[0] == 'N' ? -1 : 1);
}

static node_constraint read_constraint(const character_asset *asset, uint32_t node) {
    static const char *const kinds[] = {[CONSTRAINT_ROLL] = "roll", "aim", "rotation"};
    json_object *extension =
        gltf_extension(json_item(gltf_list(asset, "nodes"), node), "VRMC_node_constraint");
    for (constraint_kind kind = CONSTRAINT_ROLL; kind <= CONSTRAINT_ROTATION; kind++) {
        json_object *given = json_member(json_member(extension, "constraint"), kinds[kind]);
        int64_t source = json_index(json_member(given, "source"), asset->node_count);
        if (source < 0) continue;
        const char *axis =
            json_text(json_member(given, kind == CONSTRAINT_ROLL ? "rollAxis" : "aimAxis"));
        return (node_constraint){kind, (uint32_t)source, read_axis(axis),
                                 saturate(json_number(json_member(given, "weight"), 1))};
    }
    return (node_constraint){0};
}

static bool solve_local(evaluator *e, uint32_t node);

static bool enter(evaluator *e, progress *state, uint32_t node) {
    if (*state == SOLVING || ++e->depth > MAX_DEPENDENCIES)
        return asset_malformed(e->error,
                               "VRMC_node_constraint: %s depends on itself, or on over %d nodes",
                               e->asset->bones[node].name, MAX_DEPENDENCIES);
    *state = SOLVING;
    return true;
}

static bool leave(evaluator *e, progress *state) {
    e->depth--;
    *state = SOLVED;
    return true;
}

static bool solve_parent(evaluator *e, uint32_t child, affine *world) {
    int32_t node = e->asset->bones[child].parent;
    *world = node < 0 ? AFFINE_IDENTITY : e->nodes[node].world;
    if (node < 0 || e->nodes[node].world_state == SOLVED) return true;
    node_state *state = &e->nodes[node];
    if (!enter(e, &state->world_state, (uint32_t)node) || !solve_parent(e, (uint32_t)node, world) ||
        !solve_local(e, (uint32_t)node))
        return false;
    *world = state->world = affine_mul(*world, affine_from_transform(&e->pose[node]));
    return leave(e, &state->world_state);
}

static bool aim(evaluator *e, uint32_t node, quat rest, quat *goal) {
    const node_constraint *constraint = &e->nodes[node].constraint;
    affine parent, source_parent;
    if (!solve_parent(e, node, &parent) || !solve_parent(e, constraint->source, &source_parent))
        return false;
    quat above = affine_rotation(parent), resting = quat_mul(above, rest);
    vec3 wanted =
        vec3_sub(affine_point(source_parent, vec3_load(e->pose[constraint->source].translation)),
                 affine_point(parent, vec3_load(e->pose[node].translation)));
    quat swing = quat_between(quat_rotate(resting, constraint->axis), wanted);
    *goal = quat_mul(quat_inverse(above), quat_mul(swing, resting));
    return true;
}

static bool turn_with_source(evaluator *e, uint32_t node, quat rest, quat *goal) {
    const node_constraint *constraint = &e->nodes[node].constraint;
    if (!solve_local(e, constraint->source)) return false;
    quat source_rest = quat_load(e->asset->bones[constraint->source].rest.rotation);
    quat source = quat_load(e->pose[constraint->source].rotation);
    if (constraint->kind == CONSTRAINT_ROTATION) {
        *goal = quat_mul(rest, quat_mul(quat_inverse(source_rest), source));
        return true;
    }
    // The source's turn in this node's axes, without the part that swings the roll axis.
    quat turn =
        quat_mul(quat_mul(quat_inverse(rest), quat_mul(source, quat_inverse(source_rest))), rest);
    quat swing = quat_between(constraint->axis, quat_rotate(turn, constraint->axis));
    *goal = quat_mul(rest, quat_mul(quat_inverse(swing), turn));
    return true;
}

static bool solve_local(evaluator *e, uint32_t node) {
    node_state *state = &e->nodes[node];
    if (state->constraint.kind == CONSTRAINT_NONE || state->local_state == SOLVED) return true;
    quat rest = quat_load(e->asset->bones[node].rest.rotation), goal;
    if (!enter(e, &state->local_state, node) ||
        !(state->constraint.kind == CONSTRAINT_AIM ? aim : turn_with_source)(e, node, rest, &goal))
        return false;
    quat_store(quat_unit(quat_slerp(rest, goal, state->constraint.weight)), e->pose[node].rotation);
    return leave(e, &state->local_state);
}

static bool add_tracks(character_asset *asset, evaluator *e, anim_clip *clip, uint32_t count) {
    anim_clip given = *clip;
    frame_grid grid;
    double rate = asset->sample_rate > 0 ? asset->sample_rate : clip->rate;
    if (!frame_grid_init(&grid, clip, rate, &asset->memory, e->error) ||
        !TAKE(&asset->memory, clip->tracks, (size_t)given.track_count + count, e->error))
        return false;
    if ((double)asset->node_count * grid.count > MAX_SAMPLES)
        return sinew_fail(e->error, SINEW_LIMIT_EXCEEDED,
                          "clip %s has too many frames for so many nodes", clip->name);
    clip->track_count = 0;
    for (const anim_track *track = given.tracks; track < given.tracks + given.track_count; track++)
        if (track->property != TRACK_ROTATION ||
            e->nodes[track->node].constraint.kind == CONSTRAINT_NONE)
            clip->tracks[clip->track_count++] = *track;
    for (uint32_t node = 0; node < asset->node_count; node++)
        if (e->nodes[node].constraint.kind != CONSTRAINT_NONE &&
            !(e->nodes[node].values = clip_add_sampled_track(clip, &grid, node, TRACK_ROTATION,
                                                             &asset->memory, e->error)))
            return false;
    for (uint32_t frame = 0; frame < grid.count; frame++) {
        asset_sample_clip(asset, &given, frame_time(&grid, frame), e->pose);
        for (uint32_t node = 0; node < asset->node_count; node++)
            e->nodes[node].local_state = e->nodes[node].world_state = UNSOLVED;
        for (uint32_t node = 0; node < asset->node_count; node++) {
            if (!e->nodes[node].values) continue;
            if (!solve_local(e, node)) return false;
            memcpy(e->nodes[node].values + (size_t)4 * frame, e->pose[node].rotation,
                   sizeof e->pose->rotation);
        }
    }
    return true;
}

bool vrm_apply_constraints(character_asset *asset, anim_clip *clip, sinew_error *error) {
    if (!asset->root) return true;
    sinew_arena scratch = {0};
    evaluator e = {.asset = asset, .error = error};
    uint32_t count = 0;
    bool ok = TAKE(&scratch, e.nodes, asset->node_count, error) &&
              TAKE(&scratch, e.pose, asset->node_count, error);
    for (uint32_t node = 0; ok && node < asset->node_count; node++)
        count += (e.nodes[node].constraint = read_constraint(asset, node)).kind != CONSTRAINT_NONE;
    ok = ok && (count == 0 || add_tracks(asset, &e, clip, count));
    sinew_arena_release(&scratch);
    return ok;
}

void vrm_warn_of_simulated_sources(const character_asset *asset, const int32_t *output_of) {
    for (uint32_t node = 0; node < asset->node_count; node++) {
        node_constraint constraint = read_constraint(asset, node);
        if (constraint.kind != CONSTRAINT_NONE && output_of[constraint.source] >= 0)
            json_append_text(asset->warnings,
                             "the constraint of %s follows the animation of %s, not its simulation",
                             asset->bones[node].name, asset->bones[constraint.source].name);
    }
}
