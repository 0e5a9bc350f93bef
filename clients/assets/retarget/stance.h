// A humanoid brought into one standard pose, whatever it rests in: facing +Z with Y up, the arms
// along X and the legs straight down.
#ifndef SINEW_ASSETS_RETARGET_STANCE_H
#define SINEW_ASSETS_RETARGET_STANCE_H

#include "clients/assets/humanoid/roles.h"

typedef struct {
    quat *rotations;    // each node's, in the standard pose
    quat to_standard;   // from the file's world
    double hips_height; // above the soles, in the standard pose
    double floor;       // the height at which it rests, in standard axes
} humanoid_stance;

// `pose` holds the local transforms to start from; NULL: the rest pose.
bool stance_measure(const character_asset *asset, const humanoid_map *map,
                    const sinew_transform *pose, sinew_arena *memory, humanoid_stance *stance,
                    sinew_error *error);

#endif
