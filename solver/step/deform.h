// Moves mesh colliders: rigidly, by skinning, or by streamed vertices.
#ifndef SINEW_STEP_DEFORM_H
#define SINEW_STEP_DEFORM_H

#include "solver/step/state.h"

// Takes up a mesh's new vertices or joints for the frame at hand. False if it has no size now.
bool sinew_frame_mesh(sinew_state *state, const collider *def);

// Makes the frame at hand the mesh's past.
void sinew_commit_mesh(sinew_state *state, const collider *def);

// Sets streamed vertices, which are in the space of the definition and at any alignment.
void sinew_stream_mesh(sinew_state *state, const collider *def, const void *vertices);

// The index of the mesh collider of that name, or NONE.
int32_t sinew_find_mesh(const sinew_rig *rig, const char *name);

#endif
