// Finds a body's parts in a skeleton whose names say nothing. It must stand along Y, and face along
// or against Z.
#ifndef SINEW_ASSETS_HUMANOID_SHAPE_H
#define SINEW_ASSETS_HUMANOID_SHAPE_H

#include "clients/assets/humanoid/roles.h"

// Fills the limbs' roles that are still empty, if the skeleton has two like legs and two like arms.
bool shape_find_limbs(const character_asset *asset, humanoid_map *map);
// Needs the arms. -1 if nothing rises between them.
int32_t shape_find_head(const character_asset *asset, const humanoid_map *map);

#endif
