// The reference algorithm of VRMC_springBone 1.0, in fixed steps.
#ifndef SINEW_KERNEL_VRM_H
#define SINEW_KERNEL_VRM_H

#include "solver/kernel/lanes.h"
#include "solver/kernel/search.h"

#define VRM_STEP (1.0f / 60)

typedef struct {
    wmask live, laid;
    bone_pose pose;
    vec3 tail, coast;
    quad turn, turn_before;
    quad tuning; // stiffness, inertia, radius, influence
    wfloat inverse_size, size, length;
    row_sources sources;
} vrm_row;

typedef struct {
    wfloat left; // of the frame
    bump obstacle_room;
    watch lists;
} vrm_step;

INLINE vec3 at_length(vec3 head, vec3 tail, wfloat length) {
    return add(head, with_length(sub(tail, head), length));
}

static vec3 leave_mesh(const scene *around, const obstacle *it, vrm_step *step, vec3 head,
                       vec3 tail, wfloat length, wfloat radius, wmask lanes) {
    bar ball = {.start = head,
                .edge = sub(tail, head),
                .radius = radius,
                .end_radius = radius,
                .bound = radius,
                .live = lanes,
                .spheres = ALL_LANES,
                .horizon = 1};
    contact_set found;
    found.count = 0;
    meet_mesh(around, it, &ball, lanes, &step->lists, &found);
    vec3 moved = tail;
    for (const contact *own = found.slots; own < found.slots + found.count; own++) {
        wfloat gap = own->at.gap + dot(own->at.normal, sub(moved, tail));
        moved = pick3(own->at.live & less(gap, 0.0f),
                      at_length(head, sub_times(moved, own->at.normal, gap), length), moved);
    }
    return moved;
}

// Most tails miss most capsules, which shows without a root or a division.
INLINE wmask may_hit(const obstacle *it, vec3 tail, wfloat radius) {
    wfloat reach = 1.001f * (it->extent + radius);
    return less(square(off_axis(it, tail)), reach * reach) | it->unbounded;
}

INLINE vec3 leave_obstacle(const scene *around, const obstacle *it, vrm_step *step, vec3 head,
                           vec3 tail, wfloat length, wfloat radius, wmask lanes) {
    if (any(lanes & it->meshed))
        tail = leave_mesh(around, it, step, head, tail, length, radius, lanes & it->meshed);
    nearest found = nearest_on_shape(&it->moving.start, tail);
    wfloat gap = found.distance - radius;
    return pick3(lanes & it->convex & less(gap, 0.0f),
                 at_length(head, sub_times(tail, found.normal, gap), length), tail);
}

static void open_obstacles(pack *vector, const vrm_step *step, bool bounded) {
    scene *around = &vector->around;
    bump room = step->obstacle_room;
    around->bounded = bounded && !(around->disabled & WITHOUT_CULLING);
    open_scene(around, &room, vector->lanes, vector->live, true);
    for (obstacle *it = around->obstacles; it < around->obstacles + around->count; it++) {
        if (!around->frozen) rewind_obstacle(it, step->left);
        if (any(it->meshed)) move_mesh(it, step->left, step->left);
        find_axis(it);
    }
}

// Bounds where the tails are likely to end, and opens the obstacles that reach in there.
static void open_near_obstacles(pack *vector, const vrm_row *rows, const vrm_step *step) {
    vec3 low = all3(WIDE(FAR)), high = negate(low);
    wfloat girth = WIDE(0.0f);
    for (const vrm_row *own = rows; own < rows + vector->row_count; own++) {
        vec3 ahead = pick3(own->live, add(own->tail, own->coast), rows->tail);
        low = lesser3(low, ahead);
        high = greater3(high, ahead);
        girth = greater(girth, own->size * (own->tuning.v.z + 0.3f * vector->unit));
    }
    vector->around.low = sub(low, all3(girth));
    vector->around.high = add(high, all3(girth));
    open_obstacles(vector, step, true);
}

// A tail that leaves the bounds opens all obstacles. Gives the index to go on from, which is that
// of the first collider from `source` on.
INLINE uint32_t keep_in_bounds(pack *vector, const vrm_step *step, vec3 tail, wfloat radius,
                               wmask live, uint32_t index, uint32_t source) {
    const scene *around = &vector->around;
    wmask within = at_most3(around->low, sub(tail, all3(radius))) &
                   at_most3(add(tail, all3(radius)), around->high);
    if (!around->bounded || !any(live & ~within)) return index;
    open_obstacles(vector, step, false);
    while (index < around->count && around->obstacles[index].source < source) index++;
    return index;
}

