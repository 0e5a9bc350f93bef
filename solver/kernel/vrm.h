// The reference algorithm of VRMC_springBone 1.0, in fixed steps.
#ifndef SINEW_KERNEL_VRM_H
#define SINEW_KERNEL_VRM_H

#include "solver/kernel/store.h"
#include "solver/kernel/vrm_contact.h"

#define VRM_STEP (1.0f / 60)

// A tail seldom ends further than this many U from where it would coast.
#define LIKELY_STRAY 0.3f

typedef struct {
    wmask live, laid;
    bone_pose pose;
    vec3 tail, coast;
    quad turn, turn_before;
    wfloat size, length;
    vec3 goal;   // where a pin would have it
    wfloat pull; // the share of the way there that it goes
    row_sources sources;
} vrm_row;

typedef struct {
    lane_set strands;
    vrm_scene scene;
    vrm_row *rows;
    vec3 anchor_before;
    wmask swept;
    uint32_t later; // steps that follow the one at hand
    bool between_frames, pinned;
} vrm_pack;

#define FOR_VRM_ROWS(own, vector)                                                       \
    for (vrm_row *own = (vector)->rows, *own##_end = own + (vector)->strands.row_count; \
         (own) < own##_end; (own)++)

typedef struct {
    mat3 linear;
    vec3 origin;
} wide_frame;

INLINE wide_frame gather_frame(const void *const at[WIDTH], size_t offset) {
    return (wide_frame){gather_columns(at, offset), gather(at, offset + 48).v};
}

// VRMC_springBone_limit: a cone about the limit's +Y, then a pitch about its X and a yaw about its
// Z.
static vec3 within_vrm_limits(const vrm_pack *vector, const vrm_row *own, mat3 parent, quad posed,
                              const vrm_tail *moved) {
    quad angles = TUNING(&vector->strands, own->sources, vrm_cone);
    quad to_bone = compose(quad_unit(arc(UNIT_Y, unit(own->pose.reach), WIDE(1.0f))),
                           TUNING(&vector->strands, own->sources, vrm_limit_rotation));
    mat3 frame = product(parent, turn_matrix(compose(posed, to_bone)));
    vec3 way = unit(unapply(frame, sub(moved->tail, moved->head)));
    vec3 aside = {way.x, WIDE(0.0f), way.z};
    wmask beyond_cone = less(angles.v.x, angle_of(norm(aside), way.y));
    aside = pick3(less(1e-12f, square(aside)), aside, UNIT_Z);
    way = pick3(beyond_cone,
                add_times(with_length(aside, sine(angles.v.x)), UNIT_Y, cosine(angles.v.x)), way);
    wfloat pitch = angle_of(absolute(way.z), way.y);
    wfloat yaw = angle_of(absolute(way.x), root(way.y * way.y + way.z * way.z));
    wmask beyond = less(angles.v.y, pitch) | less(angles.v.z, yaw);
    pitch = lesser(pitch, angles.v.y) * sign_of(way.z);
    yaw = lesser(yaw, angles.v.z) * sign_of(way.x);
    way = pick3(beyond, (vec3){sine(yaw), cosine(yaw) * cosine(pitch), cosine(yaw) * sine(pitch)},
                way);
    return pick3(less(0.0f, angles.w) & (beyond | beyond_cone),
                 add(moved->head, with_length(apply(frame, way), moved->length)), moved->tail);
}

INLINE void collide(vrm_pack *vector, const vrm_row *own, mat3 parent, quad posed,
                    vrm_tail *moved) {
    vrm_scene *scene = &vector->scene;
    for (uint32_t i = keep_in_bounds(scene, moved, own->live, 0, 0); i < scene->count;) {
        const vrm_collider *it = &scene->colliders[i++];
        wmask lanes = own->live & may_hit(it, moved);
        if (!any(lanes)) continue;
        vec3 before = moved->tail;
        leave_collider(scene, it, moved, lanes);
        if (vector->strands.needs & NEEDS_VRM_LIMITS)
            moved->tail = pick3(less(0.0f, square(sub(moved->tail, before))),
                                within_vrm_limits(vector, own, parent, posed, moved), moved->tail);
        i = keep_in_bounds(scene, moved, own->live, i, it->place + 1);
    }
    if (scene->in_world) moved->tail = leave_world(scene, *moved, own->live);
}

static void leave_trails(const vrm_pack *vector, const vrm_row *own, mat3 frame, vec3 head) {
    if (vector->later >= TRAIL_STEPS) return;
    FOR_LANES (lane, own->live) {
        int32_t index = ((const segment *)ADDRESS(own->sources.segment, lane))->trail;
        sinew_state *state = vector->strands.lanes[lane].state;
        // What hangs from a blended bone goes with what it shows.
        if (index == NONE || def_of(&vector->strands, lane)->needs & NEEDS_BLEND ||
            state->frame.presence < 1)
            continue;
        vrm_trail *trail = &state->trails[index];
        const vec3 parts[4] = {frame.x, frame.y, frame.z, head};
        for (size_t i = 0; i < 4; i++)
            store_lane3(trail->frames[vector->later] + 4 * i, parts[i], lane);
        if (trail->count == 0) trail->count = vector->later + 1;
    }
}

// Moves one tail, turns its bone to it, and gives the joint after.
INLINE wide_frame step_row(vrm_pack *vector, vrm_row *own, wide_frame from) {
    const lane_set *strands = &vector->strands;
    quad posed = own->pose.rotation, tuned = TUNING(strands, own->sources, vrm_stiffness);
    if (vector->between_frames)
        posed = pick4(own->laid & less(0.0f, vector->scene.left),
                      quad_blend(posed, GET_STATE(own->sources, posed), vector->scene.left), posed);
    mat3 rest_frame = product(from.linear, turn_matrix(posed));
    vec3 rest = apply(rest_frame, own->pose.reach);
    vrm_tail moved = {.head = from.origin, .length = own->length = norm(rest)};
    vec3 pushed =
        add_times(TUNING(strands, own->sources, vrm_gravity).v, rest, tuned.v.x / moved.length);
    vec3 ahead = add_times(add_times(own->tail, own->coast, tuned.v.y), pushed, VRM_STEP);
    if (vector->pinned)
        ahead = pick3(less(0.0f, own->pull), lerp(ahead, own->goal, own->pull), ahead);
    moved.tail = at_length(moved.head, ahead, moved.length);
    own->size = size_of(scale_columns(rest_frame, own->pose.scale)) *
                READ(own->sources.segment, segment, reach).w;
    moved.radius = tuned.v.z * own->size;
    if (strands->needs & NEEDS_VRM_LIMITS)
        moved.tail = within_vrm_limits(vector, own, from.linear, posed, &moved);
    if (strands->needs & NEEDS_CONTACT) collide(vector, own, from.linear, posed, &moved);
    own->coast = sub(moved.tail, own->tail);
    own->tail = moved.tail;

    vec3 wanted = unapply(rest_frame, sub(moved.tail, moved.head));
    quad turn = arc(own->pose.reach, wanted, root(square(own->pose.reach) * square(wanted)));
    wfloat per_square = 1.0f / quad_dot(turn, turn);
    own->turn_before = own->turn;
    own->turn = quad_times(turn, root(per_square));
    mat3 turned = product(rest_frame, scaled_turn_matrix(turn, per_square + per_square));
    if (strands->needs & NEEDS_TRAIL)
        leave_trails(vector, own, scale_columns(turned, own->pose.scale), moved.head);
    if (!vector->scene.in_order)
        carry_own_colliders(&vector->scene, (uint32_t)(own - vector->rows),
                            scale_columns(turned, own->pose.scale), moved.head);
    return (wide_frame){frame_beyond(strands, &own->pose, turned),
                        add(moved.head, apply(turned, own->pose.reach))};
}

// Tails are kept in the space of the `center` bone, so they go where it goes between two moments.
static void follow_center(const vrm_pack *vector, wfloat left_before, wfloat left_after) {
    const void *centers[WIDTH];
    for (unsigned lane = 0; lane < WIDTH; lane++)
        centers[lane] =
            &vector->strands.lanes[lane].state->placements[def_of(&vector->strands, lane)->center];
    wide_frame now = gather_frame(centers, offsetof(placement, now));
    wide_frame past = gather_frame(centers, offsetof(placement, before));
    mat3 from = rewind_matrix(now.linear, past.linear, left_before);
    mat3 to = rewind_matrix(now.linear, past.linear, left_after);
    vec3 pivot = rewind3(now.origin, past.origin, left_before);
    vec3 shift = sub(rewind3(now.origin, past.origin, left_after), pivot);
    mat3 change = product(matrix_difference(to, from), inverse(from));
    wmask moves = vector->swept & lanes_needing(&vector->strands, NEEDS_CARRY) &
                  ~is_flat(from, size_of(from)) & ~is_flat(to, size_of(to));
    FOR_VRM_ROWS (own, vector) {
        own->tail = add(own->tail, only3(moves, add(apply(change, sub(own->tail, pivot)), shift)));
        own->coast = add(own->coast, only3(moves, apply(change, own->coast)));
    }
}

// Where the tails would be if the pinned one were on its target, by Aristidou and Lasenby's FABRIK.
static void reach_for(vrm_pack *vector, unsigned lane, const placed_pin *pin, float4 anchor) {
    enum { ROUNDS = 4 };
    vrm_row *rows = vector->rows;
    float4 target =
        load_float4(pin->target) - load_float4(pin->move) * LANE(vector->scene.left, lane);
    for (uint32_t i = 0; i <= pin->row; i++) {
        if (LANE(rows[i].pull, lane) == 0)
            set_lane3(&rows[i].goal, lane, lane_float4(rows[i].tail, lane));
        LANE(rows[i].pull, lane) = pin->strength * pin->strength;
    }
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
    FOR_VRM_ROWS (own, vector) {
        own->goal = ZERO3;
        own->pull = WIDE(0.0f);
    }
    for (unsigned lane = 0; lane < vector->strands.lane_count; lane++) {
        lane_source source = vector->strands.lanes[lane];
        placed_pin pin;
        for (uint32_t cursor = 0; sinew_next_pin(source.state, source.strand, &cursor, &pin);)
            reach_for(vector, lane, &pin, lane_float4(anchor, lane));
    }
}

// Lays the tails that have no state on the pose; and measures the bones, which a step does itself.
static void lay_tails(vrm_pack *vector) {
    mat3 frame = vector->strands.parent_now;
    vec3 stored = vector->anchor_before;
    FOR_VRM_ROWS (own, vector) {
        mat3 turned = product(frame, turn_matrix(compose(own->pose.rotation, own->turn)));
        vec3 edge = apply(turned, own->pose.reach);
        own->tail = stored = add(stored, pick3(own->laid, GET_STATE(own->sources, edge).v, edge));
        own->length = norm(edge);
        own->size = size_of(scale_columns(turned, own->pose.scale)) *
                    READ(own->sources.segment, segment, reach).w;
        frame = frame_beyond(&vector->strands, &own->pose, turned);
    }
}

// Gives the lanes in which some tail has no state.
static wmask load_vrm(vrm_pack *vector, uint32_t steps) {
    const lane_set *strands = &vector->strands;
    vec3 tail = vector->anchor_before;
    wmask unlaid = NO_LANES;
    FOR_VRM_ROWS (own, vector) {
        uint32_t index = (uint32_t)(own - vector->rows);
        find_sources(strands, index, &vector->rows->sources, &own->sources);
        load_pose(strands, &own->sources, &own->pose);
        quad velocity = GET_STATE(own->sources, velocity);
        own->live = less((float)index, strands->length);
        own->laid = less(0.0f, velocity.w);
        own->size = velocity.w;
        own->tail = tail = add(tail, GET_STATE(own->sources, edge).v);
        own->coast = times(velocity.v, VRM_STEP);
        own->turn = pick4(own->laid, GET_STATE(own->sources, turn), NO_TURN);
        if (steps == 0)
            own->turn_before = pick4(own->laid, GET_STATE(own->sources, aside), NO_TURN);
        unlaid |= own->live & ~own->laid;
    }
    return unlaid;
}

// A bone that was scaled to nothing shows as a number that is not finite; only then is it looked
// for.
static void find_collapsed(vrm_pack *vector, wmask broken) {
    mat3 frame = vector->strands.parent_now;
    FOR_VRM_ROWS (own, vector) {
        mat3 rotated = product(frame, turn_matrix(own->pose.rotation)),
             scaled = scale_columns(rotated, own->pose.scale);
        vector->strands.collapsed |=
            broken & own->live &
            has_collapsed(scaled, size_of(scaled), norm(apply(rotated, own->pose.reach)));
        frame = frame_beyond(&vector->strands, &own->pose, rotated);
    }
}

static void store_vrm(vrm_pack *vector, wfloat lag) {
    const lane_set *strands = &vector->strands;
    vec3 head = strands->anchor;
    wfloat sum = WIDE(0.0f);
    wmask lags = less(0.0f, lag), stirred = NO_LANES;
    FOR_VRM_ROWS (own, vector) {
        const row_sources *at = &own->sources;
        quad turn = own->turn;
        if (any(lags)) turn = pick4(lags, quad_blend(turn, own->turn_before, lag), turn);
        wfloat influence =
            strands->needs & NEEDS_BLEND ? TUNING(strands, *at, vrm_stiffness).w : WIDE(1.0f);
        wfloat tiny = pick(own->live, SMALLEST_PART * own->length, FAR);
        vec3 edge = sub(own->tail, head), velocity = times(own->coast, 1 / VRM_STEP);
        if (strands->watches_calm)
            stirred |= own->live & has_stirred(strands, at, edge, own->turn, own->size);
        output_rotation(strands, at, own->pose.rotation, turn, influence, own->laid, own->live);
        head = own->tail;
        PUT_STATE(*at, edge, ((quad){snap3(edge, tiny), WIDE(0.0f)}));
        PUT_STATE(*at, velocity, ((quad){snap3(velocity, tiny), only(own->live, own->size)}));
        PUT_STATE(*at, turn, snap4(own->turn, WIDE(SMALLEST_TURN)));
        PUT_STATE(*at, aside, snap4(own->turn_before, WIDE(SMALLEST_TURN)));
        PUT_STATE(*at, posed, own->pose.rotation);
        sum = sum +
              only(own->live, quad_dot(turn, turn) + square(edge) + square(velocity) + own->size);
    }
    if (any(~less(sum, FAR))) find_collapsed(vector, ~less(sum, FAR));
    close_lanes(strands, ~less(sum, FAR), stirred);
}

// A spring that hangs from another starts each step where that one's bone was after the same step.
static void take_up_trails(const vrm_pack *vector, wide_frame *joint) {
    const lane_set *strands = &vector->strands;
    for (unsigned lane = 0; lane < strands->lane_count; lane++) {
        const sinew_state *state = strands->lanes[lane].state;
        uint32_t parent = def_of(strands, lane)->parent;
        if (state->rig->trail_count == 0 || parent < FIRST_BONE_PLACEMENT) continue;
        int32_t index = state->rig->tracked[parent - FIRST_BONE_PLACEMENT].trail;
        if (index == NONE || vector->later >= state->trails[index].count) continue;
        float4 frame[4], translation = {0};
        memcpy(frame, state->trails[index].frames[vector->later], sizeof frame);
        memcpy(&translation, ADDRESS(vector->rows->sources.output, lane), 3 * sizeof(float));
        set_lane3(&joint->linear.x, lane, frame[0]);
        set_lane3(&joint->linear.y, lane, frame[1]);
        set_lane3(&joint->linear.z, lane, frame[2]);
        set_lane3(&joint->origin, lane, in_frame(frame, translation));
    }
}

// The frame that the first bone hangs from, with that share of the frame left.
static wide_frame first_joint(const vrm_pack *vector, wfloat left) {
    const lane_set *strands = &vector->strands;
    wide_frame joint = {strands->parent_now, strands->anchor};
    if (vector->between_frames) {
        wmask rewinds = vector->swept & less(0.0f, left);
        mat3 before = gather_columns(strands->parent, offsetof(placement, before));
        vec3 bulge = only3(~lanes_needing(strands, NEEDS_CARRY),
                           GATHER(strands->kept, strand_state, bulge).v);
        joint.linear =
            pick_matrix(rewinds, rewind_matrix(joint.linear, before, left), joint.linear);
        joint.origin = pick3(
            rewinds,
            rewind_arc(strands->anchor, sub(strands->anchor, vector->anchor_before), bulge, left),
            strands->anchor);
    }
    take_up_trails(vector, &joint);
    return joint;
}

// Bounds where the tails are likely to end, and lists the colliders that reach in there.
static void list_near_colliders(vrm_pack *vector) {
    vec3 low = all3(WIDE(FAR)), high = negate(low);
    wfloat girth = WIDE(0.0f);
    FOR_VRM_ROWS (own, vector) {
        vec3 ahead = pick3(own->live, add(own->tail, own->coast), vector->rows->tail);
        wfloat radius = TUNING(&vector->strands, own->sources, vrm_stiffness).v.z;
        low = lesser3(low, ahead);
        high = greater3(high, ahead);
        girth = greater(girth, own->size * (radius + LIKELY_STRAY * vector->strands.unit));
    }
    vector->scene.low = sub(low, all3(girth));
    vector->scene.high = add(high, all3(girth));
    list_vrm_colliders(&vector->scene, true);
}

static void run_vrm(const job *given, bump *memory, unsigned disabled) {
    vrm_pack *vector = BUMP(memory, vrm_pack, 1);
    const lane_set *strands = &vector->strands;
    open_lanes(&vector->strands, given->lanes, given->count, given->in_place, memory);
    open_vrm_scene(&vector->scene, strands, memory, disabled);
    quad before = GATHER(strands->kept, strand_state, anchor_before);
    quad time = GATHER(strands->frame, frame_plan, vrm_leftover);
    vector->rows = BUMP(memory, vrm_row, strands->row_count);
    vector->anchor_before = before.v;
    vector->swept = less(0.0f, before.w);
    vector->pinned = false;
    FOR_STATES (first, lanes, strands) vector->pinned |= has_pins(strands->lanes[first].state);
    if (any(load_vrm(vector, given->steps)) || given->steps == 0 || vector->pinned)
        lay_tails(vector);
    wfloat left = WIDE(1.0f);
    for (vector->later = given->steps; vector->later-- > 0;) {
        wfloat next = lesser((time.v.x + (float)vector->later) * time.v.y, 1.0f);
        if (strands->needs & NEEDS_CARRY) follow_center(vector, left, next);
        left = next;
        vector->scene.left = only(vector->swept, left);
        vector->between_frames = any(less(0.0f, vector->scene.left));
        wide_frame joint = first_joint(vector, left);
        if (vector->pinned) pull_pins(vector, joint.origin);
        if (strands->needs & NEEDS_CONTACT) list_near_colliders(vector);
        FOR_VRM_ROWS (own, vector) joint = step_row(vector, own, joint);
    }
    if (strands->needs & NEEDS_CARRY) follow_center(vector, left, WIDE(0.0f));
    store_vrm(vector, time.v.z);
}

#endif
