// The mutable side of a rig. Vectors are in the world's axes. Floats that stand for a position are
// relative to `base`, which moves with the rig.
#ifndef SINEW_STATE_H
#define SINEW_STATE_H

#include "solver/rig/rig.h"

typedef struct {
    float edge[3], tension;  // from the near end to the far end
    float velocity[3], size; // of the far end; size: the animated scale, 0 until it is laid
    float turn[4];           // from the animated local rotation to the simulated one
    float posed[4];          // the last frame's animated local rotation
    float shown[4];          // the last output
    float target[3], aimed;  // the last frame's animated edge, if `aimed`
    float aside[4];          // a box's side; for `vrm` motion, the turn of the step before
} segment_state;

// What a strand does in the frame at hand.
typedef enum {
    PLAN_PASS,    // returns the animation
    PLAN_SHOW,    // shows its state on the pose, and keeps that state as it is
    PLAN_HOLD,    // takes up the pose without advancing
    PLAN_ADVANCE, // simulates
} strand_plan;

// The part of a strand that lasts from frame to frame.
typedef struct {
    float head_offset[3], unused, head_velocity[3], unused_too;
    double anchor[3];
    uint32_t anchored, vrm;
} strand_memory;

typedef struct {
    strand_memory kept;
    float anchor_before[3], swept; // swept: 0 if colliders have no past for this strand
    float anchor_now[3], solve_seconds;
    strand_plan plan;
    bool abandoned; // its kernel gave up in this frame, and it shows the animation
} strand_state;

// Three padded columns, then the origin.
typedef struct {
    float before[16], now[16];
    float animated[12]; // without any physics
    double origin_before[3], origin_now[3];
    float spin[3], size; // the axis times the angle of its turn in this frame; its scale
    bool has_past, flat;
    bool turned, jumped; // by more than a teleport's angle; by that or its distance
} placement;

typedef enum {
    KIND_ROUND, // a sphere or a capsule
    KIND_TAPERED,
    KIND_HOLLOW, // round, and keeps bones in
    KIND_CYLINDER,
    KIND_BOX,
    KIND_PLANE,
    KIND_MESH,
    KIND_ABSENT,
} collider_kind;

// A collider at the end of the frame, and how it moved during it. For a plane, `b` is the normal;
// for a box, `b` and `side` are two of its unit axes.
typedef struct {
    float a[3], radius, b[3], radius_b;
    float move_a[3], kind, move_b[3], extent; // extent: the radius of a bounding capsule
    float spin[3], unused;
    float half_extents[3], unused_too;
    float side[4], move_side[4];
    box bounds; // round all its way, where it has any
} collider_frame;

typedef struct {
    float before[16], now[16]; // from the mesh's space
    float facing;              // -1 if mirrored
    // A vertex's fourth float is above zero if its triangles are left out.
    const float4 *vertices_before, *vertices_now;
    const float4 *swept_from; // the vertices before, unless they jumped
    const box *bounds;
    // Its own copies, for when it deforms.
    float4 *buffers[2];
    box *refitted;
    float4 *palette;
    double pivot_before[3], pivot_now[3];
    bool streamed, changed, has_past;
} mesh_state;

// The part of a whole state that lasts from frame to frame.
typedef struct {
    uint64_t frame;
    double time;         // simulated seconds
    double vrm_leftover; // in steps
    double vrm_lag;      // how far the output lies from the last step back to the one before
    double origin[3], base[3];
} state_clock;

typedef struct {
    // Set for each frame, and read by kernels.
    float step_seconds, seconds, unused[2];
    float vrm_leftover, vrm_stride, vrm_lag, unused_too; // stride: a step as a share of the frame
    float gust_phases[GUSTS][4];
    uint32_t substeps, vrm_steps;
    const char *pose;
    char *transforms;
    float cost; // a guess in seconds, of all the frames at hand
    bool moves_on, jumped;
} frame_plan;

struct sinew_state {
    const sinew_rig *rig;
    sinew_arena memory;
    state_clock clock;
    frame_plan frame;
    atomic_uint recoveries; // in the frame at hand
    bool stale;             // it changed since its last frame: see sinew_refresh_places
    segment_state *segments;
    strand_state *strands;
    placement *placements;
    collider_frame *colliders;
    mesh_state *meshes;
};

// Whether the strand's state is what the last frame showed.
static inline bool is_shown(const sinew_state *state, uint32_t index) {
    const strand_state *own = &state->strands[index];
    return own->plan != PLAN_PASS && !own->abandoned;
}

size_t sinew_state_bytes(const sinew_rig *rig);

// The next frame lays the strand on its pose.
void sinew_forget_strand(sinew_state *state, uint32_t index);

// Makes the strand's state fit its motion, after that changed between `vrm` and another.
void sinew_adapt_motion(sinew_state *state, uint32_t index);

// Completes the output of a strand whose rotations a kernel wrote: its head's offset, its stretch.
void sinew_output_translations(sinew_state *state, uint32_t index);

// Outputs the animation in place of what a kernel wrote, and forgets the strand's motion.
void sinew_abandon_strand(sinew_state *state, uint32_t index);

#endif
