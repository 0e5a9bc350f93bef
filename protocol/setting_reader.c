#include "protocol/setting_reader.h"

#include <math.h>

typedef struct {
    const sinew_setting *setting;
    sinew_arena *arena;
    sinew_error *error;
} reader;

// Fractions are compared as the floats that they become, so that a bound survives a round trip.
static bool is_allowed(const sinew_setting *setting, double number) {
    if (sinew_setting_is_whole(setting))
        return number >= setting->min && number <= setting->max && number == floor(number);
    return (float)number >= (float)setting->min && (float)number <= (float)setting->max;
}

static bool read_number(const reader *in, const sinew_value *value, const sinew_path *path,
                        double *out) {
    if (sinew_as_number(value, out) && is_allowed(in->setting, *out)) return true;
    return sinew_refuse(in->error, path, value, "%s%s", sinew_setting_range(in->setting).text,
                        in->setting->may_be_auto ? ", or \"auto\"" : "");
}

static bool read_integer(const reader *in, const sinew_value *value, const sinew_path *path,
                         int32_t *out) {
    double number;
    if (!read_number(in, value, path, &number)) return false;
    *out = (int32_t)number;
    return true;
}

static bool read_float(const reader *in, const sinew_value *value, const sinew_path *path,
                       float *out) {
    double number = 0;
    bool is_auto = in->setting->may_be_auto && sinew_is_text(value, "auto");
    if (!is_auto && !read_number(in, value, path, &number)) return false;
    *out = (float)number;
    return true;
}

static bool read_items(const reader *in, const sinew_value *list, const sinew_path *path,
                       float *out) {
    for (uint32_t i = 0; i < sinew_count(list); i++)
        if (!read_float(in, sinew_item(list, i), SINEW_AT_INDEX(path, i), &out[i])) return false;
    return true;
}

static bool read_curve(const reader *in, const sinew_value *value, const sinew_path *path,
                       sinew_curve *out) {
    *out = (sinew_curve){.count = sinew_count(value)};
    if (out->count == 0) return read_float(in, value, path, &out->value);
    float *values = sinew_arena_take(in->arena, out->count, sizeof *values, in->error);
    out->values = values;
    return values && read_items(in, value, path, values);
}

static bool read_vector(const reader *in, const sinew_value *value, const sinew_path *path,
                        float *out, uint32_t count) {
    if (!sinew_read_vector(value, path, out, count, in->error)) return false;
    if (sinew_setting_has_range(in->setting) && !read_items(in, value, path, out)) return false;
    bool is_zero = true;
    for (uint32_t i = 0; i < count; i++) is_zero = is_zero && out[i] == 0;
    if (is_zero && in->setting->nonzero)
        return sinew_refuse(in->error, path, value, "%u numbers that are not all zero", count);
    return true;
}

static bool read_vector_curve(const reader *in, const sinew_value *value, const sinew_path *path,
                              sinew_vector_curve *out) {
    if (!sinew_is_list(sinew_item(value, 0))) return read_vector(in, value, path, out->value, 3);
    out->count = sinew_count(value);
    float *values = sinew_arena_take(in->arena, out->count, sizeof(float[3]), in->error);
    out->values = values;
    for (uint32_t i = 0; values && i < out->count; i++)
        if (!read_vector(in, sinew_item(value, i), SINEW_AT_INDEX(path, i), values + 3 * i, 3))
            return false;
    return values != NULL;
}

static bool read_range(const reader *in, const sinew_value *value, const sinew_path *path,
                       sinew_axis_limit *out) {
    out->enabled = true;
    if (!read_vector(in, value, path, out->range, 2)) return false;
    return out->range[0] <= out->range[1] ||
           sinew_refuse(in->error, path, value, "[min, max], the smaller first");
}

static bool read_choice(const reader *in, const sinew_value *value, const sinew_path *path,
                        int *out) {
    const char *choices[SINEW_MAX_CHOICES];
    sinew_setting_choices(in->setting, choices);
    for (*out = 0; choices[*out]; ++*out)
        if (sinew_is_text(value, choices[*out])) return true;
    return sinew_refuse_choice(in->error, path, value, choices);
}

