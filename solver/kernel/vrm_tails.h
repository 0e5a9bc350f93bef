// The tails of `vrm` strands between steps. They stay in the strands' state, each as an edge from
// the one before.
#ifndef SINEW_KERNEL_VRM_TAILS_H
#define SINEW_KERNEL_VRM_TAILS_H

#include "solver/kernel/store.h"
#include "solver/kernel/vrm_contact.h"

#define VRM_STEP (1.0f / 60)

// A tail seldom ends further than this many U from where it would coast.
#define LIKELY_STRAY 0.3f

typedef struct {
    mat3 linear;
    vec3 origin;
} wide_frame;

// The row at hand.
typedef struct {
    wmask live;
    row_sources sources;
    bone_pose pose;
    mat3 rest_frame; // its bone's frame, if only its parent is simulated
    vec3 rest;       // its edge in that frame
    wfloat size;
    vec3 tail_before, tail_above; // as the step began; of the row above, as it ends
    vrm_tail moved;
    quad turn;
    uint32_t next_collider, next_place;
} vrm_row;

// Where a pin would have a tail.
typedef struct {
    vec3 goal;
    wfloat pull; // the share of the way there that it goes
    wfloat length;
} vrm_goal;

typedef struct {
    lane_set strands;
    vrm_scene scene;
    vrm_row row;
    wide_frame joint;  // that it hangs from
    row_sources first; // of row 0
    vrm_goal *goals;   // for each row; NULL if there is no pin
    vec3 root;         // where the first edge starts
    vec3 anchor_before;
    wfloat lag;
    wfloat centered; // the share of the frame that the tails have yet to follow a `center` through
    wfloat sum;      // finite if all that was stored is
    wmask swept, stirred;
    uint32_t later; // steps that follow the one at hand
    bool between_frames;
} vrm_pack;

#define FOR_VRM_ROWS(index, vector) \
    for (uint32_t index = 0; (index) < (vector)->strands.row_count; (index)++)

INLINE wide_frame gather_frame(const void *const at[WIDTH], size_t offset) {
    return (wide_frame){gather_columns(at, offset), gather(at, offset + 48).v};
}

INLINE wmask live_in_row(const lane_set *strands, uint32_t index) {
    return less((float)index, strands->length);
}

INLINE void open_vrm_row(const vrm_pack *vector, uint32_t index, vrm_row *own) {
    own->live = live_in_row(&vector->strands, index);
    find_sources(&vector->strands, index, &vector->first, &own->sources);
    load_pose(&vector->strands, &own->sources, &own->pose);
}

INLINE wfloat size_of_row(const vrm_row *own) {
    return size_of(scale_columns(own->rest_frame, own->pose.scale)) *
           READ(own->sources.segment, segment, reach).w;
}

// Writes the bone's rotation, from its turns at the last two steps.
INLINE void show_bone(vrm_pack *vector, const vrm_row *own, quad turn, quad turn_before) {
    const lane_set *strands = &vector->strands;
    wmask lags = less(0.0f, vector->lag);
    if (any(lags)) turn = pick4(lags, quad_blend(turn, turn_before, vector->lag), turn);
    wfloat influence =
        strands->needs & NEEDS_BLEND ? TUNING(strands, own->sources, vrm_stiffness).w : WIDE(1.0f);
    output_rotation(strands, &own->sources, own->pose.rotation, turn, influence, ALL_LANES,
                    own->live);
    PUT_STATE(own->sources, posed, own->pose.rotation);
    vector->sum += only(own->live, quad_dot(turn, turn));
}

static bool has_unlaid_tails(const vrm_pack *vector) {
    wmask unlaid = NO_LANES;
    FOR_VRM_ROWS (i, vector)
        unlaid |= live_in_row(&vector->strands, i) &
                  ~less(0.0f, GET_STATE(state_of_row(&vector->strands, i), velocity).w);
    return any(unlaid);
}

