#include "solver/loop/cycle.h"

#include <stdlib.h>

// The gap from the last pose to the first, in ordinary steps: about 0 if the frame is repeated,
// about 1 if not, and many if the clip is no cycle or the node travels.
#define REPEATED_BELOW 0.25
#define TRAVELS_ABOVE 1.5
#define NO_CYCLE_ABOVE 3

#define MOST_STEPS 1e6

enum { FIRST, SECOND, PENULTIMATE, LAST, END_FRAMES };

typedef struct {
    double longest_shift, widest_turn; // in one frame
    bool under_mover, under_carrier;
    bool carries_shift, carries_yaw;
} node_motion;

typedef struct {
    const sinew_hierarchy *skeleton;
    const cycle_source *clip;
    sinew_transform *ends[END_FRAMES]; // poses
    node_motion *nodes;
} study;

static vec3 place_at(const study *s, int frame, uint32_t node) {
    return vec3_load(s->ends[frame][node].translation);
}

static quat rotation_at(const study *s, int frame, uint32_t node) {
    return quat_load(s->ends[frame][node].rotation);
}

static double shift_between(const study *s, int a, int b, uint32_t node) {
    return vec3_distance(place_at(s, a, node), place_at(s, b, node));
}

static double turn_between(const study *s, int a, int b, uint32_t node) {
    return quat_angle_between(rotation_at(s, a, node), rotation_at(s, b, node));
}

static vec3 up_for(const study *s, uint32_t node) {
    int32_t parent = s->skeleton->bones[node].parent;
    vec3 up = {0, 1, 0};
    // Nothing above a turning carrier moves, so the first frame tells its parent's rotation.
    quat world = QUAT_IDENTITY;
    for (; parent >= 0; parent = s->skeleton->bones[parent].parent)
        world = quat_mul(rotation_at(s, FIRST, (uint32_t)parent), world);
    return quat_rotate(quat_inverse(world), up);
}

static double yaw_between(const study *s, int a, int b, uint32_t node, vec3 up) {
    quat turn = quat_mul(rotation_at(s, b, node), quat_inverse(rotation_at(s, a, node)));
    return remainder(2 * portable_atan2(vec3_dot((vec3){turn.x, turn.y, turn.z}, up), turn.w),
                     FULL_TURN);
}

static void measure_step(node_motion *motion, const sinew_transform *before,
                         const sinew_transform *now) {
    quat from = quat_load(before->rotation), to = quat_load(now->rotation);
    if (from.x != to.x || from.y != to.y || from.z != to.z || from.w != to.w)
        motion->widest_turn = fmax(motion->widest_turn, quat_angle_between(from, to));
    motion->longest_shift =
        fmax(motion->longest_shift,
             vec3_distance(vec3_load(before->translation), vec3_load(now->translation)));
}

// It uses the poses of the ends as scratch.
static void measure_steps(const study *s) {
    const cycle_source *clip = s->clip;
    uint32_t steps = (uint32_t)fmin(ceil((clip->end - clip->start) * clip->rate), MOST_STEPS);
    for (uint32_t step = 0; step <= steps; step++) {
        sinew_transform *now = s->ends[step % 2], *before = s->ends[1 - step % 2];
        clip->sample(clip->context, clip->start + step / clip->rate, now);
        for (uint32_t node = 0; step > 0 && node < s->skeleton->bone_count; node++)
            measure_step(&s->nodes[node], &before[node], &now[node]);
    }
}

// Exporters leave rounding noise in tracks that stand still.
static bool shifts(const study *s, uint32_t node) {
    return s->nodes[node].longest_shift > 1e-5 * vec3_length(place_at(s, FIRST, node)) + 1e-7;
}

static bool turns(const study *s, uint32_t node) { return s->nodes[node].widest_turn > 1e-5; }

// Root motion lies in the topmost nodes that move, or failing that, in one that bears a chain.
static void find_carriers(const study *s, double steps_apart) {
    for (uint32_t i = 0; i < s->skeleton->bone_count; i++) {
        uint32_t node = s->skeleton->order[i];
        node_motion *motion = &s->nodes[node];
        int32_t parent = s->skeleton->bones[node].parent;
        if (parent >= 0) {
            const node_motion *above = &s->nodes[parent];
            motion->under_mover =
                above->under_mover || shifts(s, (uint32_t)parent) || turns(s, (uint32_t)parent);
            motion->under_carrier =
                above->under_carrier || above->carries_shift || above->carries_yaw;
        }
        if (motion->under_carrier || (motion->under_mover && !sinew_bears_chain(s->skeleton, node)))
            continue;
        double apart = motion->under_mover ? TRAVELS_ABOVE : steps_apart;
        motion->carries_shift =
            shifts(s, node) && shift_between(s, FIRST, LAST, node) > apart * motion->longest_shift;
        motion->carries_yaw = !motion->under_mover && turns(s, node) &&
                              fabs(yaw_between(s, FIRST, LAST, node, up_for(s, node))) >
                                  TRAVELS_ABOVE * motion->widest_turn;
    }
}

