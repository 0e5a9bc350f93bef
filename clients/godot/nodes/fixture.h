// What colliders and forces have in common: a Shape3D, placed by its node.
#ifndef SINEW_GODOT_FIXTURE_H
#define SINEW_GODOT_FIXTURE_H

#include "clients/godot/binding/space.h"
#include "clients/godot/nodes/json.h"
#include "clients/godot/stage/stage.h"

// What such a node's struct starts with.
typedef struct {
    godot_node base;
    variant shape;
    bool enabled, debug_draw;
    const float *color;

    stage *stage; // NULL outside the world
    prop prop;
    bool has_changed; // since it was last described
    variant watched, overlay;
} fixture;

// Makes the scenery be described anew.
void fixture_touch(fixture *self);

// For node_class.
void fixture_changed(void *instance, const property *which);
void fixture_notify(void *instance, int32_t what);
void fixture_release(void *self);

// Adds the keys of a sphere, a capsule or a box to a collider or a zone. False for another shape.
bool fixture_describe_solid(const variant *shape, affine frame, json_object *into);

// Reports a transform that no shape can have.
bool fixture_check_frame(fixture *self, affine frame);

#endif