INLINE vec3 collide(pack *vector, vrm_step *step, vec3 head, vec3 tail, wfloat length,
                    wfloat radius, wmask live) {
    const scene *around = &vector->around;
    for (uint32_t i = keep_in_bounds(vector, step, tail, radius, live, 0, 0); i < around->count;) {
        const obstacle *it = &around->obstacles[i++];
        wmask lanes = live & may_hit(it, tail, radius);
        if (!any(lanes)) continue;
        tail = leave_obstacle(around, it, step, head, tail, length, radius, lanes);
        i = keep_in_bounds(vector, step, tail, radius, live, i, it->source + 1);
    }
    return tail;
}

typedef struct {
    mat3 frame;
    vec3 head;
} vrm_joint;

// Moves one tail, turns its bone to it, and gives the joint after.
INLINE vrm_joint step_row(pack *vector, vrm_row *own, vrm_joint from, vrm_step *step,
                          bool between_frames) {
    quad posed = own->pose.rotation;
    if (between_frames)
        posed = pick4(own->laid & less(0.0f, step->left),
                      quad_blend(posed, READ(own->sources.state, segment_state, posed), step->left),
                      posed);
    mat3 rest_frame = product(from.frame, turn_matrix(posed));
    vec3 rest = apply(rest_frame, own->pose.reach);
    wfloat length = own->length = norm(rest);
    vec3 pushed = add_times(READ(own->sources.tuning, segment_tuning, vrm_gravity).v, rest,
                            own->tuning.v.x / length);
    vec3 tail = at_length(
        from.head, add_times(add_times(own->tail, own->coast, own->tuning.v.y), pushed, VRM_STEP),
        length);
    own->size = size_of(scale_columns(rest_frame, own->pose.scale)) * own->inverse_size;
    if (vector->needs & NEEDS_CONTACT)
        tail =
            collide(vector, step, from.head, tail, length, own->tuning.v.z * own->size, own->live);
    own->coast = sub(tail, own->tail);
    own->tail = tail;

    vec3 wanted = unapply(rest_frame, sub(tail, from.head));
    quad turn = arc(own->pose.reach, wanted, root(square(own->pose.reach) * square(wanted)));
    wfloat per_square = 1.0f / quad_dot(turn, turn);
    own->turn_before = own->turn;
    own->turn = quad_times(turn, root(per_square));
    mat3 turned = product(rest_frame, scaled_turn_matrix(turn, per_square + per_square));
    return (vrm_joint){frame_beyond(vector, &own->pose, turned),
                       add(from.head, apply(turned, own->pose.reach))};
}

// Tails are kept in the space of the `center` bone, so they go where it goes.
static void follow_center(const pack *vector, vrm_row *rows, wfloat left_before,
                          wfloat left_after) {
    center_motion center = center_between(vector, vector->around.swept, left_before, left_after);
    for (vrm_row *own = rows; own < rows + vector->row_count; own++) {
        own->tail = add(own->tail, center_move(&center, own->tail));
        own->coast = add(own->coast, apply(center.change, own->coast));
    }
}

// Lays the tails that have no state on the pose; and measures the bones, which a step does itself.
static void lay_tails(pack *vector, vrm_row *rows, vec3 start) {
    mat3 frame = vector->parent_now;
    vec3 stored = start;
    for (vrm_row *own = rows; own < rows + vector->row_count; own++) {
        mat3 turned = product(frame, turn_matrix(compose(own->pose.rotation, own->turn)));
        mat3 scaled = scale_columns(turned, own->pose.scale);
        vec3 edge = apply(turned, own->pose.reach),
             kept = READ(own->sources.state, segment_state, edge).v;
        own->tail = stored = add(stored, pick3(own->laid, kept, edge));
        own->length = norm(edge);
        own->size = size_of(scaled) * own->inverse_size;

        frame = frame_beyond(vector, &own->pose, turned);
    }
}

// Gives the lanes in which some tail has no state.
static wmask load_vrm(pack *vector, vrm_row *rows, vec3 start, uint32_t steps) {
    wmask unlaid = NO_LANES;

    for (vrm_row *own = rows; own < rows + vector->row_count; own++) {
        const row_sources *at = &own->sources;
        find_sources(vector, (uint32_t)(own - rows), &rows->sources, &own->sources);
        quad velocity = READ(at->state, segment_state, velocity);
        load_pose(vector, at, &own->pose);
        own->live = less((float)(own - rows), vector->length);
        own->laid = less(0.0f, velocity.w);
        own->size = velocity.w;
        own->tail = start = add(start, READ(at->state, segment_state, edge).v);
        own->coast = times(velocity.v, VRM_STEP);
        own->turn = pick4(own->laid, READ(at->state, segment_state, turn), NO_TURN);
        if (steps == 0)
            own->turn_before = pick4(own->laid, READ(at->state, segment_state, aside), NO_TURN);
        own->tuning = READ(at->tuning, segment_tuning, vrm_stiffness);
        own->inverse_size = READ(at->segment, segment, reach).w;
        unlaid |= own->live & ~own->laid;
    }
    return unlaid;
}

