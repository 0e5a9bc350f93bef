// Clips from another file, of any format and skeleton.
#ifndef SINEW_ASSETS_RETARGET_IMPORT_H
#define SINEW_ASSETS_RETARGET_IMPORT_H

#include "clients/assets/asset.h"

// Corrections to the guessed humanoid roles, as docs/baking.md describes them. The caller puts it.
json_object *bone_map_read(const char *path, sinew_error *error);

// Appends every clip of `source` to `target`. `bone_map` may be NULL.
bool asset_import_clips(character_asset *target, character_asset *source, json_object *bone_map,
                        sinew_error *error);

#endif
