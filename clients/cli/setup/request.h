// Asks the set-up library about a character's file, in the terms of the command's flags.
#ifndef SINEW_CLI_SETUP_REQUEST_H
#define SINEW_CLI_SETUP_REQUEST_H

#include "clients/assets/asset.h"
#include "sinew/setup.h"

typedef struct {
    const char *prefix; // NULL: none
    bool individual;    // each bone with the prefix is a chain of its own
    bool detect;
    bool single_bones;  // detection takes lone bones too
    bool only_garments; // detection takes only cloth round the legs
    const char *preset; // NULL: chosen for each part
    text_list links;    // shell patterns, or without wildcards parts of names
    bool finds_links, finds_colliders;
    sinew_springs springs;
    const sinew_mesh_def *skin; // NULL: read from the asset
    const float *factors;       // NULL, or SINEW_FIT_FACTORS of them
} setup_request;

// Replaces `*physics` with a document that has what was found too. `notes` is NULL, or a list to
// append to.
bool setup_extend(character_asset *asset, json_object **physics, const setup_request *request,
                  json_object *notes, sinew_error *error);

// Adds nothing, and tells what the document's garments are. The caller destroys the result, which
// points into `memory`.
sinew_setup *setup_study(character_asset *asset, const sinew_mesh_def *skin, json_object *physics,
                         sinew_arena *memory, sinew_error *error);

// The value of a chain's key, which may be its group's.
json_object *setup_chain_value(json_object *physics, json_object *chain, const char *key);

// Makes every chain that lists its colliders meet this group of them too.
void setup_meet_colliders(json_object *physics, const char *group, bool springs_too);

#endif
