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

static inline bone_path path_of(const placement *it) {
    return (bone_path){placed_before(it), placed_now(it), load3(it->arc), load3(it->bulge)};
}

#endif
