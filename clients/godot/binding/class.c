#include "clients/godot/binding/class.h"

#include <stdlib.h>
#include <string.h>

enum { NOTIFICATION_POSTINITIALIZE = 0 };

GDExtensionPropertyInfo property_info(const char *name, GDExtensionVariantType type, uint32_t hint,
                                      const char *hint_text, uint32_t usage) {
    return (GDExtensionPropertyInfo){.type = type,
                                     .name = native_name(name),
                                     .class_name =
                                         native_name(hint == HINT_RESOURCE ? hint_text : ""),
                                     .hint = hint,
                                     .hint_string = native_text(hint_text ? hint_text : ""),
                                     .usage = usage};
}

static bool is_plain(GDExtensionVariantType type) {
    return type == TYPE(BOOL) || type == TYPE(INT) || type == TYPE(FLOAT) || type == TYPE(VECTOR3);
}

static variant *read_property(godot_node *self, const property *which) {
    void *field = (char *)self + which->offset;
    if (is_plain(which->type)) return of_native(which->type, field);
    if (which->type == TYPE(OBJECT)) return field;
    return value_make(which->type, (const variant *const[]){field, NULL});
}

static void write_property(godot_node *self, const property *which, const variant *value) {
    void *field = (char *)self + which->offset;
    if (is_plain(which->type))
        as_native(value, which->type, field);
    else if (which->type != TYPE(OBJECT) || !as_object(value) || is_a(value, which->hint_text))
        value_keep(field, value);
    else
        node_report(self, scope_format("%s: a %s is due", which->name, which->hint_text));
    if (self->type->changed) self->type->changed(self, which);
}

// A method as Godot knows it: one of a class's table, or a property's getter or setter.
typedef struct entry {
    struct entry *next;
    method signature;
    const property *property;
    uint32_t argument_count;
} entry;

static entry *entries; // they live as long as the program

static variant *run(const entry *what, godot_node *self, const variant *const *arguments) {
    variant *result = NULL;
    if (!what->property)
        result = what->signature.run(self, arguments);
    else if (what->argument_count == 0)
        result = read_property(self, what->property);
    else
        write_property(self, what->property, arguments[0]);
    return result ? result : of_nil();
}

static variant *zero_of(GDExtensionVariantType type) {
    return value_make(type, (const variant *const[]){NULL});
}

static void call_with_variants(void *data, void *self, const void *const *given, int64_t count,
                               void *result, GDExtensionCallError *outcome) {
    const entry *what = data;
    if (count > what->argument_count || count < what->signature.required) {
        bool is_many = count > what->argument_count;
        outcome->error = is_many ? GDEXTENSION_CALL_ERROR_TOO_MANY_ARGUMENTS
                                 : GDEXTENSION_CALL_ERROR_TOO_FEW_ARGUMENTS;
        outcome->expected = (int32_t)(is_many ? what->argument_count : what->signature.required);
        return;
    }
    for (int32_t i = 0; i < count; i++) {
        GDExtensionVariantType type = what->signature.arguments[i].type;
        if (godot.variant_can_convert_strict(type_of(given[i]), type)) continue;
        *outcome =
            (GDExtensionCallError){GDEXTENSION_CALL_ERROR_INVALID_ARGUMENT, i, (int32_t)type};
        return;
    }
    scope opened = scope_open();
    const variant *arguments[MOST_ARGUMENTS] = {0};
    for (uint32_t i = 0; i < what->argument_count; i++)
        arguments[i] = i < count ? given[i] : zero_of(what->signature.arguments[i].type);
    value_keep(result, run(what, self, arguments));
    outcome->error = GDEXTENSION_CALL_OK;
    scope_close(opened);
}

static void call_with_natives(void *data, void *self, const void *const *given, void *result) {
    const entry *what = data;
    scope opened = scope_open();
    const variant *arguments[MOST_ARGUMENTS] = {0};
    for (uint32_t i = 0; i < what->argument_count; i++)
        arguments[i] = given[i] ? of_native(what->signature.arguments[i].type, given[i]) : of_nil();
    const variant *value = run(what, self, arguments);
    if (what->signature.result == TYPE(OBJECT))
        godot.ref_set_object(result, as_object(value)); // all are resources
    else if (what->signature.result != TYPE(NIL))
        as_native(value, what->signature.result, result);
    scope_close(opened);
}

