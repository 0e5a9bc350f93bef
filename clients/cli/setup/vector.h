// Shorthands for shaping and fitting.
#ifndef SINEW_CLI_SETUP_VECTOR_H
#define SINEW_CLI_SETUP_VECTOR_H

#include "clients/assets/geometry.h"

#define HALF_TURN M_PI
#define FULL_TURN (2 * M_PI)
#define DEGREE (M_PI / 180)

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

#endif
