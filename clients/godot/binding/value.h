// Godot's variants, as a script would use them. Every value and text that these functions give
// lasts until the scope that is open on this thread closes. Each call from Godot opens one.
//
// As in Godot itself, running out of memory ends the program.
#ifndef SINEW_GODOT_VALUE_H
#define SINEW_GODOT_VALUE_H

#include "clients/godot/binding/engine.h"

#define TYPE(name) GDEXTENSION_VARIANT_TYPE_##name

// All zeros is null.
typedef struct {
    uint64_t words[3];
} variant;

typedef struct temporary *scope;
scope scope_open(void);
void scope_close(scope opened);

// Zeroed memory. The first must be freed.
void *allocate(size_t count, size_t size);
void *scope_take(size_t count, size_t size);
const char *scope_format(const char *format, ...) __attribute__((format(printf, 1, 2)));

variant *of_nil(void);
variant *of_bool(bool flag);
variant *of_integer(int64_t number);
variant *of_number(double number);
variant *of_text(const char *text);
variant *of_object(godot_object *object);
// From Godot's own layout of the type, such as three floats for a Vector3.
variant *of_native(GDExtensionVariantType type, const void *native);

// Each gives zero, or an empty text, for a value that cannot be converted.
GDExtensionVariantType type_of(const variant *value);
bool as_bool(const variant *value);
int64_t as_integer(const variant *value);
double as_number(const variant *value);
const char *as_text(const variant *value);
godot_object *as_object(const variant *value);
void as_native(const variant *value, GDExtensionVariantType type, void *native);

// A String or a StringName, in Godot's own layout.
void *native_text(const char *text);
void *native_name(const char *text);
// The value's own, which can be changed in place.
void *native_of(variant *value);

// Stores a copy that outlasts the scope. With NULL it stores null, and so frees the old one.
void value_keep(variant *place, const variant *value);

// The arguments end with NULL. A call that fails, as any on null does, gives null.
variant *value_call(const variant *self, const char *method, const variant *const *arguments);
variant *value_make(GDExtensionVariantType type, const variant *const *arguments);
#define CALL(self, method, ...) \
    value_call(self, method, (const variant *const[]){__VA_ARGS__, NULL})
#define ASK(self, method) value_call(self, method, (const variant *const[]){NULL})
#define MAKE(type, ...) value_make(TYPE(type), (const variant *const[]){__VA_ARGS__, NULL})

variant *new_object(const char *class_name);
variant *singleton(const char *name);
bool is_a(const variant *object, const char *class_name);
variant *get(const variant *object, const char *property);
void set(const variant *object, const char *property, const variant *value);

variant *item(const variant *list, int64_t index);
void set_item(variant *list, int64_t index, const variant *value);

// The content of a packed array of 4-byte numbers, or of vectors of them. `count` is of numbers.
const void *packed_numbers(const variant *array, uint32_t *count);

#endif
