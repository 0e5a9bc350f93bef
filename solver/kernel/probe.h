// Tests one point of a bar, or its nearest one, against a moving convex shape.
#ifndef SINEW_KERNEL_PROBE_H
#define SINEW_KERNEL_PROBE_H

#include "solver/kernel/scratch.h"

enum { SWEEP_STEPS = 4, BISECTIONS = 7 };

// A bar that lies flat has no one nearest point. It has two, at which its distance changes by this
// much for each unit along it, one each way. They move smoothly, and meet where it does not lie
// flat.
#define FLAT_SLOPE 0.01f

// The middle of a bar is taken to be this share of its length further off. Where an end touches
// too, the middle then bears nothing, and drops out.
#define MIDDLE_HANDICAP 0.004f

// A bar is swept if it closes in by more than this share of its radius, and its slack.
#define FASTEST_UNSWEPT 0.4f

// A bar in each lane, on its way through a substep.
typedef struct {
    vec3 start, edge, move_start, move_end;
    vec3 side;                             // of a box
    wfloat radius, far_radius, end_radius; // as in `bar`
    wfloat margin, slack, probes;
    wfloat fastest; // the most that it may close in without being swept
    wmask spheres, cylinder, box;
    float horizon; // for how many substeps its contacts must serve
} moving_bar;

// A convex shape, at the start of a substep and with its motion in it.
typedef struct {
    shape start;
    vec3 move_a, move_b, move_side, spin;
} mover;

// A plane that one point of a bar must stay above.
typedef struct {
    vec3 normal;
    vec3 surface;    // how far the surface moves in the substep
    wfloat along;    // the point, from the bar's start to its end
    wfloat gap;      // as the substep starts; negative for an overlap
    wfloat distance; // from the point to the surface
    wmask live;
} touch;

typedef enum { PROBE_END, PROBE_POINT, PROBE_MIDDLE } probe_kind;

typedef struct {
    wmask lanes;
    wfloat along; // the point; for the middle, the first that counts
    wfloat
        slope; // for the middle: of the distance along the whole bar, at the point that is sought
    probe_kind kind;
    bool triangles, sweeps;
} probe_request;

