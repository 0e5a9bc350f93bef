// Simple shapes that fit points on a surface.
#ifndef SINEW_CLI_SETUP_FIT_H
#define SINEW_CLI_SETUP_FIT_H

#include "solver/math/geometry.h"

typedef struct {
    vec3 ends[2];
    double radii[2];
} fitted_capsule;

// A tapered capsule that hugs the points and leaves few outside. `hint` is a likely axis, or zero.
fitted_capsule fit_capsule(const vec3 *points, int count, vec3 hint);

// Half the thickness of the points across the unit vector `axis`, the way they are thinnest.
double fit_thickness(const vec3 *points, int count, vec3 axis);

#endif