static bool read_preset(const reader *in, const sinew_value *value, const sinew_path *path,
                        sinew_chain_def *chain) {
    int index;
    if (!read_choice(in, value, path, &index)) return false;
    chain->preset = sinew_preset_name((uint32_t)index);
    return sinew_apply_preset(chain, chain->preset);
}

static bool read_name_items(const reader *in, const sinew_value *list, const sinew_path *path,
                            const char **out) {
    for (uint32_t i = 0; i < sinew_count(list); i++)
        if (!sinew_read_name(sinew_item(list, i), SINEW_AT_INDEX(path, i), &out[i], in->arena,
                             in->error))
            return false;
    return true;
}

static bool read_names(const reader *in, const sinew_value *value, const sinew_path *path,
                       sinew_names *out) {
    if (!sinew_is_list(value)) return sinew_refuse(in->error, path, value, "a list of names");
    const char **names = sinew_arena_take(in->arena, sinew_count(value), sizeof *names, in->error);
    *out = (sinew_names){sinew_count(value), names};
    return names && read_name_items(in, value, path, names);
}

static bool read_name_pairs(const reader *in, const sinew_value *value, const sinew_path *path,
                            sinew_names *out) {
    if (!sinew_is_list(value))
        return sinew_refuse(in->error, path, value, "a list of pairs of names");
    uint32_t count = sinew_count(value);
    const char **names = sinew_arena_take(in->arena, count, 2 * sizeof *names, in->error);
    *out = (sinew_names){2 * count, names};
    for (uint32_t i = 0; names && i < count; i++) {
        const sinew_value *pair = sinew_item(value, i);
        if (sinew_count(pair) != 2)
            return sinew_refuse(in->error, SINEW_AT_INDEX(path, i), pair, "a pair of names");
        if (!read_name_items(in, pair, SINEW_AT_INDEX(path, i), names + 2 * i)) return false;
    }
    return names != NULL;
}

bool sinew_read_setting(const sinew_value *value, const sinew_path *path,
                        const sinew_setting *setting, void *def, sinew_arena *arena,
                        sinew_error *error) {
    const reader *in = &(reader){setting, arena, error};
    void *field = (char *)def + setting->offset;
    void *count = (char *)def + setting->count_offset;
    switch (setting->type) {
    case SINEW_TYPE_BOOL: return sinew_read_bool(value, path, field, error);
    case SINEW_TYPE_INTEGER: return read_integer(in, value, path, field);
    case SINEW_TYPE_NUMBER: return read_float(in, value, path, field);
    case SINEW_TYPE_CURVE:
    case SINEW_TYPE_INTEGER_CURVE: return read_curve(in, value, path, field);
    case SINEW_TYPE_CHOICE: return read_choice(in, value, path, field);
    case SINEW_TYPE_NAME: return sinew_read_name(value, path, field, arena, error);
    case SINEW_TYPE_NAMES: return read_names(in, value, path, field);
    case SINEW_TYPE_NAME_PAIRS: return read_name_pairs(in, value, path, field);
    case SINEW_TYPE_VECTOR: return read_vector(in, value, path, field, 3);
    case SINEW_TYPE_VECTOR_CURVE: return read_vector_curve(in, value, path, field);
    case SINEW_TYPE_QUATERNION: return read_vector(in, value, path, field, 4);
    case SINEW_TYPE_RANGE: return read_range(in, value, path, field);
    case SINEW_TYPE_FLOATS: return sinew_read_floats(value, path, field, count, arena, error);
    case SINEW_TYPE_INDICES: return sinew_read_indices(value, path, field, count, arena, error);
    case SINEW_TYPE_PRESET: return read_preset(in, value, path, def);
    case SINEW_TYPE_MAPS: return true; // the decoder reads each map as it does any other
    case SINEW_TYPE_NODE: break;
    }
    return sinew_fail_at(
        error, path, "only a file beside an asset can name a node; send vertices and triangles");
}
