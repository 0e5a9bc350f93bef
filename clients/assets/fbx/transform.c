// The local matrix is T Roff Rp Rpre R Rpost' Rp' Soff Sp S Sp', where ' is the inverse.
#include "clients/assets/fbx/transform.h"

// Below this cosine of the middle angle, the first and the last axis count as one.
#define GIMBAL_LOCK 1e-7
#define EVEN_SCALE 1e-5

// By RotationOrder: the axes in the order in which they are applied.
static const int axis_orders[FBX_ROTATION_ORDERS][3] = {
    {0, 1, 2}, {0, 2, 1}, {1, 2, 0}, {1, 0, 2}, {2, 0, 1}, {2, 1, 0},
};
static const vec3 axes[] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};

static double component(vec3 v, int axis) { return axis == 0 ? v.x : axis == 1 ? v.y : v.z; }

vec3 fbx_multiply(vec3 a, vec3 b) { return (vec3){a.x * b.x, a.y * b.y, a.z * b.z}; }

static vec3 divide(vec3 a, vec3 b) {
    return (vec3){b.x ? a.x / b.x : a.x, b.y ? a.y / b.y : a.y, b.z ? a.z / b.z : a.z};
}

quat fbx_euler_to_quat(vec3 degrees, int order) {
    quat rotation = QUAT_IDENTITY;
    for (int step = 0; step < 3; step++) {
        int axis = axis_orders[order][step];
        double angle = remainder(component(degrees, axis), 360);
        if (angle != 0) rotation = quat_mul(quat_about(axes[axis], angle * DEGREE), rotation);
    }
    return rotation;
}

static vec3 unwrap(const double *degrees, vec3 nearby) {
    return vec3_add(nearby, (vec3){remainder(degrees[0] - nearby.x, 360),
                                   remainder(degrees[1] - nearby.y, 360),
                                   remainder(degrees[2] - nearby.z, 360)});
}

vec3 fbx_quat_to_euler(quat rotation, int order, vec3 nearby) {
    int i = axis_orders[order][0], j = axis_orders[order][1], k = axis_orders[order][2];
    double parity = (i + 1) % 3 == j ? 1 : -1;
    vec3 row = quat_rotate(quat_inverse(rotation), axes[k]);
    double sine = parity * component(row, j), cosine = component(row, k);
    double across = sqrt(sine * sine + cosine * cosine);
    double first =
        across < GIMBAL_LOCK ? component(nearby, i) * DEGREE : portable_atan2(sine, cosine);
    // The last angle is taken from what the first leaves, so that errors nearby the lock cancel.
    vec3 middle = quat_rotate(quat_mul(rotation, quat_about(axes[i], -first)), axes[j]);
    double one[3], other[3];
    one[i] = first * DEGREES_PER_RADIAN;
    one[j] = portable_atan2(-parity * component(row, i), across) * DEGREES_PER_RADIAN;
    one[k] =
        portable_atan2(-parity * component(middle, i), component(middle, j)) * DEGREES_PER_RADIAN;
    other[i] = one[i] + 180;
    other[j] = 180 - one[j];
    other[k] = one[k] + 180;
    vec3 a = unwrap(one, nearby), b = unwrap(other, nearby);
    return vec3_distance(a, nearby) <= vec3_distance(b, nearby) ? a : b;
}

static quat whole_rotation(const fbx_transform *node, const fbx_local *local) {
    quat own = fbx_euler_to_quat(local->of[TRACK_ROTATION], node->order);
    return quat_mul(quat_mul(node->pre_rotation, own), quat_inverse(node->post_rotation));
}

// What the pivots add to the translation.
static vec3 pivot_shift(const fbx_transform *node, quat rotation, vec3 scaling) {
    vec3 scaled = vec3_sub(vec3_add(node->scaling_offset, node->scaling_pivot),
                           fbx_multiply(scaling, node->scaling_pivot));
    return vec3_add(vec3_add(node->rotation_offset, node->rotation_pivot),
                    quat_rotate(rotation, vec3_sub(scaled, node->rotation_pivot)));
}

bool fbx_has_pivots(const fbx_transform *node) {
    vec3 pivots = vec3_sub(node->scaling_offset, node->rotation_pivot);
    return vec3_length(pivots) > 0 || vec3_length(node->scaling_pivot) > 0;
}

static bool is_even(vec3 scale) {
    return fabs(scale.x - scale.y) + fabs(scale.x - scale.z) <= EVEN_SCALE * fabs(scale.x);
}

static vec3 inherited_scale(const fbx_transform *node, quat rotation, const fbx_parent *parent) {
    vec3 withheld = parent->withheld;
    if (node->inheritance == FBX_SCALE_COMPENSATED) return divide(withheld, parent->scaling);
    if (node->inheritance == FBX_SCALE_AFTER_ROTATION || is_even(withheld)) return withheld;
    // A shear, of which the lengths of the axes are kept.
    double lengths[3];
    for (int axis = 0; axis < 3; axis++)
        lengths[axis] = vec3_length(fbx_multiply(withheld, quat_rotate(rotation, axes[axis])));
    return (vec3){lengths[0], lengths[1], lengths[2]};
}

sinew_transform fbx_to_bone(const fbx_transform *node, const fbx_local *local,
                            const fbx_parent *parent, fbx_parent *own) {
    quat rotation = whole_rotation(node, local);
    vec3 scaling = local->of[TRACK_SCALE];
    vec3 place = vec3_add(local->of[TRACK_TRANSLATION], pivot_shift(node, rotation, scaling));
    vec3 scale = fbx_multiply(inherited_scale(node, rotation, parent), scaling);
    *own = (fbx_parent){{1, 1, 1}, scaling, QUAT_IDENTITY};
    if (node->withholds && !is_even(scale)) {
        double size = vec3_length(scale) / sqrt(3);
        own->withheld = vec3_scale(scale, 1 / size);
        scale = (vec3){size, size, size};
    }
    sinew_transform bone;
    vec3_store(quat_rotate(parent->rotation, fbx_multiply(parent->withheld, place)),
               bone.translation);
    quat_store(quat_unit(quat_mul(parent->rotation, rotation)), bone.rotation);
    vec3_store(scale, bone.scale);
    return bone;
}

void fbx_from_bone(const fbx_transform *node, const sinew_transform *bone, const bool *wanted,
                   const fbx_parent *parent, vec3 near_angles, fbx_local *local) {
    quat to_file = quat_inverse(parent->rotation), rotation = whole_rotation(node, local);
    vec3 *values = local->of;
    vec3 place =
        vec3_add(values[TRACK_TRANSLATION], pivot_shift(node, rotation, values[TRACK_SCALE]));
    if (wanted[TRACK_TRANSLATION])
        place = divide(quat_rotate(to_file, vec3_load(bone->translation)), parent->withheld);
    if (wanted[TRACK_ROTATION]) {
        rotation = quat_unit(quat_mul(to_file, quat_load(bone->rotation)));
        quat own =
            quat_mul(quat_mul(quat_inverse(node->pre_rotation), rotation), node->post_rotation);
        values[TRACK_ROTATION] = fbx_quat_to_euler(own, node->order, near_angles);
    }
    if (wanted[TRACK_SCALE]) {
        fbx_parent own;
        fbx_to_bone(node, local, parent, &own);
        values[TRACK_SCALE] = divide(fbx_multiply(vec3_load(bone->scale), own.withheld),
                                     inherited_scale(node, rotation, parent));
    }
    values[TRACK_TRANSLATION] = vec3_sub(place, pivot_shift(node, rotation, values[TRACK_SCALE]));
}
