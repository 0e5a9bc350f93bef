// Biovision's BVH: a skeleton and one clip. It states no unit and no axes, so its numbers are taken
// as they are, and retargeting works those out.
#ifndef SINEW_ASSETS_BVH_H
#define SINEW_ASSETS_BVH_H

#include "clients/assets/asset.h"

bool bvh_recognizes(byte_span content);
bool bvh_read(character_asset *asset, byte_span content, sinew_error *error);
bool asset_is_bvh(const character_asset *asset);

#endif
