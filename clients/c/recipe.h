// The params that would make a world or a rig anew, as it is after its updates.
#ifndef SINEW_CLIENT_RECIPE_H
#define SINEW_CLIENT_RECIPE_H

#include "protocol/writer.h"

// Takes in the params of a create or an update that succeeded. False if memory runs out.
bool sinew_recipe_amend(sinew_writer *recipe, sinew_bytes params);

// Packs a map's entries, after `key` with `id` unless that is 0.
bool sinew_pack_with_id(sinew_writer *writer, sinew_bytes map, const char *key, int64_t id);

#endif
