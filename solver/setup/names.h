// What a bone's name suggests.
#ifndef SINEW_SETUP_NAMES_H
#define SINEW_SETUP_NAMES_H

#include <stdbool.h>

// The kinds of part, each with a feel of its own.
typedef enum {
    KIND_NONE,
    KIND_SKIRT,
    KIND_COAT,
    KIND_CAPE,
    KIND_SLEEVE,
    KIND_CLOTH,
    KIND_LONG_HAIR,
    KIND_HAIR,
    KIND_TAIL,
    KIND_ANTENNA,
    KIND_ACCESSORY,
    KIND_JIGGLE,
    KIND_JELLY,
    KIND_SPRING,
    KIND_COUNT,
} part_kind;

typedef enum {
    NAMED_NOTHING,
    NAMED_SOFT,
    NAMED_TRUNK,
    NAMED_LIMB,   // or a part of the face
    NAMED_CONTROL // a handle of the rig, such as an IK target
} bone_naming;

bone_naming sinew_name_role(const char *name);
part_kind sinew_name_kind(const char *name);
bool sinew_name_marks_end(const char *name);

#endif
