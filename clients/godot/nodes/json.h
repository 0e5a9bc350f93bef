// Builds and reads the JSON of documents.
#ifndef SINEW_GODOT_JSON_H
#define SINEW_GODOT_JSON_H

#include "protocol/json.h"
#include "solver/math/affine.h"

// The readers take NULL, and values of any type.
static inline json_object *json_at(json_object *map, const char *key) {
    json_object *value = NULL;
    json_object_object_get_ex(map, key, &value);
    return value;
}

static inline size_t json_length(json_object *list) {
    return json_object_is_type(list, json_type_array) ? json_object_array_length(list) : 0;
}

static inline bool json_is_map(json_object *value) {
    return json_object_is_type(value, json_type_object);
}

static inline const char *json_text_at(json_object *map, const char *key) {
    json_object *value = json_at(map, key);
    return json_object_is_type(value, json_type_string) ? json_object_get_string(value) : NULL;
}

static inline void put_text(json_object *map, const char *key, const char *text) {
    json_object_object_add(map, key, json_object_new_string(text));
}

static inline void put_flag(json_object *map, const char *key, bool flag) {
    json_object_object_add(map, key, json_object_new_boolean(flag));
}

static inline void put_number(json_object *map, const char *key, double number) {
    json_object_object_add(map, key, json_object_new_double(number));
}

static inline json_object *json_of_floats(const float *numbers, size_t count) {
    json_object *list = json_object_new_array();
    for (size_t i = 0; i < count; i++)
        json_object_array_add(list, json_object_new_double(numbers[i]));
    return list;
}

static inline void put_vector(json_object *map, const char *key, vec3 vector) {
    json_object_object_add(map, key,
                           json_of_floats((const float[]){vector.x, vector.y, vector.z}, 3));
}

#endif
