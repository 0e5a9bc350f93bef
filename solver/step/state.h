// The mutable side of a rig. Vectors are in the world's axes. Floats that stand for a position are
// relative to `base`, which moves with the rig.
#ifndef SINEW_STEP_STATE_H
#define SINEW_STEP_STATE_H

#include "solver/rig/obstacle_record.h"
#include "solver/rig/rig.h"

// A state holds these field by field, as its rig's blocks say: see sinew_get_segment.
typedef struct {
    float edge[3], tension;  // from the near end to the far end
    float velocity[3], size; // of the far end; size: the animated scale, 0 until it is laid
    float turn[4];           // from the animated local rotation to the simulated one
    float posed[4];          // the last frame's animated local rotation
    float shown[4];          // the last output
    float target[3], aimed;  // the last frame's animated edge, if `aimed`
    float aside[4];          // a box's side; for `vrm` motion, the turn of the step before
} segment_state;

_Static_assert(sizeof(segment_state) == SEGMENT_STATE_FLOATS * sizeof(float), "blocks lay it out");

// What a constraint leaves for the next substep to start from.
typedef struct {
    float force[3]; // normal and friction together
    uint32_t key;
    float normal[3];
    float rebound; // the speed at which the next substep must part them
} cached_impulse;

// What a strand does in the frame at hand.
typedef enum {
    PLAN_PASS,    // returns the animation
    PLAN_SHOW,    // shows its state on the pose, and keeps that state as it is
    PLAN_HOLD,    // takes up the pose without advancing
    PLAN_ADVANCE, // simulates
} strand_plan;

enum { MAX_RELEASED = 4 };

// The part of a strand that lasts from frame to frame.
typedef struct {
    float head_offset[3], unused, head_velocity[3], unused_too;
    double anchor[3];
    uint32_t anchored, vrm;
    float swing[3];                  // of `follow`: an axis times its angle
    float hum;                       // 0 to 1: see kernel/settle.h
    uint32_t released[MAX_RELEASED]; // colliders of low priority that have let go: source + 1
} strand_memory;

typedef struct {
    strand_memory kept;
    float anchor_before[3], swept; // swept: 0 if colliders have no past for this strand
    float anchor_now[3], solve_seconds;
    float bulge[4]; // of the anchor's arc
    float swing_change[4];
    // What the strand does not feel of the frame's motion: an offset from the anchor changes by
    // `carry_change` times itself, and the anchor moves by `carry_travel`.
    float carry_change[12], carry_travel[4];
    strand_plan plan;
    bool abandoned; // its kernel gave up in this frame, and it shows the animation
    bool calm;      // it hardly moved in this frame
} strand_state;

// Matrices are three padded columns, then the origin.
typedef struct {
    float before[16], now[16];
    float animated[12]; // without any physics
    double origin_before[3], origin_now[3];
    float arc[4], bulge[4]; // see bone_path
    float size;
    bool has_past, flat;
    bool turned, jumped; // by more than a teleport's angle; by that or its distance
} placement;

// Where a bone on a `vrm` strand was at the frame's last steps, for the strands that hang from it.
enum { TRAIL_STEPS = 8 };

typedef struct {
    float frames[TRAIL_STEPS][16]; // the last step first
    uint32_t count;
} vrm_trail;

typedef struct {
    mesh_view view;
    const float4 *vertices_before;
    // Its own copies, for when it deforms.
    float4 *buffers[2];
    box *refitted;
    float4 *palette;
    bool streamed, has_past;
    bool changed, bounds_sweep; // its bounds are out of date; they hold the vertices before too
} mesh_state;

// A shared collider as the other rigs of a world see it, which no later wave changes.
typedef struct {
    obstacle placed;
    mesh_view view;
} shared_obstacle;

// A pin that came with a step.
typedef struct {
    uint32_t bone;
    float strength;
    double target[3], target_before[3];
} held_pin;

// The part of a whole state that lasts from frame to frame.
typedef struct {
    uint64_t frame;
    double time;         // simulated seconds
    double vrm_leftover; // in steps
    double vrm_lag;      // how far the output lies from the last step back to the one before
    double origin[3], base[3];
    uint64_t sample_hash, input_hash, neighbour_hash; // of the last frame's input: see sleep.c
    double still_seconds;                             // of the pose
    float calm_seconds;                               // of the chains
    float detail;
    float presence; // the share of the physics that shows: it fades with a detail of 0
    uint32_t pin_count;
} state_clock;

typedef enum {
    FRAME_RUNS,
    FRAME_SLEEPS,  // it shows what it showed
    FRAME_SKIPPED, // it shows the animation
} frame_kind;

// Set for each frame, and read by kernels.
typedef struct {
    float step_seconds, seconds, presence;
    // 1 while the pose moves, and 0 once it has been still for a while. It scales the corrections
    // that bypass the forces, so that what is left in the end can only lose energy.
    float liveliness;
    float vrm_leftover, vrm_stride, vrm_lag; // stride: a step as a share of the frame
    float settling; // rises from 0 to 1 after that, and brakes what still moves against a collider
    uint32_t substeps, vrm_steps;
    const struct kernel *code; // that of the last team to step it, or NULL
    const char *pose;
    char *transforms;
    float cost; // a guess in seconds, of all the frames at hand
    frame_kind kind;
    sinew_jump mark;
    bool moves_on, jumped;
    bool repeats;          // its input is that of the frame before
    bool meets_neighbours; // it is part of a world's step
} frame_plan;

struct sinew_state {
    const sinew_rig *rig;
    sinew_arena memory;
    state_clock clock;
    frame_plan frame;
    atomic_uint recoveries; // in the frame at hand
    bool glanced;           // its last frame had a `dt` of 0, and left the places of that pose
    bool stale;             // it changed since its last frame: see sinew_refresh_places
    struct sinew_world *world;
    uint32_t world_slot;
    float *segments;
    strand_state *strands;
    // For each segment, then each tie: the rig's number of slots, and how many are in use.
    cached_impulse *impulses;
    uint8_t *impulse_counts;
    placement *placements;
    obstacle *obstacles;
    shared_obstacle *shared;
    mesh_state *meshes;
    vrm_trail *trails;
    held_pin pins[SINEW_MAX_PINS];
    tie_end pinned[SINEW_MAX_PINS]; // `along` is 0 if the bone is not simulated
};

// Whether the strand's state is what the last frame showed.
static inline bool is_shown(const sinew_state *state, uint32_t index) {
    const strand_state *own = &state->strands[index];
    return own->plan != PLAN_PASS && !own->abandoned;
}

// After a change that no frame's input shows.
static inline void sinew_wake(sinew_state *state) {
    state->clock.still_seconds = state->clock.calm_seconds = 0;
}

// The first float of a field of a segment's state. The others follow at the strand's stride.
#define SEGMENT_FIELD(state, def, row, field)                                                \
    ((state)->segments + (def)->storage +                                                    \
     ((size_t)(row)*SEGMENT_STATE_FLOATS + offsetof(segment_state, field) / sizeof(float)) * \
         (def)->stride)

segment_state sinew_get_segment(const sinew_state *state, const strand *def, uint32_t row);
void sinew_put_segment(sinew_state *state, const strand *def, uint32_t row,
                       const segment_state *value);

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
