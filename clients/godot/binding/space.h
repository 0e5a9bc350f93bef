// Between Godot's transforms and the solver's.
#ifndef SINEW_GODOT_SPACE_H
#define SINEW_GODOT_SPACE_H

#include "clients/godot/binding/value.h"
#include "solver/math/affine.h"

// Godot's layout: the basis row by row, then the origin.
static inline affine affine_of(const float native[12]) {
    return (affine){transposed((mat3){load3(native), load3(native + 3), load3(native + 6)}),
                    as_point(load3(native + 9))};
}

static inline affine as_affine(const variant *value) {
    float native[12];
    as_native(value, TYPE(TRANSFORM3D), native);
    return affine_of(native);
}

static inline vec3 as_vector(const variant *value) {
    float native[3];
    as_native(value, TYPE(VECTOR3), native);
    return load3(native);
}

static inline affine global_frame(godot_object *node_3d) {
    float native[12];
    FAST_CALL(node_3d, get_global_transform, native, NULL);
    return affine_of(native);
}

static inline vec3 position_of(affine frame) { return offset_from(frame.origin, WORLD.origin); }

static inline vec3 moved(affine frame, vec3 at) {
    return add(position_of(frame), apply(frame.linear, at));
}

static inline affine affine_product(affine outer, affine inner) {
    return (affine){product(outer.linear, inner.linear), place_point(outer, inner.origin)};
}

// Any shear is lost.
static inline sinew_transform transform_of(affine frame) {
    mat3 m = frame.linear;
    float sign = determinant(m) < 0 ? -1 : 1;
    sinew_transform parts;
    store3(parts.translation, position_of(frame));
    store4(parts.rotation, rotation_of(scale_columns(unit_columns(m), all3(sign))));
    store3(parts.scale, (vec3){sign * norm(m.x), sign * norm(m.y), sign * norm(m.z)});
    return parts;
}

#endif