static void register_method(const node_class *type, method signature, const property *accessed) {
    entry *made = allocate(1, sizeof *made);
    *made = (entry){.next = entries, .signature = signature, .property = accessed};
    entries = made;
    uint32_t hint = accessed && accessed->type == TYPE(OBJECT) ? HINT_RESOURCE : 0;
    const char *class_name = hint ? accessed->hint_text : NULL;
    GDExtensionPropertyInfo arguments[MOST_ARGUMENTS];
    void *defaults[MOST_ARGUMENTS];
    uint32_t count = 0;
    for (; count < MOST_ARGUMENTS && signature.arguments[count].name; count++) {
        arguments[count] =
            property_info(signature.arguments[count].name, signature.arguments[count].type, hint,
                          class_name, USAGE_STORAGE | USAGE_EDITOR);
        defaults[count] = zero_of(signature.arguments[count].type);
    }
    made->argument_count = count;
    GDExtensionPropertyInfo result =
        property_info("", signature.result, hint, class_name, USAGE_STORAGE | USAGE_EDITOR);
    const GDExtensionClassMethodInfo info = {
        .name = native_name(signature.name),
        .method_userdata = made,
        .call_func = call_with_variants,
        .ptrcall_func = call_with_natives,
        .method_flags = GDEXTENSION_METHOD_FLAGS_DEFAULT,
        .has_return_value = signature.result != TYPE(NIL),
        .return_value_info = &result,
        .argument_count = count,
        .arguments_info = arguments,
        .arguments_metadata = (GDExtensionClassMethodArgumentMetadata[MOST_ARGUMENTS]){0},
        .default_argument_count = count - signature.required,
        .default_arguments = defaults + signature.required,
    };
    godot.classdb_register_extension_class_method(godot.library, native_name(type->name), &info);
}

static void register_property(const node_class *type, const property *which) {
    const char *getter = scope_format("get_%s", which->name),
               *setter = scope_format("set_%s", which->name);
    register_method(type, (method){.name = getter, .result = which->type}, which);
    register_method(type,
                    (method){.name = setter, .required = 1, .arguments = {{"value", which->type}}},
                    which);
    void *owner = native_name(type->name);
    if (which->section)
        godot.classdb_register_extension_class_property_group(
            godot.library, owner, native_text(which->section), native_text(""));
    const GDExtensionPropertyInfo info = property_info(
        which->name, which->type, which->hint, which->hint_text, USAGE_STORAGE | USAGE_EDITOR);
    godot.classdb_register_extension_class_property(godot.library, owner, &info,
                                                    native_name(setter), native_name(getter));
}

static void *create(void *data, GDExtensionBool notifies) {
    static const GDExtensionInstanceBindingCallbacks no_callbacks = {0};
    const node_class *type = data;
    scope opened = scope_open();
    godot_node *self = allocate(1, type->size);
    if (type->defaults) memcpy(self, type->defaults, type->size);
    self->type = type;
    godot_object *object = self->object =
        godot.classdb_construct_object2(native_name(type->parent));
    godot.object_set_instance(object, native_name(type->name), self);
    godot.object_set_instance_binding(object, godot.library, self, &no_callbacks);
    if (notifies) CALL(of_object(object), "notification", of_integer(NOTIFICATION_POSTINITIALIZE));
    scope_close(opened);
    return object;
}

void *node_of(godot_object *object, const node_class *type) {
    godot_node *self =
        object ? godot.object_get_instance_binding(object, godot.library, NULL) : NULL;
    return self && self->type == type ? self : NULL;
}

static void destroy(void *data, void *instance) {
    const node_class *type = data;
    godot_node *self = instance;
    scope opened = scope_open();
    if (type->release) type->release(self);
    for (const property *each = type->properties; each->name; each++)
        if (!is_plain(each->type)) value_keep((variant *)((char *)self + each->offset), NULL);
    scope_close(opened);
    free(self->fault);
    free(self);
}

static void notify(void *instance, int32_t what, GDExtensionBool is_reversed) {
    (void)is_reversed;
    scope opened = scope_open();
    ((godot_node *)instance)->type->notify(instance, what);
    scope_close(opened);
}

static void modify(void *instance, const void *const *arguments, void *result) {
    (void)result;
    scope opened = scope_open();
    ((godot_node *)instance)->type->modify(instance, *(const double *)arguments[0]);
    scope_close(opened);
}

static void list_faults(void *instance, const void *const *arguments, void *result) {
    (void)arguments;
    const godot_node *self = instance;
    if (!self->fault) return;
    scope opened = scope_open();
    variant *faults = zero_of(TYPE(PACKED_STRING_ARRAY));
    CALL(faults, "append", of_text(self->fault));
    as_native(faults, TYPE(PACKED_STRING_ARRAY), result);
    scope_close(opened);
}

