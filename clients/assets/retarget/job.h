// Two skeletons, and what is known about how they correspond.
#ifndef SINEW_ASSETS_RETARGET_JOB_H
#define SINEW_ASSETS_RETARGET_JOB_H

#include "clients/assets/humanoid/roles.h"

// What is made for it lies in the source's memory.
typedef struct {
    character_asset *source, *target;
    humanoid_map source_roles, target_roles;
    int32_t *namesakes; // for each source node, the target's node of its name, or -1
    bool roles_checked;
    sinew_error *error;
} retarget_job;

#endif
