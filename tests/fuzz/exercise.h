// What the commands do with a file of any format.
#ifndef SINEW_FUZZ_EXERCISE_H
#define SINEW_FUZZ_EXERCISE_H

#include "clients/assets/asset.h"

// Reads the skins and clips, retargets, extracts, replaces tracks, and saves. `content` is what
// `asset` was parsed from. Aborts if the library breaks a promise.
void exercise_asset(character_asset *asset, byte_span content);

#endif
