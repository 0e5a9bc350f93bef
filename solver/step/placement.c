// Forward kinematics for the tracked bones, and the colliders on them.
#include "solver/math/shape.h"
#include "solver/step/deform.h"
#include "solver/step/frame.h"

static sinew_transform posed_transform(const sinew_state *state, uint32_t bone) {
    return read_transform(local_transform(state->rig->skeleton, bone, state->frame.pose));
}

static void set_now(placement *it, affine frame) {
    store_xyzw(it->now, as_float4(frame.linear.x), 0);
    store_xyzw(it->now + 4, as_float4(frame.linear.y), 0);
    store_xyzw(it->now + 8, as_float4(frame.linear.z), 0);
    store_point(it->origin_now, frame.origin);
}

// Leaves the rotation as it is if the bone was never laid.
static void take_last_shown(const sinew_state *state, const tracked_bone *tracked,
                            sinew_transform *local) {
    const strand *def = &state->rig->strands[tracked->strand];
    if (*SEGMENT_FIELD(state, def, tracked->row, size) != 0)
        store4(local->rotation,
               field4(SEGMENT_FIELD(state, def, tracked->row, shown), def->stride));
}

// A bone that is not simulated has the trail of its parent, and its own place on that.
static void extend_trail(sinew_state *state, const tracked_bone *tracked,
                         const sinew_transform *local) {
    const vrm_trail *above =
        &state->trails[state->rig->tracked[tracked->parent - FIRST_BONE_PLACEMENT].trail];
    vrm_trail *own = &state->trails[tracked->trail];
    own->count = above->count;
    for (uint32_t i = 0; i < own->count; i++) {
        mat3 linear = load_columns(above->frames[i]);
        store_columns(own->frames[i], product(linear, linear_part(local)));
        store3(own->frames[i] + 12,
               add(load3(above->frames[i] + 12), apply(linear, load3(local->translation))));
    }
}

static void pose_bone(sinew_state *state, uint32_t index, bool is_final) {
    const tracked_bone *tracked = &state->rig->tracked[index];
    placement *it = &state->placements[FIRST_BONE_PLACEMENT + index];
    const placement *parent = &state->placements[tracked->parent];
    sinew_transform local = posed_transform(state, tracked->bone);
    if (tracked->wave == 0) {
        set_now(it, child_frame(placed_now(parent), &local));
        memcpy(it->animated, it->now, sizeof it->animated);
        return;
    }
    if (!is_final)
        store_columns(it->animated, product(load_columns(parent->animated), linear_part(&local)));
    if (is_final && tracked->output != NONE)
        local = read_transform(output_of(state, (uint32_t)tracked->output));
    else if (tracked->strand != NONE)
        take_last_shown(state, tracked, &local);
    set_now(it, child_frame(placed_now(parent), &local));
    if (is_final && tracked->trail != NONE && tracked->strand == NONE)
        extend_trail(state, tracked, &local);
}

// A matrix's columns at unit length.
typedef struct {
    float4 axes[3];
    float squares, determinant; // of the columns as they were: their sum, and their volume
} unit_frame;

INLINE unit_frame unit_frame_of(const float *columns) {
    float4 x = load_xyz(columns), y = load_xyz(columns + 4), z = load_xyz(columns + 8);
    float4 squares = {square_float4(x), square_float4(y), square_float4(z), 1};
    float4 scales = 1 / root_float4(squares + TINY);
    return (unit_frame){{x * scales[0], y * scales[1], z * scales[2]},
                        squares[0] + squares[1] + squares[2],
                        dot_float4(x, cross_float4(y, z))};
}

// The arc of a turn is its axis times half the tangent of a quarter of its angle.
static float4 arc_between(const float4 from[3], const float4 to[3], float cosine) {
    float4 twice_sine =
        cross_float4(from[0], to[0]) + cross_float4(from[1], to[1]) + cross_float4(from[2], to[2]);
    float half_cosine = root(greater(0.5f + 0.5f * cosine, 0.01f));
    return twice_sine * (0.125f / (half_cosine * (1 + half_cosine)));
}

