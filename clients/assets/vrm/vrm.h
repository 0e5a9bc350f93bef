// What VRM 0.x and 1.0 add to glTF: springs and humanoid bones.
#ifndef SINEW_ASSETS_VRM_H
#define SINEW_ASSETS_VRM_H

#include "clients/assets/gltf/document.h"

bool vrm_has_springs(const character_asset *asset);

// Appends the springs to the `chains` of a physics document, with `vrm` motion, and their colliders
// to its `colliders`. Each chain is unbranched, with a `name`, a `start` and an `end`. A setting
// that varies along a chain is a list. It also does what vrm_add_tails does.
bool vrm_add_springs(character_asset *asset, json_object *physics, sinew_error *error);

// Gives the last bone of each spring the `tail` that VRM implies, which no physics document holds.
bool vrm_add_tails(character_asset *asset, sinew_error *error);

// Takes the springs that move a node marked in `baked` out of the file.
void vrm_drop_springs(character_asset *asset, const bool *baked);

// A new object from the humanoid bones' VRM 1.0 names ("hips", "leftUpperLeg") to their nodes'
// indices, for an avatar or a .vrma clip. It is empty for other files.
json_object *vrm_declared_roles(const character_asset *asset);

// A VRM 0.x avatar faces -Z, where all else faces +Z.
bool vrm_faces_backwards(const character_asset *asset);

#endif
