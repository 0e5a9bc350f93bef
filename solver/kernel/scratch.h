// What a job keeps in its thread's scratch memory while it runs: its strands, as vectors.
#ifndef SINEW_KERNEL_SCRATCH_H
#define SINEW_KERNEL_SCRATCH_H

#include "solver/math/angle.h"
#include "solver/math/shape.h"
#include "solver/step/kernel.h"
#include "solver/step/surroundings.h"

#include <assert.h>

typedef struct {
    char *next, *end;
    const job_extent *extent;
} bump;

static inline bump open_scratch(const scratch *memory) {
    return (bump){memory->memory, memory->memory + memory->bytes, memory->extent};
}

static inline size_t padded(size_t bytes) { return (bytes + 63) / 64 * 64; }

static inline void *bump_take(bump *memory, size_t count, size_t size) {
    void *taken = memory->next;
    assert(padded(count * size) <= (size_t)(memory->end - memory->next));
    memory->next += padded(count * size);
    return taken;
}

#define BUMP(memory, type, count) ((type *)bump_take(memory, count, sizeof(type)))

// An address for each lane. Rows whose data lies at even steps share their first row's addresses.
typedef struct {
    const void *const *at;
    size_t offset;
} address_set;

// Where a row's data lies. A lane past its strand's end reads the last segment again.
typedef struct {
    address_set segment, tuning, output, reach;
    float *state; // a segment_state, with each float as BLOCK_LANES of them
    const void *listed[4][WIDTH];
} row_sources;

// A bone's animated transform.
typedef struct {
    quad rotation;
    vec3 scale, reach; // reach: its far end, scaled
    mat3 riders;       // of the bones that ride between it and the next simulated one
} bone_pose;

// What the forces on a row come to in one substep. Forces are times its square, so that a force
// over a mass is a move.
typedef struct {
    vec3 weight;            // gravity, wind and zones
    vec3 pull, pull_before; // of the spring's rest edge, at the frame's end and start
    wfloat spring;          // towards the animated edge
    wfloat turn_damping;    // against the segment's own turning
    wfloat impedance;       // what those two add to the segment's sideways stiffness
    wfloat damping;         // against speed relative to the anchor
    wfloat resistance;      // that and drag
    wfloat inertia;         // the mass, with the implicit part of those and of a pin
} row_forces;

// The factors of a substep's direct solve: see dynamics.h.
typedef struct {
    sym3 yield;
    vec3 along, axial_share, force;
    wfloat stiffness, axial_mass, shortfall;
} row_factors;

// The mobility that constraints take the far end to have: see mobility.h.
typedef struct {
    wfloat chain_yield, chain_transfer;
    wfloat load, inverse;
} row_mobility;

// Sizes are in the world.
typedef struct {
    wfloat radius, end_radius, margin; // the radii hold the margin
    wfloat slack;                      // how near a surface counts as a contact
    wfloat bound;                      // the radius of a capsule that holds it all
    vec3 side;                         // of a box
} row_volume;

// How far the far end may go before the lists of candidates are stale: see broad_phase.h.
typedef struct {
    vec3 listed;
    wfloat range, stride;      // from there; in a substep
    wfloat half_length, reach; // of a capsule that holds the segment, with all that
    unsigned near;             // the lanes that may touch the collider at hand
} row_leeway;

typedef struct {
    wfloat cone, bend;                         // radians; FAR if there is none
    wfloat cone_cosine, cone_sine, cone_watch; // watch: the cosine at which the limit is near
    wfloat max_distance, backstop;             // FAR if there is none
    vec3 inward;                               // towards the body
    wfloat cone_excess, bend_excess, distance_excess, backstop_excess; // as the substep starts
} row_limits;

typedef struct {
    vec3 target, move; // where it ends the frame; its move in a substep
    wfloat spring, damping, reach;
} row_pin;

