// Refuses skins that are not what sinew_mesh_def describes.
#ifndef SINEW_SETUP_SKIN_CHECK_H
#define SINEW_SETUP_SKIN_CHECK_H

#include "sinew/definition.h"
#include "sinew/error.h"

enum { MOST_INFLUENCES = 8 };

bool sinew_check_skins(const sinew_mesh_def *skins, uint32_t count, uint32_t bone_count,
                       sinew_error *error);

#endif
