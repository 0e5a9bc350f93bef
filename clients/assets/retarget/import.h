// Clips from another file.
#ifndef SINEW_CLI_GLTF_RETARGET_H
#define SINEW_CLI_GLTF_RETARGET_H

#include "clients/assets/gltf/asset.h"

// Appends every clip of `source` to `target`. Between two humanoids the motion is retargeted as
// VRMC_vrm_animation specifies. Otherwise tracks are copied to the nodes of the same name.
bool gltf_import_clips(gltf_asset *target, gltf_asset *source, sinew_error *error);

#endif
