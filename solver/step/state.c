#include "solver/step/state.h"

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

size_t sinew_state_bytes(const sinew_rig *rig) {
    size_t bytes = sizeof(sinew_state) + rig->segment_count * sizeof(segment_state) +
                   rig->strand_count * sizeof(strand_state) +
                   (FIRST_BONE_PLACEMENT + rig->tracked_count) * sizeof(placement) +
                   rig->collider_count * sizeof(collider_frame) +
                   rig->mesh_count * sizeof(mesh_state);
    for (const collider *def = rig->colliders; def < rig->colliders + rig->collider_count; def++)
        if (def->mesh && (def->joints || def->name))
            bytes += (2 * (size_t)def->mesh->vertex_count + 4 * (size_t)def->mesh->joint_count) *
                         sizeof(float4) +
                     def->mesh->tree.node_count * sizeof(box);
    return bytes;
}

sinew_state *sinew_state_create(const sinew_rig *rig, sinew_error *error) {
    sinew_state *state = calloc(1, sizeof *state);
    if (!state) {
        sinew_fail(error, SINEW_LIMIT_EXCEEDED, "out of memory for a state");
        return NULL;
    }
    state->rig = rig;
    sinew_arena *memory = &state->memory;
    bool taken =
        TAKE(memory, state->segments, rig->segment_count, error) &&
        TAKE(memory, state->strands, rig->strand_count, error) &&
        TAKE(memory, state->placements, FIRST_BONE_PLACEMENT + rig->tracked_count, error) &&
        TAKE(memory, state->colliders, rig->collider_count, error) &&
        TAKE(memory, state->meshes, rig->mesh_count, error);
    for (const collider *def = rig->colliders; taken && def < rig->colliders + rig->collider_count;
         def++)
        taken = !def->mesh || take_mesh(memory, &state->meshes[def->mesh_index], def, error);
    if (!taken) {
        sinew_state_destroy(state);
        return NULL;
    }
    sinew_state_reset(state);
    return state;
}

void sinew_state_destroy(sinew_state *state) {
    if (state) sinew_arena_release(&state->memory);
    free(state);
}

void sinew_forget_strand(sinew_state *state, uint32_t index) {
    const strand *def = &state->rig->strands[index];
    state->strands[index].kept = (strand_memory){.vrm = def->vrm};
    memset(state->segments + def->first, 0, def->count * sizeof *state->segments);
}

void sinew_adapt_motion(sinew_state *state, uint32_t index) {
    const strand *def = &state->rig->strands[index];
    strand_memory *kept = &state->strands[index].kept;
    if (def->head_floats == 0) {
        store3(kept->head_offset, ZERO3);
        store3(kept->head_velocity, ZERO3);
    }
    if ((kept->vrm != 0) == def->vrm) return;
    kept->vrm = def->vrm;
    for (segment_state *own = state->segments + def->first;
         own < state->segments + def->first + def->count; own++) {
        memcpy(own->aside, own->turn, sizeof own->aside);
        own->aimed = own->tension = 0;
    }
}

void sinew_state_reset(sinew_state *state) {
    const sinew_rig *rig = state->rig;
    state->clock = (state_clock){0};
    for (uint32_t i = 0; i < rig->strand_count; i++) {
        state->strands[i] = (strand_state){0};
        sinew_forget_strand(state, i);
    }
    memset(state->placements, 0,
           (FIRST_BONE_PLACEMENT + rig->tracked_count) * sizeof *state->placements);
    for (const collider *def = rig->colliders; def < rig->colliders + rig->collider_count; def++) {
        if (!def->mesh) continue;
        mesh_state *moving = &state->meshes[def->mesh_index];
        moving->swept_from = moving->vertices_before = moving->vertices_now = def->mesh->vertices;
        moving->bounds = def->mesh->bounds;
        moving->streamed = moving->changed = moving->has_past = false;
    }
}

// Sideways to the strand, whichever way it hangs, and the same way for all that hang alike.
static vec3 visible_kick(const sinew_state *state, const strand *def) {
    const vec3 slant = {0.8f, 0.25f, 0.55f};
    const segment_state *first = &state->segments[def->first];
    vec3 along = unit(load3(first->edge)), aside = across(slant, along);
    if (square(aside) < 0.1f) aside = perpendicular(along);
    return with_length(aside, 20 * def->unit * (first->size != 0 ? first->size : 1));
}

void sinew_state_kick(sinew_state *state, const float velocity[3]) {
    if (velocity && !(square(load3(velocity)) < FAR)) return;
    for (const strand *def = state->rig->strands;
         def < state->rig->strands + state->rig->strand_count; def++) {
        if (def->switched != STRAND_ON) continue;
        vec3 kick = velocity ? load3(velocity) : visible_kick(state, def);
        for (segment_state *own = state->segments + def->first;
             own < state->segments + def->first + def->count; own++)
            store3(own->velocity, add(load3(own->velocity), kick));
    }
}

uint64_t sinew_state_frame(const sinew_state *state) { return state->clock.frame; }

void sinew_state_origin(const sinew_state *state, double origin[3]) {
    memcpy(origin, state->clock.origin, sizeof state->clock.origin);
}
