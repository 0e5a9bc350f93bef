// Retargeting in world space, frame by frame: each bound bone of the target turns as its partner
// does, whatever lies between or above them, and whatever their local axes.
#ifndef SINEW_ASSETS_RETARGET_TRANSFER_H
#define SINEW_ASSETS_RETARGET_TRANSFER_H

#include "clients/assets/retarget/job.h"

// Each fills the tracks of `out`. Further bones of the same name, such as a tail, go along with the
// humanoid roles.
bool transfer_by_roles(const retarget_job *job, const anim_clip *clip, anim_clip *out);
bool transfer_by_names(const retarget_job *job, const anim_clip *clip, anim_clip *out);

#endif
