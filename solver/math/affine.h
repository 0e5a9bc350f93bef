// A bone's place in the world, for scalar code. The origin is in doubles, so that a rig far from
// the world's centre keeps its precision.
#ifndef SINEW_AFFINE_H
#define SINEW_AFFINE_H

#include "sinew/definition.h"
#include "solver/math/algebra.h"
#include "solver/math/tree.h"

_Static_assert(WIDTH == 1, "scalar code only");

typedef struct {
    double x, y, z;
} point;

typedef struct {
    mat3 linear;
    point origin;
} affine;

#define WORLD ((affine){IDENTITY, {0, 0, 0}})

INLINE void store3(float *at, vec3 value) { store_lane3(at, value, 0); }
INLINE float4 as_float4(vec3 a) { return (float4){a.x, a.y, a.z, 0}; }
INLINE void store4(float *at, quad value) { memcpy(at, &value, sizeof value); }
INLINE point load_point(const double *at) { return (point){at[0], at[1], at[2]}; }
INLINE point as_point(vec3 a) { return (point){a.x, a.y, a.z}; }

INLINE void store_point(double *at, point value) {
    at[0] = value.x;
    at[1] = value.y;
    at[2] = value.z;
}

INLINE vec3 offset_from(point a, point base) {
    return (vec3){(float)(a.x - base.x), (float)(a.y - base.y), (float)(a.z - base.z)};
}

INLINE float4 offset_float4(const double *a, const double *base) {
    return (float4){(float)(a[0] - base[0]), (float)(a[1] - base[1]), (float)(a[2] - base[2]), 0};
}

INLINE point place_point(affine frame, point a) {
    mat3 m = frame.linear;
    return (point){frame.origin.x + (m.x.x * a.x + m.y.x * a.y + m.z.x * a.z),
                   frame.origin.y + (m.x.y * a.x + m.y.y * a.y + m.z.y * a.z),
                   frame.origin.z + (m.x.z * a.x + m.y.z * a.y + m.z.z * a.z)};
}

INLINE point place(affine frame, const float *at) {
    return place_point(frame, as_point(load3(at)));
}

INLINE mat3 linear_part(const sinew_transform *local) {
    return scale_columns(turn_matrix(as_rotation(load4(local->rotation))), load3(local->scale));
}

INLINE affine child_frame(affine parent, const sinew_transform *local) {
    return (affine){product(parent.linear, linear_part(local)), place(parent, local->translation)};
}

INLINE void store_columns(float *at, mat3 m) {
    store3(at, m.x);
    store3(at + 4, m.y);
    store3(at + 8, m.z);
}

#endif
