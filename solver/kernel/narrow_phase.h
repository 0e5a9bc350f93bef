// Tests any bar against any convex collider, at any speed.
#ifndef SINEW_KERNEL_NARROW_PHASE_H
#define SINEW_KERNEL_NARROW_PHASE_H

#include "solver/kernel/pair_batch.h"

// A touch, and what it is to its bar.
typedef struct {
    touch at;
    wfloat level;
    // Where it nearly repeats another. It then counts only for as long as it has an impulse, so
    // that no force is dropped at once.
    wmask optional;
    unsigned part;
} found_touch;

enum { MOST_PROBES = 50, MOST_TOUCHES = MOST_PROBES + 5 };

typedef struct {
    found_touch touches[MOST_TOUCHES];
    unsigned count;
    wmask lanes;
} touch_list;

INLINE void keep_touch(touch_list *found, unsigned part, wfloat level, wmask optional) {
    found_touch *made = &found->touches[found->count];
    assert(found->count < MOST_TOUCHES);
    made->level = level;
    made->optional = optional;
    made->part = part;
    found->lanes |= made->at.live;
    found->count += any(made->at.live);
}

INLINE touch *next_touch(touch_list *found) { return &found->touches[found->count].at; }

INLINE void move_collider(const workspace *work, const pair_batch *batch, mover *it) {
    wfloat left = WIDE(work->now.left), share = WIDE(work->per_substep);
    float rise = ARC_HEIGHT(work->now.left_after) - ARC_HEIGHT(work->now.left);
    it->start = batch->end;
    it->start.a = rewind_arc(batch->end.a, batch->move_a, batch->bulge_a, left);
    it->start.b = rewind_arc(batch->end.b, batch->move_b, batch->bulge_b, left);
    it->move_a = add_times(times(batch->move_a, share), batch->bulge_a, rise);
    it->move_b = add_times(times(batch->move_b, share), batch->bulge_b, rise);
    it->spin = times(batch->spin, share);
    if (!(batch->end.kinds & KIND_BIT(KIND_BOX))) return;
    it->start.side = sub_times(batch->end.side, batch->move_side, left);
    it->move_side = times(batch->move_side, share);
}

INLINE void span_corners(moving_bar *own, const corner_set *corners, wfloat near, wfloat far) {
    own->start = rewind3(corners->positions[1], corners->positions[0], 1.0f - near);
    own->edge = sub(rewind3(corners->positions[3], corners->positions[2], 1.0f - far), own->start);
    own->move_start = rewind3(corners->moves[1], corners->moves[0], 1.0f - near);
    own->move_end = rewind3(corners->moves[3], corners->moves[2], 1.0f - far);
}

// From the top of a quad to its rung: the level of the point that is nearest to `at`.
INLINE wfloat level_nearest(const corner_set *corners, vec3 at) {
    const vec3 *corner = corners->positions;
    wfloat level = WIDE(0.5f);
    for (int round = 0; round < 2; round++) {
        vec3 start = lerp(corner[0], corner[1], level);
        wfloat along = share_along(sub(at, start), sub(lerp(corner[2], corner[3], level), start));
        vec3 top = lerp(corner[0], corner[2], along);
        level = share_along(sub(at, top), sub(lerp(corner[1], corner[3], along), top));
    }
    return level;
}

INLINE wmask is_between(wfloat share) { return less(0.0f, share) & less(share, 1.0f); }

// The ball at one end of a capsule, in `lanes`.
INLINE mover end_of(const mover *it, int end, wmask lanes) {
    mover ball = *it;
    if (end) {
        ball.start.a = pick3(lanes, it->start.b, it->start.a);
        ball.start.radius = pick(lanes, it->start.radius_b, it->start.radius);
        ball.move_a = pick3(lanes, it->move_b, it->move_a);
    } else {
        ball.start.b = pick3(lanes, it->start.a, it->start.b);
        ball.start.radius_b = pick(lanes, it->start.radius, it->start.radius_b);
        ball.move_b = pick3(lanes, it->move_a, it->move_b);
    }
    return ball;
}

// A raised thigh swallows the top of a skirt, where the anchors cannot give way. The cloth just
// below them may lie as deep, or the push would lever it up over the waist.
INLINE wfloat depth_of_top(const pair_batch *batch, const mover *it, vec3 top, wfloat radius) {
    return only(batch->tops, greater(radius - nearest_on_shape(&it->start, top).distance, 0.0f));
}

// A capsule that touches a quad touches one of its sides, or does so with an end. Any other shape
// is held off by a second rung, halfway up.
static void probe_quads(const pair_batch *batch, const corner_set *corners, moving_bar own,
                        const mover *it, probe_request ask, touch_list *found) {
    wmask round = at_most(it->start.kind, (float)KIND_TAPERED);
    wfloat length = batch->length;
    own.radius = batch->sizes.end_radius - batch->quad_inset;
    own.far_radius = own.radius;
    ask.slope = WIDE(0.0f);
    ask.lanes &= batch->quads;
    for (int end = 0; end < 2; end++) {
        if (end)
            ask.lanes &=
                round & less(1e-6f * length * length, square(sub(it->start.b, it->start.a)));
        if (!any(ask.lanes)) return;
        mover ball = end_of(it, end, round);
        wfloat level = pick(round, level_nearest(corners, ball.start.a), 0.5f);
        span_corners(&own, corners, level, level);
        touch *made = next_touch(found);
        *made = probe(&own, &ball, ask);
        if (any(made->live & batch->tops)) {
            vec3 top = lerp(corners->positions[0], corners->positions[2], made->along);
            made->gap += (1.0f - level) * depth_of_top(batch, &ball, top, own.radius);
        }
        keep_touch(found, FEATURE_QUAD + (unsigned)end, level,
                   ~(is_between(level) & is_between(made->along)));
    }
}

