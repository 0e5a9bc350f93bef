// What a bone's name says about it. Names split into words at anything but a letter, and at a
// capital after a small letter; case does not matter.
#ifndef SINEW_CLI_SETUP_NAMES_H
#define SINEW_CLI_SETUP_NAMES_H

#include <stdbool.h>

typedef enum {
    ROLE_UNKNOWN,
    ROLE_SOFT,  // hair, cloth, a tail: something with a preset
    ROLE_TRUNK, // the spine and the head, from which anything may hang
    ROLE_LIMB,  // arms, legs, fingers, the face and rig controls: what hangs from them is theirs
} bone_role;

bone_role name_role(const char *name);

// NULL if the name suggests none.
const char *name_preset(const char *name);

// Cloth that hangs in several columns.
typedef enum { NO_GARMENT, SKIRT, COAT, CAPE, APRON, GARMENT_END } garment;

garment name_garment(const char *name);

// Whether a leaf of this name only marks where its parent ends.
bool name_marks_end(const char *name);

#endif
