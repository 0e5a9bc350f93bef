// The plug-in's classes. docs/godot.md describes them.
#ifndef SINEW_GODOT_NODES_H
#define SINEW_GODOT_NODES_H

#include "clients/godot/binding/class.h"

extern const node_class modifier_class, world_class, collider_class, force_class, pin_class,
    hit_class;

#endif