// Lays the tails that have no state on the pose, and measures the bones for any pins. With `shows`
// it writes the output too, for a frame that has no step.
static void lay_tails(vrm_pack *vector, bool shows) {
    const lane_set *strands = &vector->strands;
    mat3 frame = strands->parent_now;
    vrm_row own;
    FOR_VRM_ROWS (i, vector) {
        open_vrm_row(vector, i, &own);
        const row_sources *at = &own.sources;
        quad velocity = GET_STATE(*at, velocity), posed = own.pose.rotation;
        wmask laid = less(0.0f, velocity.w);
        quad turn = pick4(laid, GET_STATE(*at, turn), NO_TURN);
        own.rest_frame = product(frame, turn_matrix(posed));
        mat3 turned = product(own.rest_frame, turn_matrix(turn));
        vec3 edge = apply(turned, own.pose.reach);
        wfloat length = norm(edge), size = size_of_row(&own);
        if (vector->goals) vector->goals[i].length = length;
        edge = pick3(laid, GET_STATE(*at, edge).v, snap3(edge, SMALLEST_PART * length));
        PUT_STATE(*at, edge, ((quad){only3(own.live, edge), WIDE(0.0f)}));
        velocity.w = only(own.live, shows ? size : pick(laid, velocity.w, size));
        PUT_STATE(*at, velocity, velocity);
        PUT_STATE(*at, turn, turn);
        PUT_STATE(*at, aside, pick4(laid, GET_STATE(*at, aside), NO_TURN));
        PUT_STATE(*at, posed, pick4(laid, GET_STATE(*at, posed), posed));
        PUT_STATE(*at, shown, pick4(laid, GET_STATE(*at, shown), posed));
        frame = frame_beyond(strands, &own.pose, turned);
        if (!shows) continue;
        vector->sum += only(own.live, square(edge) + size);
        show_bone(vector, &own, turn, GET_STATE(*at, aside));
    }
}

// Tails are kept in the space of the `center` bone, so they go where it goes, until that share of
// the frame is left.
static void follow_center(vrm_pack *vector, wfloat left_after) {
    wfloat left_before = vector->centered;
    vector->centered = left_after;
    const lane_set *strands = &vector->strands;
    const void *centers[WIDTH];
    for (unsigned lane = 0; lane < WIDTH; lane++)
        centers[lane] = &strands->lanes[lane].state->placements[def_of(strands, lane)->center];
    wide_frame now = gather_frame(centers, offsetof(placement, now));
    wide_frame past = gather_frame(centers, offsetof(placement, before));
    mat3 from = rewind_matrix(now.linear, past.linear, left_before);
    mat3 to = rewind_matrix(now.linear, past.linear, left_after);
    vec3 pivot = rewind3(now.origin, past.origin, left_before);
    vec3 shift = sub(rewind3(now.origin, past.origin, left_after), pivot);
    mat3 change = product(matrix_difference(to, from), inverse(from));
    wmask moves = vector->swept & lanes_needing(strands, NEEDS_CARRY) &
                  ~is_flat(from, size_of(from)) & ~is_flat(to, size_of(to));
    vector->root =
        add(vector->root, only3(moves, add(apply(change, sub(vector->root, pivot)), shift)));
    FOR_VRM_ROWS (i, vector) {
        row_state at = state_of_row(strands, i);
        quad edge = GET_STATE(at, edge), velocity = GET_STATE(at, velocity);
        edge.v = add(edge.v, only3(moves, apply(change, edge.v)));
        velocity.v = add(velocity.v, only3(moves, apply(change, velocity.v)));
        PUT_STATE(at, edge, edge);
        PUT_STATE(at, velocity, velocity);
        vector->sum += only(moves & live_in_row(strands, i), square(edge.v) + square(velocity.v));
    }
}

