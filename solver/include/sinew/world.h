// A world holds colliders, wind and forces for many rigs, and stores them once. Its states meet
// each other's shared colliders when they are stepped together.
//
// A world may be read by several threads at once, as stepping its states does. Nothing else may use
// it, or its states, while it is updated or destroyed, or while a state joins or leaves.
#ifndef SINEW_WORLD_H
#define SINEW_WORLD_H

#include "sinew/solver.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct sinew_world sinew_world;

sinew_world *sinew_world_create(const sinew_world_def *def, sinew_error *error);

// Replaces all that the world holds. A mesh that is named without geometry keeps its own. A
// collider that moved is not swept: one that moves all the time belongs on a rig, as `shared`.
bool sinew_world_update(sinew_world *world, const sinew_world_def *def, sinew_error *error);

// Its states must have left it, or have been destroyed.
void sinew_world_destroy(sinew_world *world);

size_t sinew_world_bytes(const sinew_world *world);

// Puts the state in a world, or with NULL in none. It stays there through a reset, a rebind and a
// restore. The order of joining decides ties between rigs, so replay it for equal bytes.
// Leaving cannot fail.
bool sinew_state_join(sinew_state *state, sinew_world *world, sinew_error *error);

// Runs checked steps of distinct states of the world, frame by frame together. All must have the
// same `dt`, and as many frames left in their slices. Their order changes no byte. With nothing
// shared, each gives what sinew_team_step gives, which meets the world but no other rig.
bool sinew_world_step(sinew_team *team, sinew_world *world, sinew_step *const *steps,
                      uint32_t count, sinew_error *error);

#ifdef __cplusplus
}
#endif
#endif