static const char *text_of_name(const void *name) {
    return as_text(of_native(TYPE(STRING_NAME), name));
}

static GDExtensionClassCallVirtual find_virtual(void *data, const void *name, uint32_t hash) {
    (void)hash;
    scope opened = scope_open();
    const char *text = text_of_name(name);
    GDExtensionClassCallVirtual found = NULL;
    if (strcmp(text, "_get_configuration_warnings") == 0) found = list_faults;
    if (strcmp(text, "_process_modification_with_delta") == 0 && ((const node_class *)data)->modify)
        found = modify;
    scope_close(opened);
    return found;
}

static GDExtensionBool look_up(variant *(*find)(void *, const char *), void *self, const void *name,
                               void *result) {
    scope opened = scope_open();
    const variant *value = find(self, text_of_name(name));
    if (value && result) value_keep(result, value);
    scope_close(opened);
    return value != NULL;
}

static GDExtensionBool get_extra(void *self, const void *name, void *result) {
    return look_up(((godot_node *)self)->type->get, self, name, result);
}

static GDExtensionBool get_revert(void *self, const void *name, void *result) {
    return look_up(((godot_node *)self)->type->revert, self, name, result);
}

static GDExtensionBool can_revert(void *self, const void *name) {
    return get_revert(self, name, NULL);
}

static GDExtensionBool set_extra(void *self, const void *name, const void *value) {
    scope opened = scope_open();
    bool is_taken = ((godot_node *)self)->type->set(self, text_of_name(name), value);
    scope_close(opened);
    return is_taken;
}

// The scope stays open while Godot copies the list. Its mark stands before the first item.
static const GDExtensionPropertyInfo *list_extras(void *self, uint32_t *count) {
    scope opened = scope_open();
    const GDExtensionPropertyInfo *listed = ((godot_node *)self)->type->list(self, count);
    scope *marked = scope_take(1, sizeof(void *) + *count * sizeof *listed);
    *marked = opened;
    return memcpy(marked + 1, listed, *count * sizeof *listed);
}

static void free_extras(void *self, const GDExtensionPropertyInfo *listed, uint32_t count) {
    (void)self, (void)count;
    scope_close(((const scope *)listed)[-1]);
}

static variant *get_fault(void *self, const variant *const *arguments) {
    (void)arguments;
    const char *fault = ((godot_node *)self)->fault;
    return of_text(fault ? fault : "");
}

void class_register(const node_class *type) {
    GDExtensionClassCreationInfo5 info = {
        .is_exposed = true,
        .icon_path = native_text("res://addons/sinew/icon.svg"),
        .notification_func = type->notify ? notify : NULL,
        .create_instance_func = create,
        .free_instance_func = destroy,
        .get_virtual_func = find_virtual,
        .class_userdata = (void *)type,
    };
    if (type->list) {
        info.get_func = get_extra;
        info.set_func = set_extra;
        info.get_property_list_func = list_extras;
        info.free_property_list_func = free_extras;
        info.property_can_revert_func = can_revert;
        info.property_get_revert_func = get_revert;
    }
    godot.classdb_register_extension_class5(godot.library, native_name(type->name),
                                            native_name(type->parent), &info);
    for (const property *each = type->properties; each->name; each++) register_property(type, each);
    for (const method *each = type->methods; each && each->name; each++)
        register_method(type, *each, NULL);
    register_method(type, (method){.name = "get_error", .run = get_fault, .result = TYPE(STRING)},
                    NULL);
}

void node_report(godot_node *self, const char *fault) {
    if (fault && self->fault ? strcmp(fault, self->fault) == 0 : fault == self->fault) return;
    free(self->fault);
    self->fault = fault ? strcpy(allocate(strlen(fault), 1), fault) : NULL;
    const variant *object = of_object(self->object);
    if (godot.is_editor) {
        ASK(object, "update_configuration_warnings");
    } else if (fault) {
        bool has_path = as_bool(ASK(object, "is_inside_tree"));
        const char *place = as_text(ASK(object, has_path ? "get_path" : "get_name"));
        godot.print_error(scope_format("%s: %s", place, fault), self->type->name, "sinew", 0,
                          false);
    }
}

void node_watch(godot_node *self, variant *held, const variant *resource, const char *method_name) {
    const variant *callable = MAKE(CALLABLE, of_object(self->object), of_text(method_name));
    CALL(held, "disconnect", of_text("changed"), callable);
    value_keep(held, resource);
    CALL(held, "connect", of_text("changed"), callable);
}
