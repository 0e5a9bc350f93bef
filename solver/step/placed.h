// Reads a placement for scalar code.
#ifndef SINEW_STEP_PLACED_H
#define SINEW_STEP_PLACED_H

#include "solver/rig/obstacle.h"
#include "solver/step/state.h"

static inline affine placed_now(const placement *it) {
    return (affine){load_columns(it->now), load_point(it->origin_now)};
}

// Nothing is swept across a jump.
static inline affine placed_before(const placement *it) {
    if (it->jumped) return placed_now(it);
    return (affine){load_columns(it->before), load_point(it->origin_before)};
}

// Standing where it ends the frame.
static inline bone_path still_path_of(const sinew_state *state, const placement *it) {
    bone_path path = {.now = {load_xyz(it->now), load_xyz(it->now + 4), load_xyz(it->now + 8),
                              load_xyz(it->now + 12)}};
    path.residue = residue_of(it->origin_now, state->clock.base, path.now[3]);
    return path;
}

INLINE bone_path path_of(const sinew_state *state, const placement *it) {
    bone_path path = still_path_of(state, it);
    if (it->jumped) return path;
    for (size_t i = 0; i < 3; i++) path.change[i] = path.now[i] - load_xyz(it->before + 4 * i);
    path.change[3] = offset_float4(it->origin_now, it->origin_before);
    path.arc = load_xyz(it->arc);
    path.bulge = load_xyz(it->bulge);
    return path;
}

#endif
