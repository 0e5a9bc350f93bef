// Forward kinematics for the tracked bones, and the colliders on them.
#include "solver/step/frame.h"
#include "solver/step/obstacle.h"

static sinew_transform posed_transform(const sinew_state *state, uint32_t bone) {
    return read_transform(local_transform(state->rig->skeleton, bone, state->frame.pose));
}

static void set_now(placement *it, affine frame) {
    store_columns(it->now, frame.linear);
    store_point(it->origin_now, frame.origin);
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
    else if (tracked->segment != NONE && state->segments[tracked->segment].size != 0)
        memcpy(local.rotation, state->segments[tracked->segment].shown, sizeof local.rotation);
    set_now(it, child_frame(placed_now(parent), &local));
}

static mat3 unit_columns(mat3 m) { return (mat3){unit(m.x), unit(m.y), unit(m.z)}; }

// Compares a placement with its past, and gives its origins in floats.
static void judge(const sinew_state *state, placement *it, float rest_size) {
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
    float travel = norm(offset_from(origin, load_point(it->origin_before)));
    it->jumped = it->turned || travel * rest_size > state->rig->jump_distance * it->size;
    vec3 spin = add(add(cross(from.x, to.x), cross(from.y, to.y)), cross(from.z, to.z));
    store3(it->spin, times(spin, it->jumped ? 0 : 0.5f));
    store3(it->before + 12, offset_from(load_point(it->origin_before), base));
    store3(it->now + 12, offset_from(origin, base));
}

static void judge_all(sinew_state *state) {
    const sinew_rig *rig = state->rig;
    for (uint32_t i = 0; i < FIRST_BONE_PLACEMENT + rig->tracked_count; i++)
        judge(state, &state->placements[i],
              i < FIRST_BONE_PLACEMENT ? 1 : rig->tracked[i - FIRST_BONE_PLACEMENT].rest_size);
}

static box bounds_of(const collider_frame *placed) {
    if (placed->kind > KIND_TAPERED) return (box){{-FAR, -FAR, -FAR, 0}, {FAR, FAR, FAR, 0}};
    float4 a = as_float4(load3(placed->a)), b = as_float4(load3(placed->b));
    box bounds = box_with((box){a, a}, a - as_float4(load3(placed->move_a)));
    bounds = box_with(box_with(bounds, b), b - as_float4(load3(placed->move_b)));
    return box_grown(bounds, as_float4(all3(1.001f * placed->extent)));
}

static void place_collider(sinew_state *state, uint32_t index) {
    const collider *def = &state->rig->colliders[index];
    const placement *on = &state->placements[def->placement];
    collider_frame *placed = &state->colliders[index];
    if (on->flat) {
        *placed = (collider_frame){.kind = KIND_ABSENT};
    } else if (def->mesh) {
        *placed = (collider_frame){.kind = KIND_MESH};
        sinew_frame_mesh(state, def);
    } else {
        affine before = placed_before(on), now = placed_now(on);
        *placed = sinew_frame_collider(def, &before, &now, on->size, load_point(state->clock.base));
        memcpy(placed->spin, on->spin, sizeof placed->spin);
    }
    placed->bounds = bounds_of(placed);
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
        judge(state, &state->placements[FIRST_BONE_PLACEMENT + i], rig->tracked[i].rest_size);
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
    place_world(state);
    for (uint32_t i = FIRST_BONE_PLACEMENT; i < FIRST_BONE_PLACEMENT + rig->tracked_count; i++) {
        placement *it = &state->placements[i];
        set_now(it, it->has_past ? (affine){load_columns(it->before), load_point(it->origin_before)}
                                 : (affine){0});
    }
    judge_all(state);
    for (uint32_t i = 0; i < rig->collider_count; i++) {
        state->colliders[i].kind = KIND_ABSENT;
        if (has_placed_joints(state, &rig->colliders[i])) place_collider(state, i);
    }
    for (uint32_t i = 0; i < rig->strand_count; i++) {
        strand_state *own = &state->strands[i];
        own->plan =
            own->kept.anchored && rig->strands[i].switched == STRAND_ON ? PLAN_SHOW : PLAN_PASS;
        store3(own->anchor_now,
               offset_from(load_point(own->kept.anchor), load_point(state->clock.base)));
    }
}
