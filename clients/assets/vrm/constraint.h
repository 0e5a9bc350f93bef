// VRMC_node_constraint: nodes that roll with, aim at or turn with another node.
#ifndef SINEW_ASSETS_VRM_CONSTRAINT_H
#define SINEW_ASSETS_VRM_CONSTRAINT_H

#include "clients/assets/asset.h"

// Gives each constrained node a rotation track in `clip`, as a player would turn it. The file's own
// clip stays as it is.
bool vrm_apply_constraints(character_asset *asset, anim_clip *clip, sinew_error *error);

// Warns of constraints whose source is simulated, since those follow its animation instead.
void vrm_warn_of_simulated_sources(const character_asset *asset, const int32_t *output_of);

#endif
