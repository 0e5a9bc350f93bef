// Vectors, quaternions and matrices over the wide type.
#ifndef SINEW_ALGEBRA_H
#define SINEW_ALGEBRA_H

#include "solver/math/wide.h"

// Keeps a divisor above zero. Far below the square of any usable length, and no denormal.
#define TINY 1e-30f
#define FAR 1e30f
#define PI 3.14159265f

#define ZERO3 ((vec3){WIDE(0.0f), WIDE(0.0f), WIDE(0.0f)})
#define UNIT_X ((vec3){WIDE(1.0f), WIDE(0.0f), WIDE(0.0f)})
#define UNIT_Y ((vec3){WIDE(0.0f), WIDE(1.0f), WIDE(0.0f)})
#define UNIT_Z ((vec3){WIDE(0.0f), WIDE(0.0f), WIDE(1.0f)})
#define NO_TURN ((quad){ZERO3, WIDE(1.0f)})
#define IDENTITY ((mat3){UNIT_X, UNIT_Y, UNIT_Z})

// Columns.
typedef struct {
    vec3 x, y, z;
} mat3;

typedef struct {
    wfloat xx, yy, zz, xy, xz, yz;
} sym3;

INLINE vec3 load3(const float *at) { return (vec3){WIDE(at[0]), WIDE(at[1]), WIDE(at[2])}; }
INLINE quad load4(const float *at) { return (quad){load3(at), WIDE(at[3])}; }

// Columns padded to four floats, as kernels gather them.
INLINE mat3 load_columns(const float *at) {
    return (mat3){load3(at), load3(at + 4), load3(at + 8)};
}

INLINE void store_lane3(float *at, vec3 value, unsigned lane) {
    at[0] = LANE(value.x, lane);
    at[1] = LANE(value.y, lane);
    at[2] = LANE(value.z, lane);
}

INLINE float4 lane_float4(vec3 value, unsigned lane) {
    return (float4){LANE(value.x, lane), LANE(value.y, lane), LANE(value.z, lane), 0};
}

INLINE void set_lane3(vec3 *value, unsigned lane, float4 to) {
    LANE(value->x, lane) = to[0];
    LANE(value->y, lane) = to[1];
    LANE(value->z, lane) = to[2];
}

INLINE vec3 as_vec3(float4 a) { return (vec3){WIDE(a[0]), WIDE(a[1]), WIDE(a[2])}; }

INLINE vec3 spread3(vec3 value, unsigned lane) {
    return (vec3){WIDE(LANE(value.x, lane)), WIDE(LANE(value.y, lane)), WIDE(LANE(value.z, lane))};
}

INLINE vec3 add(vec3 a, vec3 b) { return (vec3){a.x + b.x, a.y + b.y, a.z + b.z}; }
INLINE vec3 sub(vec3 a, vec3 b) { return (vec3){a.x - b.x, a.y - b.y, a.z - b.z}; }
INLINE vec3 negate(vec3 a) { return (vec3){-a.x, -a.y, -a.z}; }
INLINE vec3 each_times(vec3 a, vec3 b) { return (vec3){a.x * b.x, a.y * b.y, a.z * b.z}; }
INLINE vec3 wide_times(vec3 a, wfloat s) { return (vec3){a.x * s, a.y * s, a.z * s}; }
#define times(a, s) wide_times(a, WIDE(s))
#define add_times(a, b, s) add(a, times(b, s))
#define sub_times(a, b, s) sub(a, times(b, s))

