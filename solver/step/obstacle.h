// Puts colliders where their bones are.
#ifndef SINEW_OBSTACLE_H
#define SINEW_OBSTACLE_H

#include "solver/math/affine.h"
#include "solver/step/state.h"

// A collider that is no mesh, on its way between two places of its bone, relative to `base`.
// `size` is the scale of `now`, which is not flat.
collider_frame sinew_frame_collider(const collider *def, const affine *before, const affine *now,
                                    float size, point base);

// Takes up a mesh's new vertices or joints for the frame at hand.
void sinew_frame_mesh(sinew_state *state, const collider *def);

// Makes the frame at hand the mesh's past.
void sinew_commit_mesh(sinew_state *state, const collider *def);

// Sets streamed vertices, which are in the space of the definition and at any alignment.
void sinew_stream_mesh(sinew_state *state, const collider *def, const void *vertices);

// The index of the mesh collider of that name, or NONE.
int32_t sinew_find_mesh(const sinew_rig *rig, const char *name);

static inline affine placed_now(const placement *it) {
    return (affine){load_columns(it->now), load_point(it->origin_now)};
}

// Nothing is swept across a jump.
static inline affine placed_before(const placement *it) {
    if (it->jumped) return placed_now(it);
    return (affine){load_columns(it->before), load_point(it->origin_before)};
}

#endif