// Compares a placement with its past, and gives its origins in floats.
static void judge(const sinew_state *state, placement *it, const placement *parent,
                  float rest_size) {
    if (!it->has_past) {
        memcpy(it->before, it->now, sizeof it->before);
        memcpy(it->origin_before, it->origin_now, sizeof it->origin_before);
    }
    unit_frame from = unit_frame_of(it->before), to = unit_frame_of(it->now);
    float4 alike =
        from.axes[0] * to.axes[0] + from.axes[1] * to.axes[1] + from.axes[2] * to.axes[2];
    float cosine = 0.5f * (alike[0] + alike[1] + alike[2] - 1);
    float4 travel = offset_float4(it->origin_now, it->origin_before), arc = {0}, bulge = {0};
    it->size = root(to.squares * (1.0f / 3));
    it->flat = has_no_volume(to.determinant, it->size);
    it->turned = cosine < state->rig->jump_cosine || (from.determinant < 0) != (to.determinant < 0);
    it->jumped = it->turned ||
                 norm_float4(travel) * rest_size > state->rig->jump_distance * it->size ||
                 state->frame.mark != SINEW_JUMP_NONE;
    store_xyzw(it->before + 12, offset_float4(it->origin_before, state->clock.base), 0);
    store_xyzw(it->now + 12, offset_float4(it->origin_now, state->clock.base), 0);
    if (parent && it->has_past && !it->jumped && !it->flat) {
        float4 carried = load_xyz(parent->now + 12) - load_xyz(parent->before + 12);
        arc = arc_between(from.axes, to.axes, cosine);
        bulge = load_xyz(parent->bulge) + cross_float4(travel - carried, load_xyz(parent->arc));
    }
    store_xyzw(it->arc, arc, 0);
    store_xyzw(it->bulge, bulge, 0);
}

static void judge_bone(sinew_state *state, uint32_t index) {
    const tracked_bone *tracked = &state->rig->tracked[index];
    judge(state, &state->placements[FIRST_BONE_PLACEMENT + index],
          &state->placements[tracked->parent], tracked->rest_size);
}

static void judge_all(sinew_state *state) {
    for (uint32_t i = 0; i < FIRST_BONE_PLACEMENT; i++)
        judge(state, &state->placements[i], NULL, 1);
    for (uint32_t i = 0; i < state->rig->tracked_count; i++) judge_bone(state, i);
}

// The path of the last collider's bone, which the next often shares.
typedef struct {
    bone_path path;
    const placement *of;
} last_path;

static void place_collider(sinew_state *state, uint32_t index, last_path *last) {
    const collider *def = &state->rig->colliders[index];
    const placement *on = &state->placements[def->placement];
    obstacle *placed = &state->obstacles[index];
    if (on->flat || def->mesh) *placed = (obstacle){.kind = KIND_ABSENT};
    placed->source = index;
    placed->priority = def->priority;
    if (on->flat) return;
    if (!def->mesh) {
        if (last->of != on) last->path = path_of(state, last->of = on);
        sinew_shape_obstacle(placed, def, &last->path);
    } else if (sinew_frame_mesh(state, def)) {
        sinew_shape_mesh_obstacle(placed, def->mesh, &state->meshes[def->mesh_index].view);
    }
}

// Those on the placements from `first` to `end`.
static void place_colliders(sinew_state *state, uint32_t first, uint32_t end) {
    const sinew_rig *rig = state->rig;
    last_path last = {.of = NULL};
    for (uint32_t i = 0; i < rig->collider_count; i++)
        if (rig->colliders[i].placement >= first && rig->colliders[i].placement < end)
            place_collider(state, i, &last);
}

static void place_world(sinew_state *state) {
    for (int i = WORLD_PLACEMENT; i <= ORIGIN_PLACEMENT; i++) {
        placement *it = &state->placements[i];
        set_now(it,
                i == WORLD_PLACEMENT ? WORLD : (affine){IDENTITY, load_point(state->clock.origin)});
        memcpy(it->animated, it->now, sizeof it->animated);
    }
}

