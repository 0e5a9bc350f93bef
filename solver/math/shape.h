// The distance from a point to each convex shape, and where two segments come closest.
#ifndef SINEW_SHAPE_H
#define SINEW_SHAPE_H

#include "solver/math/algebra.h"

typedef enum {
    KIND_ROUND, // a sphere or a capsule
    KIND_TAPERED,
    KIND_HOLLOW, // round, and keeps bones in
    KIND_CYLINDER,
    KIND_BOX,
    KIND_PLANE,
    KIND_MESH,
    KIND_ABSENT,
} collider_kind;

// One collider a lane, as in `obstacle`. For a triangle, the corners are `a`, `b` and `side`.
typedef struct {
    vec3 a, b, side, half_extents;
    wfloat radius, radius_b, kind;
    unsigned kinds; // a bit for each kind that some lane has
} shape;

typedef struct {
    wfloat distance; // negative inside
    vec3 normal;     // zero where there is no way out to prefer
    // The nearest point's share of the motion of `b` and of `side`; the rest is that of `a`.
    wfloat of_b, of_side;
} nearest;

#define KIND_BIT(kind) (1U << (kind))

INLINE wfloat share_along(vec3 offset, vec3 axis) {
    return clamp(dot(offset, axis) / (square(axis) + TINY), 0.0f, 1.0f);
}

typedef struct {
    wfloat first, second;
} closest_shares;

// Along `edge` and along `axis`, where `offset` leads from the start of `axis` to that of `edge`.
// The shares minimise half the squared distance, less each of them times its lean.
INLINE closest_shares closest_leaning(vec3 offset, vec3 edge, vec3 axis, wfloat edge_lean,
                                      wfloat axis_lean) {
    wfloat edge_square = square(edge) + TINY, axis_square = square(axis) + TINY;
    wfloat overlap = dot(edge, axis), on_edge = dot(edge, offset) - edge_lean;
    wfloat on_axis = dot(axis, offset) + axis_lean;
    wfloat per_axis = 1.0f / axis_square, per_edge = 1.0f / edge_square;
    wfloat slant = overlap * per_axis;
    wfloat skew = greater(edge_square - slant * overlap, 1e-6f * edge_square);
    wfloat first = clamp((slant * on_axis - on_edge) / skew, 0.0f, 1.0f);
    wfloat second = clamp((overlap * first + on_axis) * per_axis, 0.0f, 1.0f);
    return (closest_shares){clamp((overlap * second - on_edge) * per_edge, 0.0f, 1.0f), second};
}

INLINE closest_shares closest_between(vec3 offset, vec3 edge, vec3 axis) {
    return closest_leaning(offset, edge, axis, WIDE(0.0f), WIDE(0.0f));
}

INLINE wfloat distance_between(vec3 start, vec3 end, vec3 other_start, vec3 other_end) {
    vec3 offset = sub(start, other_start), edge = sub(end, start),
         axis = sub(other_end, other_start);
    closest_shares shares = closest_between(offset, edge, axis);
    return norm(sub_times(add_times(offset, edge, shares.first), axis, shares.second));
}

INLINE nearest nearest_on_round(const shape *it, vec3 at) {
    vec3 axis = sub(it->b, it->a), offset = sub(at, it->a);
    wfloat axis_square = square(axis) + TINY, along = dot(offset, axis);
    wfloat flare = it->radius_b - it->radius;
    if (it->kinds & ~KIND_BIT(KIND_ROUND)) {
        // On a cone, the nearest sphere lies further towards the thick end.
        wfloat aside = root(greater(square(offset) * axis_square - along * along, 0.0f));
        wfloat slope = greater(axis_square - flare * flare, 1e-12f * axis_square + TINY);
        along = along + aside * flare / root(slope);
    }
    wfloat share = clamp(along / axis_square, 0.0f, 1.0f);
    vec3 away = sub_times(offset, axis, share);
    wfloat length = root(square(away) + TINY), radius = it->radius + flare * share;
    wfloat scale = only(less(1e-4f * radius, length), 1.0f / length);
    return (nearest){length - radius, times(away, scale), share, WIDE(0.0f)};
}

INLINE wfloat sign_of(wfloat value) { return pick(less(value, 0.0f), -1.0f, 1.0f); }

// `beyond` holds the signed distances past up to three faces at right angles. Gives the distance,
// and the normal in the faces' own axes.
INLINE quad past_faces(vec3 beyond) {
    vec3 outside = greater3(beyond, ZERO3);
    wfloat deepest = greater(beyond.x, greater(beyond.y, beyond.z));
    wmask inside = at_most(deepest, 1e-12f), by_x = equal(beyond.x, deepest);
    wmask by_y = equal(beyond.y, deepest) & ~by_x;
    vec3 exit = pick3(by_x, UNIT_X, pick3(by_y, UNIT_Y, UNIT_Z));
    wfloat length = root(square(outside) + TINY);
    return pick4(inside, (quad){exit, deepest}, (quad){times(outside, 1.0f / length), length});
}

static inline nearest nearest_on_cylinder(const shape *it, vec3 at) {
    vec3 axis = sub(it->b, it->a), offset = sub(at, it->a), up = unit(axis);
    wfloat half = 0.5f * norm(axis), height = dot(offset, up) - half;
    vec3 aside = across(offset, up);
    quad past = past_faces((vec3){norm(aside) - it->radius, absolute(height) - half, WIDE(-1e15f)});
    vec3 normal = add_times(with_length(aside, past.v.x), up, past.v.y * sign_of(height));
    return (nearest){past.w, normal, share_along(offset, axis), WIDE(0.0f)};
}