// Only the spheres next to the bar's nearest points can be the deepest.
static void probe_spheres(const moving_bar *own, const mover *it, probe_request ask, wfloat length,
                          touch_list *found) {
    wfloat nearest_points[2], spacing = 1.0f / (own->probes + 1.0f);
    for (int i = 0; i < 2; i++) {
        ask.slope = (i ? FLAT_SLOPE : -FLAT_SLOPE) * length;
        nearest_points[i] = clamp(nearest_along(own, &it->start, own->start, own->edge, &ask),
                                  spacing, 1.0f - spacing);
    }
    // A fast bar may arrive at any of them.
    wmask slow =
        less(square(sub(own->move_start, it->move_a)) + square(sub(own->move_end, it->move_b)),
             own->fastest * own->fastest);
    for (unsigned number = 1, most = most_probes(own, ask.lanes); number <= most; number++) {
        probe_request sphere = sphere_request(own, ask, number);
        *next_touch(found) = probe(own, it, sphere);
        wfloat off = lesser(absolute(sphere.along - nearest_points[0]),
                            absolute(sphere.along - nearest_points[1]));
        keep_touch(found, FEATURE_PROBE + number - 1, WIDE(-1.0f),
                   slow & less(0.9f * spacing, off));
    }
}

INLINE void probe_middles(const pair_batch *batch, const moving_bar *own, const mover *it,
                          probe_request ask, touch_list *found) {
    ask.slope = -FLAT_SLOPE * batch->length;
    touch *made = next_touch(found);
    *made = probe(own, it, ask);
    wfloat first = made->along;
    keep_touch(found, FEATURE_MIDDLE, WIDE(-1.0f),
               ~less(first, 1.0f) | ~(less(0.0f, first) | batch->bare_start));
    ask.slope = FLAT_SLOPE * batch->length;
    made = next_touch(found);
    *made = probe(own, it, ask);
    keep_touch(found, FEATURE_FAR_MIDDLE, WIDE(-1.0f),
               ~(less(first + ONE_MIDDLE, made->along) & less(made->along, 1.0f)));
}

static void add_touches(workspace *work, const pair_batch *batch, const touch_list *found,
                        unsigned lane) {
    bar *own = batch->bars[lane];
    uint32_t source = batch->sources[lane];
    bool is_round = LANE(batch->end.kind, lane) <= KIND_TAPERED;
    float extent = 0.5f * (LANE(batch->end.radius, lane) + LANE(batch->end.radius_b, lane));
    for (const found_touch *it = found->touches; it < found->touches + found->count; it++) {
        if (!has_lane(it->at.live, lane) ||
            (has_lane(it->optional, lane) &&
             (work->surveys || !find_cached(own, key_of(source, it->part)))))
            continue;
        add_contact(work, own,
                    &(contact_point){.normal = lane_float4(it->at.normal, lane),
                                     .surface = lane_float4(it->at.surface, lane),
                                     .gap = LANE(it->at.gap, lane),
                                     .along = LANE(it->at.along, lane),
                                     .level = LANE(it->level, lane),
                                     .distance = LANE(it->at.distance, lane),
                                     .extent = is_round ? extent : 0,
                                     .source = source,
                                     .part = it->part,
                                     .priority = batch->priorities[lane]});
    }
}

static void find_touches(const workspace *work, const pair_batch *batch, wmask lanes,
                         touch_list *found) {
    moving_bar own = batch->sizes;
    corner_set corners;
    mover it;
    found->count = 0;
    found->lanes = NO_LANES;
    gather_corners(work, batch, &corners);
    if (batch->ties) {
        span_corners(&own, &corners, batch->along_near, batch->along_far);
    } else {
        own.start = corners.positions[1];
        own.edge = sub(corners.positions[3], own.start);
        own.move_start = corners.moves[1];
        own.move_end = corners.moves[3];
    }
    if (any(own.box)) own.side = gather_records(work->sides, batch->joints[3]).v;
    move_collider(work, batch, &it);
    if (!batch->ties && any(batch->tops))
        own.radius -= depth_of_top(batch, &it, own.start, own.radius);

    probe_request ask = {.lanes = lanes,
                         .along = WIDE(1.0f),
                         .kind = PROBE_END,
                         .sweeps = !(work->disabled & WITHOUT_SWEEP)};
    if (!batch->ties) {
        *next_touch(found) = probe(&own, &it, ask);
        keep_touch(found, FEATURE_END, WIDE(-1.0f), NO_LANES);
    }
    // Against a plane, or within a hollow, the ends of a round bar are its deepest points.
    if (it.start.kinds >= KIND_BIT(KIND_HOLLOW))
        ask.lanes &= ~equal(it.start.kind, (float)KIND_HOLLOW) &
                     (~equal(it.start.kind, (float)KIND_PLANE) | batch->bare_start);
    ask.along = batch->from;
    ask.kind = PROBE_MIDDLE;
    if (any(ask.lanes & own.spheres & less(0.0f, own.probes)))
        probe_spheres(&own, &it, ask, batch->length, found);
    ask.lanes &= ~own.spheres & lanes_if(!(work->disabled & WITHOUT_MIDDLES));
    if (any(ask.lanes)) probe_middles(batch, &own, &it, ask, found);
    if (any(ask.lanes & batch->quads)) probe_quads(batch, &corners, own, &it, ask, found);
}

// Lane by lane, so that the order is the same at any width.
static void test_any_pairs(workspace *work, const pair_batch *batch) {
    touch_list found;
    find_touches(work, batch, first_lanes(batch->count), &found);
    FOR_LANES (lane, found.lanes) add_touches(work, batch, &found, lane);
}

#endif
