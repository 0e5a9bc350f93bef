// The reference algorithm of VRMC_springBone 1.0, in fixed steps. Each row of a strand waits for
// the roots and quotients of the one before, so several packs take turns, phase by phase.
#ifndef SINEW_KERNEL_VRM_H
#define SINEW_KERNEL_VRM_H

#include "solver/kernel/vrm_tails.h"

// VRMC_springBone_limit: a cone about the limit's +Y, then a pitch about its X and a yaw about its
// Z.
static vec3 within_vrm_limits(const lane_set *strands, const vrm_row *own) {
    const vrm_tail *moved = &own->moved;
    quad angles = TUNING(strands, own->sources, vrm_cone);
    quad to_bone = compose(quad_unit(arc(UNIT_Y, unit(own->pose.reach), WIDE(1.0f))),
                           TUNING(strands, own->sources, vrm_limit_rotation));
    mat3 frame = product(own->rest_frame, turn_matrix(to_bone));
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

// Goes on through the colliders until one has pushed. Tells whether any are left.
INLINE bool collide(vrm_pack *vector) {
    vrm_scene *scene = &vector->scene;
    vrm_row *own = &vector->row;
    vrm_tail moved = own->moved;
    if (own->next_collider == scene->count && !scene->bounded) return false;
    uint32_t next = keep_in_bounds(scene, &moved, own->live, own->next_collider, own->next_place);
    for (const vrm_collider *it = scene->colliders + next; next++ < scene->count; it++) {
        if (!leave_collider(scene, it, &moved, own->live)) continue;
        vec3 before = own->moved.tail;
        own->moved.tail = moved.tail;
        if (vector->strands.needs & NEEDS_VRM_LIMITS)
            own->moved.tail = pick3(less(0.0f, square(sub(own->moved.tail, before))),
                                    within_vrm_limits(&vector->strands, own), own->moved.tail);
        own->next_collider = next;
        own->next_place = it->place + 1;
        return true;
    }
    return false;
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

// Takes up a row, and finds where its bone would point if nothing moved it.
INLINE void pose_row(vrm_pack *vector, uint32_t index) {
    vrm_row *own = &vector->row;
    open_vrm_row(vector, index, own);
    quad posed = own->pose.rotation;
    if (vector->between_frames)
        posed = pick4(less(0.0f, vector->scene.left),
                      quad_blend(posed, GET_STATE(own->sources, posed), vector->scene.left), posed);
    own->rest_frame = product(vector->joint.linear, turn_matrix(posed));
    own->rest = apply(own->rest_frame, own->pose.reach);
    own->moved.length = norm(own->rest);
    own->size = size_of_row(own);
}

// Moves the tail to where inertia, stiffness, gravity and any pin take it.
INLINE void swing_tail(vrm_pack *vector, uint32_t index) {
    const lane_set *strands = &vector->strands;
    vrm_row *own = &vector->row;
    vrm_tail *moved = &own->moved;
    quad tuned = TUNING(strands, own->sources, vrm_stiffness);
    own->tail_before = add(own->tail_before, GET_STATE(own->sources, edge).v);
    own->tail_above = moved->tail;
    vec3 drift = add_times(TUNING(strands, own->sources, vrm_gravity).v,
                           GET_STATE(own->sources, velocity).v, tuned.v.y);
    vec3 ahead = add_times(add_times(own->tail_before, drift, VRM_STEP), own->rest,
                           tuned.v.x * VRM_STEP / moved->length);
    if (vector->goals) {
        const vrm_goal *pinned = &vector->goals[index];
        ahead = pick3(less(0.0f, pinned->pull), lerp(ahead, pinned->goal, pinned->pull), ahead);
    }
    moved->head = vector->joint.origin;
    moved->tail = at_length(moved->head, ahead, moved->length);
    moved->radius = tuned.v.z * own->size;
    own->next_collider = own->next_place = 0;
    if (strands->needs & NEEDS_VRM_LIMITS) moved->tail = within_vrm_limits(strands, own);
}

// Finds the turn that takes the bone to its tail.
INLINE void aim_bone(vrm_pack *vector) {
    vrm_row *own = &vector->row;
    if (vector->scene.in_world)
        own->moved.tail = leave_world(&vector->scene, own->moved, own->live);
    vec3 reach = own->pose.reach;
    vec3 wanted = unapply(own->rest_frame, sub(own->moved.tail, own->moved.head));
    quad turn = arc(reach, wanted, root(square(reach) * square(wanted)));
    own->turn = quad_times(turn, 1.0f / root(quad_dot(turn, turn)));
}

// Gives the joint that the next row hangs from.
INLINE void turn_bone(vrm_pack *vector, uint32_t index) {
    const lane_set *strands = &vector->strands;
    const vrm_row *own = &vector->row;
    vec3 head = own->moved.head;
    mat3 turned = product(own->rest_frame, turn_matrix(own->turn));
    if (strands->needs & NEEDS_TRAIL)
        leave_trails(vector, own, scale_columns(turned, own->pose.scale), head);
    if (!vector->scene.in_order)
        carry_own_colliders(&vector->scene, index, scale_columns(turned, own->pose.scale), head);
    vector->joint = (wide_frame){frame_beyond(strands, &own->pose, turned),
                                 add(head, apply(turned, own->pose.reach))};
}

INLINE void store_tail(vrm_pack *vector) {
    const vrm_row *own = &vector->row;
    const row_sources *at = &own->sources;
    wfloat tiny = pick(own->live, SMALLEST_PART * own->moved.length, FAR);
    vec3 edge = sub(own->moved.tail, own->tail_above);
    vec3 velocity = times(sub(own->moved.tail, own->tail_before), 1 / VRM_STEP);
    quad turn = own->turn, turn_before = GET_STATE(*at, turn);
    if (vector->strands.watches_calm)
        vector->stirred |=
            own->live & has_stirred(&vector->strands, at, WIDE(VRM_STEP), edge, turn, own->size);
    PUT_STATE(*at, edge, ((quad){snap3(edge, tiny), WIDE(0.0f)}));
    PUT_STATE(*at, velocity, ((quad){snap3(velocity, tiny), only(own->live, own->size)}));
    PUT_STATE(*at, turn, snap4(turn, WIDE(SMALLEST_TURN)));
    PUT_STATE(*at, aside, turn_before);
    vector->sum += only(own->live, square(velocity) + own->size);
    if (vector->later == 0) show_bone(vector, own, turn, turn_before);
}

static void step_rows(vrm_pack *const *packs, uint32_t count) {
    for (uint32_t index = 0;; index++) {
        vrm_pack *going[MOST_JOBS_TOGETHER], *colliding[MOST_JOBS_TOGETHER];
        uint32_t going_count = 0;
        for (uint32_t i = 0; i < count; i++)
            if (index < packs[i]->strands.row_count) going[going_count++] = packs[i];
        if (going_count == 0) return;
        for (uint32_t i = 0; i < going_count; i++) pose_row(going[i], index);
        for (uint32_t i = 0; i < going_count; i++) swing_tail(colliding[i] = going[i], index);
        for (uint32_t left = going_count, turns; (turns = left) > 0;) {
            left = 0;
            for (uint32_t i = 0; i < turns; i++)
                if (collide(colliding[i])) colliding[left++] = colliding[i];
        }
        for (uint32_t i = 0; i < going_count; i++) aim_bone(going[i]);
        for (uint32_t i = 0; i < going_count; i++) {
            turn_bone(going[i], index);
            store_tail(going[i]);
        }
    }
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
        memcpy(&translation, ADDRESS(vector->first.output, lane), 3 * sizeof(float));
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

// `later` steps of the frame follow this one.
static void begin_vrm_step(vrm_pack *vector, uint32_t later) {
    quad time = GATHER(vector->strands.frame, frame_plan, vrm_leftover);
    wfloat left = lesser((time.v.x + (float)later) * time.v.y, 1.0f);
    if (vector->strands.needs & NEEDS_CARRY) follow_center(vector, left);
    vector->later = later;
    vector->scene.left = only(vector->swept, left);
    vector->between_frames = any(less(0.0f, vector->scene.left));
    vector->joint = first_joint(vector, left);
    if (vector->goals) pull_pins(vector, vector->joint.origin);
    if (vector->strands.needs & NEEDS_CONTACT) list_near_colliders(vector);
    vector->row.tail_before = vector->root;
    vector->row.moved.tail = vector->root = vector->joint.origin;
}

static vrm_pack *open_vrm(const job *given, bump *memory, unsigned disabled) {
    vrm_pack *vector = BUMP(memory, vrm_pack, 1);
    const lane_set *strands = &vector->strands;
    open_lanes(&vector->strands, given->lanes, given->count, given->in_place, memory);
    open_vrm_scene(&vector->scene, strands, memory, disabled);
    list_sources(strands, 0, &vector->first);
    vector->first.state = strands->state;
    quad before = GATHER(strands->kept, strand_state, anchor_before);
    vector->root = vector->anchor_before = before.v;
    vector->swept = less(0.0f, before.w);
    vector->stirred = NO_LANES;
    vector->sum = WIDE(0.0f);
    vector->lag = GATHER(strands->frame, frame_plan, vrm_leftover).v.z;
    vector->centered = WIDE(1.0f);
    bool pinned = false;
    FOR_STATES (first, lanes, strands) pinned |= has_pins(strands->lanes[first].state);
    vector->goals = pinned ? BUMP(memory, vrm_goal, strands->row_count) : NULL;
    if (given->steps == 0 || pinned || has_unlaid_tails(vector))
        lay_tails(vector, given->steps == 0);
    return vector;
}

// The most that open_vrm takes.
static size_t vrm_pack_bytes(const job_extent *extent) {
    return padded(sizeof(vrm_pack)) + padded(sizeof(float) * ROW_STATE_FLOATS * extent->longest) +
           padded(sizeof(vrm_collider) * MAX(extent->colliders, extent->listed)) +
           leaf_cache_bytes(extent) + padded(sizeof(vrm_goal) * extent->longest);
}

// Runs as many of these jobs as there is memory for, and gives their count. They take the same
// number of steps.
static uint32_t run_vrm(const job *given, uint32_t most, bump *memory, unsigned disabled) {
    vrm_pack *packs[MOST_JOBS_TOGETHER];
    uint32_t count = 0;
    for (size_t each = vrm_pack_bytes(memory->extent);
         count < most && each <= (size_t)(memory->end - memory->next); count++)
        packs[count] = open_vrm(&given[count], memory, disabled);
    for (uint32_t later = given->steps; later-- > 0;) {
        for (uint32_t i = 0; i < count; i++) begin_vrm_step(packs[i], later);
        step_rows(packs, count);
    }
    for (uint32_t i = 0; i < count; i++) close_vrm(packs[i]);
    return count;
}

#endif
