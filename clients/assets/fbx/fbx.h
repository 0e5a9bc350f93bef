// Binary FBX, versions 7.1 to 7.7.
#ifndef SINEW_ASSETS_FBX_H
#define SINEW_ASSETS_FBX_H

#include "clients/assets/asset.h"

// ASCII FBX too, which fbx_read refuses with advice.
bool fbx_recognizes(byte_span content);
// `content` must outlive the asset.
bool fbx_read(character_asset *asset, byte_span content, sinew_error *error);

#endif
