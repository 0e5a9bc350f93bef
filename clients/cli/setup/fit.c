#include "setup/fit.h"

#include <stdbool.h>

enum {
    MOST_ROUNDS = 120,
    SHAPE_NUMBERS = 8,
    THICKNESS_DIRECTIONS = 12,
    PROBES = 16,
    PROBE_STRIDE = 5
};

// Skin outside the capsule lets a chain sink in, which is worse than a chain that floats a little.
static const double outside_penalty = 12;

// Any capsule that is long enough fits a sleeve of skin, and a huge one fits a flat patch.
static const double straying_penalty = 0.25;

typedef struct {
    const vec3 *points;
    int count;
    vec3 center;
} cloud;

static double surface_distance(const fitted_capsule *c, vec3 point) {
    vec3 axis = vec3_sub(c->ends[1], c->ends[0]);
    double squared = vec3_dot(axis, axis);
    double t = squared > 0 ? saturate(vec3_dot(vec3_sub(point, c->ends[0]), axis) / squared) : 0;
    return vec3_distance(point, vec3_move(c->ends[0], axis, t)) - lerp(c->radii[0], c->radii[1], t);
}

static vec3 any_side(vec3 axis) {
    return vec3_unit(vec3_cross(axis, fabs(axis.x) < 0.7 ? (vec3){1, 0, 0} : (vec3){0, 1, 0}));
}

static double squared_distance_to(const cloud *skin, vec3 point) {
    double least = INFINITY;
    for (int i = 0; i < skin->count; i += PROBE_STRIDE) {
        vec3 offset = vec3_sub(point, skin->points[i]);
        if (vec3_dot(offset, offset) < least) least = vec3_dot(offset, offset);
    }
    return least;
}

// The mean squared distance from the skin of probes that spiral over both caps.
static double straying(const cloud *skin, const fitted_capsule *c) {
    vec3 axis = vec3_unit(vec3_sub(c->ends[1], c->ends[0]));
    if (vec3_length(axis) == 0) axis.y = 1;
    quat golden_turn = quat_about(axis, 137.5 * DEGREE);
    vec3 side = any_side(axis);
    double sum = 0;
    for (int i = 0; i < PROBES; i++, side = quat_rotate(golden_turn, side)) {
        double rise = (2.0 * i + 1) / PROBES - 1;
        vec3 out = vec3_move(vec3_scale(axis, rise), side, sqrt(1 - rise * rise));
        sum += squared_distance_to(skin, vec3_move(c->ends[rise > 0], out, c->radii[rise > 0]));
    }
    return sum / PROBES;
}

static double cost(const cloud *skin, const fitted_capsule *c) {
    double widest = fmax(c->radii[0], c->radii[1]), narrowest = fmin(c->radii[0], c->radii[1]);
    double length = vec3_distance(c->ends[0], c->ends[1]);
    // A steeper cone than this is not the shape that surface_distance measures.
    if (narrowest < 0.3 * widest || widest - narrowest > 0.4 * length) return INFINITY;
    double sum = 0;
    for (int i = 0; i < skin->count; i++) {
        double distance = surface_distance(c, skin->points[i]);
        sum += distance * distance * (distance > 0 ? outside_penalty : 1);
    }
    return sum / (double)skin->count + straying_penalty * straying(skin, c);
}

// By power iteration on the covariance, at right angles to `except`, which may be zero.
static vec3 longest_axis(const cloud *skin, vec3 except) {
    vec3 axis = {0.53, 0.71, 0.46};
    for (int round = 0; round < 24; round++) {
        vec3 sum = {0};
        for (int i = 0; i < skin->count; i++) {
            vec3 offset = vec3_across(vec3_sub(skin->points[i], skin->center), except);
            sum = vec3_move(sum, offset, vec3_dot(offset, axis));
        }
        axis = vec3_unit(sum);
    }
    return axis;
}

static fitted_capsule first_guess(const cloud *skin, vec3 axis) {
    double least = 0, most = 0, radius = 0;
    for (int i = 0; i < skin->count; i++) {
        vec3 offset = vec3_sub(skin->points[i], skin->center);
        least = fmin(least, vec3_dot(offset, axis));
        most = fmax(most, vec3_dot(offset, axis));
        radius += vec3_length(vec3_across(offset, axis)) / (double)skin->count;
    }
    double inset = fmin(radius / 2, (most - least) / 2);
    return (fitted_capsule){
        {vec3_move(skin->center, axis, least + inset), vec3_move(skin->center, axis, most - inset)},
        {radius, radius}};
}

// Changes one of the eight numbers, or past those, both radii.
static fitted_capsule nudged(fitted_capsule c, int number, double step) {
    double *numbers[SHAPE_NUMBERS] = {&c.ends[0].x, &c.ends[0].y, &c.ends[0].z, &c.ends[1].x,
                                      &c.ends[1].y, &c.ends[1].z, &c.radii[0],  &c.radii[1]};
    if (number < SHAPE_NUMBERS) {
        *numbers[number] += step;
    } else {
        c.radii[0] += step;
        c.radii[1] += step;
    }
    return c;
}

// Compass search. Returns the cost.
static double refine(const cloud *skin, fitted_capsule *best) {
    double step = best->radii[0] / 4, finest = step / 64, least = cost(skin, best);
    for (int round = 0; round < MOST_ROUNDS && step > finest; round++) {
        bool improved = false;
        for (int move = 0; move < 2 * (SHAPE_NUMBERS + 1); move++) {
            fitted_capsule tried = nudged(*best, move / 2, move % 2 ? step : -step);
            double tried_cost = cost(skin, &tried);
            if (!(tried_cost < least)) continue;
            *best = tried;
            least = tried_cost;
            improved = true;
        }
        if (!improved) step /= 2;
    }
    return least;
}

fitted_capsule fit_capsule(const vec3 *points, int count, vec3 hint) {
    cloud skin = {.points = points, .count = count};
    for (int i = 0; i < count; i++)
        skin.center = vec3_move(skin.center, points[i], 1 / (double)count);
    vec3 first = longest_axis(&skin, (vec3){0});
    const vec3 axes[] = {vec3_unit(hint), first, vec3_cross(first, longest_axis(&skin, first))};
    fitted_capsule best = {0};
    double least = INFINITY;
    for (int i = 0; i < 3; i++) {
        fitted_capsule tried = first_guess(&skin, axes[i]);
        double tried_cost = refine(&skin, &tried);
        if (!(tried_cost < least)) continue;
        best = tried;
        least = tried_cost;
    }
    return best;
}

double fit_thickness(const vec3 *points, int count, vec3 axis) {
    vec3 side = any_side(axis);
    double thinnest = INFINITY;
    for (int turn = 0; turn < THICKNESS_DIRECTIONS; turn++) {
        vec3 way = quat_rotate(quat_about(axis, HALF_TURN * turn / THICKNESS_DIRECTIONS), side);
        double sum = 0, squares = 0;
        for (int i = 0; i < count; i++) {
            double place = vec3_dot(vec3_sub(points[i], points[0]), way);
            sum += place / (double)count;
            squares += place * place / (double)count;
        }
        // Points round a circle of radius r have a variance of r squared over 2.
        thinnest = fmin(thinnest, sqrt(2 * fmax(squares - sum * sum, 0)));
    }
    return thinnest;
}
