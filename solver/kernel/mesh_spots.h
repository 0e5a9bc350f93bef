// The few planes that stand for a mesh near a bar, chosen from the touches of many triangles.
#ifndef SINEW_KERNEL_MESH_SPOTS_H
#define SINEW_KERNEL_MESH_SPOTS_H

#include "solver/kernel/probe.h"

enum { MAX_SPOTS = 5 };

// Two spots stand for one stretch of a bar within this share of its length. Further apart, they lie
// on one convex stretch of the surface if their normals have less than this cosine.
#define SAME_STRETCH 0.05f
#define SAME_FACE 0.995f

// A plane that a point of the bar must stay above.
typedef struct {
    float4 normal, surface;
    float4 point;   // where the bar's point would just touch
    float4 touched; // on the surface
    float along, gap, distance;
    uint32_t source;
    int32_t priority;
} spot;

typedef struct {
    spot spots[MAX_SPOTS];
    unsigned count;
} spot_set;

// On a flat or convex stretch, the deeper of two spots says all: the other's plane would only trip
// the bar at the border of a face. But a bar that lies across two ridges rests on both.
static inline bool hides(const spot *deeper, const spot *other, float tolerance) {
    return (deeper->along == 1) == (other->along == 1) && deeper->source == other->source &&
           dot_float4(deeper->normal, other->touched - deeper->touched) <= tolerance &&
           (fabsf(deeper->along - other->along) < SAME_STRETCH ||
            dot_float4(deeper->normal, other->normal) < SAME_FACE);
}

// A bar that lies flat has many spots of equal depth; the one at its end must not be crowded out.
static float shallowness(const spot *own, float tolerance) {
    return own->gap + (own->along < 1 ? tolerance : 0);
}

static void keep_spot(spot_set *set, const spot *found, float tolerance) {
    spot *spots = set->spots;
    for (unsigned i = 0; i < set->count; i++)
        if (spots[i].gap <= found->gap && hides(&spots[i], found, tolerance)) return;
    unsigned count = 0, last = 0;
    for (unsigned i = 0; i < set->count; i++) {
        if (found->gap < spots[i].gap && hides(found, &spots[i], tolerance)) continue;
        spots[count] = spots[i];
        if (shallowness(&spots[count], tolerance) > shallowness(&spots[last], tolerance))
            last = count;
        count++;
    }
    if (count < MAX_SPOTS)
        spots[count++] = *found;
    else if (shallowness(found, tolerance) < shallowness(&spots[last], tolerance))
        spots[last] = *found;
    set->count = count;
}

// The bar and the mesh that touches belong to.
typedef struct {
    float4 start, edge;
    float tolerance;
    const obstacle *it;
} spot_source;

// The spot's plane holds for the bar's point at `along`.
static inline spot spot_in_lane(const spot_source *from, const touch *made, float along,
                                unsigned lane) {
    float4 normal = lane_float4(made->normal, lane), at = from->start + from->edge * along;
    float gap = LANE(made->gap, lane);
    return (spot){.normal = normal,
                  .surface = lane_float4(made->surface, lane),
                  .point = at - normal * gap,
                  .touched = at - normal * LANE(made->distance, lane),
                  .along = LANE(made->along, lane),
                  .gap = gap,
                  .distance = LANE(made->distance, lane),
                  .source = from->it->source,
                  .priority = from->it->priority};
}

// The same as `hides`, for touches that are all at the bar's end, or none.
INLINE wmask hidden_touches(const spot_source *from, const spot *deeper, const touch *others) {
    vec3 normal = as_vec3(deeper->normal);
    wfloat likeness = dot(normal, others->normal);
    wfloat height = dot_float4(deeper->normal, from->start - deeper->touched) +
                    dot_float4(deeper->normal, from->edge) * others->along -
                    likeness * others->distance;
    return at_most(height, from->tolerance) &
           (less(absolute(others->along - deeper->along), SAME_STRETCH) |
            less(likeness, SAME_FACE));
}

// Keeps the deepest of the touches, then the deepest that it does not hide, and so on.
static void keep_deepest(spot_set *set, const spot_source *from, touch *touches, unsigned vectors) {
    for (;;) {
        wfloat gaps = WIDE(FAR);
        for (unsigned i = 0; i < vectors; i++)
            gaps = lesser(pick(touches[i].live, touches[i].gap, FAR), gaps);
        float least = least_lane(gaps);
        if (!(least < FAR)) return;
        touch *holder = touches;
        while (!any(holder->live & equal(holder->gap, least))) holder++;
        unsigned lane = first_lane(holder->live & equal(holder->gap, least));
        spot found = spot_in_lane(from, holder, LANE(holder->along, lane), lane);
        holder->live &= ~lanes_of(1U << lane);
        for (unsigned i = 0; i < vectors; i++)
            touches[i].live &= ~hidden_touches(from, &found, &touches[i]);
        keep_spot(set, &found, from->tolerance);
    }
}

#endif