// Where the tails would be if the pinned one were on its target, by Aristidou and Lasenby's FABRIK.
static void reach_for(vrm_pack *vector, unsigned lane, const placed_pin *pin, float4 anchor) {
    enum { ROUNDS = 4 };
    vrm_goal *rows = vector->goals;
    float4 target =
        load_float4(pin->target) - load_float4(pin->move) * LANE(vector->scene.left, lane);
    for (uint32_t i = 0; i <= pin->row; i++)
        LANE(rows[i].pull, lane) = pin->strength * pin->strength;
    for (int round = 0; round < ROUNDS; round++) {
        float4 joint = anchor;
        for (uint32_t i = 0; round > 0 && i < pin->row; i++) {
            float4 edge = lane_float4(rows[i].goal, lane) - joint;
            joint += edge * (LANE(rows[i].length, lane) / sqrtf(square_float4(edge) + TINY));
            set_lane3(&rows[i].goal, lane, joint);
        }
        set_lane3(&rows[pin->row].goal, lane, joint = target);
        for (uint32_t i = pin->row; i-- > 0;) {
            float4 edge = lane_float4(rows[i].goal, lane) - joint;
            joint += edge * (LANE(rows[i + 1].length, lane) / sqrtf(square_float4(edge) + TINY));
            set_lane3(&rows[i].goal, lane, joint);
        }
    }
}

static void pull_pins(vrm_pack *vector, vec3 anchor) {
    vec3 tail = vector->root;
    FOR_VRM_ROWS (i, vector) {
        vector->goals[i].goal = tail =
            add(tail, GET_STATE(state_of_row(&vector->strands, i), edge).v);
        vector->goals[i].pull = WIDE(0.0f);
    }
    for (unsigned lane = 0; lane < vector->strands.lane_count; lane++) {
        lane_source source = vector->strands.lanes[lane];
        placed_pin pin;
        for (uint32_t cursor = 0; sinew_next_pin(source.state, source.strand, &cursor, &pin);)
            reach_for(vector, lane, &pin, lane_float4(anchor, lane));
    }
}

// Bounds where the tails are likely to end, and lists the colliders that reach in there.
static void list_near_colliders(vrm_pack *vector) {
    const lane_set *strands = &vector->strands;
    vec3 low = all3(WIDE(FAR)), high = negate(low), tail = vector->root;
    wfloat size = WIDE(0.0f);
    FOR_VRM_ROWS (i, vector) {
        row_state at = state_of_row(strands, i);
        quad velocity = GET_STATE(at, velocity);
        tail = add(tail, GET_STATE(at, edge).v);
        vec3 ahead = add_times(tail, velocity.v, VRM_STEP);
        low = lesser3(ahead, low);
        high = greater3(ahead, high);
        size = greater(velocity.w, size);
    }
    _Static_assert(offsetof(strand, vrm_radius) == offsetof(strand, max_speed) + 3 * sizeof(float),
                   "the radius is read as a fourth float");
    wfloat girth =
        size * (GATHER(strands->def, strand, max_speed).w + LIKELY_STRAY * strands->unit);
    vector->scene.low = sub(low, all3(girth));
    vector->scene.high = add(high, all3(girth));
    list_vrm_colliders(&vector->scene, true);
}

// A bone that was scaled to nothing shows as a number that is not finite; only then is it looked
// for.
static void find_collapsed(vrm_pack *vector, wmask broken) {
    mat3 frame = vector->strands.parent_now;
    vrm_row own;
    FOR_VRM_ROWS (i, vector) {
        open_vrm_row(vector, i, &own);
        mat3 rotated = product(frame, turn_matrix(GET_STATE(own.sources, posed))),
             scaled = scale_columns(rotated, own.pose.scale);
        vector->strands.collapsed |=
            broken & own.live &
            has_collapsed(scaled, size_of(scaled), norm(apply(rotated, own.pose.reach)));
        frame = frame_beyond(&vector->strands, &own.pose, rotated);
    }
}

static void close_vrm(vrm_pack *vector) {
    const lane_set *strands = &vector->strands;
    if (strands->needs & NEEDS_CARRY) follow_center(vector, WIDE(0.0f));
    // Between frames the first edge starts at the anchor.
    vec3 edge = add(GET_STATE(vector->first, edge).v, sub(vector->root, strands->anchor));
    edge = only3(strands->live, snap3(edge, SMALLEST_PART * strands->unit));
    PUT_STATE(vector->first, edge, ((quad){edge, WIDE(0.0f)}));
    wmask broken = ~less(vector->sum + square(edge), FAR);
    if (any(broken)) find_collapsed(vector, broken);
    close_lanes(strands, broken, vector->stirred);
}

#endif
