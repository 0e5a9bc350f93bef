// Debug drawing: lines in a hidden child of a node.
#ifndef SINEW_GODOT_OVERLAY_H
#define SINEW_GODOT_OVERLAY_H

#include "clients/godot/binding/class.h"
#include "sinew/inspect.h"

// `child` holds the MeshInstance3D, which is made when it is first needed. NULL hides it.
void overlay_show_rig(godot_node *owner, variant *child, const sinew_inspection *picture);
void overlay_show_shape(godot_node *owner, variant *child, const variant *shape,
                        const float color[4]);

#endif
