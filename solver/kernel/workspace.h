// What a job keeps for its constraints. Strands lie in vectors, but a constraint may join any of
// their joints, so each joint also has a record of four floats that scalar code can reach.
#ifndef SINEW_KERNEL_WORKSPACE_H
#define SINEW_KERNEL_WORKSPACE_H

#include "solver/kernel/lanes.h"

// Strands that constraints join. Each decides for itself when its passes are done, so that no
// result depends on which others share the job.
typedef struct {
    float seconds, per_square;  // of a substep; one over its square
    float freedom;              // 0 if it touches something, and 1 if nothing is near
    float liveliness, settling; // of its state: see frame_plan
    bool active;                // it takes part in the pass at hand
    bool unsettled;             // that pass still changed an impulse markedly
    bool strayed;               // a joint ended far from where contacts were sought for it
    bool rechecks; // the passes left an overlap so deep that its segments are swung out
} island;

// Where a strand lies in the job.
typedef struct {
    pack *vector;
    unsigned lane;
    sinew_state *state;
    const strand *def;
    strand_memory *kept;
    island *island;
    uint32_t first_joint; // the anchor; the others follow at steps of WIDTH
    uint32_t first_bar;
    uint32_t still_released; // a bit for each of kept->released that overlaps in this substep
    bool tied;
} seat;

// A segment, or a tie: something that has constraints, and remembers their impulses. It runs from a
// point between its first two joints to one between its last two.
typedef struct {
    float4 fall;                                  // how far its weight would move it in a substep
    float radius, far_radius, end_radius, margin; // at its two ends; of the sphere at its far joint
    float slack, probes, volume, bound;           // probes: spheres between its ends
    float along_near, along_far, length, unit;
    float friction, far_friction, bounce;
    float slop;       // the overlap that is left to the velocity passes
    float compliance; // of its contacts, in a substep
    float most_force; // of a constraint that must give way, in a substep
    uint32_t joints[4];
    seat *seats[2];
    uint32_t row;   // of a segment
    const tie *tie; // NULL for a segment
    float *touch;   // of a segment's row; NULL for a tie
    cached_impulse *cache;
    uint8_t *cached;
    uint32_t claimed; // a bit for each of those that a constraint has taken up
    int32_t last;     // its newest constraint, or NONE
    uint8_t slots, contact_count;
    bool between_joints; // an end of it is no joint
} bar;

typedef enum {
    CONSTRAINT_TIE,
    CONSTRAINT_LIMIT,
    CONSTRAINT_PAIR, // two strands touch
    CONSTRAINT_CONTACT,
    CONSTRAINT_YIELDING, // a contact with a collider of low priority
} constraint_kind;

// A weighted sum of up to four joints' moves must not close a gap along a normal. The fourth floats
// of the vectors are zero.
typedef struct {
    float4 normal;
    float4 surface; // how far the other side moves in the substep
    float4 friction_impulse;
    float4 weights, responses; // responses: each weight times its joint's mobility
    uint32_t joints[4];
    float gap;       // as the substep starts; negative for an overlap
    float allowance; // how far the pass at hand lets it close
    float normal_impulse, most_impulse, tolerance;
    float softness, normal_mass, mobility, friction;
    float compliance;
    float warm_impulse, approach, rebound;
    float distance; // from the bar's centre line to the surface
    uint32_t key;
    int32_t previous; // of the same bar
    uint8_t kind, joint_count;
    bar *owner;
    island *island;
} constraint;

typedef struct {
    pack *packs;
    seat *seats;
    island *islands;
    uint32_t pack_count, seat_count, island_count;
    uint32_t substep, substeps, passes, needs;
    unsigned disabled;
    moment now;
    float per_substep;
    const block *block; // NULL for lone strands
    seat **seat_of;     // in a block, by strand; NULL for one of it that does not advance

    // For each joint. A position's fourth float is its leeway. A load is the impulse that the last
    // substep left, and a weight.
    float4 *positions, *moves, *loads, *sides;
    uint32_t joint_count;
    bool shared; // the positions and the moves are those of the substep at hand

    bar *bars; // the segments', which are filled when first needed, then the ties'
    uint8_t *opened;
    uint32_t segment_count, tie_count;

    constraint *table;
    uint32_t count, room;
    bool second_look; // contacts are sought again, for the islands that strayed
    bool remembers;   // some bar may have cached impulses
    bool releases;    // some collider may have let go of a strand
    bool settles;     // some state has long been still
    bool surveys;     // contacts are only listed, and anchors have them too
} workspace;

#define FOR_PACKS(vector, work) \
    for (pack *vector = (work)->packs; (vector) < (work)->packs + (work)->pack_count; (vector)++)
#define FOR_ISLANDS(own, work) \
    for (island *own = (work)->islands; (own) < (work)->islands + (work)->island_count; (own)++)
#define FOR_SEATS(own, work) \
    for (seat *own = (work)->seats; (own) < (work)->seats + (work)->seat_count; (own)++)

// Joint 0 is the anchor.
static inline uint32_t joint_at(const seat *place, uint32_t joint) {
    return place->first_joint + joint * WIDTH;
}

// The substeps of the frame from the one at hand on.
static inline float substeps_left(const workspace *work) {
    return (float)(work->substeps - work->substep);
}

// Normalized gravity, in U a second squared.
#define USUAL_GRAVITY 98.1f

// A constraint that must give way still holds what hangs from it against this much gravity.
#define YIELDING_GRAVITIES 10.0f

// The slop of a segment, in U.
#define SLOP 0.0045f

// A joint strays if it ends further than this share of its radius, and its slack, from where it was
// heading. It may then have met something that was not looked for.
#define STRAY_PER_RADIUS 0.25f

