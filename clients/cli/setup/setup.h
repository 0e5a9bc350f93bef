// Set-up from a character's bones and skin. Each function adds to a physics document, a json-c
// object, and makes the lists that it lacks.
#ifndef SINEW_CLI_SETUP_H
#define SINEW_CLI_SETUP_H

#include "sinew/definition.h"
#include "sinew/error.h"

#include <json.h>

// The group of the colliders that stand for the body.
#define SETUP_BODY_GROUP "body"

typedef struct {
    uint32_t bone_count;
    const sinew_bone_def *bones; // as sent to the daemon: unique names, no cycles, any order
    const bool *is_joint;        // whether a skin lists the bone; NULL: all count as joints
    sinew_mesh_def skin;         // every skinned mesh as one, as for a collider; may be empty
} setup_character;

typedef struct {
    const char *prefix; // NULL: none
    bool individual;    // each bone with the prefix is a chain of its own
    bool detect;
    bool single_bones;  // detection takes runs of one bone too
    const char *preset; // NULL: guessed from each chain's name
} setup_search;

// Appends {start, end, preset} to `chains`, leaving out the bones that it already simulates.
// Finding none is no error.
bool setup_add_chains(json_object *physics, const setup_character *character,
                      const setup_search *search, sinew_error *error);

// Ties the chains whose names match `pattern` in order round the body, as a closed skirt or an open
// coat, with dummies and bridges enough to close the gaps. `pattern` is a shell pattern, or without
// wildcards a part of the name. Fewer than two matches are an error.
bool setup_add_link(json_object *physics, const setup_character *character, const char *pattern,
                    sinew_error *error);

// Links the chains of each garment that the bones' names reveal: a skirt, a coat, a cape.
bool setup_link_garments(json_object *physics, const setup_character *character,
                         sinew_error *error);

// Appends capsules fitted to the skin of the bones that no chain moves. Without a skin it adds
// none.
bool setup_add_capsules(json_object *physics, const setup_character *character, sinew_error *error);

// Gives each chain that is thicker than the default, and has no `radius`, that of its skin.
bool setup_fit_radii(json_object *physics, const setup_character *character, sinew_error *error);

// Turns every chain of `vrm` motion into one with a preset.
bool setup_convert_springs(json_object *physics, const setup_character *character,
                           sinew_error *error);

#endif
