// Runs the frames of a world.step, on the scheduler's thread.
#ifndef SINEWD_WORLD_FRAMES_H
#define SINEWD_WORLD_FRAMES_H

#include "server/metered_team.h"

// Runs as many frames as fit in about `seconds`, and at least one. Before the first, it checks the
// steps of all rigs. True once the request has failed, or has had its `simulate` stage.
bool world_run_frames(request *call, metered_team *solver, double seconds);

// Makes an error about one of a world.step's rigs say which. Returns false.
bool world_blame_step(uint32_t index, sinew_error *error);

#endif
