// Vectors, rotations and affine maps, in doubles.
#ifndef SINEW_CLI_GEOMETRY_H
#define SINEW_CLI_GEOMETRY_H

#include "sinew/definition.h"

#include <math.h>

#define DEGREES_PER_RADIAN (180 / M_PI)

typedef struct {
    double x, y, z;
} vec3;

typedef struct {
    double x, y, z, w;
} quat;

// The images of the axes and of the origin.
typedef struct {
    vec3 x, y, z, origin;
} affine;

#define QUAT_IDENTITY ((quat){0, 0, 0, 1})
#define AFFINE_IDENTITY ((affine){{1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {0, 0, 0}})

static inline vec3 vec3_load(const float *v) { return (vec3){v[0], v[1], v[2]}; }
static inline void vec3_store(vec3 v, float *to) {
    to[0] = (float)v.x;
    to[1] = (float)v.y;
    to[2] = (float)v.z;
}
static inline vec3 vec3_add(vec3 a, vec3 b) { return (vec3){a.x + b.x, a.y + b.y, a.z + b.z}; }
static inline vec3 vec3_sub(vec3 a, vec3 b) { return (vec3){a.x - b.x, a.y - b.y, a.z - b.z}; }
static inline vec3 vec3_scale(vec3 v, double s) { return (vec3){v.x * s, v.y * s, v.z * s}; }
static inline double vec3_dot(vec3 a, vec3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
static inline vec3 vec3_cross(vec3 a, vec3 b) {
    return (vec3){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}
static inline double vec3_length(vec3 v) { return sqrt(vec3_dot(v, v)); }
static inline double vec3_distance(vec3 a, vec3 b) { return vec3_length(vec3_sub(a, b)); }
static inline vec3 vec3_lerp(vec3 a, vec3 b, double t) {
    return vec3_add(a, vec3_scale(vec3_sub(b, a), t));
}
// Zero stays zero.
static inline vec3 vec3_unit(vec3 v) {
    double length = vec3_length(v);
    return length > 0 ? vec3_scale(v, 1 / length) : v;
}

static inline quat quat_load(const float *q) { return (quat){q[0], q[1], q[2], q[3]}; }
static inline void quat_store(quat q, float *to) {
    vec3_store((vec3){q.x, q.y, q.z}, to);
    to[3] = (float)q.w;
}
static inline quat quat_inverse(quat q) { return (quat){-q.x, -q.y, -q.z, q.w}; }
static inline quat quat_scale(quat q, double s) {
    return (quat){q.x * s, q.y * s, q.z * s, q.w * s};
}
static inline double quat_dot(quat a, quat b) {
    return a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w;
}

// Turns by `b` first.
quat quat_mul(quat a, quat b);
// Zero becomes the identity.
quat quat_unit(quat q);
vec3 quat_rotate(quat q, vec3 v);
// Along the shorter arc.
quat quat_slerp(quat a, quat b, double t);
// To and from the axis times the angle in radians, which is at most pi on the way out.
vec3 quat_to_turn(quat q);
quat quat_from_turn(vec3 turn);
// In radians.
double quat_angle_between(quat a, quat b);

affine affine_from_transform(const sinew_transform *transform);
// From 16 numbers, column after column.
affine affine_from_matrix(const float *matrix);
// Drops any shear.
sinew_transform affine_to_transform(affine a);
quat affine_rotation(affine a);
// The root mean square of its scales, by which the solver scales a radius.
double affine_size(affine a);
// Applies `b` first.
affine affine_mul(affine a, affine b);
// A map that flattens space gives the identity.
affine affine_inverse(affine a);
vec3 affine_vector(affine a, vec3 v);
vec3 affine_point(affine a, vec3 p);

#endif
