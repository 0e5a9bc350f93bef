// Tapered capsules, and how to wrap one round points.
#ifndef SINEW_SETUP_CAPSULE_H
#define SINEW_SETUP_CAPSULE_H

#include "solver/math/geometry.h"

typedef struct {
    vec3 ends[2];
    double radii[2];
} capsule;

typedef struct {
    uint32_t count;
    vec3 *points;
} point_cloud;

typedef struct {
    point_cloud skin;  // to enclose
    point_cloud cloth; // to keep outside, even at the skin's cost
    double leak;       // the share of the skin that may stay outside
    vec3 axis;         // the bone's direction, to start from
} capsule_task;

// The smallest that does the task. The skin must have a point.
capsule sinew_fit_capsule(const capsule_task *task);

// Fills `shapes` with up to `most` that do it in clearly less room than one, and returns how many.
// It reorders the skin.
uint32_t sinew_fit_capsules(const capsule_task *task, capsule *shapes, uint32_t most);

// How far along the axis the point lies, from 0 to 1.
static inline double capsule_share(const capsule *shape, vec3 point) {
    vec3 axis = vec3_sub(shape->ends[1], shape->ends[0]);
    double along = vec3_dot(vec3_sub(point, shape->ends[0]), axis), squared = vec3_dot(axis, axis);
    return along <= 0 ? 0 : along >= squared ? 1 : along / squared;
}

// The share at which the capsule's surface is nearest, which a taper moves towards the wide end.
static inline double capsule_nearest_share(const capsule *shape, vec3 point) {
    vec3 axis = vec3_sub(shape->ends[1], shape->ends[0]), offset = vec3_sub(point, shape->ends[0]);
    double squared = vec3_dot(axis, axis), taper = shape->radii[1] - shape->radii[0];
    if (!(squared > taper * taper)) return taper > 0;
    double along = vec3_dot(offset, axis);
    double across = fmax(vec3_dot(offset, offset) * squared - along * along, 0);
    return saturate((along + taper * sqrt(across / (squared - taper * taper))) / squared);
}

// Negative inside.
static inline double capsule_distance(const capsule *shape, vec3 point) {
    double share = capsule_nearest_share(shape, point);
    return vec3_distance(point, vec3_lerp(shape->ends[0], shape->ends[1], share)) -
           lerp(shape->radii[0], shape->radii[1], share);
}

#endif
