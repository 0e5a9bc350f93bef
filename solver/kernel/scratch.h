// What a job keeps in its thread's scratch memory while it runs.
#ifndef SINEW_KERNEL_SCRATCH_H
#define SINEW_KERNEL_SCRATCH_H

#include "solver/math/angle.h"
#include "solver/step/kernel.h"
#include "solver/step/shape.h"

enum { MAX_CONTACTS = 4, LISTED_LEAVES = 118 };

// A plane that one point of a bar must stay above, through one substep.
typedef struct {
    vec3 normal;
    vec3 surface; // how far the surface moves
    wfloat along; // the point, from the bar's start to its end
    wfloat gap;   // at the start of the substep; negative for an overlap
    wfloat source;
    wmask live;
} touch;

typedef struct {
    touch at;
    wfloat allowance; // how far the point may close in
    wfloat push;
    vec3 grip;
    wfloat vigour; // the share of its correction that one pass applies
    // How the point yields to a push, and that along the normal.
    sym3 give;
    vec3 normal_give;
    wfloat inverse_give, softening;
} contact;

typedef struct {
    unsigned count;
    bool weighed;
    contact slots[MAX_CONTACTS];
} contact_set;

// The leaves of a mesh's tree within `bounds`, for one lane.
typedef struct {
    box bounds;
    uint32_t count; // over LISTED_LEAVES: too many to list
    uint32_t leaves[LISTED_LEAVES + 1];
} leaf_list;

// What lets a bar pass over colliders that it cannot have reached. Distances are taken in a frame
// that drifts with the anchor.
typedef struct {
    wfloat travel;  // the bar's, so far in this frame
    wfloat nearest; // the least of `clear`, less all the travel of its collider
    wfloat *clear;  // for each obstacle: the last known gap, plus the travel of both up to then
    leaf_list *lists;
} watch;

// Something that collides: a segment, or a tie with its bridges.
typedef struct {
    vec3 start, edge, move_start, move_end;
    vec3 side;                 // of a box
    wfloat radius, end_radius; // with the margin
    wfloat margin, slack;      // slack: how near a surface counts as a contact
    wfloat bound;              // the radius of a capsule that holds it
    wfloat probes;             // spheres between its ends
    wfloat row;
    wmask live, spheres, cylinder, box;
    wmask bare_start; // no sphere of a segment before it covers its start
    wmask at_end;     // it is tested only where the substep ends
    float horizon;    // for how many substeps its contacts must serve
    bool is_tie;
} bar;

// A convex shape, at the start of a substep and with its motion in it.
typedef struct {
    shape start;
    vec3 move_a, move_b, move_side, spin;
} mover;

typedef struct {
    mat3 linear;
    vec3 origin;
} wide_affine;

// One collider a lane.
typedef struct {
    mover moving;
    vec3 end_a, end_b, end_side; // at the end of the frame
    wfloat extent, speed;        // speed: a bound on its move in a substep, against the drift
    vec3 axis;                   // of the capsule that bounds it
    wfloat per_axis;
    wfloat from;
    uint32_t source; // its index in each lane's rig
    float left;      // the substeps before the frame's end at which it stands
    wmask convex, unbounded, meshed;
    // For meshes.
    const mesh_state *meshes[WIDTH];
    const collider *defs[WIDTH];
    wide_affine before, now, at[2], undo[2]; // the last two: at both ends of the substep
} obstacle;

// The colliders that one vector may meet.
typedef struct {
    obstacle *obstacles;
    uint32_t count, mesh_count;
    vec3 drift;    // the anchor's move in a substep
    wmask swept;   // lanes for which colliders move
    float substep; // counted from 0
    float substeps;
    float horizon; // substeps until all contacts are sought again, this one included
    bool bounded;  // what lies outside `low` and `high` may be left out
    vec3 low, high;
    bool frozen;   // the obstacles stay where they end the frame
    bool searches; // whether that is in this one
    unsigned disabled;
} scene;

// An address for each lane. Rows whose data lies at even steps share their first row's addresses.
typedef struct {
    const void *const *at;
    size_t offset;
} place_set;

// Where a row's data lies. A lane past its strand's end reads the last segment again.
typedef struct {
    place_set segment, tuning, state, local, reach, kept, output;
    const void *own[7][WIDTH];
} row_sources;

// A bone's animated transform.
typedef struct {
    quad rotation;
    vec3 scale, reach; // reach: its far end, scaled
    mat3 riders;
} bone_pose;

