// Cone, bend and axis limits, `max_distance` and `backstop`. As constraints the strand feels them.
// Where nothing touches its island, the end of a substep also makes them exact.
#ifndef SINEW_KERNEL_LIMITS_H
#define SINEW_KERNEL_LIMITS_H

#include "solver/kernel/frames.h"
#include "solver/kernel/load.h"
#include "solver/kernel/solve.h"

// Each of these takes a unit direction, and gives the nearest that is allowed.
typedef struct {
    vec3 direction;
    wmask changed;
} limited;

INLINE vec3 target_at(const row *own, float left) {
    return rewind3(own->target, own->target_before, WIDE(left));
}

// A quick test, which errs towards yes.
INLINE wmask nears_cone(const row *own, vec3 edge, float left) {
    vec3 middle = target_at(own, left);
    wfloat height = dot(edge, middle), least = own->limits.cone_watch + 1e-4f;
    return own->live &
           less(height * absolute(height), least * absolute(least) * square(edge) * square(middle));
}

static limited within_cone(const row *own, vec3 direction, float left) {
    vec3 middle = unit(target_at(own, left));
    wmask outside = own->live & less(dot(direction, middle), own->limits.cone_cosine);
    if (!any(outside)) return (limited){direction, outside};
    vec3 aside = across(direction, middle);
    aside = pick3(less(1e-12f, square(aside)), aside, perpendicular(middle));
    vec3 rim =
        add_times(with_length(aside, own->limits.cone_sine), middle, own->limits.cone_cosine);
    return (limited){pick3(outside, rim, direction), outside};
}

// In the bone's own space.
static limited within_swing(const pack *vector, const row *own, vec3 direction) {
    vec3 swing = swing_between(own->axis, direction);
    quad ranges = vector->axis_limits;
    wfloat x = dot(swing, own->axis_x), z = dot(swing, own->axis_z);
    wfloat kept_x = clamp(x, ranges.v.x, ranges.v.y), kept_z = clamp(z, ranges.v.z, ranges.w);
    wfloat size = root(kept_x * kept_x + kept_z * kept_z + TINY);
    // A collapsed strand has no frames, and would break even limits that it does not have.
    wmask outside =
        own->live & ~vector->strands.collapsed &
        (less(0.0f, absolute(kept_x - x) + absolute(kept_z - z)) | less(own->limits.bend, size));
    if (!any(outside)) return (limited){direction, outside};
    swing = times(add_times(times(own->axis_x, kept_x), own->axis_z, kept_z),
                  lesser(own->limits.bend, size) / size);
    return (limited){pick3(outside, swung(own->axis, swing), direction), outside};
}

static limited within_bend(const pack *vector, const row *own, mat3 rest_frame, vec3 direction) {
    limited local = within_swing(vector, own, unit(unapply(rest_frame, direction)));
    return (limited){pick3(local.changed, unit(apply(rest_frame, local.direction)), direction),
                     local.changed};
}

INLINE wfloat excess_of(const row *own, limited allowed, vec3 direction) {
    return only(allowed.changed, own->length * norm(sub(direction, allowed.direction)));
}

// One limit of a row, in each lane.
typedef struct {
    wmask lanes;
    vec3 normal;
    wfloat predicted; // the gap with which the substep would end if the joints coasted
    wfloat excess;    // how far it is broken already: by a contact, or by new settings
    quad weights;     // of the far joint, the near one, and the one before that
} limit_row;

static void add_limit(workspace *work, pack *vector, const row *own, feature part,
                      const limit_row *limit) {
    uint32_t index = (uint32_t)(own - vector->rows);
    wmask near = less(limit->predicted, own->volume.slack);
    FOR_LANES (lane, limit->lanes & near & own->live & ~vector->strands.collapsed) {
        bar *holder = bar_of(work, &work->seats[vector->first_seat + lane], index);
        float predicted = LANE(limit->predicted, lane);
        constraint *it = add_constraint(work, holder, CONSTRAINT_LIMIT, key_of(0, part),
                                        lane_float4(limit->normal, lane),
                                        predicted < 0 ? -LANE(limit->excess, lane) : predicted,
                                        find_cached(holder, key_of(0, part)));
        float4 weights = lane_float4(limit->weights.v, lane);
        uint32_t far = holder->joints[3], before = far - WIDTH;
        if (weights[2] == 0)
            join_two(it, far, weights[0], before, weights[1]);
        else
            join_four(it, (uint32_t[]){far, before, before - WIDTH, far}, weights);
        predict_gap(work, it, predicted);
    }
}

INLINE vec3 coasted_edge(const row *own) { return add(own->edge, sub(own->coast, own[-1].coast)); }

