#include "solver/step/obstacle.h"

static vec3 plane_normal(mat3 m, vec3 normal) {
    mat3 cofactors = {cross(m.y, m.z), cross(m.z, m.x), cross(m.x, m.y)};
    return with_length(apply(cofactors, unit(normal)), determinant(m) < 0 ? -1 : 1);
}

// A plane is held by its point nearest the rig, however far away the given one is.
static point plane_foot(const collider *def, const affine *now, point base) {
    vec3 slide =
        across(offset_from(base, place(*now, def->a)), plane_normal(now->linear, load3(def->b)));
    vec3 local = across(unapply(now->linear, slide), unit(load3(def->b)));
    return place_point((affine){IDENTITY, as_point(load3(def->a))}, as_point(local));
}

static void set_moving(float *at, float *move, vec3 before, vec3 now) {
    store3(at, now);
    store3(move, sub(now, before));
}

static void frame_box(collider_frame *made, const collider *def, mat3 before, mat3 now) {
    mat3 own = turn_matrix(as_rotation(load4(def->rotation)));
    before = product(before, own);
    now = product(now, own);
    vec3 half = each_times(load3(def->half_extents), (vec3){norm(now.x), norm(now.y), norm(now.z)});
    store3(made->half_extents, half);
    made->extent = norm(half);
    set_moving(made->b, made->move_b, unit(before.x), unit(now.x));
    set_moving(made->side, made->move_side, unit(before.y), unit(now.y));
}

static collider_kind kind_of(const collider *def) {
    switch (def->shape) {
    case SINEW_SHAPE_CYLINDER: return KIND_CYLINDER;
    case SINEW_SHAPE_BOX: return KIND_BOX;
    case SINEW_SHAPE_PLANE: return KIND_PLANE;
    default:
        return def->inside ? KIND_HOLLOW : def->radius == def->radius_b ? KIND_ROUND : KIND_TAPERED;
    }
}

collider_frame sinew_frame_collider(const collider *def, const affine *before, const affine *now,
                                    float size, point base) {
    collider_kind kind = kind_of(def);
    collider_frame made = {
        .kind = (float)kind, .radius = def->radius * size, .radius_b = def->radius_b * size};
    made.extent = greater(made.radius, made.radius_b);
    point a = kind == KIND_PLANE ? plane_foot(def, now, base) : as_point(load3(def->a));
    set_moving(made.a, made.move_a, offset_from(place_point(*before, a), base),
               offset_from(place_point(*now, a), base));
    if (kind == KIND_BOX)
        frame_box(&made, def, before->linear, now->linear);
    else if (kind == KIND_PLANE)
        set_moving(made.b, made.move_b, plane_normal(before->linear, load3(def->b)),
                   plane_normal(now->linear, load3(def->b)));
    else
        set_moving(made.b, made.move_b, offset_from(place(*before, def->b), base),
                   offset_from(place(*now, def->b), base));
    return made;
}
