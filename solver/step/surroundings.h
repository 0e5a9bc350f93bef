// What a kernel asks about a state's surroundings: colliders that are not the rig's, force zones
// and pins. All is relative to the state's base.
#ifndef SINEW_STEP_SURROUNDINGS_H
#define SINEW_STEP_SURROUNDINGS_H

#include "solver/step/state.h"

// An obstacle's `source` is below the first for the rig's own colliders, and always below the last.
enum { FIRST_WORLD_SOURCE = MAX_COLLIDERS, FIRST_SHARED_SOURCE = 2 * MAX_COLLIDERS };
enum { SOURCE_LIMIT = 1 << 24 };

// `it` lasts only for the call.
typedef void obstacle_listener(void *context, const obstacle *it);

// Lists the world's colliders, then other rigs' shared ones, that may reach into `query`. Their
// order does not depend on it. The state must be in a world.
void sinew_visit_world(const sinew_state *state, box query, obstacle_listener *listen,
                       void *context);

// Whether that may list a mesh.
bool sinew_world_has_meshes(const sinew_state *state);

// The rig that holds the wind and the zones of the state's world, or NULL.
const sinew_rig *sinew_world_rig(const sinew_state *state);

typedef struct {
    float a[3], b[3];
    float axes[12];     // a box's, of unit length
    float direction[3]; // of unit length
    float half_extents[3], radius;
} placed_zone;

// False if its bone is scaled to nothing.
bool sinew_place_zone(const sinew_state *state, const force_zone *def, placed_zone *placed);

typedef struct {
    uint32_t row;
    float strength;
    float target[3], move[3]; // where it ends the frame, and how it got there
} placed_pin;

static inline bool has_pins(const sinew_state *state) {
    return state->rig->pin_count + state->clock.pin_count > 0;
}

// Finds the strand's next pin from `cursor`, which starts at 0. Those of a step come last.
bool sinew_next_pin(const sinew_state *state, uint32_t strand_index, uint32_t *cursor,
                    placed_pin *placed);

#endif
