// The radius of each chain: enough to keep its skin off the body, and no more than the room that it
// has at rest.
#include "solver/setup/figure.h"

#include <stdlib.h>

enum { DIRECTIONS = 12, MOST_SAMPLES = 200, FEWEST_SAMPLES = 8, STEPS_PER_BONE = 8 };

// As shares of the figure's size.
static const double thinnest = 0.002, cloth_berth = 0.006, thickest_cloth = 0.025;

// In U. Skin that is blended across a bent joint cuts its corner.
static const double corner_cutting = 0.125;

// Of a capsule's radius.
static const double most_shrinking = 0.15;

static uint32_t own_samples(const figure *it, int32_t index, vec3 *points) {
    const figure_bone *bone = &it->bones[index];
    uint32_t count = 0, stride = bone->sample_count / MOST_SAMPLES + 1;
    for (uint32_t i = 0; i < bone->sample_count; i += stride)
        if (it->samples[bone->samples[i]].bones[0] == index)
            points[count++] = it->samples[bone->samples[i]].at;
    return count;
}

skin_section sinew_setup_section(const figure *it, const strand *own, uint32_t row) {
    vec3 points[MOST_SAMPLES];
    uint32_t count = own_samples(it, own->bones[row], points);
    if (count < FEWEST_SAMPLES) return (skin_section){0};
    vec3 axis = vec3_unit(vec3_sub(own->joints[row + 1], own->joints[row]));
    vec3 side = vec3_unit(vec3_cross(axis, fabs(axis.x) < 0.7 ? (vec3){1, 0, 0} : (vec3){0, 1, 0}));
    skin_section section = {.half_thickness = INFINITY};
    for (int turn = 0; turn < DIRECTIONS; turn++) {
        vec3 way = quat_rotate(quat_about(axis, HALF_TURN * turn / DIRECTIONS), side);
        double mean = 0, squares = 0;
        for (uint32_t i = 0; i < count; i++) {
            double place = vec3_dot(vec3_sub(points[i], points[0]), way);
            mean += place / count;
            squares += place * place / count;
        }
        // Points round a circle of radius r have a variance of r squared over 2.
        double radius = sqrt(2 * fmax(squares - mean * mean, 0));
        section.half_thickness = fmin(section.half_thickness, radius);
        section.half_width = fmax(section.half_width, radius);
    }
    return section;
}

// How far the cloth's inner face lies inside the grid of bones and ties.
static double inset_of(const figure *it, const sheet *cloth, const vec3 *points, uint32_t count) {
    double offsets[MOST_SAMPLES];
    uint32_t found = 0;
    for (uint32_t i = 0; i < count; i++)
        found += sinew_setup_offset_from_sheet(it, cloth, points[i], &offsets[found]);
    qsort(offsets, found, sizeof *offsets, compare_numbers);
    return found >= FEWEST_SAMPLES ? -offsets[found / 20] : 0;
}

static double wanted_radius(const figure *it, const strand *own, uint32_t row) {
    vec3 points[MOST_SAMPLES];
    uint32_t count = own_samples(it, own->bones[row], points);
    if (own->covers_legs) {
        double inset =
            own->sheet == NONE ? 0 : inset_of(it, &it->sheets[own->sheet], points, count);
        // A column that rides a thigh does not bend over it.
        double corners =
            it->bones[own->start].region == REGION_THIGH ? 0 : corner_cutting * own->unit;
        return fmin(fmax(inset, 0) + cloth_berth * it->size + corners, thickest_cloth * it->size);
    }
    if (own->is_converted) return curve_at(own->def.radius, row, own->count) * own->unit;
    if (own->kind <= KIND_CLOTH) return cloth_berth * it->size;
    return fmin(sinew_setup_section(it, own, row).half_thickness, own->unit);
}