// One segment of each lane. A substep solves for `move`, the far end's displacement: as a float it
// is far more precise than the difference of two positions.
typedef struct {
    wmask live;
    vec3 end, edge;
    vec3 coast, move; // coast: the move that inertia alone would make
    wfloat length, length_before, tension;
    row_forces forces;
    row_factors factors;
    row_mobility mobility;
    row_leeway leeway;
    row_volume volume;
    vec3 nudge;                 // a further move, which adds no speed
    wfloat touch;               // 0 to 1: how near its nearest contact is
    vec3 target, target_before; // the animated edge, at the frame's end and start

    wfloat size, mass, influence, stretch, axial_compliance;
    wmask starts_bone, ends_bone, laid;
    vec3 carry; // the move that is handed to it unfelt
    bone_pose pose;
    quad turn, posed_before;
    vec3 axis, axis_x, axis_z;
    row_sources sources;
    row_limits limits;
    row_pin pin;
} row;

// A vector of strands. Idle lanes repeat the first, and have no live rows.
typedef struct {
    lane_source lanes[WIDTH];
    const void *def[WIDTH], *kept[WIDTH], *frame[WIDTH], *parent[WIDTH], *contact_from[WIDTH];
    uint32_t lane_count, row_count, needs;
    uint32_t even_rows; // the first rows, in which all lanes lie at even steps
    bool in_place, one_state, one_tuning, watches_calm;
    float *state;
    wfloat length, unit, presence;
    wmask live, collapsed;
    vec3 anchor; // at the end of the frame
    mat3 parent_now;
} lane_set;

typedef struct {
    lane_set strands;
    row *rows; // rows[-1] is the anchor
    wmask swept, framed, smooths, collides, box;
    wfloat seconds, step_seconds, liveliness;
    vec3 chord, bulge; // of the anchor's arc through the frame
    vec3 drift;        // the move in a substep against which leeways are taken
    vec3 anchor_carry;
    mat3 parent_before;
    quad axis_limits;
    wmask veers;    // see settle.h
    wfloat freedom; // 0 to 1: how clear of contact each lane's island is
    struct {
        vec3 offset, coast;
        wfloat spring, damping, reach;
        wmask floats;
    } head;
    uint32_t first_joint, first_seat;
    bool pinned, nudged, touched;
} pack;

// The shares of the frame that are left when a substep starts, and when it ends.
typedef struct {
    float left, left_after;
} moment;

#define GATHER(at, type, field) gather(at, offsetof(type, field))
#define READ(addresses, type, field) \
    gather((addresses).at, (addresses).offset + offsetof(type, field))
#define ADDRESS(addresses, lane) \
    ((const void *)((const char *)(addresses).at[lane] + (addresses).offset))
#define FOR_ROWS(own, vector)                                                       \
    for (row *own = (vector)->rows, *own##_end = own + (vector)->strands.row_count; \
         (own) < own##_end; (own)++)

INLINE mat3 gather_columns(const void *const at[WIDTH], size_t offset) {
    return (mat3){gather(at, offset).v, gather(at, offset + 16).v, gather(at, offset + 32).v};
}

INLINE float4 lane_xyzw(vec3 value, wfloat w, unsigned lane) {
    return (float4){LANE(value.x, lane), LANE(value.y, lane), LANE(value.z, lane), LANE(w, lane)};
}

// Round the boxes of some lanes. One that is not a number adds nothing.
static inline box box_of_lanes(vec3 low, vec3 high, wmask lanes) {
    float4 lows[WIDTH], highs[WIDTH];
    store_records(lows, (quad){pick3(lanes, low, all3(WIDE(FAR))), WIDE(0.0f)});
    store_records(highs, (quad){pick3(lanes, high, all3(WIDE(-FAR))), WIDE(0.0f)});
    box bounds = empty_box();
    for (unsigned i = 0; i < WIDTH; i++) bounds = box_union(bounds, (box){lows[i], highs[i]});
    return bounds;
}

#endif
