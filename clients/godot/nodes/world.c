// SinewWorld3D: the wind, and where the scene is simulated.
#include "clients/godot/nodes/json.h"
#include "clients/godot/nodes/nodes.h"
#include "clients/godot/stage/stage.h"

typedef struct {
    godot_node base;
    variant address;
    int64_t threads;
    double longest_wait, wind_strength, wind_turbulence, wind_noise_scale;
    float wind_direction[3];
    stage *stage; // NULL outside the world
    prop prop;
} world;

static bool is_in_charge(const world *self) {
    return self->stage && self->stage->settings.owner == &self->base;
}

static void describe(prop *part, scenery *into) {
    const world *self = (world *)part->owner;
    if (!is_in_charge(self)) return;
    json_object *wind = json_at(into->root, "wind");
    put_number(wind, "strength", bounded(self->wind_strength, 0, 1000));
    put_vector(wind, "direction", load3(self->wind_direction));
    put_number(wind, "turbulence", bounded(self->wind_turbulence, 0, 10));
    put_number(wind, "noise_scale", bounded(self->wind_noise_scale, 0, 1000));
}

static void changed(void *instance, const property *which) {
    (void)which;
    world *self = instance;
    if (!self->stage) return;
    if (self->stage->settings.owner && !is_in_charge(self)) {
        node_report(&self->base, "another SinewWorld3D is in charge of this world");
        return;
    }
    const stage_settings settings = {.owner = &self->base,
                                     .address = as_text(&self->address),
                                     .threads = (uint32_t)bounded((double)self->threads, 1, 64),
                                     .longest_wait = bounded(self->longest_wait, 0, 60000) / 1000};
    stage_configure(self->stage, &settings);
    self->stage->is_scenery_stale = true;
}

// The next in line takes over, as when one level is loaded before the last is freed.
static void resign(world *self) {
    stage *place = self->stage;
    place->settings.owner = NULL;
    place->is_scenery_stale = true;
    for (uint32_t i = 0; i < place->props.count && !place->settings.owner; i++) {
        godot_node *other = ((prop *)place->props.items[i])->owner;
        if (other->type == self->base.type) changed(other, NULL);
    }
    if (!place->settings.owner) stage_configure(place, NULL);
}

static void notify(void *instance, int32_t what) {
    world *self = instance;
    if (what == NOTIFICATION_ENTER_WORLD) {
        self->stage = stage_enter(&self->base);
        self->prop = (prop){&self->base, describe};
        list_add(&self->stage->props, &self->prop);
        changed(self, NULL);
    } else if (what == NOTIFICATION_EXIT_WORLD) {
        list_remove(&self->stage->props, &self->prop);
        if (is_in_charge(self)) resign(self);
        stage_leave(self->stage);
        self->stage = NULL;
    }
}

#define NODE world
static const property properties[] = {
    {FIELD(threads, INT), RANGE("1,64")},
    {FIELD(wind_strength, FLOAT), RANGE("0,30,0.1,or_greater"), .section = "Wind"},
    {FIELD(wind_direction, VECTOR3)},
    {FIELD(wind_turbulence, FLOAT), RANGE("0,1,0.01,or_greater")},
    {FIELD(wind_noise_scale, FLOAT), RANGE("0,10,0.01,or_greater")},
    {FIELD(address, STRING), .section = "Daemon"},
    {FIELD(longest_wait, FLOAT), RANGE("0,16,0.1,or_greater,suffix:ms")},
    {0},
};

const node_class world_class = {
    .name = "SinewWorld3D",
    .parent = "Node3D",
    .size = sizeof(world),
    .defaults = &(const world){.threads = 1,
                               .longest_wait = 4,
                               .wind_direction = {1, 0, 0},
                               .wind_turbulence = 0.5,
                               .wind_noise_scale = 1},
    .properties = properties,
    .changed = changed,
    .notify = notify,
};
