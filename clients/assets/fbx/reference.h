// The bind pose and the zero pose of an FBX skeleton.
#ifndef SINEW_ASSETS_FBX_REFERENCE_H
#define SINEW_ASSETS_FBX_REFERENCE_H

#include "clients/assets/asset.h"

bool fbx_read_reference(character_asset *asset, reference_pose kind, quat *rotations,
                        sinew_error *error);

#endif
