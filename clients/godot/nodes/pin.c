// SinewPin3D: draws the far end of a character's bone to where it stands.
#include "clients/godot/nodes/character.h"
#include "clients/godot/nodes/nodes.h"

enum { NOTIFICATION_POST_ENTER_TREE = 27 };

typedef struct {
    godot_node base;
    variant modifier, bone;
    double strength;
    bool enabled, is_in_tree;
    GDObjectInstanceID held; // the character may be freed first
    grip grip;
} pin;

static void let_go(pin *self) {
    character *held =
        node_of(self->held ? godot.object_get_instance_from_id(self->held) : NULL, &modifier_class);
    if (held) list_remove(&held->grips, &self->grip);
    self->held = 0;
}

static void take_hold(pin *self) {
    let_go(self);
    if (!self->is_in_tree || !self->enabled) return;
    const variant *path = MAKE(NODE_PATH, &self->modifier);
    character *found = node_of(
        as_object(CALL(of_object(self->base.object), "get_node_or_null", path)), &modifier_class);
    if (!found) {
        node_report(&self->base,
                    scope_format("modifier: there is no SinewModifier3D at '%s'", as_text(path)));
        return;
    }
    self->grip =
        (grip){.owner = &self->base, .bone_name = &self->bone, .strength = &self->strength};
    list_add(&found->grips, &self->grip);
    self->held = godot.object_get_instance_id(found->base.object);
}

static void changed(void *self, const property *which) {
    if (which->offset != offsetof(pin, strength)) take_hold(self);
}

static void notify(void *instance, int32_t what) {
    pin *self = instance;
    if (what != NOTIFICATION_POST_ENTER_TREE && what != NOTIFICATION_EXIT_WORLD) return;
    self->is_in_tree = what == NOTIFICATION_POST_ENTER_TREE;
    take_hold(self);
}

#define NODE pin
static const property properties[] = {
    {FIELD(modifier, NODE_PATH), .hint = HINT_NODE_PATH, .hint_text = "SinewModifier3D"},
    {FIELD(bone, STRING)},
    {FIELD(strength, FLOAT), RANGE("0,1,0.01")},
    {FIELD(enabled, BOOL)},
    {0},
};

const node_class pin_class = {
    .name = "SinewPin3D",
    .parent = "Node3D",
    .size = sizeof(pin),
    .defaults = &(const pin){.strength = 1, .enabled = true},
    .properties = properties,
    .changed = changed,
    .notify = notify,
};
