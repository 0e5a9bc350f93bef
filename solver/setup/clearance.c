// The radius of each chain: enough to keep its skin off the body, and no more than the room that it
// has at rest.
#include "solver/setup/figure.h"

#include <stdlib.h>

enum { DIRECTIONS = 12, MOST_SAMPLES = 200, FEWEST_SAMPLES = 8 };

// As shares of the figure's size.
static const double thinnest = 0.002, cloth_berth = 0.006, thickest_cloth = 0.02;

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
        return fmin(fmax(inset, 0) + cloth_berth * it->size, thickest_cloth * it->size);
    }
    if (own->kind <= KIND_CLOTH) return cloth_berth * it->size;
    return fmin(sinew_setup_section(it, own, row).half_thickness, own->unit);
}

// A joint inside a capsule is let off it, and so has all the room.
static double room_at(const figure *it, const strand *own, vec3 point) {
    double least = INFINITY;
    for (const body_capsule *each = it->capsules; each < it->capsules + it->capsule_count; each++) {
        if (!(own->reaches >> it->bones[each->bone].region & 1)) continue;
        double distance = capsule_distance(&each->shape, point);
        if (distance > 0 || own->covers_legs) least = fmin(least, distance);
    }
    return least;
}

static bool fit_strand(figure *it, strand *own) {
    float *radii = NULL, least = INFINITY, most = 0;
    if (!KEEP(it, radii, own->count)) return false;
    for (uint32_t row = 0; row < own->count; row++) {
        vec3 end = own->joints[row + 1], middle = vec3_lerp(own->joints[row], end, row ? 0.3 : 0.7);
        double room = fmin(room_at(it, own, end), room_at(it, own, middle));
        double radius = fmax(fmin(wanted_radius(it, own, row), room), thinnest * it->size);
        if (is_cloth(own->kind)) radius *= factor_of(it, SINEW_FIT_CLEARANCE);
        radii[row] = rounded(fmin(radius / own->unit, 100), 0.01);
        least = fminf(least, radii[row]);
        most = fmaxf(most, radii[row]);
    }
    bool varies = (most - least) * own->unit > thinnest * it->size;
    own->def.radius = varies ? (sinew_curve){.count = own->count, .values = radii}
                             : (sinew_curve){.value = least};
    return true;
}

bool sinew_setup_fit_radii(figure *it) {
    FOR_STRANDS(own, it) {
        bool is_ours = own->is_new || (own->is_converted && own->covers_legs);
        if (is_ours && own->meets && own->skin > 0 && own->unit > 0 && !fit_strand(it, own))
            return false;
    }
    return true;
}
