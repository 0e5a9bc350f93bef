// Feeds the preview page. Without --preview, each of these does nothing.
#ifndef SINEW_CLI_BAKE_PAGE_H
#define SINEW_CLI_BAKE_PAGE_H

#include "bake/take.h"

// Before the first rig's first frame.
bool bake_page_open(bake_job *job);
bool bake_page_add_clip(bake_take *take, uint32_t order);
bool bake_page_save(const bake_job *job, file_set *files);

#endif
