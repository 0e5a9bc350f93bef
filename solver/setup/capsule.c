// The fit minimises the capsule's area plus a charge for each point on its wrong side, in
// proportion to how far. That makes it a quantile, which a buckle or a horn does not inflate. The
// descent is Riedmiller and Braun's Rprop, which needs no scale.
#include "solver/setup/capsule.h"

enum { NUMBERS = 8, ROUNDS = 90, VOLUME_STEPS = 14, FEWEST_TO_SPLIT = 64 };

// Several capsules must save this share of the volume to earn their cost.
static const double least_saving = 0.15;

// A point of cloth inside weighs as much as this share of the skin outside.
static const double cloth_weight = 0.02;

// Adds the slope of `weight` times the point's distance, if it is on the side that `weight`
// charges.
static void add_slope(const capsule *shape, vec3 point, double weight, capsule *slope) {
    double share = capsule_nearest_share(shape, point);
    vec3 out = vec3_sub(point, vec3_lerp(shape->ends[0], shape->ends[1], share));
    double radius = lerp(shape->radii[0], shape->radii[1], share);
    if ((vec3_dot(out, out) - radius * radius) * weight <= 0) return;
    out = vec3_unit(out);
    for (int end = 0; end < 2; end++) {
        double part = weight * (end ? share : 1 - share);
        slope->ends[end] = vec3_move(slope->ends[end], out, -part);
        slope->radii[end] -= part;
    }
}

static capsule slope_of(const capsule_task *task, const capsule *shape) {
    vec3 axis = vec3_sub(shape->ends[1], shape->ends[0]);
    double radius = (shape->radii[0] + shape->radii[1]) / 2;
    vec3 stretch = vec3_scale(vec3_unit(axis), radius / (vec3_length(axis) + 4 * radius));
    capsule slope = {{vec3_scale(stretch, -1), stretch}, {0.5, 0.5}};
    for (uint32_t i = 0; i < task->skin.count; i++)
        add_slope(shape, task->skin.points[i], 1 / (task->leak * task->skin.count), &slope);
    for (uint32_t i = 0; i < task->cloth.count; i++)
        add_slope(shape, task->cloth.points[i], -cloth_weight / task->leak, &slope);
    return slope;
}

// A steeper cone would shed what rests on it.
static void limit_taper(capsule *shape, double least) {
    double *wide = &shape->radii[shape->radii[1] > shape->radii[0]];
    double *narrow = &shape->radii[shape->radii[1] <= shape->radii[0]];
    double excess = *wide - *narrow - 0.3 * vec3_distance(shape->ends[0], shape->ends[1]);
    *wide = fmax(*wide - fmax(excess, 0) / 2, least);
    *narrow = fmax(*narrow + fmax(excess, 0) / 2, 0.35 * *wide);
}

static vec3 center_of(point_cloud cloud) {
    vec3 sum = {0};
    for (uint32_t i = 0; i < cloud.count; i++) sum = vec3_add(sum, cloud.points[i]);
    return vec3_scale(sum, 1.0 / cloud.count);
}

// By power iteration on the covariance, at right angles to `except`, which may be zero.
static vec3 longest_axis(point_cloud cloud, vec3 except) {
    vec3 axis = {0.53, 0.71, 0.46}, center = center_of(cloud);
    for (int round = 0; round < 16; round++) {
        vec3 sum = {0};
        for (uint32_t i = 0; i < cloud.count; i++) {
            vec3 offset = vec3_across(vec3_sub(cloud.points[i], center), except);
            sum = vec3_move(sum, offset, vec3_dot(offset, axis));
        }
        axis = vec3_unit(sum);
    }
    return axis;
}

static capsule first_guess(point_cloud skin, vec3 axis) {
    vec3 center = center_of(skin);
    double least = 0, most = 0, radius = 0;
    for (uint32_t i = 0; i < skin.count; i++) {
        vec3 offset = vec3_sub(skin.points[i], center);
        least = fmin(least, vec3_dot(offset, axis));
        most = fmax(most, vec3_dot(offset, axis));
        radius += vec3_length(vec3_across(offset, axis)) / skin.count;
    }
    radius = fmax(radius, 0.01 * (most - least));
    double inset = fmin(radius / 2, (most - least) / 3);
    return (capsule){
        {vec3_move(center, axis, least + inset), vec3_move(center, axis, most - inset)},
        {radius, radius}};
}

static double *number_of(capsule *shape, int index) {
    double *const numbers[NUMBERS] = {&shape->ends[0].x, &shape->ends[0].y, &shape->ends[0].z,
                                      &shape->ends[1].x, &shape->ends[1].y, &shape->ends[1].z,
                                      &shape->radii[0],  &shape->radii[1]};
    return numbers[index];
}

