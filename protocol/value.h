// Reads unpacked values. Every function takes NULL for "absent", so that look-ups can be chained.
#ifndef SINEW_PROTOCOL_VALUE_H
#define SINEW_PROTOCOL_VALUE_H

#include <msgpack.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef msgpack_object sinew_value;

// Part of a message: not terminated, and at any alignment.
typedef struct {
    const char *data;
    size_t size;
} sinew_bytes;

// NULL if `map` is no map, lacks the key, or holds nil there.
const sinew_value *sinew_get(const sinew_value *map, const char *key);

// 0 and NULL if `list` is no list, or too short.
uint32_t sinew_count(const sinew_value *list);
const sinew_value *sinew_item(const sinew_value *list, uint32_t index);

bool sinew_is_map(const sinew_value *value);
bool sinew_is_list(const sinew_value *value);
bool sinew_is_text(const sinew_value *value, const char *text);

// Each returns false, and leaves `out`, if the value is of another type.
bool sinew_as_bool(const sinew_value *value, bool *out);
bool sinew_as_number(const sinew_value *value, double *out);
bool sinew_as_integer(const sinew_value *value, int64_t *out);   // 8.0 is one too
bool sinew_as_bytes(const sinew_value *value, sinew_bytes *out); // a bin or a string

// Copies a string and terminates it. A long one is cut between two characters. If the value is no
// string, `out` is empty and the result false.
bool sinew_copy_text(const sinew_value *value, char *out, size_t capacity);

// True for UTF-8 without a NUL.
bool sinew_is_utf8(sinew_bytes text);

// The length of the UTF-8 character that `text` starts with; 0 if it is malformed or NUL.
size_t sinew_character_size(sinew_bytes text);

#endif
