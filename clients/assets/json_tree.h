// Reading and building json-c trees. The readers take NULL and values of any type, so that a
// look-up can be chained through an untrusted document.
#ifndef SINEW_ASSETS_JSON_TREE_H
#define SINEW_ASSETS_JSON_TREE_H

#include <json-c/json.h>
#include <stdbool.h>
#include <stdint.h>

json_object *json_member(json_object *object, const char *key);
json_object *json_item(json_object *list, size_t index);
uint32_t json_count(json_object *list);
bool json_is_number(json_object *value);
// NULL if it is no text.
const char *json_text(json_object *value);
double json_number(json_object *value, double fallback);
// The value if it is a whole number from 0 to below `count`, else -1.
int64_t json_index(json_object *value, uint64_t count);
// Leaves `numbers` alone if `list` is NULL. False unless it holds `count` finite numbers.
bool json_floats(json_object *list, float *numbers, uint32_t count);

// The setters take over `value`.
void json_set(json_object *object, const char *key, json_object *value);
void json_set_text(json_object *object, const char *key, const char *text);
void json_set_integer(json_object *object, const char *key, int64_t number);
// To 7 digits.
void json_set_number(json_object *object, const char *key, double number);
// The member, which is made if it is missing or of another type.
json_object *json_ensure_list(json_object *object, const char *key);
json_object *json_ensure_object(json_object *object, const char *key);
// Returns the new item.
json_object *json_append_object(json_object *list);
void json_append_text(json_object *list, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
// In the fewest digits that read back as the same float.
json_object *json_new_float(float number);
json_object *json_new_floats(const float *numbers, size_t count);

// Replaces an item by its text, which is smaller and is written as it is, but cannot be read.
void json_freeze_item(json_object *list, size_t index);

// A file's name may be in any encoding, and JSON may not: each byte that is not UTF-8 becomes `?`.
void json_mask_broken_characters(char *text, size_t size);

#endif
