// Plays a cycle again and again until the chains repeat too, and blends out what is left.
#ifndef SINEW_LOOP_LAPS_H
#define SINEW_LOOP_LAPS_H

#include "solver/loop/cycle.h"

enum { SINEW_MOST_LAPS = 200 };

// A lap has a row of outputs for each slot. Its first slot is the last of the lap before, so an
// open cycle has one slot more than it has frames.
typedef struct {
    const sinew_hierarchy *skeleton;
    const sinew_cycle *cycle;
    uint32_t slot_count;
    sinew_transform *current, *previous;

    uint32_t done;
    double difference, least_difference; // radians, between the last two laps and any two
    double seam;                         // radians between the result's two ends
} sinew_laps;

// Moves a frame's pose on by the root motion of the laps that are done. The slot after an open
// cycle's last frame `wraps`, and takes the first frame.
void sinew_laps_pose(const sinew_laps *laps, bool wraps, sinew_transform *pose);

// Call it when `current` is simulated. True: that now holds the result. False: the two laps have
// changed places, and the slots of `current` from 1 on are to be simulated.
bool sinew_laps_end(sinew_laps *laps);

#endif
