// A glTF asset's animations.
#ifndef SINEW_ASSETS_GLTF_CLIP_H
#define SINEW_ASSETS_GLTF_CLIP_H

#include "clients/assets/gltf/document.h"

// The format's side of asset.h. A finished clip cannot be read again.
uint32_t gltf_clip_count(const character_asset *asset);
const char *gltf_clip_label(const character_asset *asset, uint32_t index);
bool gltf_read_clip(character_asset *asset, anim_clip *clip, sinew_error *error);
bool gltf_append_clip(character_asset *asset, const anim_clip *clip, sinew_error *error);
bool gltf_finish_clip(character_asset *asset, const anim_clip *clip, sinew_error *error);

// Appends an animation without tracks, and returns its index.
uint32_t gltf_add_clip(character_asset *asset, const char *name);
// Puts tracks into an animation, each in place of the one for its node and property. Tracks in a
// row with the same `times` share an accessor.
bool gltf_write_tracks(character_asset *asset, uint32_t index, const anim_track *tracks,
                       uint32_t count, sinew_error *error);

// Adds the morph weights of a clip of `source` to the last clip of `target`, where `match` gives a
// node whose mesh has the same morph targets. Counts the channels in `copied`.
bool gltf_copy_weights(character_asset *target, character_asset *source, uint32_t index,
                       const int32_t *match, uint32_t *copied, sinew_error *error);

#endif
