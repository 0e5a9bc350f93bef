// A copy of an FBX file with only some of its takes, and perhaps without its meshes.
#ifndef SINEW_ASSETS_FBX_EXTRACT_H
#define SINEW_ASSETS_FBX_EXTRACT_H

#include "clients/assets/asset.h"

bool fbx_extract(character_asset *from, const asset_selection *selection, character_asset *to,
                 sinew_error *error);

#endif
