// The one table of settings. Decoding, encoding, errors, `describe`, the JSON Schema and the
// reference page all come from it. Defaults are those of the solver's default functions.
#ifndef SINEW_PROTOCOL_SETTINGS_H
#define SINEW_PROTOCOL_SETTINGS_H

#include "protocol/writer.h"
#include "sinew/definition.h"

#include <float.h>

enum { SINEW_DOCUMENT_VERSION = 1, SINEW_MAX_SETTINGS = 64, SINEW_MAX_CHOICES = 32 };

#define SINEW_UNBOUNDED FLT_MAX

// Each type with its name in `describe`, and the C type of its field.
#define SINEW_TYPES(X)                                               \
    X(SINEW_TYPE_BOOL, "bool")             /* bool */                \
    X(SINEW_TYPE_INTEGER, "integer")       /* int32_t */             \
    X(SINEW_TYPE_NUMBER, "number")         /* float */               \
    X(SINEW_TYPE_CURVE, "number")          /* sinew_curve */         \
    X(SINEW_TYPE_INTEGER_CURVE, "integer") /* sinew_curve */         \
    X(SINEW_TYPE_CHOICE, "choice")         /* an enum */             \
    X(SINEW_TYPE_NAME, "name")             /* const char * */        \
    X(SINEW_TYPE_NAMES, "names")           /* sinew_names */         \
    X(SINEW_TYPE_NAME_PAIRS, "name_pairs") /* sinew_names */         \
    X(SINEW_TYPE_VECTOR, "vector")         /* float[3] */            \
    X(SINEW_TYPE_VECTOR_CURVE, "vector")   /* sinew_vector_curve */  \
    X(SINEW_TYPE_QUATERNION, "quaternion") /* float[4] */            \
    X(SINEW_TYPE_RANGE, "range")           /* sinew_axis_limit */    \
    X(SINEW_TYPE_FLOATS, "floats")         /* a pointer and count */ \
    X(SINEW_TYPE_INDICES, "indices")       /* a pointer and count */ \
    X(SINEW_TYPE_MAPS, "maps")             /* a pointer and count */ \
    X(SINEW_TYPE_PRESET, "choice")         /* none: sets others */   \
    X(SINEW_TYPE_NODE, "name")             /* none: for files only */

#define SINEW_TYPE_ENUMERATOR(type, name) type,
typedef enum { SINEW_TYPES(SINEW_TYPE_ENUMERATOR) } sinew_setting_type;
#undef SINEW_TYPE_ENUMERATOR

// The document's top level and its four lists, and then the items of settings that list maps.
typedef enum {
    SINEW_SECTION_RIG,
    SINEW_SECTION_CHAIN,
    SINEW_SECTION_COLLIDER,
    SINEW_SECTION_LINK,
    SINEW_SECTION_FORCE,
    SINEW_SECTION_FOLLOW,
    SINEW_SECTION_PIN,
    SINEW_SECTION_COUNT,
    SINEW_FIRST_ITEM_SECTION = SINEW_SECTION_FOLLOW,
} sinew_section_id;

typedef struct {
    const char *group; // NULL, or the map that holds the key. A group's rows are adjacent
    const char *key;
    sinew_setting_type type;
    size_t offset, count_offset; // in the section's definition struct
    double min, max;
    double slider[2];           // zeros: the whole range
    const char *const *choices; // by enum value, then NULL
    unsigned applies;           // a bit for each value of the section's selector; 0: all
    sinew_section_id items;     // of a list of maps: the section that describes each
    bool required;
    bool own;         // of a chain: a group cannot hold it
    bool optional;    // it has no default: a NULL list or a negative number stands for "not given"
    bool may_be_auto; // "auto" is stored as 0
    bool nonzero;     // of a vector
    const char *help;
} sinew_setting;

// Room for the definition of any section.
typedef union {
    sinew_physics_def physics;
    sinew_chain_def chain;
    sinew_collider_def collider;
    sinew_link_def link;
    sinew_force_def force;
    sinew_follow_def follow;
    sinew_pin_def pin;
} sinew_section_def;

typedef struct {
    const char *name;
    const char *list; // the document's key for a list of these; NULL for the top level and items
    const char *help;
    const sinew_setting *settings;
    uint32_t count;
    const sinew_setting *selector; // the choice that decides which keys apply, if any
    size_t def_size;
} sinew_section;

extern const sinew_section sinew_sections[SINEW_SECTION_COUNT];

// One line about a preset of the solver; NULL for an unknown name.
const char *sinew_preset_help(const char *name);

#endif
