// SinewHit3D: a blow to the chains of every character within a sphere.
#include "clients/godot/binding/space.h"
#include "clients/godot/nodes/nodes.h"
#include "clients/godot/stage/stage.h"

#include <math.h>

typedef struct {
    godot_node base;
    double radius, speed;
} hit;

static variant *strike(void *instance, const variant *const *arguments) {
    (void)arguments;
    hit *self = instance;
    if (!as_bool(ASK(of_object(self->base.object), "is_inside_tree"))) return NULL;
    affine frame = global_frame(self->base.object);
    float velocity[3];
    store3(velocity, with_length(frame.linear.z, (float)-self->speed));
    sinew_kick blow = {.velocity = velocity, .radius = (float)self->radius};
    store_point(blow.point, frame.origin);
    bool is_sound = blow.radius > 0 &&
                    isfinite(blow.radius + square(load3(velocity)) + square(position_of(frame)));
    node_report(&self->base, is_sound ? NULL : "a hit needs a radius above 0, and finite numbers");

    stage *place = stage_enter(&self->base);
    for (uint32_t i = 0; is_sound && i < place->actors.count; i++) {
        actor *who = place->actors.items[i];
        if (who->output_count > 0) stage_kick(place, who, &blow);
    }
    stage_leave(place);
    return NULL;
}

#define NODE hit
static const property properties[] = {
    {FIELD(radius, FLOAT), RANGE("0.01,5,0.01,or_greater,suffix:m")},
    {FIELD(speed, FLOAT), RANGE("0,20,0.1,or_greater,suffix:m/s")},
    {0},
};

const node_class hit_class = {
    .name = "SinewHit3D",
    .parent = "Node3D",
    .size = sizeof(hit),
    .defaults = &(const hit){.radius = 0.5, .speed = 4},
    .properties = properties,
    .methods = (const method[]){{.name = "hit", .run = strike}, {0}},
};
