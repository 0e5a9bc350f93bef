#include "solver/rig/obstacle.h"

#include "solver/math/shape.h"

// Axes whose squared scales differ by less than this share are scaled alike.
#define EVEN_SCALE 1e-4f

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

static void shape_box(obstacle *made, const collider *def, mat3 before, mat3 now) {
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

// Where a round collider's axis lies in its bone's space, and the scale across it.
typedef struct {
    vec3 a, b;
    float scale;
} scaled_axis;

// Under uneven scale the cross-section stays a circle, of the ellipse's mean square radius. A
// sphere becomes the capsule that is as long as its ellipsoid.
static scaled_axis scale_axis(const collider *def, mat3 linear) {
    scaled_axis found = {load3(def->a), load3(def->b), 0};
    vec3 squares = {square(linear.x), square(linear.y), square(linear.z)};
    float sum = squares.x + squares.y + squares.z;
    float most = greater(squares.x, greater(squares.y, squares.z));
    if (3 * most - sum < EVEN_SCALE * sum) {
        found.scale = root(sum * (1.0f / 3));
        return found;
    }
    vec3 axis = sub(found.b, found.a);
    bool is_sphere = !(square(axis) > TINY);
    if (is_sphere) axis = most == squares.x ? UNIT_X : most == squares.y ? UNIT_Y : UNIT_Z;
    axis = unit(axis);
    float along = square(apply(linear, axis));
    found.scale = root(0.5f * greater(sum - along, 0.0f));
    float half = is_sphere ? def->radius * (1 - found.scale / root(along)) : 0;
    found.a = sub_times(found.a, axis, half);
    found.b = add_times(found.b, axis, half);
    return found;
}

static void set_point(float *at, float *move, const bone_path *path, point local, point base) {
    set_moving(at, move, offset_from(place_point(path->before, local), base),
               offset_from(place_point(path->now, local), base));
}

static box bound_point(const float *at, const float *move, const float *bulge) {
    float4 end = load_float4(at), start = end - load_float4(move);
    box chord = box_with((box){end, end}, start);
    return box_union(chord, (box){chord.low + load_float4(bulge), chord.high + load_float4(bulge)});
}

static vec3 magnitudes(const float *at) { return greater3(load3(at), negate(load3(at))); }

static box bound_obstacle(const obstacle *it, collider_kind kind) {
    if (kind == KIND_PLANE || kind == KIND_HOLLOW)
        return (box){splat_float4(-FAR), splat_float4(FAR)};
    box bounds = bound_point(it->a, it->move_a, it->bulge_a);
    if (kind != KIND_BOX) bounds = box_union(bounds, bound_point(it->b, it->move_b, it->bulge_b));
    // A contact is a plane, which a moving collider may seem to reach from further off than it can.
    vec3 sweep = add_times(greater3(magnitudes(it->move_a), magnitudes(it->move_b)),
                           greater3(magnitudes(it->bulge_a), magnitudes(it->bulge_b)), 4.0f);
    if (kind >= KIND_CYLINDER) sweep = add_times(sweep, magnitudes(it->spin), 2 * it->extent);
    return box_grown(bounds, splat_float4(1.001f * it->extent + sweep.x + sweep.y + sweep.z));
}

void sinew_shape_obstacle(obstacle *made, const collider *def, const bone_path *path, point base) {
    collider_kind kind = kind_of(def);
    made->kind = (float)kind;
    store3(made->spin, spin_of(path->arc));
    if (kind == KIND_PLANE || kind == KIND_BOX) {
        point a = kind == KIND_PLANE ? plane_foot(def, &path->now, base) : as_point(load3(def->a));
        made->radius = made->radius_b = made->extent = 0;
        set_point(made->a, made->move_a, path, a, base);
        store3(made->bulge_a, bulge_at(path, offset_from(a, WORLD.origin)));
        store3(made->bulge_b, ZERO3);
        if (kind == KIND_BOX)
            shape_box(made, def, path->before.linear, path->now.linear);
        else
            set_moving(made->b, made->move_b, plane_normal(path->before.linear, load3(def->b)),
                       plane_normal(path->now.linear, load3(def->b)));
    } else {
        scaled_axis axis = scale_axis(def, path->now.linear);
        made->radius = def->radius * axis.scale;
        made->radius_b = def->radius_b * axis.scale;
        made->extent = greater(made->radius, made->radius_b);
        set_point(made->a, made->move_a, path, as_point(axis.a), base);
        set_point(made->b, made->move_b, path, as_point(axis.b), base);
        store3(made->bulge_a, bulge_at(path, axis.a));
        store3(made->bulge_b, bulge_at(path, axis.b));
    }
    made->bounds = bound_obstacle(made, kind);
}

static void store_frame(float *at, mat3 linear, vec3 origin) {
    store_columns(at, linear);
    store3(at + 12, origin);
}

void sinew_frame_view(mesh_view *view, const bone_path *path, vec3 center, point base) {
    mat3 change = matrix_difference(path->now.linear, path->before.linear);
    store_frame(view->before, path->before.linear,
                offset_from(place_point(path->before, as_point(center)), base));
    store_frame(view->now, path->now.linear,
                offset_from(place_point(path->now, as_point(center)), base));
    store_frame(
        view->bulge,
        (mat3){cross(change.x, path->arc), cross(change.y, path->arc), cross(change.z, path->arc)},
        bulge_at(path, center));
    view->facing = determinant(path->now.linear) < 0 ? -1 : 1;
}

void sinew_shape_mesh_obstacle(obstacle *made, const mesh *geometry, const mesh_view *view) {
    box chords = box_union(box_in_frame(view->bounds[0], view->before),
                           box_in_frame(view->bounds[0], view->now));
    box bulges = box_with(box_in_frame(view->bounds[0], view->bulge), splat_float4(0));
    made->kind = KIND_MESH;
    made->bounds = (box){chords.low + bulges.low, chords.high + bulges.high};
    made->geometry = geometry;
    made->mesh = view;
}

void sinew_shift_obstacle(obstacle *it, float4 shift) {
    store3(it->a, add(load3(it->a), as_vec3(shift)));
    if (it->kind != KIND_PLANE && it->kind != KIND_BOX)
        store3(it->b, add(load3(it->b), as_vec3(shift)));
    it->bounds = (box){it->bounds.low + shift, it->bounds.high + shift};
}