// Judged by all rotations together, or by the translations if nothing turns.
static cycle_end judge_end(const study *s) {
    typedef struct {
        double gap, at_ends, widest;
    } sums;
    sums turn = {0}, shift = {0};
    for (uint32_t node = 0; node < s->skeleton->bone_count; node++) {
        const node_motion *motion = &s->nodes[node];
        if (turns(s, node) && !motion->carries_yaw) {
            turn.gap += turn_between(s, LAST, FIRST, node);
            turn.at_ends += turn_between(s, FIRST, SECOND, node) / 2 +
                            turn_between(s, PENULTIMATE, LAST, node) / 2;
            turn.widest += motion->widest_turn;
        }
        if (shifts(s, node) && !motion->carries_shift && !motion->carries_yaw) {
            shift.gap += shift_between(s, LAST, FIRST, node);
            shift.at_ends += shift_between(s, FIRST, SECOND, node) / 2 +
                             shift_between(s, PENULTIMATE, LAST, node) / 2;
            shift.widest += motion->longest_shift;
        }
    }
    sums sum = turn.widest > 0 ? turn : shift;
    if (sum.gap <= REPEATED_BELOW * sum.at_ends + 1e-3 * sum.widest) return CYCLE_REPEATED;
    bool jumps = sum.gap > NO_CYCLE_ABOVE * sum.at_ends && sum.gap > sum.widest;
    return jumps ? CYCLE_NONE : CYCLE_OPEN;
}

// An open cycle lacks its last step, which is taken as the mean of its neighbours.
static cycle_carrier describe_carrier(const study *s, uint32_t node, bool open) {
    cycle_carrier carrier = {.node = node};
    if (s->nodes[node].carries_yaw) {
        carrier.up = up_for(s, node);
        carrier.yaw = yaw_between(s, FIRST, LAST, node, carrier.up);
        if (open)
            carrier.yaw += yaw_between(s, FIRST, SECOND, node, carrier.up) / 2 +
                           yaw_between(s, PENULTIMATE, LAST, node, carrier.up) / 2;
    }
    quat turn = quat_from_turn(vec3_scale(carrier.up, carrier.yaw));
    vec3 start = place_at(s, FIRST, node), next_start = place_at(s, LAST, node);
    if (open) {
        vec3 leaving = vec3_sub(next_start, place_at(s, PENULTIMATE, node));
        vec3 entering = quat_rotate(turn, vec3_sub(place_at(s, SECOND, node), start));
        next_start = vec3_add(next_start, vec3_lerp(leaving, entering, 0.5));
    }
    carrier.shift = vec3_sub(next_start, quat_rotate(turn, start));
    return carrier;
}

static void sample_ends(const study *s) {
    const cycle_source *clip = s->clip;
    double step = 1 / clip->rate;
    double times[END_FRAMES] = {clip->start, clip->start + step, clip->end - step, clip->end};
    for (int frame = 0; frame < END_FRAMES; frame++)
        clip->sample(clip->context, times[frame], s->ends[frame]);
}

bool sinew_cycle_study(sinew_cycle *cycle, const sinew_hierarchy *skeleton,
                       const cycle_source *clip, cycle_end requested, sinew_arena *memory,
                       sinew_error *error) {
    uint32_t count = skeleton->bone_count;
    study s = {.skeleton = skeleton, .clip = clip};
    *cycle = (sinew_cycle){0};
    if (!TAKE(memory, s.nodes, count, error) || !TAKE(memory, cycle->carriers, count, error))
        return false;
    for (int frame = 0; frame < END_FRAMES; frame++)
        if (!TAKE(memory, s.ends[frame], count, error)) return false;
    measure_steps(&s);
    sample_ends(&s);
    find_carriers(&s, TRAVELS_ABOVE);

    cycle->end = requested == CYCLE_NONE ? judge_end(&s) : requested;
    bool open = cycle->end == CYCLE_OPEN;
    // Between two frames that are meant to be one, even a short way is travel.
    if (!open) find_carriers(&s, 0.01);
    cycle->period = clip->end - clip->start + (open ? 1 / clip->rate : 0);
    for (uint32_t node = 0; node < count; node++)
        if (s.nodes[node].carries_shift || s.nodes[node].carries_yaw)
            cycle->carriers[cycle->carrier_count++] = describe_carrier(&s, node, open);
    return true;
}

void sinew_cycle_carry(const cycle_carrier *carrier, int cycles, sinew_transform *local) {
    if (cycles == 0) return;
    quat turn = quat_from_turn(vec3_scale(carrier->up, cycles > 0 ? carrier->yaw : -carrier->yaw));
    vec3 place = vec3_load(local->translation);
    quat rotation = quat_load(local->rotation);
    for (int i = 0; i < abs(cycles); i++) {
        place = cycles > 0 ? vec3_add(quat_rotate(turn, place), carrier->shift)
                           : quat_rotate(turn, vec3_sub(place, carrier->shift));
        rotation = quat_mul(turn, rotation);
    }
    vec3_store(place, local->translation);
    quat_store(rotation, local->rotation);
}
