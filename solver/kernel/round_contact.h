// The usual pair: a round bar that moves slowly against a sphere or a capsule. A vector finds which
// lanes are near, and scalar code then looks only at the points of those that can touch.
#ifndef SINEW_KERNEL_ROUND_CONTACT_H
#define SINEW_KERNEL_ROUND_CONTACT_H

#include "solver/kernel/narrow_phase.h"
#include "solver/math/bilinear.h"

// Their features must fit a word of bits.
enum { MOST_ROUND_PROBES = 32 - FEATURE_PROBE };

static inline bool is_round_pair(const workspace *work, const bar *own, const obstacle *it) {
    return it->kind <= KIND_TAPERED && !work->surveys &&
           !(work->disabled & (WITHOUT_SWEEP | WITHOUT_MIDDLES)) &&
           (own->volume == SINEW_VOLUME_CAPSULE ||
            (own->volume == SINEW_VOLUME_SPHERE && own->probes <= MOST_ROUND_PROBES));
}

// A point of each lane's bar against its collider, as records.
typedef struct {
    float4 plane[WIDTH];   // the normal, and the gap
    float4 surface[WIDTH]; // its move, and the distance
} round_touches;

// A batch, as the substep starts. Each mask has the lanes in which that part is near.
typedef struct {
    round_touches at_end, at_middle;
    wfloat nearest_points[2], extent;
    vec3 a, axis, move_a, move_axis;
    unsigned ends, middles, quads[2];
    unsigned wanted[2]; // where each nearest point is deeper than the ends
    unsigned fast;      // the lanes that must be swept
} round_lanes;

// A ball can touch a quad only within half the quad's height of the rung halfway up it.
INLINE wmask is_near_quad(const corner_set *corners, vec3 center, vec3 move, wfloat reach) {
    const vec3 *at = corners->positions;
    vec3 start = lerp(at[0], at[1], WIDE(0.5f)), edge = sub(lerp(at[2], at[3], WIDE(0.5f)), start);
    vec3 offset = sub(center, start);
    wfloat height = greater(square(sub(at[1], at[0])), square(sub(at[3], at[2])));
    wfloat speed =
        greater(square(sub(corners->moves[1], move)), square(sub(corners->moves[3], move)));
    reach = reach + root(speed);
    return less(square(sub_times(offset, edge, share_along(offset, edge))),
                reach * reach + 0.3f * height);
}

// The collider of each lane, and the bar's centre line relative to its start.
typedef struct {
    vec3 offset, edge, start_move, end_move;
    vec3 axis, move_a, move_axis, spin;
    wfloat radius, flare, per_axis, cone_slope;
    bool tapers;
} round_pairs;

typedef struct {
    vec3 away;
    wfloat share, length, distance;
} round_nearest;

INLINE round_nearest nearest_in_pairs(const round_pairs *it, vec3 offset) {
    wfloat along = dot(offset, it->axis);
    if (it->tapers)
        along = along +
                it->cone_slope * root(greater(square(offset) - along * along * it->per_axis, 0.0f));
    wfloat share = clamp(along * it->per_axis, 0.0f, 1.0f);
    vec3 away = sub_times(offset, it->axis, share);
    wfloat length = root(square(away) + TINY);
    return (round_nearest){away, share, length, length - (it->radius + it->flare * share)};
}

// Gives the lanes in which the point may touch. `closing` bounds how fast the whole bar closes in.
INLINE wmask touch_pairs(const pair_batch *batch, const round_pairs *it, round_nearest found,
                         wfloat gap, vec3 move, vec3 other_move, round_touches *made, wmask *fast) {
    vec3 normal = times(found.away, 1.0f / found.length);
    vec3 surface = add_times(it->move_a, it->move_axis, found.share);
    wfloat closing = dot(normal, surface) - lesser(dot(normal, move), dot(normal, other_move));
    wmask near = less(gap - greater(closing, 0.0f), batch->sizes.slack) & first_lanes(batch->count);
    if (!any(near)) return near;
    *fast |= near & (less(batch->sizes.fastest, closing) | less(found.length, 1e-4f * it->radius));
    surface = add_times(surface, cross(it->spin, normal), found.length - found.distance);
    store_records(made->plane, (quad){normal, gap});
    store_records(made->surface, (quad){surface, found.distance});
    return near;
}

