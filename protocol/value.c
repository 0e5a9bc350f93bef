#include "protocol/value.h"

#include <string.h>

bool sinew_is_map(const sinew_value *value) { return value && value->type == MSGPACK_OBJECT_MAP; }

bool sinew_is_list(const sinew_value *value) {
    return value && value->type == MSGPACK_OBJECT_ARRAY;
}

bool sinew_is_text(const sinew_value *value, const char *text) {
    if (!value || value->type != MSGPACK_OBJECT_STR) return false;
    size_t size = value->via.str.size;
    if (size == 0) return text[0] == '\0';
    return value->via.str.ptr[0] == text[0] && strlen(text) == size &&
           memcmp(value->via.str.ptr, text, size) == 0;
}

const sinew_value *sinew_get(const sinew_value *map, const char *key) {
    if (!sinew_is_map(map)) return NULL;
    for (uint32_t i = 0; i < map->via.map.size; i++) {
        const msgpack_object_kv *pair = &map->via.map.ptr[i];
        if (sinew_is_text(&pair->key, key))
            return pair->val.type == MSGPACK_OBJECT_NIL ? NULL : &pair->val;
    }
    return NULL;
}

uint32_t sinew_count(const sinew_value *list) {
    return sinew_is_list(list) ? list->via.array.size : 0;
}

const sinew_value *sinew_item(const sinew_value *list, uint32_t index) {
    return index < sinew_count(list) ? &list->via.array.ptr[index] : NULL;
}

bool sinew_as_bool(const sinew_value *value, bool *out) {
    if (!value || value->type != MSGPACK_OBJECT_BOOLEAN) return false;
    *out = value->via.boolean;
    return true;
}

bool sinew_as_number(const sinew_value *value, double *out) {
    if (!value) return false;
    switch (value->type) {
    case MSGPACK_OBJECT_POSITIVE_INTEGER: *out = (double)value->via.u64; return true;
    case MSGPACK_OBJECT_NEGATIVE_INTEGER: *out = (double)value->via.i64; return true;
    case MSGPACK_OBJECT_FLOAT32:
    case MSGPACK_OBJECT_FLOAT64: *out = value->via.f64; return true;
    default: return false;
    }
}

bool sinew_as_integer(const sinew_value *value, int64_t *out) {
    double number;
    if (!sinew_as_number(value, &number) || !(number >= -0x1p63 && number < 0x1p63)) return false;
    bool is_float = value->type == MSGPACK_OBJECT_FLOAT32 || value->type == MSGPACK_OBJECT_FLOAT64;
    if (is_float && (double)(int64_t)number != number) return false;
    *out = is_float ? (int64_t)number : value->via.i64;
    return true;
}

bool sinew_as_bytes(const sinew_value *value, sinew_bytes *out) {
    if (value && value->type == MSGPACK_OBJECT_BIN)
        *out = (sinew_bytes){value->via.bin.ptr, value->via.bin.size};
    else if (value && value->type == MSGPACK_OBJECT_STR)
        *out = (sinew_bytes){value->via.str.ptr, value->via.str.size};
    else
        return false;
    return true;
}

static bool is_continuation(char byte) { return ((unsigned char)byte & 0xc0) == 0x80; }

bool sinew_copy_text(const sinew_value *value, char *out, size_t capacity) {
    out[0] = '\0';
    if (!value || value->type != MSGPACK_OBJECT_STR) return false;
    size_t size = value->via.str.size;
    if (size >= capacity) {
        size = capacity - 1;
        while (size > 0 && is_continuation(value->via.str.ptr[size])) size--;
    }
    if (size > 0) memcpy(out, value->via.str.ptr, size);
    out[size] = '\0';
    return true;
}

size_t sinew_character_size(sinew_bytes text) {
    static const uint32_t least_of_size[] = {0, 0, 0x80, 0x800, 0x10000};
    if (text.size == 0) return 0;
    unsigned char lead = (unsigned char)text.data[0];
    if (lead < 0x80) return lead != 0;
    if (lead < 0xc0 || lead >= 0xf8) return 0;
    size_t size = 2 + (lead >= 0xe0) + (lead >= 0xf0);
    if (size > text.size) return 0;
    uint32_t point = lead & (0x7fU >> size);
    for (size_t i = 1; i < size; i++) {
        if (!is_continuation(text.data[i])) return 0;
        point = point << 6 | ((unsigned char)text.data[i] & 0x3f);
    }
    bool is_surrogate = point >= 0xd800 && point < 0xe000;
    return point < least_of_size[size] || point > 0x10ffff || is_surrogate ? 0 : size;
}

bool sinew_is_utf8(sinew_bytes text) {
    while (text.size > 0) {
        size_t size = sinew_character_size(text);
        if (size == 0) return false;
        text = (sinew_bytes){text.data + size, text.size - size};
    }
    return true;
}
