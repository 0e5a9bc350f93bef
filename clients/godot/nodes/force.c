// SinewForce3D: a zone of the world.
#include "clients/godot/nodes/fixture.h"
#include "clients/godot/nodes/nodes.h"

#include <math.h>

typedef struct {
    fixture fixture;
    int64_t kind;
    double strength, falloff, noise_scale;
} force;

static void describe(prop *part, scenery *into) {
    static const char *const kinds[] = {"directional", "radial", "vortex", "turbulence"};
    force *self = (force *)part->owner;
    const variant *shape = &self->fixture.shape;
    affine frame = global_frame(part->owner->object);
    if (!self->fixture.enabled || !fixture_check_frame(&self->fixture, frame)) return;
    json_object *made = json_object_new_object();
    if (!as_object(shape)) {
        put_text(made, "shape", "everywhere");
        put_vector(made, "center", position_of(frame));
    } else if (fixture_describe_solid(shape, frame, made)) {
        put_number(made, "falloff", bounded(self->falloff, 0, 1));
    } else {
        node_report(part->owner, "shape: a zone is a sphere, a capsule or a box");
        json_object_put(made);
        return;
    }
    node_report(part->owner, NULL);
    put_text(made, "kind", kinds[(int)bounded((double)self->kind, 0, SINEW_FORCE_TURBULENCE)]);
    put_vector(made, "direction",
               unit(self->kind == SINEW_FORCE_VORTEX ? frame.linear.y : negate(frame.linear.z)));
    put_number(made, "strength", copysign(bounded(fabs(self->strength), 0, 1000), self->strength));
    put_number(made, "noise_scale", bounded(self->noise_scale, 0, 1000));
    json_object_array_add(into->forces, made);
}

static variant *reread_shape(void *self, const variant *const *arguments) {
    (void)arguments;
    fixture_changed(self, NULL);
    return NULL;
}

static const property properties[] = {
#define NODE fixture
    {FIELD(shape, OBJECT), .hint = HINT_RESOURCE, .hint_text = "Shape3D"},
    {FIELD(enabled, BOOL)},
    {FIELD(debug_draw, BOOL)},
#undef NODE
#define NODE force
    {FIELD(kind, INT), .hint = HINT_ENUM, .hint_text = "Directional,Radial,Vortex,Turbulence"},
    {FIELD(strength, FLOAT), RANGE("-30,30,0.1,or_less,or_greater")},
    {FIELD(falloff, FLOAT), RANGE("0,1,0.01")},
    {FIELD(noise_scale, FLOAT), RANGE("0,10,0.01,or_greater")},
    {0},
};

const node_class force_class = {
    .name = "SinewForce3D",
    .parent = "Node3D",
    .size = sizeof(force),
    .defaults = &(const force){.fixture = {.enabled = true,
                                           .color = (const float[]){0.8f, 0.4f, 1, 1},
                                           .prop.describe = describe},
                               .strength = 10,
                               .falloff = 0.5,
                               .noise_scale = 1},
    .properties = properties,
    .methods = (const method[]){{.name = "_reread_shape", .run = reread_shape}, {0}},
    .changed = fixture_changed,
    .notify = fixture_notify,
    .release = fixture_release,
};
