// The triangles and skin weights of an FBX file, as asset.h describes them.
#ifndef SINEW_ASSETS_FBX_MESH_H
#define SINEW_ASSETS_FBX_MESH_H

#include "clients/assets/asset.h"

bool fbx_read_mesh(character_asset *asset, uint32_t node, sinew_mesh_def *mesh, sinew_error *error);
bool fbx_read_skins(character_asset *asset, sinew_mesh_def *mesh, sinew_error *error);

#endif
