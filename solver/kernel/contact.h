// Turns a point at which a bar is near a collider into a constraint. Here a contact stays on its
// side of a collider, and one of low priority lets go.
#ifndef SINEW_KERNEL_CONTACT_H
#define SINEW_KERNEL_CONTACT_H

#include "solver/kernel/probe.h"
#include "solver/kernel/table.h"

typedef struct {
    float4 normal, surface;
    float gap, along;
    float level;    // on a quad, from its top to its rung; negative on the bar itself
    float distance; // from the bar's centre line to the surface
    float extent;   // the radius of a round collider; 0 for any other
    uint32_t source;
    unsigned part; // a feature
    int32_t priority;
} contact_point;

// A collider lets go once it lies this share of a bar's radius and of U within the bar.
#define RELEASE_PER_RADIUS 0.5f
#define RELEASE_PER_UNIT 0.05f

// Or once it has dragged a garment's joint from its animated place by this share of that place's
// distance from the anchor, which is about 30 degrees.
#define LONGEST_DRAG 0.5f

// Nothing can push an anchor, and a push beside it would fling the strand. So over this share of
// its length the first segment narrows to a point.
#define ANCHOR_TAPER 0.1f

// Cloth whose normal has this cosine to the side on which it rests has got behind the collider.
#define WRONG_SIDE (-0.3f)

// Tells whether the collider has let go of the strand, and notes whether it is still in it.
static bool is_released(seat *place, uint32_t source, bool overlaps) {
    for (uint32_t i = 0; i < MAX_RELEASED; i++) {
        if (place->kept->released[i] != source + 1) continue;
        place->still_released |= (uint32_t)overlaps << i;
        return true;
    }
    return false;
}

static void release(workspace *work, seat *place, uint32_t source) {
    work->releases = true;
    for (uint32_t i = 0; i < MAX_RELEASED; i++) {
        if (place->kept->released[i] == 0) place->kept->released[i] = source + 1;
        if (is_released(place, source, true)) return;
    }
}

// A collider takes hold again once nothing of the strand overlaps it.
static void take_hold_again(workspace *work) {
    work->releases = false;
    FOR_SEATS (place, work) {
        uint32_t *released = place->kept->released, count = 0;
        for (uint32_t i = 0; i < MAX_RELEASED; i++)
            if (place->still_released >> i & 1) released[count++] = released[i];
        work->releases |= count > 0;
        while (count < MAX_RELEASED) released[count++] = 0;
        place->still_released = 0;
    }
}

static bool is_dragged(const workspace *work, const seat *place, uint32_t joint, float4 normal) {
    float4 home = splat_float4(0);
    uint32_t rows = (joint - place->first_joint) / WIDTH;
    for (uint32_t i = 0; i < rows; i++)
        home += lane_float4(place->vector->rows[i].target, place->lane);
    float4 away = xyz(work->positions[joint] - work->positions[place->first_joint]) - home;
    return dot_float4(away, normal) > 0 &&
           square_float4(away) > LONGEST_DRAG * LONGEST_DRAG * square_float4(home);
}

// For a collider of low priority: whether it has let go of the bar, or does so now.
static bool lets_go(workspace *work, const bar *own, const contact_point *point) {
    bool overlaps = point->gap < 0, released = false;
    for (int i = 0; i < 2; i++) released |= is_released(own->seats[i], point->source, overlaps);
    if (released || !overlaps) return released;
    if (point->gap > -(RELEASE_PER_RADIUS * own->radius + RELEASE_PER_UNIT * own->unit) &&
        !(own->seats[1]->tied && is_dragged(work, own->seats[1], own->joints[3], point->normal)))
        return false;
    for (int i = 0; i < 2; i++) release(work, own->seats[i], point->source);
    return true;
}

// The way from a limb to the cloth that rests on it, or zero.
static float4 resting_side(const bar *own, uint32_t source) {
    const sinew_state *state = own->seats[0]->state;
    float4 side = splat_float4(0);
    if (source >= FIRST_WORLD_SOURCE) return side;
    for (int i = 0; i < 2; i++)
        if (own->seats[i]->def->sides) side += own->seats[i]->def->sides[source];
    const float *frame = state->placements[state->rig->colliders[source].placement].now;
    side = load_float4(frame) * side[0] + load_float4(frame + 4) * side[1] +
           load_float4(frame + 8) * side[2];
    return side / sqrtf(square_float4(side) + TINY);
}

// With its centre line inside a round collider, a bar keeps the normal that it had: the more so the
// nearer it is to the axis, where the true normal spins, and wholly once it is past that.
static void keep_side(const bar *own, contact_point *point, const cached_impulse *cached) {
    float4 kept = cached ? load_float4(cached->normal) : resting_side(own, point->source);
    float likeness = dot_float4(kept, point->normal), sunk = -point->distance / point->extent;
    if (likeness < (cached ? 0 : WRONG_SIDE)) {
        point->gap += (point->extent + point->distance) * (likeness - 1);
        point->normal = kept;
    } else if (cached) {
        float4 blend = point->normal + (kept - point->normal) * (sunk < 1 ? sunk : 1);
        point->normal = blend / sqrtf(square_float4(blend) + TINY);
    }
}

static inline bool yields_to_others(const bar *own, const contact_point *point) {
    return point->priority < own->seats[0]->def->top_priority &&
           (point->source < FIRST_WORLD_SOURCE || point->priority < 0);
}

INLINE_NATIVELY void add_contact(workspace *work, bar *own, contact_point *point) {
    uint32_t key = key_of(point->source, point->part);
    const cached_impulse *cached = NULL;
    if (work->second_look) {
        if (is_known(work, own, key, point->normal)) return;
    } else if (!work->surveys) {
        cached =
            key & FEATURE_MESH ? claim_from_mesh(own, key, point->normal) : find_cached(own, key);
    }
    if (point->along < ANCHOR_TAPER && own->row == 0 && !own->tie && !work->surveys) {
        point->gap += (own->radius + own->slack) * (1 - point->along / ANCHOR_TAPER);
        if (point->gap > own->slack) return;
    }
    if ((point->part == FEATURE_MIDDLE || point->part == FEATURE_FAR_MIDDLE) && !work->surveys)
        point->gap += MIDDLE_HANDICAP * own->length;
    // It is met early by as much as the bar's own weight will sink it.
    if (!work->surveys)
        point->gap -=
            min_float(max_float(-LEAK / BIAS * dot_float4(own->fall, point->normal), 0), own->slop);
    bool yields = yields_to_others(own, point);
    if (yields && (work->surveys ? is_released(own->seats[0], point->source, false)
                                 : lets_go(work, own, point)))
        return;
    if (point->distance < 0 && point->extent > 0 && !work->surveys) keep_side(own, point, cached);
    constraint *it = add_constraint(work, own, yields ? CONSTRAINT_YIELDING : CONSTRAINT_CONTACT,
                                    key, point->normal, point->gap, cached);
    if (!it) return;
    float far = point->along, near = 1 - far, low = point->level, high = 1 - low;
    it->surface = point->surface;
    it->distance = point->distance;
    it->compliance = own->compliance;
    it->friction = own->friction * near + own->far_friction * far;
    if (low < 0)
        join_ends(it, own, near, far);
    else
        join_four(it, own->joints, (float4){near * high, near * low, far * high, far * low});
}

#endif
