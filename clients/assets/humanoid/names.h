// Finds a body's parts by the names that riggers use: Mixamo, Unreal, Unity, Rigify, VRoid, MMD,
// 3ds Max's Biped, Daz and the libraries of captured motion.
#ifndef SINEW_ASSETS_HUMANOID_NAMES_H
#define SINEW_ASSETS_HUMANOID_NAMES_H

#include "clients/assets/humanoid/roles.h"

// After the last `:` or `|`.
const char *name_without_namespace(const char *name);

// Each fills only roles that are still empty. The second needs the first's hands, feet and head.
void names_find_limbs(const character_asset *asset, humanoid_map *map);
void names_find_extremities(const character_asset *asset, humanoid_map *map);

#endif
