// Fits cloth surfaces to their colliders in the rest pose: how deep each part lies in each, which
// it may stay, and on which side. The chord between two columns of a coarse skirt cuts the thighs.
#include "solver/rig/clearance.h"

enum { SAMPLES = 8 };

// Cloth within this many U of a collider rests on it.
#define RESTING_DISTANCE 1.5f

static float depth_at(const resting *it, point base, vec3 offset, float radius) {
    point at = place_point((affine){IDENTITY, base}, as_point(offset));
    return radius - nearest_at_rest(it, at).distance;
}

// Even along the bar, from one end's depth to the other's, and enough for all between.
static inset fit_bar(const resting *it, point start, vec3 edge, float radius, float end_radius) {
    float depths[SAMPLES + 1], more = 0;
    if (depth_at(it, start, ZERO3, greater(radius, end_radius)) < -norm(edge)) return (inset){0, 0};
    for (int i = 0; i <= SAMPLES; i++) {
        float along = (float)i / SAMPLES;
        depths[i] = depth_at(it, start, times(edge, along), radius + (end_radius - radius) * along);
    }
    inset found = {greater(depths[0], 0.0f), greater(depths[SAMPLES], 0.0f)};
    for (int i = 1; i < SAMPLES; i++)
        more =
            greater(more, depths[i] - found.start - (found.end - found.start) * (float)i / SAMPLES);
    return (inset){found.start + more, found.end + more};
}

static float thickness(const sinew_rig *rig, tie_end at) {
    const strand *owner = &rig->strands[at.strand];
    return (owner->tuning[at.row].joint_radius + owner->tuning[at.row].margin) * owner->unit;
}

static float4 side_of(const compiler *build, uint32_t index, const resting *it) {
    const strand *owner = &build->rig->strands[index];
    nearest closest = {.distance = FAR};
    vec3 sum = ZERO3;
    for (uint32_t joint = 0; joint <= owner->count; joint++) {
        nearest found = nearest_at_rest(it, rest_point(build, joint_on(index, joint)));
        if (found.distance < closest.distance) closest = found;
        sum = add(sum, found.normal);
    }
    // Only a limb has sides: round its axis.
    vec3 axis = sub(it->convex.b, it->convex.a);
    if (it->convex.kind > KIND_TAPERED || !(square(axis) > TINY) ||
        closest.distance > RESTING_DISTANCE * owner->unit)
        return splat_float4(0);
    vec3 side = across(sum, unit(axis));
    if (square(side) < 0.1f * square(sum)) return splat_float4(0);
    return as_float4(unit(unapply(it->frame.linear, side)));
}

static bool is_convex(const resting *it) {
    return it->has_size && !it->def->mesh && it->convex.kind != KIND_PLANE &&
           it->convex.kind != KIND_HOLLOW;
}

static bool fit_strand(compiler *build, uint32_t index, const resting *colliders) {
    const sinew_rig *rig = build->rig;
    strand *owner = &rig->strands[index];
    float4 *sides = NULL;
    inset *insets = NULL;
    if (!KEEP(build, sides, rig->collider_count) ||
        !KEEP(build, insets, (size_t)rig->collider_count * owner->count))
        return false;
    for (uint32_t c = 0; c < rig->collider_count; c++) {
        if (owner->contact_from[c] == FAR || !is_convex(&colliders[c])) continue;
        sides[c] = side_of(build, index, &colliders[c]);
        for (uint32_t row = 0; row < owner->count; row++) {
            tie_end end = joint_on(index, row + 1);
            point start = rest_point(build, joint_on(index, row));
            insets[c * owner->count + row] =
                fit_bar(&colliders[c], start, offset_from(rest_point(build, end), start),
                        thickness(rig, end), thickness(rig, end));
        }
    }
    owner->sides = sides;
    owner->insets = insets;
    return true;
}

static bool fit_rung(compiler *build, tie *rung, const resting *colliders) {
    const sinew_rig *rig = build->rig;
    inset *insets = NULL;
    if (!KEEP(build, insets, 2 * (size_t)rig->collider_count)) return false;
    vec3 corners[4];
    rest_quad(build, rung, corners);
    affine at_end = {IDENTITY, rest_point(build, rung->b)};
    float radius = thickness(rig, rung->a) * rung->clearance;
    float end_radius = thickness(rig, rung->b) * rung->clearance;
    for (uint32_t c = 0; c < rig->collider_count; c++) {
        if (rig->strands[rung->a.strand].contact_from[c] == FAR || !is_convex(&colliders[c]))
            continue;
        float deepest = 0;
        for (int i = 0; i <= SAMPLES; i++) {
            vec3 a = lerp(corners[0], corners[2], (float)i / SAMPLES);
            vec3 b = lerp(corners[1], corners[3], (float)i / SAMPLES);
            inset line = fit_bar(&colliders[c], place_point(at_end, as_point(a)), sub(b, a), radius,
                                 end_radius);
            deepest = greater(deepest, greater(line.start, line.end));
            insets[2 * c] = line;
        }
        insets[2 * c + 1] = (inset){deepest, deepest};
    }
    rung->insets = insets;
    return true;
}

bool sinew_fit_surfaces(compiler *build) {
    sinew_rig *rig = build->rig;
    resting *colliders = NULL;
    if (rig->tie_count == 0) return true;
    if (!BORROW(build, colliders, rig->collider_count)) return false;
    for (uint32_t c = 0; c < rig->collider_count; c++) colliders[c] = sinew_rest_collider(build, c);
    for (uint32_t i = 0; i < rig->strand_count; i++)
        if (rig->strands[i].in_surface && !fit_strand(build, i, colliders)) return false;
    for (tie *own = rig->ties; own < rig->ties + rig->tie_count; own++)
        if (own->is_rung && !fit_rung(build, own, colliders)) return false;
    return true;
}
