// Pairs of a bar and a convex collider, packed so that the lanes of the narrow phase are full.
#ifndef SINEW_KERNEL_PAIR_BATCH_H
#define SINEW_KERNEL_PAIR_BATCH_H

#include "solver/kernel/contact.h"
#include "solver/kernel/probe.h"

// The two nearest points of a bar count as one within this share of its length.
#define ONE_MIDDLE 0.1f

// A bar and a collider in each lane. The bars are all segments, or all ties; and the pairs are all
// round, or none is: see round_contact.h.
typedef struct {
    uint32_t joints[4][WIDTH], sources[WIDTH];
    int32_t priorities[WIDTH];
    bar *bars[WIDTH];
    unsigned count;
    bool ties, round;
    moving_bar sizes; // but for its place and its moves
    wfloat along_near, along_far, length;
    wfloat from;             // where along the bar contact begins
    wfloat quad_inset;       // how deep the cloth above a rung may lie
    wmask quads, bare_start; // bare: no sphere of a segment before it covers its start
    wmask tops;              // of a surface: the bar or its quad starts at the anchors
    shape end;               // as the frame ends
    vec3 move_a, move_b, bulge_a, bulge_b, move_side, spin; // in the whole frame
} pair_batch;

// The four joints of a tie, or the corners of its quad.
typedef struct {
    vec3 positions[4], moves[4];
} corner_set;

INLINE void gather_corners(const workspace *work, const pair_batch *batch, corner_set *corners) {
    for (int i = 1; i < 4; i += 2) {
        corners->positions[i] = gather_records(work->positions, batch->joints[i]).v;
        corners->moves[i] = gather_records(work->moves, batch->joints[i]).v;
    }
    for (int i = 0; i < 4; i += 2) {
        corners->positions[i] = batch->ties ? gather_records(work->positions, batch->joints[i]).v
                                            : corners->positions[i + 1];
        corners->moves[i] =
            batch->ties ? gather_records(work->moves, batch->joints[i]).v : corners->moves[i + 1];
    }
}

#endif