static void add_cone(workspace *work, pack *vector, row *own) {
    own->limits.cone_excess = WIDE(0.0f);
    if (!any(nears_cone(own, own->edge, work->now.left) |
             nears_cone(own, coasted_edge(own), work->now.left_after)))
        return;
    vec3 present = unit(own->edge), ahead = unit(coasted_edge(own));
    vec3 middle = unit(target_at(own, work->now.left_after)), inwards = across(middle, ahead);
    wfloat height = dot(ahead, middle);
    own->limits.cone_excess = excess_of(own, within_cone(own, present, work->now.left), present);
    wmask near = own->live & less(height, own->limits.cone_watch);
    if (!any(near)) return;
    add_limit(work, vector, own, FEATURE_CONE,
              &(limit_row){.lanes = near,
                           .normal = unit(inwards),
                           .predicted =
                               own->length * (own->limits.cone - angle_of(norm(inwards), height)),
                           .excess = own->limits.cone_excess,
                           .weights.v = {WIDE(1.0f), WIDE(-1.0f), WIDE(0.0f)}});
}

// A bone's swing from its animated local rotation, if the joints coasted.
typedef struct {
    mat3 rest_frame;
    quad turn;
    vec3 direction; // in the world
} swung_bone;

// Turning the segment about `axis`, in the bone's space, opens the gap. So does turning the segment
// before it the other way. Each feels only the part of a force that is across it, so one normal
// between their two serves for both.
static void add_swing_limit(workspace *work, pack *vector, const row *own, const swung_bone *bone,
                            feature part, vec3 axis, wfloat gap) {
    wmask lanes = own->live & less(gap, LIMIT_SLACK);
    if (!any(lanes)) return;
    vec3 normal = unit(apply(bone->rest_frame, rotate(bone->turn, cross(axis, own->axis))));
    wfloat lever = WIDE(0.0f), scale = WIDE(1.0f);
    if (own > vector->rows) {
        vec3 before = cross(cross(bone->direction, normal), unit(coasted_edge(own - 1)));
        wmask reacts = own->starts_bone & less(-0.5f, dot(normal, unit(before)));
        vec3 between = pick3(reacts, unit(add(normal, unit(before))), normal);
        scale = pick(reacts, 1.0f / greater(dot(between, normal), 0.5f), 1.0f);
        lever = only(reacts, scale * norm(before) * own->length / own[-1].length);
        normal = between;
    }
    add_limit(work, vector, own, part,
              &(limit_row){.lanes = lanes,
                           .normal = normal,
                           .predicted = own->length * gap,
                           .excess = own->limits.bend_excess,
                           .weights.v = {scale, -(scale + lever), lever}});
}

static void add_bends(workspace *work, pack *vector) {
    mat3 parent = parent_frame_at(vector, work->now.left_after);
    quad ranges = vector->axis_limits;
    vec3 chord = ZERO3;
    FOR_ROWS (own, vector) {
        vec3 present = rotate(own->turn, own->axis), edge = coasted_edge(own);
        swung_bone bone = {.rest_frame = rest_frame_at(own, parent, work->now.left_after),
                           .direction = unit(edge)};
        vec3 swing = swing_between(own->axis, unit(unapply(bone.rest_frame, edge)));
        wfloat x = dot(swing, own->axis_x), z = dot(swing, own->axis_z);
        bone.turn = turn_by(swing);
        own->limits.bend_excess = excess_of(own, within_swing(vector, own, present), present);
        add_swing_limit(work, vector, own, &bone, FEATURE_BEND, negate(unit(swing)),
                        own->limits.bend - norm(swing));
        add_swing_limit(work, vector, own, &bone, FEATURE_AXIS, own->axis_x, x - ranges.v.x);
        add_swing_limit(work, vector, own, &bone, FEATURE_AXIS + 1, negate(own->axis_x),
                        ranges.v.y - x);
        add_swing_limit(work, vector, own, &bone, FEATURE_AXIS + 2, own->axis_z, z - ranges.v.z);
        add_swing_limit(work, vector, own, &bone, FEATURE_AXIS + 3, negate(own->axis_z),
                        ranges.w - z);
        chord = extend_chord(vector, own, chord, edge);
        quad turn = aim(own, bone.rest_frame, chord, WIDE(0.0f));
        parent = frame_after(vector, own, parent, product(bone.rest_frame, turn_matrix(turn)));
    }
}

