// The humanoid roles of any skeleton: as a VRM file declares them, or else guessed.
#ifndef SINEW_ASSETS_HUMANOID_H
#define SINEW_ASSETS_HUMANOID_H

#include "clients/assets/humanoid/roles.h"

// `corrections` is NULL, or an object from role names to bone names, or to null for "none". It
// fails if those are wrong; humanoid_missing_role tells whether the map is whole.
bool humanoid_find(character_asset *asset, json_object *corrections, humanoid_map *map,
                   sinew_error *error);

// Whether a whole map's spine is in line with its legs, as a four-legged animal's does not.
bool humanoid_stands(const humanoid_map *map);

// Whether clips can be retargeted by the map. A BVH skeleton need not rest standing.
bool humanoid_is_usable(const character_asset *asset, const humanoid_map *map);

// Of a usable map: fails if it cannot be right, and adds to `warnings` if it may not be.
bool humanoid_check(const character_asset *asset, const humanoid_map *map, json_object *warnings,
                    sinew_error *error);

#endif