INLINE void place_round_pairs(const workspace *work, const pair_batch *batch,
                              const corner_set *corners, round_pairs *it, round_lanes *near) {
    vec3 start = corners->positions[1], end = corners->positions[3];
    it->start_move = corners->moves[1];
    it->end_move = corners->moves[3];
    if (batch->ties) {
        start = rewind3(start, corners->positions[0], 1.0f - batch->along_near);
        end = rewind3(end, corners->positions[2], 1.0f - batch->along_far);
        it->start_move = rewind3(it->start_move, corners->moves[0], 1.0f - batch->along_near);
        it->end_move = rewind3(it->end_move, corners->moves[2], 1.0f - batch->along_far);
    }
    wfloat left = WIDE(work->now.left), share = WIDE(work->per_substep);
    float rise = ARC_HEIGHT(work->now.left_after) - ARC_HEIGHT(work->now.left);
    vec3 a = near->a = rewind_arc(batch->end.a, batch->move_a, batch->bulge_a, left);
    near->axis = it->axis = sub(rewind_arc(batch->end.b, batch->move_b, batch->bulge_b, left), a);
    near->move_a = it->move_a = add_times(times(batch->move_a, share), batch->bulge_a, rise);
    near->move_axis = it->move_axis =
        sub(add_times(times(batch->move_b, share), batch->bulge_b, rise), it->move_a);
    it->spin = times(batch->spin, share);
    it->offset = sub(start, a);
    it->edge = sub(end, start);
    it->radius = batch->end.radius;
    it->flare = batch->end.radius_b - it->radius;
    wfloat axis_square = square(it->axis) + TINY;
    it->per_axis = 1.0f / axis_square;
    it->tapers = batch->end.kinds != KIND_BIT(KIND_ROUND);
    it->cone_slope = WIDE(0.0f);
    // On a cone, the nearest sphere lies further towards the thick end.
    if (it->tapers)
        it->cone_slope =
            it->flare / root(greater(1.0f - it->flare * it->flare * it->per_axis, 1e-12f));
}

// Gives the lanes in which some part is near.
static unsigned find_near_lanes(const workspace *work, const pair_batch *batch, round_lanes *near) {
    const moving_bar *sizes = &batch->sizes;
    corner_set corners;
    round_pairs it;
    gather_corners(work, batch, &corners);
    place_round_pairs(work, batch, &corners, &it, near);
    round_nearest start = nearest_in_pairs(&it, it.offset),
                  end = nearest_in_pairs(&it, add(it.offset, it.edge));
    wfloat radius = sizes->radius;
    if (!batch->ties) radius = pick(batch->tops, lesser(radius, start.distance), radius);
    wfloat taper = sizes->far_radius - radius;
    wfloat apart = greater(it.radius + radius + 0.5f * (it.flare + taper), 0.0f);
    wfloat lean = apart * FLAT_SLOPE * batch->length;
    for (int i = 0; i < 2; i++)
        near->nearest_points[i] = greater(
            closest_leaning(it.offset, it.edge, it.axis,
                            i ? apart * taper + lean : apart * taper - lean, apart * it.flare)
                .first,
            batch->from);
    wfloat along = near->nearest_points[0], second = near->nearest_points[1];
    round_nearest middle = nearest_in_pairs(&it, add_times(it.offset, it.edge, along));
    wfloat gap = middle.distance - (radius + taper * along),
           handicap = MIDDLE_HANDICAP * batch->length;
    wmask fast = NO_LANES;
    near->extent = it.radius + it.flare * middle.share;
    near->middles = lane_bits(
        touch_pairs(batch, &it, middle, gap, it.start_move, it.end_move, &near->at_middle, &fast));
    wmask deeper = less(gap + handicap, end.distance - sizes->far_radius);
    near->wanted[0] = lane_bits(
        deeper & (less(gap + handicap, start.distance - radius) | less(0.0f, batch->from)));
    near->wanted[1] = lane_bits(deeper & less(along + ONE_MIDDLE, second));
    near->ends = near->quads[0] = near->quads[1] = 0;
    if (!batch->ties) {
        near->ends = lane_bits(touch_pairs(batch, &it, end, end.distance - sizes->end_radius,
                                           it.end_move, it.end_move, &near->at_end, &fast));
    } else if (any(batch->quads)) {
        wfloat reach = it.radius + sizes->end_radius - batch->quad_inset + sizes->slack;
        wmask lanes = first_lanes(batch->count) & batch->quads;
        near->quads[0] = lane_bits(lanes & is_near_quad(&corners, near->a, it.move_a, reach));
        near->quads[1] =
            lane_bits(lanes & less(1e-6f * batch->length * batch->length, square(it.axis)) &
                      is_near_quad(&corners, add(near->a, it.axis), add(it.move_a, it.move_axis),
                                   reach + it.flare));
    }
    near->fast = lane_bits(fast);
    return near->middles | near->ends | near->quads[0] | near->quads[1];
}

// A capsule, or a ball, in one substep.
typedef struct {
    float4 a, axis, move_a, move_axis, spin;
    float radius, flare;
} round_collider;

// The contacts of one pair.
typedef struct {
    contact_point points[MOST_ROUND_PROBES + 1];
    unsigned count;
    float slack, fastest;
    bool needs_sweep;
} round_contacts;