capsule sinew_fit_capsule(const capsule_task *task) {
    vec3 axis = longest_axis(task->skin, (vec3){0});
    capsule shape =
        first_guess(task->skin, fabs(vec3_dot(axis, task->axis)) > 0.8 ? task->axis : axis);
    double scale = shape.radii[0], steps[NUMBERS], before[NUMBERS] = {0};
    if (!(scale > 0)) return shape;
    for (int i = 0; i < NUMBERS; i++) steps[i] = scale / 16;
    for (int round = 0; round < ROUNDS; round++) {
        capsule slope = slope_of(task, &shape);
        // The charges have corners, at which steps would shrink to nothing too soon.
        double least_step = scale / 50 * (1 - (double)round / ROUNDS);
        for (int i = 0; i < NUMBERS; i++) {
            double now = *number_of(&slope, i);
            steps[i] = now * before[i] < 0 ? fmax(steps[i] / 2, least_step)
                                           : fmin(steps[i] * 1.2, scale / 8);
            if (now != 0) *number_of(&shape, i) -= copysign(steps[i], now);
            before[i] = now;
        }
        limit_taper(&shape, scale / 10);
    }
    return shape;
}

// Of their union, by counting the points of a lattice round `whole`.
static double volume_of(const capsule *shapes, uint32_t count, const capsule *whole) {
    double margin = 1.2 * fmax(whole->radii[0], whole->radii[1]);
    vec3 a = whole->ends[0], b = whole->ends[1];
    vec3 low = {fmin(a.x, b.x) - margin, fmin(a.y, b.y) - margin, fmin(a.z, b.z) - margin};
    vec3 high = {fmax(a.x, b.x) + margin, fmax(a.y, b.y) + margin, fmax(a.z, b.z) + margin};
    double inside = 0;
    for (int cell = 0; cell < VOLUME_STEPS * VOLUME_STEPS * VOLUME_STEPS; cell++) {
        // The R3 sequence of Roberts, which favours no axis.
        vec3 share = {cell * 0.8191725133961645, cell * 0.6710436067037893,
                      cell * 0.5497004779019703};
        vec3 point = {lerp(low.x, high.x, share.x - floor(share.x)),
                      lerp(low.y, high.y, share.y - floor(share.y)),
                      lerp(low.z, high.z, share.z - floor(share.z))};
        uint32_t at = 0;
        while (at < count && capsule_distance(&shapes[at], point) > 0) at++;
        inside += at < count;
    }
    return inside;
}

// Parts the skin by a plane through its middle.
static bool split_task(const capsule_task *task, vec3 normal, capsule_task halves[2]) {
    vec3 center = center_of(task->skin), *points = task->skin.points;
    uint32_t first = 0;
    for (uint32_t i = 0; i < task->skin.count; i++) {
        vec3 point = points[i];
        if (vec3_dot(vec3_sub(point, center), normal) > 0) continue;
        points[i] = points[first];
        points[first++] = point;
    }
    halves[0] = halves[1] = *task;
    halves[0].skin.count = first;
    halves[1].skin = (point_cloud){task->skin.count - first, points + first};
    return first > 0 && first < task->skin.count;
}

static uint32_t split_capsule(const capsule_task *task, capsule whole, capsule *shapes,
                              uint32_t most) {
    shapes[0] = whole;
    if (most < 2 || task->skin.count < FEWEST_TO_SPLIT) return 1;
    vec3 along = vec3_unit(vec3_sub(whole.ends[1], whole.ends[0]));
    const vec3 normals[2] = {along, longest_axis(task->skin, along)};
    double least = (1 - least_saving) * volume_of(&whole, 1, &whole);
    capsule_task halves[2];
    capsule best[2];
    int chosen = -1;
    for (int i = 0; i < 2; i++) {
        if (!split_task(task, normals[i], halves)) continue;
        const capsule pair[2] = {sinew_fit_capsule(&halves[0]), sinew_fit_capsule(&halves[1])};
        double volume = volume_of(pair, 2, &whole);
        if (volume >= least) continue;
        least = volume;
        chosen = i;
        best[0] = pair[0];
        best[1] = pair[1];
    }
    if (chosen < 0 || !split_task(task, normals[chosen], halves)) return 1;
    uint32_t count = split_capsule(&halves[0], best[0], shapes, most / 2);
    return count + split_capsule(&halves[1], best[1], shapes + count, most - most / 2);
}

uint32_t sinew_fit_capsules(const capsule_task *task, capsule *shapes, uint32_t most) {
    return split_capsule(task, sinew_fit_capsule(task), shapes, most);
}
