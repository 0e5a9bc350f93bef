// Writes tracks into an FBX file's takes, as linear curves of its own Lcl properties.
#ifndef SINEW_ASSETS_FBX_KEYS_H
#define SINEW_ASSETS_FBX_KEYS_H

#include "clients/assets/asset.h"

bool fbx_add_clip(character_asset *asset, const anim_clip *clip, sinew_error *error);
bool fbx_write_tracks(character_asset *asset, const anim_clip *clip, sinew_error *error);

#endif