static void place_all(sinew_state *state) {
    const sinew_rig *rig = state->rig;
    state->stale = false;
    for (uint32_t i = 0; i < rig->trail_count; i++) state->trails[i].count = 0;
    place_world(state);
    for (uint32_t i = 0; i < rig->tracked_count; i++) pose_bone(state, i, false);
    point base = load_point(state->clock.origin);
    if (rig->strand_count) {
        const strand *first = &rig->strands[rig->base_strand];
        sinew_transform local = posed_transform(state, rig->segments[first->first].bone);
        point anchor = place(placed_now(&state->placements[first->parent]), local.translation);
        if (isfinite(anchor.x + anchor.y + anchor.z)) base = anchor;
    }
    store_point(state->clock.base, base);
    judge_all(state);
    place_colliders(state, 0, FIRST_BONE_PLACEMENT + rig->tracked_count);
}

void sinew_place_bones(sinew_state *state, uint32_t wave_index) {
    const sinew_rig *rig = state->rig;
    if (wave_index == 0) {
        place_all(state);
        return;
    }
    uint32_t first = rig->waves[wave_index].first_tracked,
             end = rig->waves[wave_index + 1].first_tracked;
    for (uint32_t i = first; i < end; i++) {
        pose_bone(state, i, true);
        judge_bone(state, i);
    }
    if (first < end)
        place_colliders(state, FIRST_BONE_PLACEMENT + first, FIRST_BONE_PLACEMENT + end);
}

void sinew_commit_places(sinew_state *state) {
    const sinew_rig *rig = state->rig;
    bool moves_on = state->frame.moves_on;
    for (uint32_t i = 0; i < FIRST_BONE_PLACEMENT + rig->tracked_count; i++) {
        placement *it = &state->placements[i];
        if (it->has_past && !moves_on) continue;
        memcpy(it->before, it->now, sizeof it->before);
        memcpy(it->origin_before, it->origin_now, sizeof it->origin_before);
        it->has_past =
            !it->flat && isfinite(it->origin_now[0] + it->origin_now[1] + it->origin_now[2]);
    }
    for (uint32_t i = 0; rig->mesh_count && i < rig->collider_count; i++) {
        const collider *def = &rig->colliders[i];
        // A skinned mesh with no past takes it from its joints, which may have one already.
        if (def->mesh && (moves_on || (!def->joints && !state->meshes[def->mesh_index].has_past)))
            sinew_commit_mesh(state, def);
    }
}

static bool has_placed_joints(const sinew_state *state, const collider *def) {
    for (uint32_t i = 0; def->joints && i < def->mesh->joint_count; i++)
        if (!state->placements[def->joints[i].placement].has_past) return false;
    return true;
}

bool sinew_can_refresh_shared(const sinew_state *state) {
    for (uint32_t i = 0; state->rig->shared_count && i < state->rig->collider_count; i++) {
        const collider *def = &state->rig->colliders[i];
        if (def->shared && state->obstacles[i].kind == KIND_MESH && !has_placed_joints(state, def))
            return false;
    }
    return true;
}

void sinew_refresh_places(sinew_state *state) {
    const sinew_rig *rig = state->rig;
    state->stale = false;
    place_world(state);
    for (uint32_t i = FIRST_BONE_PLACEMENT; i < FIRST_BONE_PLACEMENT + rig->tracked_count; i++) {
        placement *it = &state->placements[i];
        set_now(it, it->has_past ? (affine){load_columns(it->before), load_point(it->origin_before)}
                                 : (affine){0});
    }
    judge_all(state);
    last_path last = {.of = NULL};
    for (uint32_t i = 0; i < rig->collider_count; i++) {
        state->obstacles[i].kind = KIND_ABSENT;
        if (has_placed_joints(state, &rig->colliders[i])) place_collider(state, i, &last);
    }
    for (uint32_t i = 0; i < rig->strand_count; i++) {
        strand_state *own = &state->strands[i];
        own->plan =
            own->kept.anchored && rig->strands[i].switched == STRAND_ON ? PLAN_SHOW : PLAN_PASS;
        own->abandoned = false;
        store3(own->anchor_now,
               offset_from(load_point(own->kept.anchor), load_point(state->clock.base)));
    }
}
