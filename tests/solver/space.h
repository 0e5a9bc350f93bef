// Vectors and frames in doubles. They share no code with the solver, which they judge.
#ifndef SINEW_TESTS_SPACE_H
#define SINEW_TESTS_SPACE_H

#include "sinew/definition.h"

#include <math.h>

#define DEGREE (M_PI / 180)
#define V(x, y, z) ((vec){x, y, z})

typedef struct {
    double x, y, z;
} vec;

typedef struct {
    vec x, y, z, origin;
} space;

static inline vec plus(vec a, vec b) { return V(a.x + b.x, a.y + b.y, a.z + b.z); }
static inline vec minus(vec a, vec b) { return V(a.x - b.x, a.y - b.y, a.z - b.z); }
static inline vec scaled(vec a, double by) { return V(a.x * by, a.y * by, a.z * by); }
static inline vec mix(vec a, vec b, double share) { return plus(a, scaled(minus(b, a), share)); }
static inline double inner(vec a, vec b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
static inline double length(vec a) { return sqrt(inner(a, a)); }
static inline double distance(vec a, vec b) { return length(minus(a, b)); }
static inline vec direction(vec a) { return scaled(a, 1 / length(a)); }
static inline vec get(const float *at) { return V(at[0], at[1], at[2]); }

static inline vec outer(vec a, vec b) {
    return V(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x);
}

static inline double degrees_between(vec a, vec b) {
    return atan2(length(outer(a, b)), inner(a, b)) / DEGREE;
}

static inline void set(float *at, vec value) {
    at[0] = (float)value.x;
    at[1] = (float)value.y;
    at[2] = (float)value.z;
}

static inline void set_turn(float rotation[4], vec axis, double degrees) {
    set(rotation, scaled(direction(axis), sin(degrees * DEGREE / 2)));
    rotation[3] = (float)cos(degrees * DEGREE / 2);
}

static inline double turns_inner(const float a[4], const float b[4]) {
    return inner(get(a), get(b)) + (double)a[3] * b[3];
}

static inline vec turned(const float rotation[4], vec a) {
    vec axis = get(rotation), twice = scaled(outer(axis, a), 2 / turns_inner(rotation, rotation));
    return plus(a, plus(scaled(twice, rotation[3]), outer(axis, twice)));
}

static inline vec vector_from(space in, vec a) {
    return plus(scaled(in.x, a.x), plus(scaled(in.y, a.y), scaled(in.z, a.z)));
}

static inline vec point_from(space in, vec a) { return plus(in.origin, vector_from(in, a)); }

static inline vec vector_into(space in, vec a) {
    vec rows[3] = {outer(in.y, in.z), outer(in.z, in.x), outer(in.x, in.y)};
    return scaled(V(inner(rows[0], a), inner(rows[1], a), inner(rows[2], a)),
                  1 / inner(in.x, rows[0]));
}

static inline vec point_into(space in, vec a) { return vector_into(in, minus(a, in.origin)); }

static inline space world_space(void) {
    return (space){{1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {0, 0, 0}};
}

static inline space child_space(space parent, const sinew_transform *local) {
    return (space){vector_from(parent, turned(local->rotation, V(local->scale[0], 0, 0))),
                   vector_from(parent, turned(local->rotation, V(0, local->scale[1], 0))),
                   vector_from(parent, turned(local->rotation, V(0, 0, local->scale[2]))),
                   point_from(parent, get(local->translation))};
}

static inline vec nearest_on_segment(vec a, vec b, vec at) {
    vec axis = minus(b, a);
    return mix(a, b, fmin(1, fmax(0, inner(minus(at, a), axis) / (inner(axis, axis) + 1e-300))));
}

#endif
