// An asset's meshes, skins and base colours, as the page draws them.
#ifndef SINEW_CLI_PREVIEW_CHARACTER_H
#define SINEW_CLI_PREVIEW_CHARACTER_H

#include "clients/assets/gltf/document.h"

// The PackedCharacter of page/bake.js. What cannot be read or would make the page too large is
// left out, and its `omission` says why.
json_object *pack_character(character_asset *asset);

#endif