// A bone that was scaled to nothing shows as a number that is not finite; only then is it looked
// for.
static void find_collapsed(pack *vector, const vrm_row *rows) {
    mat3 frame = vector->parent_now;
    for (const vrm_row *own = rows; own < rows + vector->row_count; own++) {
        mat3 rotated = product(frame, turn_matrix(own->pose.rotation)),
             scaled = scale_columns(rotated, own->pose.scale);
        vector->collapsed |= own->live & has_collapsed(scaled, size_of(scaled),
                                                       norm(apply(rotated, own->pose.reach)));
        frame = frame_beyond(vector, &own->pose, rotated);
    }
}

static void store_vrm(pack *vector, const vrm_row *rows, wfloat lag) {
    vec3 head = vector->anchor;
    wfloat sum = WIDE(0.0f);
    wmask lags = less(0.0f, lag);
    for (const vrm_row *own = rows; own < rows + vector->row_count; own++) {
        const row_sources *at = &own->sources;
        quad turn = own->turn;
        if (any(lags)) turn = pick4(lags, quad_blend(turn, own->turn_before, lag), turn);
        wfloat shown =
                   output_rotation(vector, at, own->pose.rotation, turn, own->tuning.w, own->laid),
               tiny = 1e-9f * own->length;
        vec3 edge = sub(own->tail, head), velocity = times(own->coast, 1 / VRM_STEP);
        head = own->tail;
        WRITE(at->kept, segment_state, edge, ((quad){snap3(edge, tiny), WIDE(0.0f)}));
        WRITE(at->kept, segment_state, velocity, ((quad){snap3(velocity, tiny), own->size}));
        WRITE(at->kept, segment_state, turn, snap_turn(own->turn));
        WRITE(at->kept, segment_state, aside, snap_turn(own->turn_before));
        WRITE(at->kept, segment_state, posed, own->pose.rotation);
        sum = sum + only(own->live, shown + square(edge) + square(velocity) + own->size);
    }
    if (any(~less(sum, FAR))) find_collapsed(vector, rows);
    vector->collapsed &= ~less(sum, FAR);
    close_pack(vector, ~less(sum, FAR));
}

static void run_vrm(pack *vector, bump *memory, uint32_t steps, unsigned disabled) {
    quad before = GATHER(vector->kept, strand_state, anchor_before),
         time = GATHER(vector->frame, frame_plan, vrm_leftover);
    scene *around = &vector->around;
    around->count = around->mesh_count = 0;
    around->swept = less(0.0f, before.w);
    around->frozen = steps == 1 && !any(less(0.0f, time.v.x));
    around->substep = around->substeps = 1;
    around->disabled = disabled;
    vector->unit = GATHER(vector->def, strand, unit).v.x;
    vector->anchor = GATHER(vector->kept, strand_state, anchor_now).v;
    vector->parent_now = gather_columns(vector->parent, offsetof(placement, now));
    vrm_row *rows = BUMP(memory, vrm_row, vector->row_count);
    if (any(load_vrm(vector, rows, before.v, steps)) || steps == 0)
        lay_tails(vector, rows, before.v);
    for (unsigned lane = 0; lane < WIDTH; lane++) {
        const sinew_rig *rig = vector->rig[lane];
        if (rig->mesh_count > around->mesh_count) around->mesh_count = rig->mesh_count;
    }
    vrm_step step;
    step.left = WIDE(1.0f);
    open_watch(&step.lists, around, memory);
    step.obstacle_room = *memory;
    for (uint32_t later = steps; later-- > 0;) {
        wfloat left = lesser((time.v.x + (float)later) * time.v.y, 1.0f);
        if (vector->needs & NEEDS_CARRY) follow_center(vector, rows, step.left, left);
        step.left = left;
        bool between_frames = any(less(0.0f, left));
        vrm_joint joint_at_hand = {vector->parent_now, rewind3(vector->anchor, before.v, left)};
        if (between_frames)
            joint_at_hand.frame = rewind_matrix(
                vector->parent_now, gather_columns(vector->parent, offsetof(placement, before)),
                only(around->swept, left));
        if (vector->needs & NEEDS_CONTACT) open_near_obstacles(vector, rows, &step);
        for (vrm_row *own = rows; own < rows + vector->row_count; own++)
            joint_at_hand = step_row(vector, own, joint_at_hand, &step, between_frames);
    }
    if (vector->needs & NEEDS_CARRY) follow_center(vector, rows, step.left, WIDE(0.0f));
    store_vrm(vector, rows, time.v.z);
}

#endif
