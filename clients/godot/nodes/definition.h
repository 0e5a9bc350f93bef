// Makes a character's rig from its Skeleton3D and its document.
#ifndef SINEW_GODOT_DEFINITION_H
#define SINEW_GODOT_DEFINITION_H

#include "clients/godot/nodes/json.h"
#include "clients/godot/nodes/skeleton.h"
#include "sinew/client.h"

// Fills all but the name, in the open scope. It changes `document`.
bool definition_make(godot_object *skeleton, json_object *document, bool shares_colliders,
                     sinew_remote_def *def, sinew_error *error);

bool definition_shares(json_object *document);

// Finds chains, links and colliders. Gives a JSON resource, and adds to a PackedStringArray.
variant *definition_set_up(godot_object *skeleton, variant *notes, sinew_error *error);

#endif
