#include "options.h"

#include <string.h>

static bool set_json_scalar(const option_parser *p, const option *row, json_object *value) {
    json_type type = json_object_get_type(value);
    if (row->kind == OPTION_FLAG) {
        *(bool *)(p->values + row->offset) = json_object_get_boolean(value);
        return type == json_type_boolean || options_refuse(p, row, "takes true or false");
    }
    bool is_number = type == json_type_int || type == json_type_double;
    if (type != json_type_string && !(is_number && row->kind == OPTION_NUMBER))
        return options_refuse(p, row,
                              row->kind == OPTION_NUMBER ? "takes a number" : "takes a text");
    return options_set_value(p, row, json_object_get_string(value));
}

static bool set_json(const option_parser *p, const option *row, json_object *value) {
    if (!value) return true;
    if (row->kind != OPTION_TEXTS || !json_object_is_type(value, json_type_array))
        return set_json_scalar(p, row, value);
    for (size_t i = 0; i < json_object_array_length(value); i++)
        if (!set_json_scalar(p, row, json_object_array_get_idx(value, i))) return false;
    return true;
}

void *options_from_json(const option_table *table, json_object *object, sinew_arena *memory,
                        sinew_error *error) {
    option_parser p = {.table = table, .dashes = "", .memory = memory, .error = error};
    if (!json_object_is_type(object, json_type_object)) {
        sinew_fail(error, SINEW_INVALID_PARAMS, "an object of options is due");
        return NULL;
    }
    if (!options_begin(&p)) return NULL;
    json_object_object_foreach(object, key, value) {
        const option *row = options_find_row(&p, key, strlen(key));
        if (!row || !set_json(&p, row, value)) return NULL;
    }
    return options_finish(&p);
}
