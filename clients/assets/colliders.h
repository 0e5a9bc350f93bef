// The meshes that a physics document's colliders name by `node`.
#ifndef SINEW_ASSETS_COLLIDERS_H
#define SINEW_ASSETS_COLLIDERS_H

#include "clients/assets/asset.h"
#include "sinew/client.h"

// Fills the meshes of `document`. In `physics`, a mesh without a skin gets its node as its `bone`.
bool asset_attach_meshes(character_asset *asset, json_object *physics, sinew_document *document,
                         sinew_arena *memory, sinew_error *error);

#endif
