// Vectors, rotations and affine maps in doubles, for code outside the simulation: set-up, looping,
// files. The simulation uses algebra.h, which has the same type names over wide floats, so a
// source file includes one or the other.
#ifndef SINEW_GEOMETRY_H
#define SINEW_GEOMETRY_H

#include "sinew/definition.h"
#include "solver/math/trigonometry.h"

#include <math.h>

#define DEGREE (HALF_TURN / 180)
#define DEGREES_PER_RADIAN (180 / HALF_TURN)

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
static inline quat quat_mul(quat a, quat b) {
    return (quat){
        a.w * b.x + a.x * b.w + a.y * b.z - a.z * b.y,
        a.w * b.y - a.x * b.z + a.y * b.w + a.z * b.x,
        a.w * b.z + a.x * b.y - a.y * b.x + a.z * b.w,
        a.w * b.w - a.x * b.x - a.y * b.y - a.z * b.z,
    };
}

// Zero becomes the identity.
static inline quat quat_unit(quat q) {
    double length = sqrt(quat_dot(q, q));
    return length > 0 ? quat_scale(q, 1 / length) : QUAT_IDENTITY;
}

static inline vec3 quat_rotate(quat q, vec3 v) {
    vec3 axis = {q.x, q.y, q.z};
    vec3 twice = vec3_scale(vec3_cross(axis, v), 2);
    return vec3_add(vec3_add(v, vec3_scale(twice, q.w)), vec3_cross(axis, twice));
}

// To and from the axis times the angle in radians, which is at most pi on the way out.
static inline vec3 quat_to_turn(quat q) {
    vec3 axis = {q.x, q.y, q.z};
    double sine = vec3_length(axis);
    if (sine == 0) return axis;
    return vec3_scale(axis, copysign(2 * portable_atan2(sine, fabs(q.w)), q.w) / sine);
}

static inline quat quat_from_turn(vec3 turn) {
    double half = vec3_length(turn) / 2;
    vec3 axis = vec3_scale(vec3_unit(turn), portable_sin(half));
    return (quat){axis.x, axis.y, axis.z, portable_cos(half)};
}

// Along the shorter arc.
static inline quat quat_slerp(quat a, quat b, double t) {
    vec3 turn = quat_to_turn(quat_mul(quat_inverse(a), b));
    return quat_mul(a, quat_from_turn(vec3_scale(turn, t)));
}

// In radians.
static inline double quat_angle_between(quat a, quat b) {
    return vec3_length(quat_to_turn(quat_mul(quat_inverse(a), b)));
}

static inline affine affine_from_transform(const sinew_transform *transform) {
    quat q = quat_unit(quat_load(transform->rotation));
    return (affine){
        quat_rotate(q, (vec3){transform->scale[0], 0, 0}),
        quat_rotate(q, (vec3){0, transform->scale[1], 0}),
        quat_rotate(q, (vec3){0, 0, transform->scale[2]}),
        vec3_load(transform->translation),
    };
}

// From 16 numbers, column after column.
static inline affine affine_from_matrix(const float *matrix) {
    return (affine){vec3_load(matrix), vec3_load(matrix + 4), vec3_load(matrix + 8),
                    vec3_load(matrix + 12)};
}

static inline double affine_determinant(affine a) { return vec3_dot(a.x, vec3_cross(a.y, a.z)); }

// The root mean square of its scales, by which the solver scales a radius.
static inline double affine_size(affine a) {
    return sqrt((vec3_dot(a.x, a.x) + vec3_dot(a.y, a.y) + vec3_dot(a.z, a.z)) / 3);
}

// Shepperd's method: start from the largest component. A mirror counts as a negative scale in X.
static inline quat affine_rotation(affine a) {
    vec3 x = vec3_scale(vec3_unit(a.x), affine_determinant(a) < 0 ? -1 : 1);
    vec3 y = vec3_unit(a.y), z = vec3_unit(a.z);
    if (x.x + y.y + z.z > 0)
        return quat_unit((quat){y.z - z.y, z.x - x.z, x.y - y.x, 1 + x.x + y.y + z.z});
    if (x.x > y.y && x.x > z.z)
        return quat_unit((quat){1 + x.x - y.y - z.z, y.x + x.y, z.x + x.z, y.z - z.y});
    if (y.y > z.z) return quat_unit((quat){y.x + x.y, 1 + y.y - x.x - z.z, z.y + y.z, z.x - x.z});
    return quat_unit((quat){z.x + x.z, z.y + y.z, 1 + z.z - x.x - y.y, x.y - y.x});
}

