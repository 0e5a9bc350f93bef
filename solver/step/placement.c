// Forward kinematics for the tracked bones, and the colliders on them.
#include "solver/math/shape.h"
#include "solver/step/deform.h"
#include "solver/step/frame.h"

static sinew_transform posed_transform(const sinew_state *state, uint32_t bone) {
    return read_transform(local_transform(state->rig->skeleton, bone, state->frame.pose));
}

static void set_now(placement *it, affine frame) {
    store_columns(it->now, frame.linear);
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

// The arc of a turn is its axis times half the tangent of a quarter of its angle.
static vec3 arc_between(mat3 from, mat3 to, float cosine) {
    vec3 twice_sine = add(add(cross(from.x, to.x), cross(from.y, to.y)), cross(from.z, to.z));
    float half_cosine = root(greater(0.5f + 0.5f * cosine, 0.01f));
    return times(twice_sine, 0.125f / (half_cosine * (1 + half_cosine)));
}

// Compares a placement with its past, and gives its origins in floats.
static void judge(const sinew_state *state, placement *it, const placement *parent,
                  float rest_size) {
    mat3 now = load_columns(it->now);
    it->size = size_of(now);
    it->flat = is_flat(now, it->size);
    if (!it->has_past) {
        memcpy(it->before, it->now, sizeof it->before);
        memcpy(it->origin_before, it->origin_now, sizeof it->origin_before);
    }
    mat3 before = load_columns(it->before), from = unit_columns(before), to = unit_columns(now);
    float cosine = 0.5f * (dot(from.x, to.x) + dot(from.y, to.y) + dot(from.z, to.z) - 1);
    it->turned =
        cosine < state->rig->jump_cosine || (determinant(before) < 0) != (determinant(now) < 0);
    point base = load_point(state->clock.base), origin = load_point(it->origin_now);
    vec3 travel = offset_from(origin, load_point(it->origin_before));
    it->jumped = it->turned || norm(travel) * rest_size > state->rig->jump_distance * it->size ||
                 state->frame.mark != SINEW_JUMP_NONE;
    store3(it->before + 12, offset_from(load_point(it->origin_before), base));
    store3(it->now + 12, offset_from(origin, base));
    vec3 arc = ZERO3, bulge = ZERO3;
    if (parent && it->has_past && !it->jumped && !it->flat) {
        vec3 carried = sub(load3(parent->now + 12), load3(parent->before + 12));
        arc = arc_between(from, to, cosine);
        bulge = add(load3(parent->bulge), cross(sub(travel, carried), load3(parent->arc)));
    }
    store3(it->arc, arc);
    store3(it->bulge, bulge);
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

static void place_collider(sinew_state *state, uint32_t index) {
    const collider *def = &state->rig->colliders[index];
    const placement *on = &state->placements[def->placement];
    obstacle *placed = &state->obstacles[index];
    *placed = (obstacle){.kind = KIND_ABSENT, .source = index, .priority = def->priority};
    if (on->flat) return;
    if (!def->mesh) {
        bone_path path = path_of(on);
        sinew_shape_obstacle(placed, def, &path, load_point(state->clock.base));
    } else if (sinew_frame_mesh(state, def)) {
        sinew_shape_mesh_obstacle(placed, def->mesh, &state->meshes[def->mesh_index].view);
    }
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
    for (uint32_t i = 0; i < rig->collider_count; i++) place_collider(state, i);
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
    for (uint32_t i = 0; first < end && i < rig->collider_count; i++)
        if (rig->colliders[i].placement >= FIRST_BONE_PLACEMENT + first &&
            rig->colliders[i].placement < FIRST_BONE_PLACEMENT + end)
            place_collider(state, i);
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
        if (def->mesh && (moves_on || !state->meshes[def->mesh_index].has_past))
            sinew_commit_mesh(state, def);
    }
}

static bool has_placed_joints(const sinew_state *state, const collider *def) {
    for (uint32_t i = 0; def->joints && i < def->mesh->joint_count; i++)
        if (!state->placements[def->joints[i].placement].has_past) return false;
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
    for (uint32_t i = 0; i < rig->collider_count; i++) {
        state->obstacles[i].kind = KIND_ABSENT;
        if (has_placed_joints(state, &rig->colliders[i])) place_collider(state, i);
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
