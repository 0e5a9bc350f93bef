// Wind and force zones: accelerations that are sampled at each joint once a frame.
#ifndef SINEW_KERNEL_FIELDS_H
#define SINEW_KERNEL_FIELDS_H

#include "solver/kernel/lanes.h"

// The fields of a rig or of its world, as some lanes feel them.
typedef struct {
    const sinew_state *state;
    wmask lanes;
    float scale; // of the rig that feels them, over that of the rig that holds them
} field_source;

INLINE void accelerate(const pack *vector, row *own, const field_source *source,
                       vec3 acceleration) {
    wfloat scale = TUNING(&vector->strands, own->sources, damping).w * own->size * source->scale;
    wfloat impulse = scale * own->mass * vector->step_seconds * vector->step_seconds;
    own->forces.weight =
        add(own->forces.weight, only3(source->lanes, times(acceleration, impulse)));
}

// Where the far end will be as the frame ends, if it goes with the anchor.
INLINE vec3 sample_point(const pack *vector, const row *own) {
    return add(own->end, vector->chord);
}

static void find_phases(const wind *air, const sinew_state *state, float phases[GUSTS]) {
    double middle = state->clock.time - 0.5 * state->frame.seconds;
    for (int i = 0; i < GUSTS; i++) {
        double turns = air->gusts[i].phase + air->gusts[i].hertz * middle;
        phases[i] = (float)(turns - floor(turns));
    }
}

// Gusts are laid out relative to the rig, so that they do not depend on where it stands.
static vec3 wind_at(const wind *air, const float phases[GUSTS], const pack *vector, const row *own,
                    float scale) {
    vec3 sum = load3(air->mean), at = times(sample_point(vector, own), 1.0f / (own->size * scale));
    for (int i = 0; air->gusty && i < GUSTS; i++) {
        wfloat turns = clamp(dot(load3(air->gusts[i].wave_number), at), -1e6f, 1e6f) + phases[i];
        sum = add_times(sum, load3(air->gusts[i].amplitude), sine_of_turns(turns));
    }
    return sum;
}

// 0 at the zone's middle or axis, and 1 on its border. `offset` leads from there to the point.
INLINE wfloat depth_in_zone(const force_zone *def, const placed_zone *placed, vec3 offset) {
    if (def->shape == SINEW_ZONE_EVERYWHERE) return WIDE(0.0f);
    if (def->shape != SINEW_ZONE_BOX) return norm(offset) / (placed->radius + TINY);
    vec3 local = apply_transposed(load_columns(placed->axes), offset);
    return greater(greater(absolute(local.x) / (placed->half_extents[0] + TINY),
                           absolute(local.y) / (placed->half_extents[1] + TINY)),
                   absolute(local.z) / (placed->half_extents[2] + TINY));
}

static void apply_zone(pack *vector, const field_source *source, const force_zone *def) {
    placed_zone placed;
    float phases[GUSTS] = {0};
    if (!sinew_place_zone(source->state, def, &placed)) return;
    if (def->turbulence.gusty) find_phases(&def->turbulence, source->state, phases);
    vec3 start = load3(placed.a), axis = sub(load3(placed.b), start);
    vec3 direction = load3(placed.direction);
    FOR_ROWS (own, vector) {
        vec3 from_start = sub(sample_point(vector, own), start);
        vec3 offset = sub_times(from_start, axis, share_along(from_start, axis));
        wfloat inside = 1.0f - depth_in_zone(def, &placed, offset);
        wfloat share = clamp(inside / (def->falloff + 1e-6f), 0.0f, 1.0f);
        if (!any(source->lanes & less(0.0f, share))) continue;
        vec3 push = times(direction, def->strength);
        if (def->kind == SINEW_FORCE_RADIAL) push = with_length(offset, WIDE(def->strength));
        if (def->kind == SINEW_FORCE_VORTEX)
            push = with_length(cross(direction, sub_times(from_start, axis, 0.5f)),
                               WIDE(def->strength));
        if (def->kind == SINEW_FORCE_TURBULENCE)
            push = wind_at(&def->turbulence, phases, vector, own, source->scale);
        accelerate(vector, own, source, times(push, share * share * (3.0f - 2.0f * share)));
    }
}

static void apply_fields_of(pack *vector, const field_source *source, const sinew_rig *holder) {
    if (holder->wind.blows) {
        float phases[GUSTS] = {0};
        if (holder->wind.gusty) find_phases(&holder->wind, source->state, phases);
        FOR_ROWS (own, vector)
            accelerate(vector, own, source,
                       wind_at(&holder->wind, phases, vector, own, source->scale));
    }
    for (uint32_t i = 0; i < holder->zone_count; i++) apply_zone(vector, source, &holder->zones[i]);
}

static void apply_fields(pack *vector) {
    FOR_STATES (first, lanes, &vector->strands) {
        const sinew_state *state = vector->strands.lanes[first].state;
        field_source source = {state, lanes_of(lanes), 1};
        apply_fields_of(vector, &source, state->rig);
        if (!state->world) continue;
        source.scale = state->rig->info.reference_length / NOMINAL_LENGTH;
        apply_fields_of(vector, &source, sinew_world_rig(state));
    }
}

#endif
