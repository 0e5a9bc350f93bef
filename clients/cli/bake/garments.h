// Measures a bake's garments on the skinned mesh.
#ifndef SINEW_CLI_BAKE_GARMENTS_H
#define SINEW_CLI_BAKE_GARMENTS_H

#include "bake/take.h"

// Gives the job its `meter`. If the skin cannot be read, a warning says so, unless `is_needed`.
bool bake_open_meter(bake_job *job, bool is_needed);

// Gives the take its `cuts`, if the job has a meter.
bool bake_measure_cuts(bake_take *take);

// Poses the meter as the clip is in one frame, with the simulation or without.
void bake_pose_meter(const bake_take *take, uint32_t frame, bool simulated);

#endif
