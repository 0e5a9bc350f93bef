// How a clip repeats: whether its last frame is its first again, and how far each cycle travels.
#ifndef SINEW_CLI_BAKE_CYCLE_H
#define SINEW_CLI_BAKE_CYCLE_H

#include "bake/job.h"

typedef enum {
    CYCLE_NONE,     // it ends far from its start
    CYCLE_REPEATED, // the last frame is the first again
    CYCLE_OPEN,     // the first frame comes one step after the last
} cycle_end;

// A node with root motion. In its parent's space, each cycle turns it about `up`, then shifts it.
typedef struct {
    uint32_t node;
    vec3 up, shift;
    double yaw;
} cycle_carrier;

typedef struct {
    cycle_end end;
    double period;
    uint32_t carrier_count;
    cycle_carrier *carriers;
} bake_cycle;

bool cycle_study(bake_cycle *cycle, const bake_job *job, const gltf_clip *clip,
                 sinew_arena *memory);

// Moves the carrier's local transform on by whole cycles, or back.
void cycle_carry(const cycle_carrier *carrier, int cycles, sinew_transform *local);

#endif
