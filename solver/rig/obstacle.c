#include "solver/rig/obstacle.h"

#include "solver/math/shape.h"

// Axes whose squared scales differ by less than this share are scaled alike.
#define EVEN_SCALE 1e-4f

static vec3 plane_normal(mat3 m, vec3 normal) {
    mat3 cofactors = {cross(m.y, m.z), cross(m.z, m.x), cross(m.x, m.y)};
    return with_length(apply(cofactors, unit(normal)), determinant(m) < 0 ? -1 : 1);
}

static mat3 linear_now(const bone_path *path) {
    return (mat3){as_vec3(path->now[0]), as_vec3(path->now[1]), as_vec3(path->now[2])};
}

static mat3 linear_before(const bone_path *path) {
    return (mat3){as_vec3(path->now[0] - path->change[0]), as_vec3(path->now[1] - path->change[1]),
                  as_vec3(path->now[2] - path->change[2])};
}

// A point of a bone, on its way through the frame.
typedef struct {
    float4 end, move, bulge;
} point_path;

INLINE point_path follow_point(const bone_path *path, float4 local) {
    return (point_path){along_frame(path->now, local) + path->now[3] + path->residue,
                        along_frame(path->change, local) + path->change[3], bulge_at(path, local)};
}

static void set_moving(float *at, float *move, vec3 before, vec3 now) {
    store3(at, now);
    store3(move, sub(now, before));
}

static void shape_box(obstacle *made, const collider *def, const bone_path *path) {
    mat3 own = turn_matrix(as_rotation(load4(def->rotation)));
    mat3 before = product(linear_before(path), own), now = product(linear_now(path), own);
    vec3 half = each_times(load3(def->half_extents), (vec3){norm(now.x), norm(now.y), norm(now.z)});
    store3(made->half_extents, half);
    made->extent = norm(half);
    set_moving(made->b, made->move_b, unit(before.x), unit(now.x));
    set_moving(made->side, made->move_side, unit(before.y), unit(now.y));
}

// A plane is held by its point nearest the rig, however far away the given one is.
static point_path shape_plane(obstacle *made, const collider *def, const bone_path *path) {
    vec3 normal = plane_normal(linear_now(path), load3(def->b));
    vec3 foot = times(normal, dot(normal, as_vec3(follow_point(path, load_xyz(def->a)).end)));
    vec3 local = unapply(linear_now(path), sub(foot, as_vec3(path->now[3])));
    point_path held = follow_point(path, as_float4(local));
    held.end = as_float4(foot);
    made->extent = 0;
    set_moving(made->b, made->move_b, plane_normal(linear_before(path), load3(def->b)), normal);
    return held;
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
    float4 a, b;
    float scale;
} scaled_axis;

// Under uneven scale the cross-section stays a circle, of the ellipse's mean square radius. A
// sphere becomes the capsule that is as long as its ellipsoid.
static scaled_axis scale_axis(const collider *def, const bone_path *path) {
    scaled_axis found = {load_xyz(def->a), load_xyz(def->b), 0};
    vec3 squares = {square_float4(path->now[0]), square_float4(path->now[1]),
                    square_float4(path->now[2])};
    float sum = squares.x + squares.y + squares.z;
    float most = greater(squares.x, greater(squares.y, squares.z));
    if (3 * most - sum < EVEN_SCALE * sum) {
        found.scale = root(sum * (1.0f / 3));
        return found;
    }
    vec3 axis = as_vec3(found.b - found.a);
    bool is_sphere = !(square(axis) > TINY);
    if (is_sphere) axis = most == squares.x ? UNIT_X : most == squares.y ? UNIT_Y : UNIT_Z;
    axis = unit(axis);
    float along = square(apply(linear_now(path), axis));
    found.scale = root(0.5f * greater(sum - along, 0.0f));
    float half = is_sphere ? def->radius * (1 - found.scale / root(along)) : 0;
    found.a -= as_float4(axis) * half;
    found.b += as_float4(axis) * half;
    return found;
}

INLINE box bound_point(point_path it) {
    box chord = box_with((box){it.end, it.end}, it.end - it.move);
    return box_union(chord, (box){chord.low + it.bulge, chord.high + it.bulge});
}

// A contact is a plane, which a moving collider may seem to reach from further off than it can.
INLINE box bound_obstacle(point_path a, point_path b, float extent, float4 sweep) {
    sweep += max_float4(abs_float4(a.move), abs_float4(b.move)) +
             max_float4(abs_float4(a.bulge), abs_float4(b.bulge)) * 4;
    return box_grown(box_union(bound_point(a), bound_point(b)),
                     splat_float4(1.001f * extent + sweep[0] + sweep[1] + sweep[2]));
}

void sinew_shape_obstacle(obstacle *made, const collider *def, const bone_path *path) {
    collider_kind kind = kind_of(def);
    float4 spin = as_float4(spin_of(as_vec3(path->arc))), sweep = {0};
    point_path a, b;
    float radius = 0;
    if (kind == KIND_PLANE || kind == KIND_BOX) {
        if (kind == KIND_BOX) shape_box(made, def, path);
        a = b =
            kind == KIND_BOX ? follow_point(path, load_xyz(def->a)) : shape_plane(made, def, path);
        made->radius_b = 0;
        store_xyzw(made->bulge_b, splat_float4(0), 0);
        if (kind == KIND_BOX) sweep = abs_float4(load_xyz(made->move_b));
    } else {
        scaled_axis axis = scale_axis(def, path);
        float radius_b = def->radius_b * axis.scale;
        radius = def->radius * axis.scale;
        a = follow_point(path, axis.a);
        b = follow_point(path, axis.b);
        store_xyzw(FOUR_FLOATS(made, b), b.end, radius_b);
        store_xyzw(FOUR_FLOATS(made, move_b), b.move, greater(radius, radius_b));
        store_xyzw(made->bulge_b, b.bulge, 0);
    }
    store_xyzw(FOUR_FLOATS(made, a), a.end, radius);
    store_xyzw(FOUR_FLOATS(made, move_a), a.move, (float)kind);
    store_xyzw(made->bulge_a, a.bulge, 0);
    store_xyzw(made->spin, spin, 0);
    if (kind >= KIND_CYLINDER) sweep += abs_float4(spin) * (2 * made->extent);
    made->bounds = kind == KIND_PLANE || kind == KIND_HOLLOW
                       ? (box){splat_float4(-FAR), splat_float4(FAR)}
                       : bound_obstacle(a, b, made->extent, sweep);
}

void sinew_frame_view(mesh_view *view, const bone_path *path, float4 center) {
    point_path origin = follow_point(path, center);
    for (size_t i = 0; i < 3; i++) {
        store_xyzw(view->now + 4 * i, path->now[i], 0);
        store_xyzw(view->before + 4 * i, path->now[i] - path->change[i], 0);
        store_xyzw(view->bulge + 4 * i, cross_float4(path->change[i], path->arc), 0);
    }
    store_xyzw(view->now + 12, origin.end, 0);
    store_xyzw(view->before + 12, origin.end - origin.move, 0);
    store_xyzw(view->bulge + 12, origin.bulge, 0);
    view->facing = determinant(linear_now(path)) < 0 ? -1 : 1;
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
