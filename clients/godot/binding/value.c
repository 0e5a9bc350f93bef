#include "clients/godot/binding/value.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

godot_interface godot;

typedef struct temporary {
    struct temporary *older;
    variant value;
    max_align_t bytes[];
} temporary;

// Scenes may be loaded, and their properties set, on any thread.
static _Thread_local temporary *newest;

scope scope_open(void) { return newest; }

void scope_close(scope opened) {
    while (newest != opened) {
        temporary *last = newest;
        newest = last->older;
        godot.variant_destroy(&last->value);
        free(last);
    }
}

void *allocate(size_t count, size_t size) {
    void *memory = calloc(count + 1, size);
    if (memory) return memory;
    godot.print_error("Sinew ran out of memory", "allocate", __FILE__, __LINE__, true);
    abort();
}

static temporary *push(size_t bytes) {
    temporary *made = allocate(sizeof *made + bytes, 1);
    made->older = newest;
    return newest = made;
}

void *scope_take(size_t count, size_t size) { return push(count * size)->bytes; }

const char *scope_format(const char *format, ...) {
    va_list arguments, again;
    va_start(arguments, format);
    va_copy(again, arguments);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    char *text = scope_take(size, 1);
    vsnprintf(text, size, format, again);
    va_end(again);
    va_end(arguments);
    return text;
}

variant *of_nil(void) { return &push(0)->value; }

variant *of_native(GDExtensionVariantType type, const void *native) {
    variant *value = of_nil();
    godot.get_variant_from_type_constructor(type)(value, (void *)native);
    return value;
}

variant *of_bool(bool flag) { return of_native(TYPE(BOOL), &flag); }
variant *of_integer(int64_t number) { return of_native(TYPE(INT), &number); }
variant *of_number(double number) { return of_native(TYPE(FLOAT), &number); }
variant *of_object(godot_object *object) {
    return object ? of_native(TYPE(OBJECT), &object) : of_nil();
}

variant *of_text(const char *text) {
    void *string;
    godot.string_new_with_utf8_chars(&string, text);
    variant *value = of_native(TYPE(STRING), &string);
    godot.variant_get_ptr_destructor(TYPE(STRING))(&string);
    return value;
}

GDExtensionVariantType type_of(const variant *value) { return godot.variant_get_type(value); }

static int32_t count_of(const variant *const *arguments) {
    int32_t count = 0;
    while (arguments[count]) count++;
    return count;
}

variant *value_make(GDExtensionVariantType type, const variant *const *arguments) {
    variant *made = of_nil();
    GDExtensionCallError outcome;
    godot.variant_construct(type, made, (const void *const *)arguments, count_of(arguments),
                            &outcome);
    if (outcome.error != GDEXTENSION_CALL_OK)
        godot.variant_construct(type, made, NULL, 0, &outcome);
    return made;
}

static const variant *converted(const variant *value, GDExtensionVariantType type) {
    return type_of(value) == type ? value : value_make(type, (const variant *const[]){value, NULL});
}

void as_native(const variant *value, GDExtensionVariantType type, void *native) {
    godot.get_variant_to_type_constructor(type)(native, (void *)converted(value, type));
}

bool as_bool(const variant *value) {
    uint8_t flag = 0;
    as_native(value, TYPE(BOOL), &flag);
    return flag;
}

int64_t as_integer(const variant *value) {
    int64_t number = 0;
    as_native(value, TYPE(INT), &number);
    return number;
}

double as_number(const variant *value) {
    double number = 0;
    as_native(value, TYPE(FLOAT), &number);
    return number;
}

godot_object *as_object(const variant *value) {
    godot_object *object = NULL;
    if (type_of(value) == TYPE(OBJECT)) as_native(value, TYPE(OBJECT), &object);
    return object;
}

void *native_of(variant *value) {
    return godot.variant_get_ptr_internal_getter(type_of(value))(value);
}

const char *as_text(const variant *value) {
    const void *string = native_of((variant *)converted(value, TYPE(STRING)));
    int64_t size = godot.string_to_utf8_chars(string, NULL, 0);
    char *text = scope_take((size_t)size + 1, 1);
    godot.string_to_utf8_chars(string, text, size);
    return text;
}

void *native_text(const char *text) { return native_of(of_text(text)); }
void *native_name(const char *text) { return native_of(MAKE(STRING_NAME, of_text(text))); }

void value_keep(variant *place, const variant *value) {
    variant old = *place;
    *place = (variant){0};
    if (value) godot.variant_new_copy(place, value);
    godot.variant_destroy(&old);
}

variant *value_call(const variant *self, const char *method, const variant *const *arguments) {
    variant *result = of_nil();
    GDExtensionCallError outcome;
    godot.variant_call((void *)self, native_name(method), (const void *const *)arguments,
                       count_of(arguments), result, &outcome);
    return result;
}

variant *new_object(const char *class_name) {
    return CALL(singleton("ClassDB"), "instantiate", of_text(class_name));
}

variant *singleton(const char *name) {
    return of_object(godot.global_get_singleton(native_name(name)));
}

bool is_a(const variant *object, const char *class_name) {
    return as_bool(CALL(object, "is_class", of_text(class_name)));
}

variant *get(const variant *object, const char *property) {
    return CALL(object, "get", of_text(property));
}

void set(const variant *object, const char *property, const variant *value) {
    CALL(object, "set", of_text(property), value);
}

variant *item(const variant *list, int64_t index) {
    variant *found = of_nil();
    GDExtensionBool is_valid, is_outside;
    godot.variant_get_indexed(list, index, found, &is_valid, &is_outside);
    return found;
}

void set_item(variant *list, int64_t index, const variant *value) {
    GDExtensionBool is_valid, is_outside;
    godot.variant_set_indexed(list, index, value, &is_valid, &is_outside);
}

const void *packed_numbers(const variant *array, uint32_t *count) {
    variant *bytes = ASK(array, "to_byte_array");
    *count = (uint32_t)(as_integer(ASK(bytes, "size")) / 4);
    return *count ? godot.packed_byte_array_operator_index(native_of(bytes), 0) : scope_take(1, 4);
}