INLINE wfloat dot(vec3 a, vec3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
INLINE wfloat square(vec3 a) { return dot(a, a); }
INLINE wfloat norm(vec3 a) { return root(dot(a, a)); }
INLINE vec3 lerp(vec3 a, vec3 b, wfloat t) { return add_times(a, sub(b, a), t); }

INLINE vec3 cross(vec3 a, vec3 b) {
    return (vec3){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

// Zero stays zero.
INLINE vec3 with_length(vec3 a, wfloat length) { return times(a, length / root(square(a) + TINY)); }
INLINE vec3 unit(vec3 a) { return with_length(a, WIDE(1.0f)); }

// The part of `a` across a unit normal.
INLINE vec3 across(vec3 a, vec3 normal) { return sub_times(a, normal, dot(a, normal)); }

INLINE vec3 pick3(wmask mask, vec3 a, vec3 b) {
    return (vec3){pick(mask, a.x, b.x), pick(mask, a.y, b.y), pick(mask, a.z, b.z)};
}

INLINE vec3 only3(wmask mask, vec3 a) {
    return (vec3){only(mask, a.x), only(mask, a.y), only(mask, a.z)};
}

INLINE vec3 snap3(vec3 a, wfloat tiny) {
    return (vec3){snap(a.x, tiny), snap(a.y, tiny), snap(a.z, tiny)};
}

INLINE vec3 lesser3(vec3 a, vec3 b) {
    return (vec3){lesser(a.x, b.x), lesser(a.y, b.y), lesser(a.z, b.z)};
}

INLINE vec3 greater3(vec3 a, vec3 b) {
    return (vec3){greater(a.x, b.x), greater(a.y, b.y), greater(a.z, b.z)};
}

INLINE vec3 all3(wfloat value) { return (vec3){value, value, value}; }

INLINE wmask at_most3(vec3 a, vec3 b) {
    return at_most(a.x, b.x) & at_most(a.y, b.y) & at_most(a.z, b.z);
}

// Some unit vector at a right angle to `a`.
INLINE vec3 perpendicular(vec3 a) {
    wmask upright = less(a.x * a.x, a.y * a.y + a.z * a.z);
    vec3 result = cross(a, pick3(upright, UNIT_X, UNIT_Y));
    return pick3(less(TINY, square(result)), unit(result), UNIT_Z);
}

INLINE wfloat quad_dot(quad a, quad b) { return dot(a.v, b.v) + a.w * b.w; }
INLINE quad quad_times(quad a, wfloat s) { return (quad){times(a.v, s), a.w * s}; }
INLINE quad conjugate(quad a) { return (quad){negate(a.v), a.w}; }
INLINE quad quad_unit(quad a) { return quad_times(a, 1.0f / root(quad_dot(a, a))); }

INLINE quad pick4(wmask mask, quad a, quad b) {
    return (quad){pick3(mask, a.v, b.v), pick(mask, a.w, b.w)};
}

// The rotation that a client's quaternion stands for; none if it has no usable length.
INLINE quad as_rotation(quad a) {
    wfloat size = quad_dot(a, a);
    // Most have unit length but for rounding, which one step of Newton's method removes.
    quad refined = quad_times(a, 1.5f - 0.5f * size);
    wmask is_unit = less(absolute(size - 1.0f), 1e-4f);
    if (!any(~is_unit)) return refined;
    a = pick4(less(TINY, size) & less(size, FAR), quad_times(a, 1.0f / root(size)), NO_TURN);
    return pick4(is_unit, refined, a);
}

// The same rotation, with the sign that is nearer to `like`.
INLINE quad signed_like(quad a, quad like) {
    return quad_times(a, pick(less(quad_dot(a, like), 0.0f), -1.0f, 1.0f));
}

// From `a` at 0 to `b` at 1, the short way.
INLINE quad quad_blend(quad a, quad b, wfloat t) {
    a = signed_like(a, b);
    return quad_unit((quad){lerp(a.v, b.v, t), a.w + (b.w - a.w) * t});
}

INLINE quad compose(quad a, quad b) {
    return (quad){add(add_times(times(b.v, a.w), a.v, b.w), cross(a.v, b.v)),
                  a.w * b.w - dot(a.v, b.v)};
}

INLINE vec3 rotate(quad q, vec3 a) {
    vec3 twice = cross(add(q.v, q.v), a);
    return add(add_times(a, twice, q.w), cross(q.v, twice));
}

// The shortest turn between two vectors whose lengths multiply to `lengths`; not of unit length.
INLINE quad arc(vec3 from, vec3 to, wfloat lengths) {
    quad result = {cross(from, to), lengths + dot(from, to)};
    wmask opposed = at_most(result.w, 1e-6f * lengths);
    if (any(opposed)) result = pick4(opposed, (quad){perpendicular(from), WIDE(0.0f)}, result);
    return result;
}

// For a quaternion whose squared length is 2 / `twice_inverse`.
INLINE mat3 scaled_turn_matrix(quad q, wfloat twice_inverse) {
    vec3 s = times(q.v, twice_inverse), own = each_times(q.v, s), w = times(s, q.w);
    wfloat xy = q.v.x * s.y, xz = q.v.x * s.z, yz = q.v.y * s.z;
    return (mat3){{1.0f - (own.y + own.z), xy + w.z, xz - w.y},
                  {xy - w.z, 1.0f - (own.x + own.z), yz + w.x},
                  {xz + w.y, yz - w.x, 1.0f - (own.x + own.y)}};
}

INLINE mat3 turn_matrix(quad q) { return scaled_turn_matrix(q, WIDE(2.0f)); }

INLINE vec3 apply(mat3 m, vec3 a) {
    return add_times(add_times(times(m.x, a.x), m.y, a.y), m.z, a.z);
}
INLINE vec3 apply_transposed(mat3 m, vec3 a) {
    return (vec3){dot(m.x, a), dot(m.y, a), dot(m.z, a)};
}
INLINE mat3 product(mat3 a, mat3 b) { return (mat3){apply(a, b.x), apply(a, b.y), apply(a, b.z)}; }
INLINE wfloat determinant(mat3 m) { return dot(m.x, cross(m.y, m.z)); }

INLINE mat3 scale_columns(mat3 m, vec3 s) {
    return (mat3){times(m.x, s.x), times(m.y, s.y), times(m.z, s.z)};
}

INLINE mat3 unit_columns(mat3 m) { return (mat3){unit(m.x), unit(m.y), unit(m.z)}; }

INLINE mat3 matrix_difference(mat3 a, mat3 b) {
    return (mat3){sub(a.x, b.x), sub(a.y, b.y), sub(a.z, b.z)};
}

INLINE mat3 transposed(mat3 m) {
    return (mat3){{m.x.x, m.y.x, m.z.x}, {m.x.y, m.y.y, m.z.y}, {m.x.z, m.y.z, m.z.z}};
}

// Not finite where `m` has none.
INLINE mat3 inverse(mat3 m) {
    mat3 cofactors = {cross(m.y, m.z), cross(m.z, m.x), cross(m.x, m.y)};
    return transposed(scale_columns(cofactors, all3(1.0f / dot(m.x, cofactors.x))));
}

// What `m` maps to `a`.
INLINE vec3 unapply(mat3 m, vec3 a) {
    mat3 cofactors = {cross(m.y, m.z), cross(m.z, m.x), cross(m.x, m.y)};
    return times(apply_transposed(cofactors, a), 1.0f / dot(m.x, cofactors.x));
}

// The uniform scale that is nearest to `m`.
INLINE wfloat size_of(mat3 m) {
    return root((square(m.x) + square(m.y) + square(m.z)) * (1.0f / 3));
}

// Flattened to a plane, a line or a point, or out of float's range.
INLINE wmask has_no_volume(wfloat volume, wfloat size) {
    return ~less(1e-6f * size * size * size + TINY, absolute(volume));
}

INLINE wmask is_flat(mat3 m, wfloat size) { return has_no_volume(determinant(m), size); }

INLINE mat3 pick_matrix(wmask mask, mat3 a, mat3 b) {
    return (mat3){pick3(mask, a.x, b.x), pick3(mask, a.y, b.y), pick3(mask, a.z, b.z)};
}

// Exactly `now` where nothing is `left` of the way from `before`.
INLINE vec3 rewind3(vec3 now, vec3 before, wfloat left) { return lerp(now, before, left); }

INLINE mat3 rewind_matrix(mat3 now, mat3 before, wfloat left) {
    return (mat3){rewind3(now.x, before.x, left), rewind3(now.y, before.y, left),
                  rewind3(now.z, before.z, left)};
}

// How far an arc stands off its chord, as a share of that at its middle, with `left` of it to go.
#define ARC_HEIGHT(left) (4.0f * (left) * (1.0f - (left)))

// The point of an arc that ends at `end`, with `left` of it to go. `bulge` leads from the middle of
// its `chord` to its own.
INLINE vec3 rewind_arc(vec3 end, vec3 chord, vec3 bulge, wfloat left) {
    return add_times(sub_times(end, chord, left), bulge, ARC_HEIGHT(left));
}

// Shepperd's method: from the largest of the four parts, which is the best conditioned.
static inline quad rotation_of(mat3 m) {
    wfloat trace = m.x.x + m.y.y + m.z.z;
    vec3 odd = {m.y.z - m.z.y, m.z.x - m.x.z, m.x.y - m.y.x},
         even = {m.y.z + m.z.y, m.z.x + m.x.z, m.x.y + m.y.x};
    const quad choices[4] = {{odd, 1.0f + trace},
                             {{1.0f + 2.0f * m.x.x - trace, even.z, even.y}, odd.x},
                             {{even.z, 1.0f + 2.0f * m.y.y - trace, even.x}, odd.y},
                             {{even.y, even.x, 1.0f + 2.0f * m.z.z - trace}, odd.z}};
    quad best = choices[0];
    for (int i = 1; i < 4; i++)
        best =
            pick4(less(quad_dot(best, best), quad_dot(choices[i], choices[i])), choices[i], best);
    return as_rotation(best);
}

INLINE vec3 sym_apply(sym3 m, vec3 a) {
    return (vec3){m.xx * a.x + m.xy * a.y + m.xz * a.z, m.xy * a.x + m.yy * a.y + m.yz * a.z,
                  m.xz * a.x + m.yz * a.y + m.zz * a.z};
}

INLINE sym3 sym_diagonal(wfloat value) {
    return (sym3){value, value, value, WIDE(0.0f), WIDE(0.0f), WIDE(0.0f)};
}

INLINE sym3 sym_add(sym3 a, sym3 b) {
    return (sym3){a.xx + b.xx, a.yy + b.yy, a.zz + b.zz, a.xy + b.xy, a.xz + b.xz, a.yz + b.yz};
}

INLINE sym3 sym_times(sym3 m, wfloat s) {
    return (sym3){m.xx * s, m.yy * s, m.zz * s, m.xy * s, m.xz * s, m.yz * s};
}

INLINE sym3 sym_add_diagonal(sym3 m, wfloat value) {
    return (sym3){m.xx + value, m.yy + value, m.zz + value, m.xy, m.xz, m.yz};
}

// For parallel vectors.
INLINE sym3 sym_outer(vec3 a, vec3 b) {
    return (sym3){a.x * b.x, a.y * b.y, a.z * b.z, a.x * b.y, a.x * b.z, a.y * b.z};
}

#endif
