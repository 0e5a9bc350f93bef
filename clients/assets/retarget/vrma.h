// Retargeting between two declared humanoids, key by key, as VRMC_vrm_animation specifies.
#ifndef SINEW_ASSETS_RETARGET_VRMA_H
#define SINEW_ASSETS_RETARGET_VRMA_H

#include "clients/assets/retarget/job.h"

// Fills the tracks of `out`. Only the humanoid bones' own tracks count.
bool vrma_retarget(const retarget_job *job, const anim_clip *clip, anim_clip *out);

#endif
