// From a finished take to keys in the asset.
#ifndef SINEW_CLI_BAKE_TRACKS_H
#define SINEW_CLI_BAKE_TRACKS_H

#include "bake/take.h"

// Writes the properties that the physics changed. All others keep the tracks they had.
bool bake_write_tracks(bake_take *take);

// Drops keys from `tracks`, which have one for each frame, as far as --simplify allows.
bool bake_thin_tracks(bake_take *take, anim_track *tracks, uint32_t count);

#endif
