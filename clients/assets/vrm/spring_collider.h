// The colliders of VRM's springs.
#ifndef SINEW_CLI_GLTF_SPRING_COLLIDER_H
#define SINEW_CLI_GLTF_SPRING_COLLIDER_H

#include "clients/assets/gltf/document.h"

// Appends the colliders that `extension` puts in groups. Returns a new list with the name of each
// group, or null for an empty one.
json_object *vrm_add_colliders(const character_asset *asset, json_object *extension, bool is_old,
                               json_object *physics);

// From 1.0's [x, y, z], or 0.x's {x, y, z}, which is in Unity's axes and so mirrored in Z.
vec3 vrm_read_vector(json_object *value, vec3 fallback);

#endif
