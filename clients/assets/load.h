// Opens a file of any format, which is told by its content.
#ifndef SINEW_ASSETS_LOAD_H
#define SINEW_ASSETS_LOAD_H

#include "clients/assets/asset.h"

// `allow_outside` lets a glTF's URIs reach files outside its folder. The error names the file.
character_asset *asset_load(const char *path, bool allow_outside, sinew_error *error);
// From bytes that outlive the asset. It opens no file.
character_asset *asset_parse(byte_span content, sinew_error *error);

#endif
