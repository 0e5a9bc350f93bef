#include "clients/assets/geometry.h"

quat quat_mul(quat a, quat b) {
    return (quat){
        a.w * b.x + a.x * b.w + a.y * b.z - a.z * b.y,
        a.w * b.y - a.x * b.z + a.y * b.w + a.z * b.x,
        a.w * b.z + a.x * b.y - a.y * b.x + a.z * b.w,
        a.w * b.w - a.x * b.x - a.y * b.y - a.z * b.z,
    };
}

quat quat_unit(quat q) {
    double length = sqrt(quat_dot(q, q));
    return length > 0 ? quat_scale(q, 1 / length) : QUAT_IDENTITY;
}

vec3 quat_rotate(quat q, vec3 v) {
    vec3 axis = {q.x, q.y, q.z};
    vec3 twice = vec3_scale(vec3_cross(axis, v), 2);
    return vec3_add(vec3_add(v, vec3_scale(twice, q.w)), vec3_cross(axis, twice));
}

vec3 quat_to_turn(quat q) {
    vec3 axis = {q.x, q.y, q.z};
    double sine = vec3_length(axis);
    if (sine == 0) return axis;
    return vec3_scale(axis, copysign(2 * atan2(sine, fabs(q.w)), q.w) / sine);
}

quat quat_from_turn(vec3 turn) {
    double half = vec3_length(turn) / 2;
    vec3 axis = vec3_scale(vec3_unit(turn), sin(half));
    return (quat){axis.x, axis.y, axis.z, cos(half)};
}

quat quat_slerp(quat a, quat b, double t) {
    vec3 turn = quat_to_turn(quat_mul(quat_inverse(a), b));
    return quat_mul(a, quat_from_turn(vec3_scale(turn, t)));
}

double quat_angle_between(quat a, quat b) {
    return vec3_length(quat_to_turn(quat_mul(quat_inverse(a), b)));
}

affine affine_from_transform(const sinew_transform *transform) {
    quat q = quat_unit(quat_load(transform->rotation));
    return (affine){
        quat_rotate(q, (vec3){transform->scale[0], 0, 0}),
        quat_rotate(q, (vec3){0, transform->scale[1], 0}),
        quat_rotate(q, (vec3){0, 0, transform->scale[2]}),
        vec3_load(transform->translation),
    };
}

affine affine_from_matrix(const float *matrix) {
    return (affine){vec3_load(matrix), vec3_load(matrix + 4), vec3_load(matrix + 8),
                    vec3_load(matrix + 12)};
}

static double determinant(affine a) { return vec3_dot(a.x, vec3_cross(a.y, a.z)); }

double affine_size(affine a) {
    return sqrt((vec3_dot(a.x, a.x) + vec3_dot(a.y, a.y) + vec3_dot(a.z, a.z)) / 3);
}

// Shepperd's method: start from the largest component. A mirror counts as a negative scale in X.
quat affine_rotation(affine a) {
    vec3 x = vec3_scale(vec3_unit(a.x), determinant(a) < 0 ? -1 : 1);
    vec3 y = vec3_unit(a.y), z = vec3_unit(a.z);
    if (x.x + y.y + z.z > 0)
        return quat_unit((quat){y.z - z.y, z.x - x.z, x.y - y.x, 1 + x.x + y.y + z.z});
    if (x.x > y.y && x.x > z.z)
        return quat_unit((quat){1 + x.x - y.y - z.z, y.x + x.y, z.x + x.z, y.z - z.y});
    if (y.y > z.z) return quat_unit((quat){y.x + x.y, 1 + y.y - x.x - z.z, z.y + y.z, z.x - x.z});
    return quat_unit((quat){z.x + x.z, z.y + y.z, 1 + z.z - x.x - y.y, x.y - y.x});
}

sinew_transform affine_to_transform(affine a) {
    sinew_transform transform;
    double mirror = determinant(a) < 0 ? -1 : 1;
    vec3_store(a.origin, transform.translation);
    quat_store(affine_rotation(a), transform.rotation);
    vec3_store((vec3){mirror * vec3_length(a.x), vec3_length(a.y), vec3_length(a.z)},
               transform.scale);
    return transform;
}

vec3 affine_vector(affine a, vec3 v) {
    return vec3_add(vec3_add(vec3_scale(a.x, v.x), vec3_scale(a.y, v.y)), vec3_scale(a.z, v.z));
}

vec3 affine_point(affine a, vec3 p) { return vec3_add(affine_vector(a, p), a.origin); }

affine affine_mul(affine a, affine b) {
    return (affine){affine_vector(a, b.x), affine_vector(a, b.y), affine_vector(a, b.z),
                    affine_point(a, b.origin)};
}

affine affine_inverse(affine a) {
    double scale = 1 / determinant(a);
    if (!isfinite(scale)) return AFFINE_IDENTITY;
    vec3 u = vec3_scale(vec3_cross(a.y, a.z), scale);
    vec3 v = vec3_scale(vec3_cross(a.z, a.x), scale);
    vec3 w = vec3_scale(vec3_cross(a.x, a.y), scale);
    affine inverse = {{u.x, v.x, w.x}, {u.y, v.y, w.y}, {u.z, v.z, w.z}, {0, 0, 0}};
    inverse.origin = vec3_scale(affine_vector(inverse, a.origin), -1);
    return inverse;
}
