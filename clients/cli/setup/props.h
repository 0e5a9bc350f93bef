// Game characters often wear a cape that is a plain mesh on a bone, with no skin. Its node can
// swing as a chain of one bone.
#ifndef SINEW_CLI_SETUP_PROPS_H
#define SINEW_CLI_SETUP_PROPS_H

#include "clients/assets/asset.h"

enum { MOST_PROPS = 16 };

typedef struct {
    uint32_t count;
    uint32_t nodes[MOST_PROPS];
    sinew_mesh_def skins[MOST_PROPS]; // each bound to its own node
} prop_list;

// One whose mesh cannot be read is passed over.
bool props_find_capes(character_asset *asset, prop_list *found, sinew_arena *memory,
                      sinew_error *error);

#endif
