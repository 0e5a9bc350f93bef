// How far a point is from a collider, in the rest pose.
#ifndef SINEW_RIG_CLEARANCE_H
#define SINEW_RIG_CLEARANCE_H

#include "solver/math/shape.h"
#include "solver/rig/compiler.h"

typedef struct {
    const collider *def;
    affine frame;
    shape convex; // relative to the frame's origin
    bool has_size;
} resting;

resting sinew_rest_collider(const compiler *build, uint32_t index);

// Negative inside. For a mesh it is exact up to `reach`.
float sinew_clearance(const resting *it, point at, float reach);

// For a collider that is no mesh.
static inline nearest nearest_at_rest(const resting *it, point at) {
    return nearest_on_shape(&it->convex, offset_from(at, it->frame.origin));
}

#endif
