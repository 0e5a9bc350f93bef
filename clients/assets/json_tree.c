#include "clients/assets/json_tree.h"
#include "protocol/number.h"
#include "protocol/value.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

json_object *json_member(json_object *object, const char *key) {
    return json_object_object_get(object, key);
}

json_object *json_item(json_object *list, size_t index) {
    return index < json_count(list) ? json_object_array_get_idx(list, index) : NULL;
}

uint32_t json_count(json_object *list) {
    bool is_list = json_object_is_type(list, json_type_array);
    return is_list ? (uint32_t)json_object_array_length(list) : 0;
}

bool json_is_number(json_object *value) {
    return json_object_is_type(value, json_type_int) ||
           (json_object_is_type(value, json_type_double) &&
            isfinite(json_object_get_double(value)));
}

const char *json_text(json_object *value) {
    return json_object_is_type(value, json_type_string) ? json_object_get_string(value) : NULL;
}

double json_number(json_object *value, double fallback) {
    return json_is_number(value) ? json_object_get_double(value) : fallback;
}

int64_t json_index(json_object *value, uint64_t count) {
    double number = json_number(value, -1);
    return number >= 0 && number < (double)count && number == floor(number) ? (int64_t)number : -1;
}

bool json_floats(json_object *list, float *numbers, uint32_t count) {
    if (!list) return true;
    if (json_count(list) != count) return false;
    for (uint32_t i = 0; i < count; i++) {
        numbers[i] = (float)json_number(json_item(list, i), NAN);
        if (!isfinite(numbers[i])) return false;
    }
    return true;
}

void json_set(json_object *object, const char *key, json_object *value) {
    if (!json_object_is_type(object, json_type_object) ||
        json_object_object_add(object, key, value) != 0)
        json_object_put(value);
}

void json_set_text(json_object *object, const char *key, const char *text) {
    json_set(object, key, text ? json_object_new_string(text) : NULL);
}

void json_set_integer(json_object *object, const char *key, int64_t number) {
    json_set(object, key, json_object_new_int64(number));
}

void json_set_number(json_object *object, const char *key, double number) {
    char text[32];
    snprintf(text, sizeof text, "%.7g", number);
    json_set(object, key,
             isfinite(number) ? json_object_new_double_s(strtod(text, NULL), text) : NULL);
}

json_object *json_ensure_list(json_object *object, const char *key) {
    if (!json_object_is_type(json_member(object, key), json_type_array))
        json_set(object, key, json_object_new_array());
    return json_member(object, key);
}

json_object *json_ensure_object(json_object *object, const char *key) {
    if (!json_object_is_type(json_member(object, key), json_type_object))
        json_set(object, key, json_object_new_object());
    return json_member(object, key);
}

json_object *json_append_object(json_object *list) {
    json_object *item = json_object_new_object();
    if (list && json_object_array_add(list, item) == 0) return item;
    json_object_put(item);
    return NULL;
}

void json_append_text(json_object *list, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = malloc(size);
    if (!text) return;
    va_start(arguments, format);
    vsnprintf(text, size, format, arguments);
    va_end(arguments);
    if (list) json_object_array_add(list, json_object_new_string(text));
    free(text);
}

json_object *json_new_float(float number) {
    return json_object_new_double_s(sinew_widen(number), sinew_spell_float(number).text);
}

json_object *json_new_floats(const float *numbers, size_t count) {
    json_object *list = json_object_new_array();
    for (size_t i = 0; list && i < count; i++)
        json_object_array_add(list, json_new_float(numbers[i]));
    return list;
}

void json_freeze_item(json_object *list, size_t index) {
    const char *text =
        json_object_to_json_string_ext(json_item(list, index), JSON_C_TO_STRING_NOSLASHESCAPE);
    // json-c writes a number in the spelling that it was given.
    json_object *frozen = text ? json_object_new_double_s(0, text) : NULL;
    if (frozen) json_object_array_put_idx(list, index, frozen);
}

void json_mask_broken_characters(char *text, size_t size) {
    for (size_t at = 0; at < size;) {
        size_t length = sinew_character_size((sinew_bytes){text + at, size - at});
        if (length == 0) text[at++] = '?';
        at += length;
    }
}
