// Registers a class of nodes from tables of its properties and methods.
#ifndef SINEW_GODOT_CLASS_H
#define SINEW_GODOT_CLASS_H

#include "clients/godot/binding/value.h"

// What each node's struct starts with.
typedef struct {
    const struct node_class *type;
    godot_object *object;
    char *fault; // NULL, or what is wrong with it
} godot_node;

enum { HINT_RANGE = 1, HINT_ENUM = 2, HINT_RESOURCE = 17, HINT_NODE_PATH = 26, HINT_BUTTON = 39 };
enum { USAGE_STORAGE = 2, USAGE_EDITOR = 4, USAGE_GROUP = 64 };
enum {
    NOTIFICATION_TRANSFORM_CHANGED = 2000,
    NOTIFICATION_ENTER_WORLD = 41,
    NOTIFICATION_EXIT_WORLD = 42,
};

// Its field is a bool, an int64_t, a double or three floats, and for any other type a variant.
typedef struct {
    const char *name;
    GDExtensionVariantType type;
    size_t offset;
    uint32_t hint;
    const char *hint_text;
    const char *section; // NULL, or the heading that starts here
} property;

// For a table of properties, in a file that defines NODE as its struct.
#define FIELD(field, kind) .name = #field, .type = TYPE(kind), .offset = offsetof(NODE, field)
#define RANGE(text) .hint = HINT_RANGE, .hint_text = (text)

// A script can set any number, whatever the range. One that is none gives `low`.
static inline double bounded(double number, double low, double high) {
    return number > high ? high : number > low ? number : low;
}

enum { MOST_ARGUMENTS = 2 };

typedef struct {
    const char *name;
    variant *(*run)(void *self, const variant *const *arguments); // may give NULL
    GDExtensionVariantType result;
    uint32_t required; // the arguments after these default to their type's zero
    struct {
        const char *name;
        GDExtensionVariantType type;
    } arguments[MOST_ARGUMENTS];
} method;

// Each list ends with a NULL name. Any function may be NULL.
typedef struct node_class {
    const char *name, *parent;
    size_t size;
    const void *defaults; // a struct of that size
    const property *properties;
    const method *methods;
    void (*changed)(void *self, const property *which);
    void (*notify)(void *self, int32_t what);
    void (*release)(void *self);
    void (*modify)(void *self, double dt); // of a SkeletonModifier3D

    // Properties that come and go. `list` gives an array in the open scope, and `get` and `revert`
    // NULL for a name that is not theirs.
    const GDExtensionPropertyInfo *(*list)(void *self, uint32_t *count);
    variant *(*get)(void *self, const char *name);
    bool (*set)(void *self, const char *name, const variant *value);
    variant *(*revert)(void *self, const char *name);
} node_class;

void class_register(const node_class *type);

// It lasts as long as the scope.
GDExtensionPropertyInfo property_info(const char *name, GDExtensionVariantType type, uint32_t hint,
                                      const char *hint_text, uint32_t usage);

// NULL unless the object is of that class.
void *node_of(godot_object *object, const node_class *type);

// Prints a fault once, and shows it in the scene dock. NULL clears it.
void node_report(godot_node *self, const char *fault);

// Moves the connection of a resource's `changed` signal to `resource`. `held` remembers which it
// is.
void node_watch(godot_node *self, variant *held, const variant *resource, const char *method_name);

#endif