// Tests a sphere of the bar. Gives the contact for the caller to complete, or NULL.
static inline contact_point *probe_round(round_contacts *found, const round_collider *it, float4 at,
                                         float4 move, float radius, unsigned part) {
    float4 offset = at - it->a;
    float axis_square = square_float4(it->axis) + TINY, along = dot_float4(offset, it->axis);
    if (it->flare != 0) {
        // On a cone, the nearest sphere lies further towards the thick end.
        float aside = max_float(square_float4(offset) * axis_square - along * along, 0);
        along += it->flare * sqrtf(aside / max_float(axis_square - it->flare * it->flare,
                                                     1e-12f * axis_square + TINY));
    }
    along = min_float(max_float(along / axis_square, 0), 1);
    float4 away = offset - it->axis * along;
    float length = sqrtf(square_float4(away) + TINY), extent = it->radius + it->flare * along;
    float4 normal = away * (1 / length), surface = it->move_a + it->move_axis * along;
    float gap = length - extent - radius, closing = dot_float4(normal, surface - move);
    if (!(gap - max_float(closing, 0) < found->slack)) return NULL;
    found->needs_sweep |= closing > found->fastest || !(length > 1e-4f * extent);
    contact_point *made = &found->points[found->count++];
    *made = (contact_point){.normal = normal,
                            .surface = surface + cross_float4(it->spin, normal * extent),
                            .gap = gap,
                            .level = -1,
                            .distance = length - extent,
                            .extent = extent,
                            .part = part};
    return made;
}

// How deep a point of a surface's top edge lies: see depth_of_top.
static float round_depth(const round_collider *it, float4 at, float radius) {
    round_contacts found = {.slack = 0, .fastest = FAR};
    const contact_point *made = probe_round(&found, it, at, it->move_a, radius, 0);
    return made ? max_float(-made->gap, 0) : 0;
}

// A bit for each feature that had an impulse from the collider.
static inline uint32_t remembered_parts(const bar *own, uint32_t source) {
    uint32_t parts = 0;
    for (uint32_t i = 0; i < *own->cached; i++)
        parts |= (uint32_t)(source_of(own->cache[i].key) == source) << (own->cache[i].key & 31);
    return parts;
}

// A bar's centre line.
typedef struct {
    float4 start, edge, move, turn;
    float radius, taper;
} round_bar;

static inline void probe_along(round_contacts *found, const round_collider *it,
                               const round_bar *own, float along, unsigned part) {
    contact_point *made =
        probe_round(found, it, own->start + own->edge * along, own->move + own->turn * along,
                    own->radius + own->taper * along, part);
    if (made) made->along = along;
}

static void probe_round_spheres(round_contacts *found, const round_collider *it,
                                const round_bar *own, const float nearest_points[2], float probes,
                                float from, uint32_t remembered) {
    float spacing = 1 / (probes + 1);
    float first = min_float(max_float(nearest_points[0], spacing), 1 - spacing);
    float second = min_float(max_float(nearest_points[1], spacing), 1 - spacing);
    for (unsigned i = 0; i < (unsigned)probes; i++) {
        float along = (float)(i + 1) / (probes + 1);
        if (along >= from &&
            (min_float(fabsf(along - first), fabsf(along - second)) <= 0.9f * spacing ||
             remembered >> (FEATURE_PROBE + i) & 1))
            probe_along(found, it, own, along, FEATURE_PROBE + i);
    }
}

static void probe_round_quad(const workspace *work, round_contacts *found,
                             const round_collider *ball, const bar *own, float radius, bool is_top,
                             unsigned part, bool remembered) {
    float4 corner[4], move = splat_float4(0);
    for (int i = 0; i < 4; i++) corner[i] = xyz(work->positions[own->joints[i]] - ball->a);
    quad_foot foot = foot_on_quad(corner, 2);
    if (!remembered && !is_over_quad(foot, 0)) return;
    float far = within_quad(foot.along), near = 1 - far, low = within_quad(foot.level),
          high = 1 - low;
    float4 weights = {near * high, near * low, far * high, far * low}, at = ball->a;
    for (int i = 0; i < 4; i++) {
        at += corner[i] * weights[i];
        move += xyz(work->moves[own->joints[i]]) * weights[i];
    }
    if (is_top)
        radius -= high * round_depth(ball, ball->a + corner[0] * near + corner[2] * far, radius);
    contact_point *made = probe_round(found, ball, at, move, radius, part);
    if (!made) return;
    made->along = far;
    made->level = low;
}

