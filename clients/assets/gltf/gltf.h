// glTF 2.0 and VRM, as JSON or as GLB.
#ifndef SINEW_ASSETS_GLTF_H
#define SINEW_ASSETS_GLTF_H

#include "clients/assets/asset.h"

// `content` must outlive the asset. URIs are read from `folder`, or not at all if that is NULL.
bool gltf_read(character_asset *asset, byte_span content, const char *folder, bool allow_outside,
               sinew_error *error);
// An empty asset, to fill through `root`. It has no bones.
character_asset *gltf_create(sinew_error *error);

#endif
