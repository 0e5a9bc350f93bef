// How a clip repeats: whether its last frame is its first again, and how far each cycle travels.
#ifndef SINEW_LOOP_CYCLE_H
#define SINEW_LOOP_CYCLE_H

#include "solver/loop/hierarchy.h"
#include "solver/math/geometry.h"

typedef enum {
    CYCLE_NONE,     // it ends far from its start; as a request, "judge it"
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
} sinew_cycle;

// An animation that can be sampled.
typedef struct {
    double start, end, rate; // seconds, and frames a second
    void (*sample)(const void *context, double time, sinew_transform *pose); // fills every bone
    const void *context;
} cycle_source;

bool sinew_cycle_study(sinew_cycle *cycle, const sinew_hierarchy *skeleton,
                       const cycle_source *clip, cycle_end requested, sinew_arena *memory,
                       sinew_error *error);

// Moves the carrier's local transform on by whole cycles, or back.
void sinew_cycle_carry(const cycle_carrier *carrier, int cycles, sinew_transform *local);

#endif
