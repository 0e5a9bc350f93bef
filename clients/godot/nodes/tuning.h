// A document's settings as properties, such as groups/skirt/stiffness. What the user changes is
// kept with the node, and laid over the document, which many characters may share.
#ifndef SINEW_GODOT_TUNING_H
#define SINEW_GODOT_TUNING_H

#include "clients/godot/binding/class.h"
#include "clients/godot/nodes/json.h"
#include "solver/base/arena.h"

// Start from {0}.
typedef struct {
    char *text;             // of the document, or NULL
    json_object *overrides; // by property
    bool is_listed;
    uint32_t knob_count;
    struct knob *knobs;
    sinew_arena memory;
} tuning;

// `resource` is a JSON, or null.
void tuning_read(tuning *self, const variant *resource);
void tuning_release(tuning *self);

// The document with the overrides, which the caller owns.
json_object *tuning_document(tuning *self, sinew_error *error);

// As in node_class. The list has room for two more.
GDExtensionPropertyInfo *tuning_list(tuning *self, uint32_t *count);
variant *tuning_get(tuning *self, const char *name);
bool tuning_set(tuning *self, const char *name, const variant *value);
variant *tuning_revert(tuning *self, const char *name);

#endif
