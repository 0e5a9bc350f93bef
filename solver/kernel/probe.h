// Tests one point of a bar, or its nearest one, against a moving convex shape.
#ifndef SINEW_KERNEL_PROBE_H
#define SINEW_KERNEL_PROBE_H

#include "solver/kernel/scratch.h"

enum { SWEEP_STEPS = 4, BISECTIONS = 7 };

typedef struct {
    wmask lanes;
    wfloat along;  // the point; for the middle, the first that counts
    wfloat radius; // with the margin
    wfloat reach;  // no larger gap can close in time
    bool middle, triangles, sweeps;
} probe_request;

// The distance to a convex shape is convex along a line, so its slope has one root.
static wfloat bisect_nearest(const shape *it, vec3 start, vec3 edge, wfloat from, wmask lanes) {
    wfloat low = from, high = WIDE(1.0f);
    wfloat at_low = dot(nearest_on_shape(it, add_times(start, edge, low)).normal, edge);
    wfloat at_high = dot(nearest_on_shape(it, add(start, edge)).normal, edge);
    // Where the bar lies flat on a face, this finds the end of the face that it hangs over.
    wfloat level = 0.02f * (at_low + at_high);
    wfloat at_an_end = pick(less(at_low, level), high, low);
    wmask between = lanes & less(at_low, level) & less(level, at_high);
    if (!any(between)) return at_an_end;
    for (int i = 0; i < BISECTIONS; i++) {
        wfloat middle = 0.5f * (low + high);
        wfloat slope = dot(nearest_on_shape(it, add_times(start, edge, middle)).normal, edge);
        wmask falls = less(slope, level);
        low = pick(falls, middle, low);
        at_low = pick(falls, slope, at_low);
        high = pick(falls, high, middle);
        at_high = pick(falls, at_high, slope);
    }
    return pick(between, low + (high - low) * (level - at_low) / (at_high - at_low + TINY),
                at_an_end);
}

static wfloat nearest_to_edges(const shape *triangle, vec3 start, vec3 edge) {
    const vec3 corners[4] = {triangle->a, triangle->b, triangle->side, triangle->a};
    wfloat least = WIDE(FAR), along = WIDE(0.0f);
    for (int i = 0; i < 3; i++) {
        vec3 offset = sub(start, corners[i]), axis = sub(corners[i + 1], corners[i]);
        closest_shares shares = closest_between(offset, edge, axis);
        wfloat distance =
            square(sub_times(add_times(offset, edge, shares.first), axis, shares.second));
        along = pick(less(distance, least), shares.first, along);
        least = lesser(distance, least);
    }
    return along;
}

INLINE wfloat nearest_along(const shape *it, vec3 start, vec3 edge, const probe_request *ask) {
    if (ask->triangles) return greater(nearest_to_edges(it, start, edge), ask->along);
    wfloat along =
        greater(closest_between(sub(start, it->a), edge, sub(it->b, it->a)).first, ask->along);
    if (it->kinds == KIND_BIT(KIND_ROUND)) return along;
    wmask other = ~equal(it->kind, (float)KIND_ROUND);
    return pick(other, bisect_nearest(it, start, edge, ask->along, other & ask->lanes), along);
}

// How far the volume reaches from its centre line, against a normal.
INLINE wfloat reach_along(const bar *own, vec3 normal, wfloat radius) {
    if (!any(own->cylinder | own->box)) return radius;
    vec3 forward = unit(own->edge);
    wfloat rim = norm(across(normal, forward));
    wfloat corner =
        absolute(dot(normal, own->side)) + absolute(dot(normal, cross(forward, own->side)));
    wfloat flat = own->margin + (radius - own->margin) * pick(own->box, corner, rim);
    return pick(own->cylinder | own->box, flat, radius);
}

INLINE vec3 surface_move(const mover *it, const shape *now, nearest found, vec3 at,
                         bool triangles) {
    vec3 move = add_times(it->move_a, sub(it->move_b, it->move_a), found.of_b);
    if (triangles) return add_times(move, sub(it->move_side, it->move_a), found.of_side);
    vec3 arm = sub(sub_times(at, found.normal, found.distance), lerp(now->a, now->b, found.of_b));
    return add(move, cross(it->spin, arm));
}

// The plane at `when`, 0 to 1 through the substep, with the gap at that time. `closing` receives
// how much of it the point, and the bar's fastest point, close in a whole substep.
INLINE touch probe_at(const bar *own, const mover *it, const shape *now, vec3 start, vec3 edge,
                      const probe_request *ask, wfloat closing[2]) {
    touch made;
    made.along = ask->middle ? nearest_along(now, start, edge, ask) : ask->along;
    vec3 at = add_times(start, edge, made.along);
    nearest found = ask->triangles ? nearest_on_triangle(now, at) : nearest_on_shape(now, at);
    wmask lost = ask->lanes & less(square(found.normal), 0.25f);
    if (any(lost)) found.normal = pick3(lost, perpendicular(edge), found.normal);
    made.normal = found.normal;
    made.gap = found.distance - reach_along(own, found.normal, ask->radius);
    made.live = ask->lanes & less(made.gap, ask->reach);
    if (!any(made.live)) return (touch){0};
    made.source = WIDE(0.0f);
    made.surface = surface_move(it, now, found, at, ask->triangles);
    wfloat rise = dot(found.normal, made.surface);
    wfloat at_start = rise - dot(found.normal, own->move_start),
           at_end = rise - dot(found.normal, own->move_end);
    closing[0] = at_start + (at_end - at_start) * made.along;
    closing[1] = ask->middle ? greater(at_start, at_end) : closing[0];
    return made;
}

