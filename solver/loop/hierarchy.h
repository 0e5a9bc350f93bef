// A skeleton as looping and the lead-in see it: which bones are simulated, and which lie above
// them.
#ifndef SINEW_LOOP_HIERARCHY_H
#define SINEW_LOOP_HIERARCHY_H

#include "sinew/definition.h"
#include "solver/base/arena.h"

typedef struct {
    uint32_t bone_count, output_count;
    const sinew_bone_def *bones;
    uint32_t *order;         // each parent before its children
    int32_t *output_of;      // by bone: its place among the outputs, or -1
    uint32_t *outputs_below; // by bone: the simulated bones in its subtree, itself included
    uint32_t *root_of;       // by bone
} sinew_hierarchy;

// Keeps `bones`. Fails if the parents form no forest, or if an output is no bone or is repeated.
bool sinew_hierarchy_create(sinew_hierarchy *self, const sinew_bone_def *bones, uint32_t bone_count,
                            const uint32_t *outputs, uint32_t output_count, sinew_arena *memory,
                            sinew_error *error);

// Not simulated, but above a bone that is.
static inline bool sinew_bears_chain(const sinew_hierarchy *self, uint32_t bone) {
    return self->output_of[bone] < 0 && self->outputs_below[bone] > 0;
}

#endif
