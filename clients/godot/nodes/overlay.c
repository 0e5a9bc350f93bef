#include "clients/godot/nodes/overlay.h"

#include "clients/godot/binding/space.h"

#include <math.h>

enum {
    INTERNAL_MODE_BACK = 2,
    PRIMITIVE_LINES = 1,
    ARRAY_VERTEX = 0,
    ARRAY_COLOR = 3,
    ARRAY_MAX = 13
};
enum { CIRCLE_SEGMENTS = 16 };

static const float BONE[] = {1, 0.75f, 0.1f, 1}, TIE[] = {0.3f, 1, 0.4f, 1},
                   COLLIDER[] = {0.2f, 0.7f, 1, 1}, CONTACT[] = {1, 0.15f, 0.15f, 1};

// Without arrays it only counts.
typedef struct {
    size_t count;
    float *points, *colors;
    const float *color;
} pen;

static void line(pen *ink, vec3 from, vec3 to) {
    for (int end = 0; ink->points && end < 2; end++) {
        store3(ink->points + 3 * (ink->count + end), end ? to : from);
        memcpy(ink->colors + 4 * (ink->count + end), ink->color, sizeof(float[4]));
    }
    ink->count += 2;
}

// From `x` towards `y`.
static void bow(pen *ink, vec3 center, vec3 x, vec3 y, int segments) {
    vec3 last = add(center, x);
    for (int i = 1; i <= segments; i++) {
        float angle = 6.2831853f * (float)i / CIRCLE_SEGMENTS;
        vec3 next = add_times(add_times(center, x, cosf(angle)), y, sinf(angle));
        line(ink, last, next);
        last = next;
    }
}

static void draw_rod(pen *ink, vec3 a, vec3 b, float radius_a, float radius_b, bool is_round) {
    vec3 axis = square(sub(b, a)) > 0 ? unit(sub(b, a)) : (vec3){0, 1, 0};
    vec3 x = unit(perpendicular(axis)), y = cross(axis, x);
    const vec3 sides[] = {x, y, negate(x), negate(y)};
    bow(ink, a, times(x, radius_a), times(y, radius_a), CIRCLE_SEGMENTS);
    bow(ink, b, times(x, radius_b), times(y, radius_b), CIRCLE_SEGMENTS);
    for (int i = 0; i < 4; i++) {
        line(ink, add_times(a, sides[i], radius_a), add_times(b, sides[i], radius_b));
        if (!is_round) continue;
        bow(ink, a, times(sides[i], radius_a), times(axis, -radius_a), CIRCLE_SEGMENTS / 4);
        bow(ink, b, times(sides[i], radius_b), times(axis, radius_b), CIRCLE_SEGMENTS / 4);
    }
}

static void draw_box(pen *ink, vec3 center, vec3 half, quad turn) {
    vec3 corners[8];
    for (int i = 0; i < 8; i++) {
        vec3 signs = {i & 1 ? 1 : -1, i & 2 ? 1 : -1, i & 4 ? 1 : -1};
        corners[i] = add(center, rotate(turn, each_times(half, signs)));
        for (int bit = 1; bit < 8; bit *= 2)
            if (i & bit) line(ink, corners[i - bit], corners[i]);
    }
}

static void draw_collider(pen *ink, const sinew_collider_view *it) {
    vec3 a = load3(it->a), b = load3(it->b);
    switch (it->shape) {
    case SINEW_SHAPE_SPHERE: draw_rod(ink, a, a, it->radius, it->radius, true); break;
    case SINEW_SHAPE_CAPSULE: draw_rod(ink, a, b, it->radius, it->radius_b, true); break;
    case SINEW_SHAPE_CYLINDER: draw_rod(ink, a, b, it->radius, it->radius, false); break;
    case SINEW_SHAPE_BOX: draw_box(ink, a, load3(it->half_extents), load4(it->rotation)); break;
    case SINEW_SHAPE_PLANE: draw_rod(ink, a, add_times(a, b, 0.05f), 0.5f, 0, false); break;
    case SINEW_SHAPE_MESH:
        draw_box(ink, lerp(a, b, 0.5f), times(sub(b, a), 0.5f), (quad){all3(0), 1});
        break;
    }
}

