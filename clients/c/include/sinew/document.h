// Turns a document into a definition for the embedded solver. It is part of libsinew-client, and
// needs no daemon. Every key, type and range is checked here, and names by sinew_rig_create.
#ifndef SINEW_DOCUMENT_H
#define SINEW_DOCUMENT_H

#include "sinew/client.h"

#ifdef __cplusplus
extern "C" {
#endif

// From the text of a .sinew.json file. The definition has its own copy of the bones, with the
// document's `tails`.
sinew_rig_def *sinew_rig_def_parse(const char *json, const sinew_bone_def *bones,
                                   uint32_t bone_count, sinew_error *error);

// The same from all that sinew_remote_create takes, such as meshes. `name` and `world` are not
// read.
sinew_rig_def *sinew_rig_def_decode(const sinew_remote_def *def, sinew_error *error);

// From what sinew_remote_world_create takes.
sinew_world_def *sinew_world_def_decode(const sinew_document *scenery, sinew_error *error);

// Only for definitions from the functions above. Both accept NULL.
void sinew_rig_def_destroy(sinew_rig_def *def);
void sinew_world_def_destroy(sinew_world_def *def);

#ifdef __cplusplus
}
#endif
#endif
