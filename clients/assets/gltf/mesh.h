// An asset's triangles, as mesh colliders take them.
#ifndef SINEW_CLI_GLTF_MESH_H
#define SINEW_CLI_GLTF_MESH_H

#include "clients/assets/gltf/asset.h"

// The mesh of one node. With a skin it is in the world at rest, and its joints are nodes. Without,
// it is in the node's own space and has no joints.
bool gltf_read_mesh(gltf_asset *asset, uint32_t node, sinew_mesh_def *mesh, sinew_error *error);

// Every skinned mesh as one, which is empty if there is none. Parts compressed with Draco are left
// out, with a warning.
bool gltf_read_skins(gltf_asset *asset, sinew_mesh_def *mesh, sinew_error *error);

#endif