static void open_bar(bar *made, seat *place, uint32_t row_index) {
    row *own = &place->vector->rows[row_index];
    const strand *def = place->def;
    const segment_tuning *tuned = &def->tuning[row_index];
    unsigned lane = place->lane;
    uint32_t near = joint_at(place, row_index), far = near + WIDTH,
             slots = place->state->rig->slots;
    float unit = def->unit * LANE(own->size, lane);
    float fall = USUAL_GRAVITY * place->island->seconds * place->island->seconds;
    float beyond = (float)(def->count - row_index);
    made->radius = made->far_radius = LANE(own->volume.radius, lane);
    made->end_radius = LANE(own->volume.end_radius, lane);
    made->margin = LANE(own->volume.margin, lane);
    made->slack = LANE(own->volume.slack, lane);
    made->probes = tuned->probes;
    made->volume = def->volume;
    made->bound = LANE(own->volume.bound, lane);
    made->along_near = made->along_far = 1;
    made->length = LANE(own->length, lane);
    made->unit = unit;
    made->fall = lane_float4(own->forces.weight, lane) / tuned->mass;
    made->friction = made->far_friction = tuned->friction;
    made->bounce = tuned->bounce;
    made->slop = SLOP * unit;
    made->compliance = 0;
    made->most_force = (YIELDING_GRAVITIES + beyond) * beyond * tuned->mass * fall * unit;
    made->joints[0] = made->joints[1] = near;
    made->joints[2] = made->joints[3] = far;
    made->seats[0] = made->seats[1] = place;
    made->row = row_index;
    made->tie = NULL;
    made->touch = (float *)&own->touch + lane;
    made->cache = place->state->impulses + (size_t)(def->first + row_index) * slots;
    made->cached = place->state->impulse_counts + def->first + row_index;
    made->claimed = made->contact_count = 0;
    made->last = NONE;
    made->slots = (uint8_t)slots;
    made->between_joints = false;
}

static inline bar *bar_of(workspace *work, seat *place, uint32_t row_index) {
    uint32_t index = place->first_bar + row_index;
    assert(row_index < place->def->count && index < work->segment_count);
    if (!work->opened[index]) open_bar(&work->bars[index], place, row_index);
    work->opened[index] = true;
    return &work->bars[index];
}

// The two ends of a bar, from the joints' positions or their moves.
static inline float4 near_end(const bar *own, const float4 *records) {
    float4 joint = records[own->joints[1]];
    return xyz(own->between_joints
                   ? joint + (records[own->joints[0]] - joint) * (1 - own->along_near)
                   : joint);
}

static inline float4 far_end(const bar *own, const float4 *records) {
    float4 joint = records[own->joints[3]];
    return xyz(own->between_joints
                   ? joint + (records[own->joints[2]] - joint) * (1 - own->along_far)
                   : joint);
}

// Gives the strands of a job their seats. `spare_joints` more follow their own.
static void seat_strands(workspace *work, bump *memory, uint32_t spare_joints) {
    uint32_t most = work->pack_count * WIDTH;
    work->seats = BUMP(memory, seat, most);
    work->islands = BUMP(memory, island, most < BLOCK_LANES ? BLOCK_LANES : most);
    FOR_PACKS (vector, work) {
        vector->first_joint = work->joint_count;
        vector->first_seat = work->seat_count;
        work->joint_count += (vector->strands.row_count + 1) * WIDTH;
        work->needs |= vector->strands.needs;
        for (unsigned lane = 0; lane < vector->strands.lane_count; lane++) {
            const strand *def = def_of(&vector->strands, lane);
            uint32_t number = work->block ? def->island : lane;
            seat *made = &work->seats[work->seat_count++];
            assert(number < BLOCK_LANES);
            while (work->island_count <= number) work->islands[work->island_count++] = (island){0};
            *made = (seat){.vector = vector,
                           .lane = lane,
                           .state = vector->strands.lanes[lane].state,
                           .def = def,
                           .kept = &state_of(&vector->strands, lane)->kept,
                           .island = &work->islands[number],
                           .first_joint = vector->first_joint + record_of(lane),
                           .first_bar = work->segment_count};
            float seconds = made->island->seconds = LANE(vector->step_seconds, lane);
            made->island->per_square = 1 / (seconds * seconds);
            made->island->liveliness = made->state->frame.liveliness;
            made->island->settling = made->state->frame.settling;
            work->settles |= made->island->settling > 0;
            work->segment_count += def->count;
            work->releases |= made->kept->released[0] != 0;
            if (work->block) work->seat_of[vector->strands.lanes[lane].strand] = made;
        }
    }
    size_t joints = (size_t)work->joint_count + spare_joints;
    work->positions = BUMP(memory, float4, joints);
    work->moves = BUMP(memory, float4, joints);
    work->loads = BUMP(memory, float4, joints);
    work->sides = work->needs & NEEDS_FRAMES ? BUMP(memory, float4, joints) : NULL;
    work->opened = memset(BUMP(memory, uint8_t, work->segment_count), 0, work->segment_count);
}

// Writes the joints' records. Their moves are those that inertia alone would make.
static void share_joints(workspace *work) {
    if (work->shared) return;
    work->shared = true;
    FOR_PACKS (vector, work) {
        size_t at = vector->first_joint;
        for (row *own = vector->rows - 1; own < vector->rows + vector->strands.row_count;
             own++, at += WIDTH) {
            store_records(work->positions + at,
                          (quad){own->end, own->leeway.range + own->leeway.stride});
            store_records(work->moves + at, (quad){own->coast, WIDE(0.0f)});
            if (work->sides) store_records(work->sides + at, (quad){own->volume.side, WIDE(0.0f)});
        }
    }
}

#endif
