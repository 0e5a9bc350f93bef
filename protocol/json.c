#include "protocol/json.h"

#include "protocol/number.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// NOLINTBEGIN(misc-no-recursion): both parsers bound the depth of their trees.

void sinew_pack_json(sinew_writer *writer, json_object *json) {
    switch (json_object_get_type(json)) {
    case json_type_null: sinew_pack_nil(writer); break;
    case json_type_boolean: sinew_pack_bool(writer, json_object_get_boolean(json)); break;
    case json_type_int: sinew_pack_integer(writer, json_object_get_int64(json)); break;
    case json_type_double: sinew_pack_double(writer, json_object_get_double(json)); break;
    case json_type_string:
        sinew_pack_string(writer, (sinew_bytes){json_object_get_string(json),
                                                (size_t)json_object_get_string_len(json)});
        break;
    case json_type_array:
        sinew_pack_list(writer, (uint32_t)json_object_array_length(json));
        for (size_t i = 0; i < json_object_array_length(json); i++)
            sinew_pack_json(writer, json_object_array_get_idx(json, i));
        break;
    case json_type_object: {
        json_object_iter member;
        sinew_pack_map(writer, (uint32_t)json_object_object_length(json));
        json_object_object_foreachC(json, member) {
            sinew_pack_text(writer, member.key);
            sinew_pack_json(writer, member.val);
        }
        break;
    }
    }
}

static json_object *from_number(double number, bool is_single) {
    if (!isfinite(number)) return NULL;
    sinew_spelled spelled = is_single ? sinew_spell_float((float)number) : sinew_spell(number);
    return json_object_new_double_s(number, spelled.text);
}

static json_object *from_list(const sinew_value *list) {
    json_object *json = json_object_new_array();
    for (uint32_t i = 0; json && i < sinew_count(list); i++)
        json_object_array_add(json, sinew_json_from_value(sinew_item(list, i)));
    return json;
}

static json_object *from_bin(msgpack_object_bin bin) {
    json_object *json = json_object_new_array();
    for (uint32_t i = 0; json && i < bin.size; i++)
        json_object_array_add(json, json_object_new_int((unsigned char)bin.ptr[i]));
    return json;
}

static json_object *from_map(msgpack_object_map map) {
    json_object *json = json_object_new_object();
    for (uint32_t i = 0; json && i < map.size; i++) {
        sinew_bytes key;
        if (!sinew_as_bytes(&map.ptr[i].key, &key)) continue;
        char *name = calloc(key.size + 1, 1);
        if (name && key.size > 0) memcpy(name, key.data, key.size);
        if (name) json_object_object_add(json, name, sinew_json_from_value(&map.ptr[i].val));
        free(name);
    }
    return json;
}

json_object *sinew_json_from_value(const sinew_value *value) {
    switch (value ? value->type : MSGPACK_OBJECT_NIL) {
    case MSGPACK_OBJECT_BOOLEAN: return json_object_new_boolean(value->via.boolean);
    case MSGPACK_OBJECT_POSITIVE_INTEGER: return json_object_new_uint64(value->via.u64);
    case MSGPACK_OBJECT_NEGATIVE_INTEGER: return json_object_new_int64(value->via.i64);
    case MSGPACK_OBJECT_FLOAT32: return from_number(value->via.f64, true);
    case MSGPACK_OBJECT_FLOAT64: return from_number(value->via.f64, false);
    case MSGPACK_OBJECT_STR:
        return json_object_new_string_len(value->via.str.ptr, (int)value->via.str.size);
    case MSGPACK_OBJECT_BIN: return from_bin(value->via.bin);
    case MSGPACK_OBJECT_ARRAY: return from_list(value);
    case MSGPACK_OBJECT_MAP: return from_map(value->via.map);
    default: return NULL;
    }
}

// NOLINTEND(misc-no-recursion)

json_object *sinew_json_from_writer(const sinew_writer *writer) {
    if (writer->failed) return NULL;
    msgpack_unpacked unpacked;
    msgpack_unpacked_init(&unpacked);
    bool whole =
        msgpack_unpack_next(&unpacked, writer->data, writer->size, NULL) == MSGPACK_UNPACK_SUCCESS;
    json_object *json = whole ? sinew_json_from_value(&unpacked.data) : NULL;
    msgpack_unpacked_destroy(&unpacked);
    return json;
}
