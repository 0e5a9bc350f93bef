// SinewCollider3D. One that stands still is part of the world. One that moves is the shared
// collider of a rig of its own, so that its motion is swept.
#include "clients/godot/nodes/fixture.h"
#include "clients/godot/nodes/meshes.h"
#include "clients/godot/nodes/nodes.h"

#include <math.h>

typedef struct {
    fixture fixture;
    bool moving, inside;
    bool is_carried, has_triangles;
    actor carrier;
    sinew_transform pose;
} collider;

static void describe_cylinder(const variant *shape, affine frame, json_object *into) {
    float half = (float)as_number(get(shape, "height")) / 2;
    put_text(into, "shape", "cylinder");
    put_vector(into, "a", moved(frame, (vec3){0, -half, 0}));
    put_vector(into, "b", moved(frame, (vec3){0, half, 0}));
    put_number(into, "radius",
               as_number(get(shape, "radius")) * fmaxf(norm(frame.linear.x), norm(frame.linear.z)));
}

static void describe_plane(const variant *shape, affine frame, json_object *into) {
    float plane[4];
    as_native(get(shape, "plane"), TYPE(PLANE), plane);
    put_text(into, "shape", "plane");
    put_vector(into, "point", moved(frame, times(load3(plane), plane[3])));
    put_vector(into, "normal", apply_transposed(inverse(frame.linear), load3(plane)));
}

static variant *faces_of(const variant *shape) {
    if (is_a(shape, "ConcavePolygonShape3D")) return ASK(shape, "get_faces");
    // Godot hands out the triangles of hulls and height maps only as the filling of their outline.
    const variant *filled = ASK(shape, "duplicate");
    set(filled, "debug_fill", of_bool(true));
    return ASK(ASK(filled, "get_debug_mesh"), "get_faces");
}

// `mesh` may be NULL, if the solver has it under this name. NULL if there is nothing to meet.
static json_object *describe(collider *self, affine frame, sinew_mesh_def *mesh) {
    fixture *base = &self->fixture;
    if (!base->enabled || !fixture_check_frame(base, frame) || !as_object(&base->shape))
        return NULL;
    json_object *made = json_object_new_object();
    const char *fault = NULL;
    put_text(
        made, "name",
        scope_format("%llu", (unsigned long long)godot.object_get_instance_id(base->base.object)));
    if (is_a(&base->shape, "WorldBoundaryShape3D")) {
        describe_plane(&base->shape, frame, made);
    } else if (is_a(&base->shape, "CylinderShape3D")) {
        describe_cylinder(&base->shape, frame, made);
    } else if (!fixture_describe_solid(&base->shape, frame, made)) {
        put_text(made, "shape", "mesh");
        if (mesh)
            self->has_triangles =
                (*mesh = mesh_of_faces(faces_of(&base->shape), frame)).triangles_count > 0;
        if (!self->has_triangles) fault = "shape: it has no triangles";
    }
    if (self->inside && !is_a(&base->shape, "SphereShape3D") &&
        !is_a(&base->shape, "CapsuleShape3D"))
        fault = "inside: only a sphere or a capsule keeps bones in";
    if (self->inside) put_flag(made, "inside", true);
    node_report(&base->base, fault);
    if (!fault) return made;
    json_object_put(made);
    return NULL;
}

static void describe_still(prop *part, scenery *into) {
    collider *self = (collider *)part->owner;
    if (self->moving) return;
    sinew_mesh_def mesh = {0};
    bool is_known = into->has_old_meshes && !self->fixture.has_changed;
    json_object *made = describe(self, global_frame(part->owner->object), is_known ? NULL : &mesh);
    self->fixture.has_changed = false;
    if (!made) return;
    if (mesh.triangles_count > 0)
        into->meshes[into->mesh_count++] =
            (sinew_document_mesh){(uint32_t)json_length(into->colliders), mesh};
    json_object_array_add(into->colliders, made);
}

static void define_carrier(actor *who) {
    collider *self = (collider *)who->owner;
    sinew_document_mesh mesh = {0};
    json_object *made = describe(self, WORLD, &mesh.mesh);
    if (!made) {
        stage_unload(self->fixture.stage, who);
        who->is_stale = false;
        return;
    }
    put_text(made, "bone", "carrier");
    put_flag(made, "shared", true);
    sinew_bone_def bone = sinew_default_bone();
    bone.name = "carrier";
    const char *json = scope_format(
        "{\"version\": 1, \"reference_length\": 0.1, \"chains\": [], \"colliders\": [%s]}",
        json_object_to_json_string(made));
    json_object_put(made);
    const sinew_remote_def def = {
        .bone_count = 1,
        .bones = &bone,
        .physics = {.json = json, .mesh_count = mesh.mesh.triangles_count > 0, .meshes = &mesh}};
    stage_load(self->fixture.stage, who, &def);
}

static bool gather_carrier(actor *who, const cue *turn) {
    (void)turn;
    *who->pose = transform_of(global_frame(who->owner->object));
    return true;
}

static void set_carried(collider *self, bool is_carried) {
    stage *place = self->fixture.stage;
    if (self->is_carried == is_carried) return;
    self->is_carried = is_carried;
    if (!is_carried) {
        stage_remove_actor(place, &self->carrier);
        return;
    }
    self->carrier = (actor){.owner = &self->fixture.base,
                            .define = define_carrier,
                            .gather = gather_carrier,
                            .pose_count = 1,
                            .pose = &self->pose};
    stage_add_actor(place, &self->carrier);
    stage_set_sharing(place, &self->carrier, true);
}

static void changed(void *instance, const property *which) {
    collider *self = instance;
    fixture_changed(self, which);
    set_carried(self, self->moving && self->fixture.stage);
    self->carrier.is_stale = true;
}

static void notify(void *instance, int32_t what) {
    collider *self = instance;
    if (what == NOTIFICATION_EXIT_WORLD) set_carried(self, false);
    if (what != NOTIFICATION_TRANSFORM_CHANGED || !self->moving) fixture_notify(self, what);
    if (what == NOTIFICATION_ENTER_WORLD) set_carried(self, self->moving);
}

static variant *reread_shape(void *self, const variant *const *arguments) {
    (void)arguments;
    changed(self, NULL);
    return NULL;
}

static const property properties[] = {
#define NODE fixture
    {FIELD(shape, OBJECT), .hint = HINT_RESOURCE, .hint_text = "Shape3D"},
    {FIELD(enabled, BOOL)},
    {FIELD(debug_draw, BOOL)},
#undef NODE
#define NODE collider
    {FIELD(moving, BOOL)},
    {FIELD(inside, BOOL)},
    {0},
};

const node_class collider_class = {
    .name = "SinewCollider3D",
    .parent = "Node3D",
    .size = sizeof(collider),
    .defaults = &(const collider){.fixture = {.enabled = true,
                                              .color = (const float[]){0.2f, 0.7f, 1, 1},
                                              .prop.describe = describe_still}},
    .properties = properties,
    .methods = (const method[]){{.name = "_reread_shape", .run = reread_shape}, {0}},
    .changed = changed,
    .notify = notify,
    .release = fixture_release,
};