// The distance to a convex shape is convex along a line, so its slope takes each value once.
static wfloat bisect_nearest(const shape *it, vec3 start, vec3 edge, const probe_request *ask,
                             wfloat level, wmask lanes) {
    wfloat low = ask->along, high = WIDE(1.0f);
    wfloat at_low = dot(nearest_on_shape(it, add_times(start, edge, low)).normal, edge);
    wfloat at_high = dot(nearest_on_shape(it, add(start, edge)).normal, edge);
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

INLINE wfloat nearest_along(const moving_bar *own, const shape *it, vec3 start, vec3 edge,
                            const probe_request *ask) {
    if (ask->triangles) return greater(nearest_to_edges(it, start, edge), ask->along);
    // Where they touch, the two axes are about this far apart.
    wfloat apart =
        greater(0.5f * ((it->radius + it->radius_b) + (own->radius + own->far_radius)), 0.0f);
    wfloat level = ask->slope + (own->far_radius - own->radius);
    closest_shares shares = closest_leaning(sub(start, it->a), edge, sub(it->b, it->a),
                                            apart * level, apart * (it->radius_b - it->radius));
    wfloat along = greater(shares.first, ask->along);
    if (it->kinds < KIND_BIT(KIND_HOLLOW)) return along;
    wmask other = less((float)KIND_TAPERED, it->kind);
    return pick(other, bisect_nearest(it, start, edge, ask, level, other & ask->lanes), along);
}

// How far the volume reaches from its centre line, against a normal.
INLINE wfloat reach_along(const moving_bar *own, vec3 normal, wfloat radius) {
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

// The plane of a bar and a shape that stand where the arguments say. `closing` receives how much of
// its gap the point, and the bar's fastest point, close in a whole substep.
INLINE touch probe_at(const moving_bar *own, const mover *it, const shape *now, vec3 start,
                      vec3 edge, const probe_request *ask, wfloat closing[2]) {
    touch made;
    made.along = ask->kind == PROBE_MIDDLE ? nearest_along(own, now, start, edge, ask) : ask->along;
    vec3 at = add_times(start, edge, made.along);
    nearest found = ask->triangles ? nearest_on_triangle(now, at) : nearest_on_shape(now, at);
    wmask lost = ask->lanes & less(square(found.normal), 0.25f);
    if (any(lost)) found.normal = pick3(lost, perpendicular(edge), found.normal);
    wfloat radius = ask->kind == PROBE_END
                        ? own->end_radius
                        : own->radius + (own->far_radius - own->radius) * made.along;
    made.normal = found.normal;
    made.distance = found.distance;
    made.gap = found.distance - reach_along(own, found.normal, radius);
    made.live = ask->lanes;
    made.surface = surface_move(it, now, found, at, ask->triangles);
    wfloat rise = dot(found.normal, made.surface);
    wfloat at_start = rise - dot(found.normal, own->move_start),
           at_end = rise - dot(found.normal, own->move_end);
    closing[0] = at_start + (at_end - at_start) * made.along;
    closing[1] = ask->kind == PROBE_MIDDLE ? greater(at_start, at_end) : closing[0];
    return made;
}

// Conservative advancement: each step goes as far as the gap allows, so nothing is passed through.
// `when` holds the time to start from, 0 to 1 through the substep.
static touch sweep(const moving_bar *own, const mover *it, probe_request ask, wfloat when,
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
        wmask hits = ask.lanes & less(0.1f * own->fastest, made.gap) &
                     less(made.gap, closing[1] * (1.0f - when));
        if (step == SWEEP_STEPS || !any(hits)) {
            made.gap = made.gap + closing[0] * when;
            made.distance = made.distance + closing[0] * when;
            return made;
        }
        when = pick(hits, when + made.gap / closing[1], when);
    }
}

INLINE touch pick_touch(wmask mask, const touch *a, const touch *b) {
    return (touch){pick3(mask, a->normal, b->normal),    pick3(mask, a->surface, b->surface),
                   pick(mask, a->along, b->along),       pick(mask, a->gap, b->gap),
                   pick(mask, a->distance, b->distance), (mask & a->live) | (~mask & b->live)};
}

// A slow bar meets the plane where it starts. A fast one meets the plane where it first arrives.
INLINE_NATIVELY touch probe(const moving_bar *own, const mover *it, probe_request ask) {
    wfloat closing[2];
    touch made = probe_at(own, it, &it->start, own->start, own->edge, &ask, closing);
    // Nothing counts that is further off than the bar's fastest point can get.
    wmask reached =
        ask.lanes & less(made.gap - greater(closing[1], 0.0f) * own->horizon, own->slack);
    wmask late = reached & lanes_if(!ask.sweeps);
    if (!ask.triangles && it->start.kinds & KIND_BIT(KIND_HOLLOW))
        late |= ask.lanes & equal(it->start.kind, (float)KIND_HOLLOW);
    wmask fast = reached & less(own->fastest, closing[1]) & less(made.gap, closing[1]);
    if (any(late | fast)) {
        wfloat later[2];
        ask.lanes = late | fast;
        touch swept = sweep(own, it, ask, only(late, WIDE(1.0f)), later);
        made = pick_touch(ask.lanes, &swept, &made);
        closing[0] = pick(ask.lanes, later[0], closing[0]);
    }
    made.live =
        (reached | late) & less(made.gap - greater(closing[0], 0.0f) * own->horizon, own->slack);
    return made;
}

static inline unsigned most_probes(const moving_bar *own, wmask lanes) {
    float most = 0;
    FOR_LANES (lane, lanes & own->spheres)
        most = LANE(own->probes, lane) > most ? LANE(own->probes, lane) : most;
    return (unsigned)most;
}

// Asks for the sphere of that number, from 1, among those between a bar's ends.
INLINE probe_request sphere_request(const moving_bar *own, probe_request ask, unsigned number) {
    wfloat along = (float)number / (own->probes + 1.0f);
    ask.lanes &= own->spheres & at_most((float)number, own->probes) & at_most(ask.along, along);
    ask.along = along;
    ask.kind = PROBE_POINT;
    return ask;
}

#endif
