// The clips of an input, for {clip}. Every task needs them to number the jobs, so they are kept in
// the state folder.
#ifndef SINEW_CLI_BATCH_CLIP_LIST_H
#define SINEW_CLI_BATCH_CLIP_LIST_H

#include "batch/manifest.h"

// A JSON list with each clip's name, or null, which the caller puts. `path` is local.
json_object *clip_list_read(const manifest *plan, const char *path, bool allow_outside,
                            sinew_error *error);

#endif