// Conservative advancement: each step goes as far as the gap allows, so nothing is passed through.
// `when` holds the time to start from.
static touch sweep(const bar *own, const mover *it, probe_request ask, wfloat when,
                   wfloat closing[2]) {
    for (int step = 1;; step++) {
        shape now = it->start;
        now.a = add_times(now.a, it->move_a, when);
        now.b = add_times(now.b, it->move_b, when);
        if (ask.triangles || now.kinds & KIND_BIT(KIND_BOX))
            now.side = add_times(now.side, it->move_side, when);
        vec3 start = add_times(own->start, own->move_start, when);
        vec3 edge = add_times(own->edge, sub(own->move_end, own->move_start), when);
        touch made = probe_at(own, it, &now, start, edge, &ask, closing);
        wmask hits = ask.lanes & less(0.2f * own->slack, made.gap) &
                     less(made.gap, closing[1] * (1.0f - when));
        if (step == SWEEP_STEPS || !any(hits)) {
            made.gap = made.gap + closing[0] * when;
            return made;
        }
        when = pick(hits, when + made.gap / closing[1], when);
    }
}

INLINE touch pick_touch(wmask mask, const touch *a, const touch *b) {
    return (touch){pick3(mask, a->normal, b->normal), pick3(mask, a->surface, b->surface),
                   pick(mask, a->along, b->along),    pick(mask, a->gap, b->gap),
                   pick(mask, a->source, b->source),  (mask & a->live) | (~mask & b->live)};
}

// A slow bar meets the plane where it starts. A fast one meets the plane where it first arrives.
INLINE touch probe(const bar *own, const mover *it, probe_request ask) {
    wfloat closing[2] = {WIDE(0.0f), WIDE(0.0f)};
    touch made = probe_at(own, it, &it->start, own->start, own->edge, &ask, closing);
    wmask late = ask.lanes & (own->at_end | lanes_if(!ask.sweeps));
    if (!ask.triangles && it->start.kinds & KIND_BIT(KIND_HOLLOW))
        late |= ask.lanes & equal(it->start.kind, (float)KIND_HOLLOW);
    wmask fast = made.live & less(0.5f * ask.radius, closing[1]) & less(made.gap, closing[1]);
    if (any(late | fast)) {
        wfloat later[2] = {WIDE(0.0f), WIDE(0.0f)};
        ask.lanes = late | fast;
        ask.reach = WIDE(FAR);
        touch swept = sweep(own, it, ask, only(late, WIDE(1.0f)), later);
        made = pick_touch(ask.lanes, &swept, &made);
        closing[0] = pick(ask.lanes, later[0], closing[0]);
    }
    made.live &= less(made.gap - greater(closing[0], 0.0f) * own->horizon, own->slack);
    // The ends have probes of their own, but for a bare start, such as the near rim of a cylinder.
    if (ask.middle)
        made.live &= less(made.along, 1.0f) & (less(0.0f, made.along) | own->bare_start);
    return made;
}

// Adds a touch to a set. Of two on the same plane the deeper stays; a full set drops its
// shallowest.
static void offer(contact_set *set, const touch *offered, unsigned disabled) {
    wmask pending = offered->live;
    unsigned most = disabled & WITHOUT_SEVERAL_CONTACTS ? 1 : MAX_CONTACTS;
    for (unsigned i = 0; i < set->count; i++) {
        touch *held = &set->slots[i].at;
        wmask same = pending & held->live & less(0.995f, dot(held->normal, offered->normal)) &
                     less(absolute(held->along - offered->along), 0.05f);
        // Slots fill in order, so a free one has nothing behind it.
        wmask takes = (same & less(offered->gap, held->gap)) | (pending & ~held->live);
        if (any(takes)) *held = pick_touch(takes, offered, held);
        pending &= held->live & ~same & ~takes;
        if (!any(pending)) return;
    }
    if (set->count < most) {
        set->slots[set->count].at = *offered;
        set->slots[set->count++].at.live = pending;
        return;
    }
    wfloat shallowest = offered->gap;
    for (unsigned i = 0; i < most; i++) shallowest = greater(shallowest, set->slots[i].at.gap);
    pending &= less(offered->gap, shallowest);
    for (unsigned i = 0; i < most; i++) {
        wmask takes = pending & equal(set->slots[i].at.gap, shallowest);
        set->slots[i].at = pick_touch(takes, offered, &set->slots[i].at);
        pending &= ~takes;
    }
}

INLINE float most_of(wfloat value, wmask lanes) {
    float most = 0;
    FOR_LANES(lane, lanes) most = LANE(value, lane) > most ? LANE(value, lane) : most;
    return most;
}

// Asks for the sphere of that number, from 1, among those between a bar's ends.
INLINE probe_request sphere_request(const bar *own, probe_request ask, unsigned number,
                                    wfloat from) {
    ask.along = (float)number / (own->probes + 1.0f);
    ask.radius = own->radius + (own->end_radius - own->radius) * ask.along;
    ask.lanes &= own->spheres & at_most((float)number, own->probes) & at_most(from, ask.along);
    return ask;
}

#endif