// Thins the strand wherever it would touch the capsule at rest. The solver lets its root off, until
// the volume is clear or the centre line has been outside for two radii. Returns how much room is
// still lacking.
static double make_room(const figure *it, const strand *own, const capsule *shape, double *radii) {
    double outside = 0, lack = 0, least = thinnest * it->size;
    double slack = 0.015 * own->unit; // for rounding
    bool has_emerged = false;
    for (uint32_t row = 0; row < own->count; row++) {
        double step = vec3_distance(own->joints[row], own->joints[row + 1]) / STEPS_PER_BONE;
        for (int i = 0; i <= STEPS_PER_BONE; i++) {
            vec3 point =
                vec3_lerp(own->joints[row], own->joints[row + 1], (double)i / STEPS_PER_BONE);
            double room = capsule_distance(shape, point);
            if (room > -slack && i > 0) outside += step;
            has_emerged |= room >= radii[row] - slack || outside > 2 * (radii[row] - slack);
            room -= slack / 2;
            if (!has_emerged) continue;
            radii[row] = fmax(fmin(radii[row], room), least);
            lack = fmax(lack, least - room);
        }
    }
    return lack;
}

// Where even the thinnest strand has no room, the body gives way a little. Legs do not: they would
// show through cloth.
static void shrink(body_capsule *each, double lack) {
    double narrow = fmin(each->shape.radii[0], each->shape.radii[1]);
    double by = fmin(lack, most_shrinking * narrow - each->shrunk);
    each->shrunk += fmax(by, 0);
    for (int end = 0; end < 2 && by > 0; end++) each->shape.radii[end] -= by;
}

static bool store_radii(figure *it, strand *own, const double *radii) {
    float *stored = NULL, least = INFINITY, most = 0;
    if (!KEEP(it, stored, own->count)) return false;
    for (uint32_t row = 0; row < own->count; row++) {
        stored[row] = rounded(fmin(fmax(radii[row] / own->unit - 0.005, 0.01), 100), 0.01);
        least = fminf(least, stored[row]);
        most = fmaxf(most, stored[row]);
    }
    bool varies = (most - least) * own->unit > thinnest * it->size;
    own->def.radius = varies ? (sinew_curve){.count = own->count, .values = stored}
                             : (sinew_curve){.value = least};
    return true;
}

// A strand that dips into a part of the body, as it was modelled, does not meet that part.
static void fit_strand(figure *it, strand *own, bool is_last_pass) {
    // Short hair has its backstop to keep it out of the head.
    double tolerance = (own->kind == KIND_HAIR ? 0.25 : 1) * thinnest * it->size;
    for (body_capsule *each = it->capsules; each < it->capsules + it->capsule_count; each++) {
        region part = it->bones[each->bone].region;
        if (!(own->reaches >> part & 1)) continue;
        double lack = make_room(it, own, &each->shape, own->radii);
        if (!is_last_pass && !is_leg(part)) shrink(each, lack);
        if (is_last_pass && lack > tolerance && !own->covers_legs) own->avoids |= 1U << part;
    }
}

static bool want_radii(figure *it, strand *own) {
    if (!BORROW(it, own->radii, own->count)) return false;
    for (uint32_t row = 0; row < own->count; row++)
        own->radii[row] = fmax(wanted_radius(it, own, row), thinnest * it->size) *
                          (is_cloth(own->kind) ? factor_of(it, SINEW_FIT_CLEARANCE) : 1);
    return true;
}

// A thinner strand emerges sooner, and sooner still from a smaller capsule, so it takes a few
// passes.
bool sinew_setup_fit_radii(figure *it) {
    enum { PASSES = 4 };
    FOR_STRANDS(own, it) {
        bool is_ours = own->is_new || own->is_converted;
        if (is_ours && own->meets && own->skin > 0 && own->unit > 0 && !want_radii(it, own))
            return false;
    }
    for (int pass = 0; pass < PASSES; pass++) FOR_STRANDS(own, it) {
            if (own->radii && !own->is_surface) fit_strand(it, own, pass == PASSES - 1);
        }
    FOR_STRANDS(own, it) {
        if (own->radii && !store_radii(it, own, own->radii)) return false;
    }
    return true;
}