static inline nearest nearest_on_box(const shape *it, vec3 at) {
    mat3 axes = {.x = unit(it->b)};
    axes.y = unit(across(it->side, axes.x));
    axes.z = cross(axes.x, axes.y);
    vec3 local = apply_transposed(axes, sub(at, it->a));
    vec3 signs = {sign_of(local.x), sign_of(local.y), sign_of(local.z)};
    quad past = past_faces(sub(each_times(local, signs), it->half_extents));
    return (nearest){past.w, apply(axes, each_times(past.v, signs)), WIDE(0.0f), WIDE(0.0f)};
}

INLINE nearest nearest_on_plane(const shape *it, vec3 at) {
    vec3 normal = unit(it->b);
    return (nearest){dot(sub(at, it->a), normal), normal, WIDE(0.0f), WIDE(0.0f)};
}

INLINE nearest pick_nearest(wmask mask, nearest a, nearest b) {
    return (nearest){pick(mask, a.distance, b.distance), pick3(mask, a.normal, b.normal),
                     pick(mask, a.of_b, b.of_b), pick(mask, a.of_side, b.of_side)};
}

static inline nearest nearest_on_other(const shape *it, vec3 at, nearest found) {
    if (it->kinds & KIND_BIT(KIND_HOLLOW)) {
        nearest within = {-found.distance, negate(found.normal), found.of_b, found.of_side};
        found = pick_nearest(equal(it->kind, (float)KIND_HOLLOW), within, found);
    }
    if (it->kinds & KIND_BIT(KIND_CYLINDER))
        found =
            pick_nearest(equal(it->kind, (float)KIND_CYLINDER), nearest_on_cylinder(it, at), found);
    if (it->kinds & KIND_BIT(KIND_BOX))
        found = pick_nearest(equal(it->kind, (float)KIND_BOX), nearest_on_box(it, at), found);
    if (it->kinds & KIND_BIT(KIND_PLANE))
        found = pick_nearest(equal(it->kind, (float)KIND_PLANE), nearest_on_plane(it, at), found);
    return found;
}

INLINE nearest nearest_on_shape(const shape *it, vec3 at) {
    nearest found = nearest_on_round(it, at);
    return it->kinds >= KIND_BIT(KIND_HOLLOW) ? nearest_on_other(it, at, found) : found;
}

// The shares of two sides that reach the foot of `offset` in their plane.
typedef struct {
    wfloat of_b, of_side;
    wmask inside;
} triangle_foot;

INLINE triangle_foot foot_on_triangle(vec3 offset, vec3 to_b, vec3 to_side) {
    vec3 face = cross(to_b, to_side);
    wfloat area = square(face);
    face = times(face, 1.0f / (area + TINY));
    wfloat of_b = dot(cross(offset, to_side), face), of_side = dot(cross(to_b, offset), face);
    wmask proper = less(1e-10f * square(to_b) * square(to_side) + TINY, area);
    // The slack closes the cracks that rounding would leave between neighbours.
    return (triangle_foot){of_b, of_side,
                           proper & less(-1e-5f, lesser(of_b, of_side)) &
                               less(of_b + of_side, 1.00001f)};
}

// The distance is never negative: a triangle has two sides.
static inline nearest nearest_on_triangle(const shape *it, vec3 at) {
    vec3 offset = sub(at, it->a), to_b = sub(it->b, it->a), to_side = sub(it->side, it->a);
    vec3 third = sub(to_side, to_b), from_b = sub(offset, to_b);
    wfloat on_b = share_along(offset, to_b), on_side = share_along(offset, to_side);
    wfloat on_third = share_along(from_b, third);
    nearest edges[3] = {
        {WIDE(0.0f), sub_times(offset, to_b, on_b), on_b, WIDE(0.0f)},
        {WIDE(0.0f), sub_times(offset, to_side, on_side), WIDE(0.0f), on_side},
        {WIDE(0.0f), sub_times(from_b, third, on_third), 1.0f - on_third, on_third},
    };
    for (int i = 0; i < 3; i++) edges[i].distance = square(edges[i].normal);
    nearest found = pick_nearest(less(edges[1].distance, edges[0].distance), edges[1], edges[0]);
    found = pick_nearest(less(edges[2].distance, found.distance), edges[2], found);
    found.distance = root(found.distance + TINY);
    found.normal = times(found.normal, 1.0f / found.distance);
    triangle_foot foot = foot_on_triangle(offset, to_b, to_side);
    vec3 face = unit(cross(to_b, to_side));
    wfloat height = dot(offset, face);
    nearest above = {absolute(height), times(face, sign_of(height)), foot.of_b, foot.of_side};
    return pick_nearest(foot.inside, above, found);
}

// Where along `edge` it passes through the triangle; negative if it does not.
static inline wfloat crossing_of_triangle(const shape *it, vec3 start, vec3 edge) {
    vec3 offset = sub(start, it->a), to_b = sub(it->b, it->a), to_side = sub(it->side, it->a);
    vec3 face = cross(to_b, to_side);
    wfloat near = dot(offset, face), far = dot(add(offset, edge), face);
    wmask straddles = less(near, 0.0f) ^ less(far, 0.0f);
    if (!any(straddles)) return WIDE(-1.0f);
    wfloat share = near / (near - far);
    wmask inside = foot_on_triangle(add_times(offset, edge, share), to_b, to_side).inside;
    return pick(straddles & inside, share, -1.0f);
}

#endif