// One segment of each lane. A substep solves for `move`, the far end's displacement: as a float it
// is far more precise than the difference of two positions.
typedef struct {
    wmask live;
    vec3 end, edge, coast, move, impulse; // coast: the move that inertia alone would make
    wfloat mass, inverse_mass, inertia, damping, resistance, spring, turn_damping, impedance;
    vec3 weight, pull, pull_before;
    wfloat length, length_before, inverse_length, tension;

    // The factors of the direct solve: see dynamics.h.
    mat3 transfer;
    sym3 yield;
    vec3 free, lever;
    wfloat free_tension;

    vec3 searched; // the move for which contacts were sought
    vec3 surprise; // how far the far end has strayed since, from going on like that
    wmask stale;   // its contacts cannot serve another substep
    wfloat radius, end_radius, margin, slack, bound, probes, friction, bounce;
    watch near;

    vec3 target, target_before, nudge, carry, side;
    wfloat size, stretch, compliance, influence;
    wmask starts_bone, ends_bone, laid;
    bone_pose pose;
    quad turn, posed_before;
    vec3 axis, axis_x, axis_z;

    wfloat bend, cone_cosine, cone_sine, cone_excess, local_excess;
    mat3 rest_frame;
    vec3 carried, trial;

    sym3 mobility; // how the far end yields to a push on it
    mat3 coupling; // and to a push on the near end
    contact_set contacts;
    row_sources sources;
} row;

// A vector of strands.
typedef struct {
    lane_source lanes[WIDTH];
    const void *def[WIDTH], *kept[WIDTH], *rig[WIDTH], *frame[WIDTH], *parent[WIDTH];
    uint32_t lengths[WIDTH];
    uint32_t lane_count, row_count, needs;
    uint32_t even_rows; // the first rows, in which all lanes are live and lie at even steps
    wfloat length;
    wmask live, collapsed, framed, smooths, spheres, cylinder, box;
    wfloat unit, seconds, step_seconds;
    vec3 anchor, travel, anchor_carry; // the anchor at the end of the frame; its move in a substep
    mat3 parent_now, parent_before;
    quad limits;
    struct {
        vec3 offset, coast;
        wfloat spring, damping, reach;
        wmask floats;
    } head;
    scene around;
    row *rows; // rows[-1] is the anchor
    uint32_t first_contact, end_contact, mobile_rows;
    bool nudged;
    bool surveyed;      // its anchors are tested too, though nothing can push them
    segment_state sink; // takes what idle lanes write
} pack;

typedef struct {
    char *next;
} bump;

static inline size_t padded(size_t bytes) { return (bytes + 63) / 64 * 64; }

static inline void *bump_take(bump *memory, size_t count, size_t size) {
    void *taken = memory->next;
    memory->next += padded(count * size);
    return taken;
}

#define BUMP(memory, type, count) ((type *)bump_take(memory, count, sizeof(type)))
#define GATHER(at, type, field) gather(at, offsetof(type, field))
#define SCATTER(at, type, field, value) scatter(at, offsetof(type, field), value)
#define READ(places, type, field) gather((places).at, (places).offset + offsetof(type, field))
#define WRITE(places, type, field, value) \
    scatter((void *const *)(places).at, (places).offset + offsetof(type, field), value)
#define ADDRESS(places, lane) ((const void *)((const char *)(places).at[lane] + (places).offset))
#define FOR_ROWS(own, vector) \
    for (row *own = (vector)->rows; (own) < (vector)->rows + (vector)->row_count; (own)++)

INLINE mat3 gather_columns(const void *const at[WIDTH], size_t offset) {
    return (mat3){gather(at, offset).v, gather(at, offset + 16).v, gather(at, offset + 32).v};
}

INLINE wide_affine gather_affine(const void *const at[WIDTH], size_t offset) {
    return (wide_affine){gather_columns(at, offset), gather(at, offset + 48).v};
}

INLINE wide_affine rewind_affine(wide_affine now, wide_affine before, wfloat left) {
    return (wide_affine){rewind_matrix(now.linear, before.linear, left),
                         rewind3(now.origin, before.origin, left)};
}

INLINE vec3 transform(wide_affine frame, vec3 at) {
    return add(apply(frame.linear, at), frame.origin);
}

// The first `count` lanes.
INLINE wmask first_lanes(uint32_t count) {
    static const float numbers[MAX_WIDTH] = {0, 1, 2, 3, 4, 5, 6, 7};
    wfloat lanes;
    memcpy(&lanes, numbers, sizeof lanes);
    return less(lanes, (float)count);
}

#endif