// The parts that few pairs need. `parts` has a bit for each feature that counts.
static void find_other_contacts(const workspace *work, const pair_batch *batch,
                                const round_lanes *near, unsigned lane, uint32_t parts,
                                round_contacts *found) {
    const bar *own = batch->bars[lane];
    const moving_bar *sizes = &batch->sizes;
    float radius = LANE(batch->end.radius, lane), bar_radius = LANE(sizes->radius, lane);
    round_collider it = {lane_float4(near->a, lane),
                         lane_float4(near->axis, lane),
                         lane_float4(near->move_a, lane),
                         lane_float4(near->move_axis, lane),
                         lane_float4(batch->spin, lane) * work->per_substep,
                         radius,
                         LANE(batch->end.radius_b, lane) - radius};
    const float nearest_points[2] = {LANE(near->nearest_points[0], lane),
                                     LANE(near->nearest_points[1], lane)};
    bool is_top = has_lane(batch->tops, lane);
    found->slack = own->slack;
    found->fastest = LANE(sizes->fastest, lane);
    if (near->middles >> lane & 1) {
        float4 start = near_end(own, work->positions), move = near_end(own, work->moves);
        if (is_top && !own->tie) bar_radius -= round_depth(&it, start, bar_radius);
        round_bar line = {start,      far_end(own, work->positions) - start,
                          move,       far_end(own, work->moves) - move,
                          bar_radius, LANE(sizes->far_radius, lane) - bar_radius};
        if (own->volume == SINEW_VOLUME_SPHERE)
            probe_round_spheres(found, &it, &line, nearest_points, own->probes,
                                LANE(batch->from, lane), parts);
        else if (parts >> FEATURE_FAR_MIDDLE & 1)
            probe_along(found, &it, &line, nearest_points[1], FEATURE_FAR_MIDDLE);
    }
    for (unsigned i = 0; i < 2; i++) {
        if (!(near->quads[i] >> lane & 1)) continue;
        float along = (float)i;
        round_collider ball = {.a = it.a + it.axis * along,
                               .move_a = it.move_a + it.move_axis * along,
                               .spin = it.spin,
                               .radius = it.radius + it.flare * along};
        probe_round_quad(work, found, &ball, own,
                         LANE(sizes->end_radius, lane) - LANE(batch->quad_inset, lane), is_top,
                         FEATURE_QUAD + i, parts >> (FEATURE_QUAD + i) & 1);
    }
}

INLINE void add_round_touch(workspace *work, const pair_batch *batch, const round_lanes *near,
                            unsigned lane, unsigned part) {
    const round_touches *from = part == FEATURE_END ? &near->at_end : &near->at_middle;
    float4 plane = from->plane[record_of(lane)], surface = from->surface[record_of(lane)];
    add_contact(
        work, batch->bars[lane],
        &(contact_point){.normal = xyz(plane),
                         .surface = xyz(surface),
                         .gap = plane[3],
                         .along = part == FEATURE_END ? 1 : LANE(near->nearest_points[0], lane),
                         .level = -1,
                         .distance = surface[3],
                         .extent = LANE(near->extent, lane),
                         .source = batch->sources[lane],
                         .part = part,
                         .priority = batch->priorities[lane]});
}

// Lane by lane, so that the order is the same at any width.
static void test_round_pairs(workspace *work, const pair_batch *batch) {
    round_lanes near;
    round_contacts others;
    touch_list swept;
    bool is_swept = false;
    // Only near lanes are read, which GCC cannot see at width 1.
    if (WIDTH == 1) near = (round_lanes){0};
    wmask lanes = lanes_of(find_near_lanes(work, batch, &near));
    unsigned spheres = lane_bits(batch->sizes.spheres) & near.middles;
    unsigned unusual =
        (spheres & lane_bits(less(0.0f, batch->sizes.probes))) | near.quads[0] | near.quads[1];
    FOR_LANES (lane, lanes) {
        uint32_t parts = remembered_parts(batch->bars[lane], batch->sources[lane]) |
                         (near.wanted[0] >> lane & 1) << FEATURE_MIDDLE |
                         (near.wanted[1] >> lane & 1) << FEATURE_FAR_MIDDLE;
        others.count = 0;
        others.needs_sweep = near.fast >> lane & 1;
        if (!others.needs_sweep && (unusual >> lane & 1 || parts >> FEATURE_FAR_MIDDLE & 1))
            find_other_contacts(work, batch, &near, lane, parts, &others);
        if (others.needs_sweep) {
            if (!is_swept) find_touches(work, batch, lanes & ~first_lanes(lane), &swept);
            is_swept = true;
            add_touches(work, batch, &swept, lane);
            continue;
        }
        if (near.ends >> lane & 1) add_round_touch(work, batch, &near, lane, FEATURE_END);
        if ((near.middles & ~spheres) >> lane & parts >> FEATURE_MIDDLE & 1)
            add_round_touch(work, batch, &near, lane, FEATURE_MIDDLE);
        for (contact_point *point = others.points; point < others.points + others.count; point++) {
            point->source = batch->sources[lane];
            point->priority = batch->priorities[lane];
            add_contact(work, batch->bars[lane], point);
        }
    }
}

#endif