static void add_tethers(workspace *work, pack *vector) {
    const quad on_far_joint = {{WIDE(1.0f), WIDE(0.0f), WIDE(0.0f)}, WIDE(0.0f)};
    vec3 away = ZERO3, ahead = ZERO3; // from the animated place
    FOR_ROWS (own, vector) {
        row_limits *limits = &own->limits;
        away = add(away, sub(own->edge, target_at(own, work->now.left)));
        ahead = add(ahead, sub(coasted_edge(own), target_at(own, work->now.left_after)));
        limits->distance_excess = greater(norm(away) - limits->max_distance, 0.0f);
        limits->backstop_excess = greater(dot(away, limits->inward) - limits->backstop, 0.0f);
        add_limit(work, vector, own, FEATURE_DISTANCE,
                  &(limit_row){ALL_LANES, negate(unit(ahead)), limits->max_distance - norm(ahead),
                               limits->distance_excess, on_far_joint});
        add_limit(work, vector, own, FEATURE_BACKSTOP,
                  &(limit_row){ALL_LANES, negate(limits->inward),
                               limits->backstop - dot(ahead, limits->inward),
                               limits->backstop_excess, on_far_joint});
    }
}

// Rows are added a vector at a time, so between strands their order depends on the width. Sorted by
// bar, it does not. The bars' own lists give that order without a comparison.
static void sort_limits(workspace *work, uint32_t first) {
    constraint *sorted = work->table + work->count, *next = sorted;
    assert(2 * work->count - first <= work->room);
    for (uint32_t index = 0; index < work->segment_count; index++) {
        bar *own = &work->bars[index];
        int32_t previous = NONE;
        if (!work->opened[index]) continue;
        for (int32_t i = own->last; i != NONE; i = work->table[i].previous, next++) {
            *next = work->table[i];
            next->previous = previous;
            previous = (int32_t)(first + (next - sorted));
        }
        own->last = previous;
    }
    memcpy(work->table + first, sorted, (size_t)(next - sorted) * sizeof *sorted);
}

static void add_limits(workspace *work) {
    uint32_t first = work->count;
    FOR_PACKS (vector, work) {
        if (vector->strands.needs & NEEDS_CONE)
            FOR_ROWS (own, vector) add_cone(work, vector, own);
        if (vector->strands.needs & NEEDS_BEND) add_bends(work, vector);
        if (vector->strands.needs & NEEDS_TETHER) add_tethers(work, vector);
    }
    if (work->block && work->count > first) sort_limits(work, first);
}

// Moves an edge towards `allowed`, which has its length. Of an excess from before, only some goes.
INLINE vec3 clamp_edge(const pack *vector, const row *own, vec3 edge, vec3 allowed, wfloat excess,
                       wmask lanes) {
    vec3 change = sub(allowed, edge);
    wfloat size = root(square(change) + TINY);
    wfloat stays = greater(excess - RECOVERY_SPEED * own->length * vector->step_seconds, 0.0f);
    wfloat share = vector->freedom * greater(size - stays, 0.0f) / size;
    return pick3(lanes, with_length(add_times(edge, change, share), norm(edge)), edge);
}

// `away` leads from the near joint's animated place to the joint.
static vec3 enforce_limits(const pack *vector, const row *own, mat3 rest_frame, vec3 edge,
                           vec3 away, float left) {
    const row_limits *limits = &own->limits;
    uint32_t needs = vector->strands.needs;
    wfloat length = norm(edge);
    for (int round = 0; needs & NEEDS_TETHER && round < 2; round++) {
        vec3 stray = add(away, sub(edge, target_at(own, left)));
        wfloat beyond = round ? dot(stray, limits->inward) - limits->backstop
                              : norm(stray) - limits->max_distance;
        if (!any(own->live & less(0.0f, beyond))) continue;
        vec3 normal = round ? limits->inward : unit(stray), sideways = across(normal, unit(edge));
        // A segment can only swing, so it takes more than the excess to remove it.
        vec3 allowed = sub_times(edge, sideways, beyond / greater(square(sideways), 0.25f));
        edge = clamp_edge(vector, own, edge, with_length(allowed, length),
                          round ? limits->backstop_excess : limits->distance_excess,
                          own->live & less(0.0f, beyond));
    }
    if (!(needs & NEEDS_BEND) && !(needs & NEEDS_CONE && any(nears_cone(own, edge, left))))
        return edge;
    limited cone = {unit(edge), NO_LANES}, bend = cone;
    if (needs & NEEDS_CONE) bend = cone = within_cone(own, cone.direction, left);
    if (needs & NEEDS_BEND) bend = within_bend(vector, own, rest_frame, cone.direction);
    if (!any(cone.changed | bend.changed)) return edge;
    return clamp_edge(vector, own, edge, times(bend.direction, length),
                      only(cone.changed, limits->cone_excess) +
                          only(bend.changed, limits->bend_excess),
                      cone.changed | bend.changed);
}

#endif