// Drops any shear.
static inline sinew_transform affine_to_transform(affine a) {
    sinew_transform transform;
    double mirror = affine_determinant(a) < 0 ? -1 : 1;
    vec3_store(a.origin, transform.translation);
    quat_store(affine_rotation(a), transform.rotation);
    vec3_store((vec3){mirror * vec3_length(a.x), vec3_length(a.y), vec3_length(a.z)},
               transform.scale);
    return transform;
}

static inline vec3 affine_vector(affine a, vec3 v) {
    return vec3_add(vec3_add(vec3_scale(a.x, v.x), vec3_scale(a.y, v.y)), vec3_scale(a.z, v.z));
}

static inline vec3 affine_point(affine a, vec3 p) {
    return vec3_add(affine_vector(a, p), a.origin);
}

// Applies `b` first.
static inline affine affine_mul(affine a, affine b) {
    return (affine){affine_vector(a, b.x), affine_vector(a, b.y), affine_vector(a, b.z),
                    affine_point(a, b.origin)};
}

// A map that flattens space gives the identity.
static inline affine affine_inverse(affine a) {
    double scale = 1 / affine_determinant(a);
    if (!isfinite(scale)) return AFFINE_IDENTITY;
    vec3 u = vec3_scale(vec3_cross(a.y, a.z), scale);
    vec3 v = vec3_scale(vec3_cross(a.z, a.x), scale);
    vec3 w = vec3_scale(vec3_cross(a.x, a.y), scale);
    affine inverse = {{u.x, v.x, w.x}, {u.y, v.y, w.y}, {u.z, v.z, w.z}, {0, 0, 0}};
    inverse.origin = vec3_scale(affine_vector(inverse, a.origin), -1);
    return inverse;
}

static inline double lerp(double a, double b, double t) { return a + (b - a) * t; }
static inline double saturate(double t) { return fmin(fmax(t, 0), 1); }

// 0 before `from`, 1 after `to`, with no corner at either.
static inline double smooth_step(double from, double to, double value) {
    double t = saturate((value - from) / (to - from));
    return t * t * (3 - 2 * t);
}

// a + b * s
static inline vec3 vec3_move(vec3 a, vec3 b, double s) { return vec3_add(a, vec3_scale(b, s)); }

// What is left of `a` without its part along the unit vector `axis`.
static inline vec3 vec3_across(vec3 a, vec3 axis) { return vec3_move(a, axis, -vec3_dot(a, axis)); }

static inline quat quat_about(vec3 axis, double radians) {
    return quat_from_turn(vec3_scale(axis, radians));
}

// The shortest turn from one direction to another. Opposite ones turn about any axis across them.
static inline quat quat_between(vec3 from, vec3 to) {
    from = vec3_unit(from);
    to = vec3_unit(to);
    vec3 axis = vec3_cross(from, to);
    double w = 1 + vec3_dot(from, to);
    if (w < 1e-12) axis = vec3_cross(from, fabs(from.y) < 0.9 ? (vec3){0, 1, 0} : (vec3){1, 0, 0});
    return quat_unit((quat){axis.x, axis.y, axis.z, w});
}

static inline sinew_transform transform_blend(const sinew_transform *a, const sinew_transform *b,
                                              double t) {
    sinew_transform to;
    vec3_store(vec3_lerp(vec3_load(a->translation), vec3_load(b->translation), t), to.translation);
    quat_store(quat_slerp(quat_load(a->rotation), quat_load(b->rotation), t), to.rotation);
    vec3_store(vec3_lerp(vec3_load(a->scale), vec3_load(b->scale), t), to.scale);
    return to;
}

#endif
