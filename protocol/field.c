#include "protocol/field.h"

#include <math.h>
#include <string.h>

bool sinew_read_keys(const sinew_value *map, const sinew_path *path, const char *const *known,
                     sinew_error *error) {
    if (!sinew_is_map(map)) return sinew_refuse(error, path, map, "a map");
    uint64_t seen = 0;
    for (uint32_t i = 0; i < map->via.map.size; i++) {
        const sinew_value *key = &map->via.map.ptr[i].key;
        size_t match = 0;
        while (known[match] && !sinew_is_text(key, known[match])) match++;
        if (!known[match]) return sinew_refuse_key(error, path, key, "key", known);
        if (seen >> match & 1)
            return sinew_fail_at(error, SINEW_AT_KEY(path, known[match]), "given twice");
        seen |= (uint64_t)1 << match;
    }
    return true;
}

bool sinew_read_bool(const sinew_value *value, const sinew_path *path, bool *out,
                     sinew_error *error) {
    return sinew_as_bool(value, out) || sinew_refuse(error, path, value, "true or false");
}

bool sinew_read_name(const sinew_value *value, const sinew_path *path, const char **out,
                     sinew_arena *arena, sinew_error *error) {
    if (!value || value->type != MSGPACK_OBJECT_STR)
        return sinew_refuse(error, path, value, "a name, as a string");
    sinew_bytes text = {value->via.str.ptr, value->via.str.size};
    if (!sinew_is_utf8(text)) return sinew_fail_at(error, path, "not UTF-8, or it holds a NUL");
    char *copy = sinew_arena_take(arena, text.size + 1, 1, error);
    *out = copy;
    return copy && sinew_copy_text(value, copy, text.size + 1);
}

static bool as_finite_float(const sinew_value *value, float *out) {
    double number;
    if (!sinew_as_number(value, &number)) return false;
    *out = (float)number;
    return isfinite(*out);
}

bool sinew_read_point(const sinew_value *value, const sinew_path *path, double out[3],
                      sinew_error *error) {
    bool good = sinew_count(value) == 3;
    for (uint32_t i = 0; good && i < 3; i++)
        good = sinew_as_number(sinew_item(value, i), &out[i]) && isfinite(out[i]);
    return good || sinew_refuse(error, path, value, "[x, y, z]");
}

bool sinew_read_vector(const sinew_value *value, const sinew_path *path, float *out, uint32_t count,
                       sinew_error *error) {
    bool good = sinew_count(value) == count;
    for (uint32_t i = 0; good && i < count; i++)
        good = as_finite_float(sinew_item(value, i), &out[i]);
    return good || sinew_refuse(error, path, value, "a list of %u finite numbers", count);
}

// Takes room for the 4-byte words of a list or a bin, and copies those of a bin.
static void *take_words(const sinew_value *value, const sinew_path *path, const char *word,
                        uint32_t *count, sinew_arena *arena, sinew_error *error) {
    bool is_bin = value && value->type == MSGPACK_OBJECT_BIN && value->via.bin.size % 4 == 0;
    *count = is_bin ? value->via.bin.size / 4 : sinew_count(value);
    if (*count == 0) {
        sinew_refuse(error, path, value, "a flat list of numbers or a bin of %s, not empty", word);
        return NULL;
    }
    void *words = sinew_arena_take(arena, *count, 4, error);
    if (words && is_bin) memcpy(words, value->via.bin.ptr, value->via.bin.size);
    return words;
}

bool sinew_read_floats(const sinew_value *value, const sinew_path *path, const float **out,
                       uint32_t *count, sinew_arena *arena, sinew_error *error) {
    float *floats = take_words(value, path, "f32", count, arena, error);
    if (!floats) return false;
    for (uint32_t i = 0; i < sinew_count(value); i++) {
        const sinew_value *item = sinew_item(value, i);
        if (!as_finite_float(item, &floats[i]))
            return sinew_refuse(error, SINEW_AT_INDEX(path, i), item, "a finite number");
    }
    *out = floats;
    return true;
}

bool sinew_read_indices(const sinew_value *value, const sinew_path *path, const uint32_t **out,
                        uint32_t *count, sinew_arena *arena, sinew_error *error) {
    uint32_t *indices = take_words(value, path, "u32", count, arena, error);
    if (!indices) return false;
    for (uint32_t i = 0; i < sinew_count(value); i++) {
        const sinew_value *item = sinew_item(value, i);
        int64_t index;
        if (!sinew_as_integer(item, &index) || index < 0 || index > UINT32_MAX)
            return sinew_refuse(error, SINEW_AT_INDEX(path, i), item, "an index, 0 or more");
        indices[i] = (uint32_t)index;
    }
    *out = indices;
    return true;
}
