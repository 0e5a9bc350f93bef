#include "solver/step/state.h"

#include "sinew/world.h"
#include "solver/math/affine.h"

#include <stdlib.h>

static bool take_mesh(sinew_arena *memory, mesh_state *moving, const collider *def,
                      sinew_error *error) {
    const mesh *geometry = def->mesh;
    // A mesh without a name cannot be streamed.
    if (!def->joints && !def->name) return true;
    return TAKE(memory, moving->buffers[0], geometry->vertex_count, error) &&
           TAKE(memory, moving->buffers[1], geometry->vertex_count, error) &&
           TAKE(memory, moving->refitted, geometry->tree.node_count, error) &&
           TAKE(memory, moving->palette, 4 * (size_t)geometry->joint_count, error);
}

// Vectors of state start on a cache line.
enum { LINE_FLOATS = 16 };

static size_t bar_count(const sinew_rig *rig) {
    return (size_t)rig->segment_count + rig->tie_count;
}

size_t sinew_state_bytes(const sinew_rig *rig) {
    size_t bytes = sizeof(sinew_state) + ((size_t)rig->state_floats + LINE_FLOATS) * sizeof(float) +
                   rig->strand_count * sizeof(strand_state) +
                   bar_count(rig) * (rig->slots * sizeof(cached_impulse) + 1) +
                   (FIRST_BONE_PLACEMENT + rig->tracked_count) * sizeof(placement) +
                   rig->collider_count * sizeof(obstacle) +
                   rig->shared_count * sizeof(shared_obstacle) +
                   rig->trail_count * sizeof(vrm_trail) + rig->mesh_count * sizeof(mesh_state);
    for (const collider *def = rig->colliders; def < rig->colliders + rig->collider_count; def++)
        if (def->mesh && (def->joints || def->name))
            bytes += (2 * (size_t)def->mesh->vertex_count + 4 * (size_t)def->mesh->joint_count) *
                         sizeof(float4) +
                     def->mesh->tree.node_count * sizeof(box);
    return bytes;
}

static bool take_arrays(sinew_state *state, sinew_error *error) {
    const sinew_rig *rig = state->rig;
    sinew_arena *memory = &state->memory;
    bool taken =
        TAKE(memory, state->segments, (size_t)rig->state_floats + LINE_FLOATS, error) &&
        TAKE(memory, state->strands, rig->strand_count, error) &&
        TAKE(memory, state->impulses, bar_count(rig) * rig->slots, error) &&
        TAKE(memory, state->impulse_counts, bar_count(rig), error) &&
        TAKE(memory, state->placements, FIRST_BONE_PLACEMENT + rig->tracked_count, error) &&
        TAKE(memory, state->obstacles, rig->collider_count, error) &&
        TAKE(memory, state->shared, rig->shared_count, error) &&
        TAKE(memory, state->trails, rig->trail_count, error) &&
        TAKE(memory, state->meshes, rig->mesh_count, error);
    for (const collider *def = rig->colliders; taken && def < rig->colliders + rig->collider_count;
         def++)
        taken = !def->mesh || take_mesh(memory, &state->meshes[def->mesh_index], def, error);
    if (taken) state->segments += -((uintptr_t)state->segments / sizeof(float)) % LINE_FLOATS;
    return taken;
}

sinew_state *sinew_state_create(const sinew_rig *rig, sinew_error *error) {
    sinew_state *state = calloc(1, sizeof *state);
    if (!state) {
        sinew_fail(error, SINEW_LIMIT_EXCEEDED, "out of memory for a state");
        return NULL;
    }
    state->rig = rig;
    if (!take_arrays(state, error)) {
        sinew_state_destroy(state);
        return NULL;
    }
    sinew_state_reset(state);
    return state;
}

void sinew_state_destroy(sinew_state *state) {
    if (!state) return;
    sinew_state_join(state, NULL, NULL);
    sinew_arena_release(&state->memory);
    free(state);
}

segment_state sinew_get_segment(const sinew_state *state, const strand *def, uint32_t row) {
    const float *from = SEGMENT_FIELD(state, def, row, edge);
    float floats[SEGMENT_STATE_FLOATS];
    for (size_t i = 0; i < SEGMENT_STATE_FLOATS; i++) floats[i] = from[i * def->stride];
    segment_state value;
    memcpy(&value, floats, sizeof value);
    return value;
}

void sinew_put_segment(sinew_state *state, const strand *def, uint32_t row,
                       const segment_state *value) {
    float floats[SEGMENT_STATE_FLOATS], *to = SEGMENT_FIELD(state, def, row, edge);
    memcpy(floats, value, sizeof floats);
    for (size_t i = 0; i < SEGMENT_STATE_FLOATS; i++) to[i * def->stride] = floats[i];
}

void sinew_forget_strand(sinew_state *state, uint32_t index) {
    const strand *def = &state->rig->strands[index];
    state->strands[index].kept = (strand_memory){.vrm = def->vrm};
    for (uint32_t row = 0; row < def->count; row++)
        sinew_put_segment(state, def, row, &(segment_state){0});
    memset(state->impulse_counts + def->first, 0, def->count);
}

void sinew_adapt_motion(sinew_state *state, uint32_t index) {
    const strand *def = &state->rig->strands[index];
    strand_memory *kept = &state->strands[index].kept;
    if (def->head_floats == 0) {
        store3(kept->head_offset, ZERO3);
        store3(kept->head_velocity, ZERO3);
    }
    if (def->leader_count == 0) store3(kept->swing, ZERO3);
    if ((kept->vrm != 0) == def->vrm) return;
    kept->vrm = def->vrm;
    memset(state->impulse_counts + def->first, 0, def->count);
    for (uint32_t row = 0; row < def->count; row++) {
        segment_state own = sinew_get_segment(state, def, row);
        memcpy(own.aside, own.turn, sizeof own.aside);
        own.aimed = own.tension = 0;
        sinew_put_segment(state, def, row, &own);
    }
}

void sinew_state_reset(sinew_state *state) {
    const sinew_rig *rig = state->rig;
    state->clock = (state_clock){.detail = 1, .presence = 1};
    state->frame.presence = 1;
    memset(state->segments, 0, rig->state_floats * sizeof(float));
    memset(state->impulse_counts, 0, bar_count(rig));
    for (uint32_t i = 0; i < rig->strand_count; i++)
        state->strands[i] = (strand_state){.kept.vrm = rig->strands[i].vrm};
    memset(state->placements, 0,
           (FIRST_BONE_PLACEMENT + rig->tracked_count) * sizeof *state->placements);
    for (const collider *def = rig->colliders; def < rig->colliders + rig->collider_count; def++) {
        if (!def->mesh) continue;
        mesh_state *moving = &state->meshes[def->mesh_index];
        moving->view.swept_from = moving->view.vertices = def->mesh->vertices;
        moving->vertices_before = def->mesh->vertices;
        moving->view.bounds = def->mesh->bounds;
        moving->view.vertex_hash = 0;
        moving->streamed = moving->changed = moving->bounds_sweep = moving->has_past = false;
    }
}

uint64_t sinew_state_frame(const sinew_state *state) { return state->clock.frame; }

void sinew_state_origin(const sinew_state *state, double origin[3]) {
    memcpy(origin, state->clock.origin, sizeof state->clock.origin);
}