static void draw_rig(pen *ink, const sinew_inspection *picture) {
    ink->color = COLLIDER;
    for (uint32_t i = 0; i < picture->collider_count; i++)
        draw_collider(ink, &picture->colliders[i]);
    ink->color = TIE;
    for (uint32_t i = 0; i < picture->tie_count; i++)
        line(ink, load3(picture->ties[i].a), load3(picture->ties[i].b));
    ink->color = BONE;
    float lengths = 0;
    for (uint32_t i = 0; i < picture->volume_count; i++) {
        const sinew_volume_view *bone = &picture->volumes[i];
        vec3 a = load3(bone->a), b = load3(bone->b), x = unit(perpendicular(unit(sub(b, a))));
        line(ink, a, b);
        bow(ink, b, times(x, bone->radius), times(cross(unit(sub(b, a)), x), bone->radius),
            CIRCLE_SEGMENTS);
        lengths += norm(sub(b, a));
    }
    ink->color = CONTACT;
    for (uint32_t i = 0; i < picture->contact_count; i++) {
        vec3 at = load3(picture->contacts[i].point);
        line(ink, at,
             add_times(at, load3(picture->contacts[i].normal),
                       0.5f * lengths / (float)picture->volume_count));
    }
}

static bool show(godot_node *owner, variant *child, bool is_visible) {
    if (is_visible && !as_object(child)) {
        value_keep(child, new_object("MeshInstance3D"));
        const variant *material = new_object("StandardMaterial3D");
        set(material, "shading_mode", of_integer(0));
        set(child, "material_override", material);
        set(child, "cast_shadow", of_integer(0));
        CALL(of_object(owner->object), "add_child", child, of_bool(false),
             of_integer(INTERNAL_MODE_BACK));
    }
    set(child, "visible", of_bool(is_visible));
    return is_visible;
}

void overlay_show_rig(godot_node *owner, variant *child, const sinew_inspection *picture) {
    pen ink = {0};
    if (picture) draw_rig(&ink, picture);
    bool is_new = !as_object(child);
    if (!show(owner, child, ink.count > 0)) return;
    if (is_new) {
        const variant *material = get(child, "material_override");
        set(material, "vertex_color_use_as_albedo", of_bool(true));
        set(material, "no_depth_test", of_bool(true));
        set(child, "top_level", of_bool(true));
        set(child, "transform", MAKE(TRANSFORM3D, NULL));
        set(child, "mesh", new_object("ArrayMesh"));
    }
    variant *points = MAKE(PACKED_VECTOR3_ARRAY, NULL), *colors = MAKE(PACKED_COLOR_ARRAY, NULL);
    CALL(points, "resize", of_integer((int64_t)ink.count));
    CALL(colors, "resize", of_integer((int64_t)ink.count));
    ink = (pen){.points = godot.packed_vector3_array_operator_index(native_of(points), 0),
                .colors = godot.packed_color_array_operator_index(native_of(colors), 0)};
    draw_rig(&ink, picture);
    variant *arrays = MAKE(ARRAY, NULL), *mesh = get(child, "mesh");
    CALL(arrays, "resize", of_integer(ARRAY_MAX));
    set_item(arrays, ARRAY_VERTEX, points);
    set_item(arrays, ARRAY_COLOR, colors);
    ASK(mesh, "clear_surfaces");
    CALL(mesh, "add_surface_from_arrays", of_integer(PRIMITIVE_LINES), arrays);
}

void overlay_show_shape(godot_node *owner, variant *child, const variant *shape,
                        const float color[4]) {
    if (!show(owner, child, shape && as_object(shape))) return;
    // The shape's own mesh has filled faces too.
    const variant *mesh = new_object("ArrayMesh");
    CALL(mesh, "add_surface_from_arrays", of_integer(PRIMITIVE_LINES),
         CALL(ASK(shape, "get_debug_mesh"), "surface_get_arrays", of_integer(0)));
    set(child, "mesh", mesh);
    set(get(child, "material_override"), "albedo_color", of_native(TYPE(COLOR), color));
}
