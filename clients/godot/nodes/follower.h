// Shows on a skeleton what another client's rig does in a daemon, bone by bone of the same name.
#ifndef SINEW_GODOT_FOLLOWER_H
#define SINEW_GODOT_FOLLOWER_H

#include "clients/godot/nodes/skeleton.h"
#include "sinew/error.h"

typedef struct follower follower;

follower *follower_open(const char *address, const char *rig_name, sinew_error *error);
void follower_close(follower *self); // accepts NULL

// Poses the skeleton as the newest frame has it. Gives NULL, or why there is none.
const char *follower_apply(follower *self, godot_object *skeleton);

#endif
