#include "document.h"

#include "protocol/json.h"
#include "protocol/physics.h"
#include "state.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

static void blame_place(const char *text, size_t offset, const char *cause, sinew_error *error) {
    size_t line = 1, line_start = 0;
    for (size_t i = 0; i < offset; i++) {
        if (text[i] != '\n') continue;
        line++;
        line_start = i + 1;
    }
    sinew_fail(error, SINEW_INVALID_PARAMS, "JSON, line %zu, column %zu: %s", line,
               offset - line_start + 1, cause);
}

json_object *sinew_parse_object(const char *text, sinew_error *error) {
    if (strncmp(text, "\xef\xbb\xbf", 3) == 0) text += 3;
    size_t size = strlen(text);
    json_tokener *tokener = size < INT_MAX ? json_tokener_new() : NULL;
    if (!tokener) {
        sinew_out_of_memory(error);
        return NULL;
    }
    json_object *json = json_tokener_parse_ex(tokener, text, (int)size + 1);
    enum json_tokener_error status = json_tokener_get_error(tokener);
    size_t end = json_tokener_get_parse_end(tokener);
    json_tokener_free(tokener);

    if (status != json_tokener_success)
        blame_place(text, end < size ? end : size, json_tokener_error_desc(status), error);
    else if (end < size)
        blame_place(text, end, "text after the end", error);
    else if (!json_object_is_type(json, json_type_object))
        blame_place(text, 0, "expected an object", error);
    else
        return json;
    json_object_put(json);
    return NULL;
}

bool sinew_pack_json_text(sinew_writer *writer, const char *text, sinew_error *error) {
    json_object *json = sinew_parse_object(text, error);
    if (!json) return false;
    sinew_pack_json(writer, json);
    json_object_put(json);
    return true;
}

static void pack_mesh_collider(sinew_writer *writer, json_object *collider,
                               const sinew_mesh_def *mesh) {
    const struct {
        const char *key;
        const void *numbers;
        size_t count;
    } arrays[] = {
        {"node", NULL, 0},
        {"vertices", mesh->vertices, mesh->vertices_count},
        {"triangles", mesh->triangles, mesh->triangles_count},
        {"joints", mesh->joints, mesh->joints_count},
        {"weights", mesh->weights, mesh->weights_count},
    };
    enum { ARRAY_COUNT = sizeof arrays / sizeof *arrays, NUMBER_BYTES = 4 };
    uint32_t given = 0;
    for (int i = 0; i < ARRAY_COUNT; i++) {
        json_object_object_del(collider, arrays[i].key);
        given += arrays[i].count > 0;
    }
    sinew_pack_map(writer, (uint32_t)json_object_object_length(collider) + given);
    json_object_object_foreach(collider, key, value) {
        sinew_pack_text(writer, key);
        sinew_pack_json(writer, value);
    }
    for (int i = 0; i < ARRAY_COUNT; i++)
        if (arrays[i].count > 0)
            sinew_put_bin(writer, arrays[i].key, arrays[i].numbers, arrays[i].count * NUMBER_BYTES);
}

// Attaches each mesh to its collider's JSON object, as user data.
static bool attach_meshes(json_object *colliders, const sinew_document *document,
                          sinew_error *error) {
    for (uint32_t i = 0; i < document->mesh_count; i++) {
        const sinew_document_mesh *given = &document->meshes[i];
        json_object *collider = json_object_is_type(colliders, json_type_array)
                                    ? json_object_array_get_idx(colliders, given->collider)
                                    : NULL;
        if (!json_object_is_type(collider, json_type_object) || json_object_get_userdata(collider))
            return sinew_fail(error, SINEW_INVALID_PARAMS,
                              "meshes[%u]: colliders[%u] is missing, or has a mesh already", i,
                              given->collider);
        json_object_set_userdata(collider, (void *)&given->mesh, NULL);
    }
    return true;
}

static void pack_colliders(sinew_writer *writer, json_object *colliders) {
    size_t count = json_object_array_length(colliders);
    sinew_pack_list(writer, (uint32_t)count);
    for (size_t i = 0; i < count; i++) {
        json_object *collider = json_object_array_get_idx(colliders, i);
        if (json_object_is_type(collider, json_type_object) && json_object_get_userdata(collider))
            pack_mesh_collider(writer, collider, json_object_get_userdata(collider));
        else
            sinew_pack_json(writer, collider);
    }
}

static bool pack_with_meshes(sinew_writer *writer, json_object *json,
                             const sinew_document *document, sinew_error *error) {
    if (!attach_meshes(json_object_object_get(json, "colliders"), document, error)) return false;
    sinew_pack_map(writer, (uint32_t)json_object_object_length(json));
    json_object_object_foreach(json, key, value) {
        sinew_pack_text(writer, key);
        if (document->mesh_count > 0 && strcmp(key, "colliders") == 0)
            pack_colliders(writer, value);
        else
            sinew_pack_json(writer, value);
    }
    return true;
}

static bool read_tail(json_object *list, sinew_bone_def *bone) {
    if (!json_object_is_type(list, json_type_array) || json_object_array_length(list) != 3)
        return false;
    for (size_t axis = 0; axis < 3; axis++) {
        json_object *number = json_object_array_get_idx(list, axis);
        if (!json_object_is_type(number, json_type_double) &&
            !json_object_is_type(number, json_type_int))
            return false;
        bone->tail[axis] = (float)json_object_get_double(number);
    }
    return bone->has_tail = true;
}

// It empties `tails`, so that what is left has no bone.
static bool take_tails(json_object *tails, sinew_bone_def *bones, uint32_t count,
                       sinew_error *error) {
    if (!json_object_is_type(tails, json_type_object))
        return sinew_fail(error, SINEW_INVALID_PARAMS, "tails: an object is due");
    for (uint32_t i = 0; i < count; i++) {
        json_object *tail = NULL;
        if (json_object_object_get_ex(tails, bones[i].name, &tail) && !read_tail(tail, &bones[i]))
            return sinew_fail(error, SINEW_INVALID_PARAMS, "tails.%s: [x, y, z] is due",
                              bones[i].name);
        json_object_object_del(tails, bones[i].name);
    }
    if (json_object_object_length(tails) == 0) return true;
    struct json_object_iterator first = json_object_iter_begin(tails);
    sinew_spelling spelling = {.wanted = json_object_iter_peek_name(&first)};
    for (uint32_t i = 0; i < count; i++) sinew_spelling_offer(&spelling, bones[i].name);
    return sinew_fail_unknown(error, "tails", "bone", &spelling);
}

static bool pack_document(sinew_writer *writer, const sinew_document *document,
                          sinew_bone_def *bones, uint32_t bone_count, sinew_error *error) {
    if (!document->json == !document->msgpack || (document->msgpack && document->mesh_count > 0))
        return sinew_fail(error, SINEW_INVALID_PARAMS,
                          "physics: give either `json`, with any `meshes`, or `msgpack`");
    if (document->msgpack) {
        sinew_pack_raw(writer, document->msgpack, document->msgpack_size);
        return true;
    }
    json_object *json = sinew_parse_object(document->json, error);
    if (!json) return false;
    json_object *tails = json_object_object_get(json, "tails");
    bool packed = !tails || !bones || take_tails(tails, bones, bone_count, error);
    json_object_object_del(json, "tails");
    packed = packed && pack_with_meshes(writer, json, document, error);
    json_object_put(json);
    return packed;
}

bool sinew_pack_document(sinew_writer *writer, const sinew_document *document, sinew_error *error) {
    return pack_document(writer, document, NULL, 0, error);
}

// The document comes last, so that a caller's MessagePack that is cut short swallows no other key.
bool sinew_pack_rig(sinew_writer *writer, const sinew_remote_def *def, int64_t world,
                    sinew_error *error) {
    for (uint32_t i = 0; i < def->bone_count; i++)
        if (!def->bones[i].name)
            return sinew_fail(error, SINEW_INVALID_PARAMS, "bones[%u].name: is NULL", i);
    sinew_bone_def *bones = calloc((size_t)def->bone_count + 1, sizeof *bones);
    if (!bones) return sinew_out_of_memory(error);
    for (uint32_t i = 0; i < def->bone_count; i++) bones[i] = def->bones[i];
    sinew_writer physics = {0};
    bool packed = pack_document(&physics, &def->physics, bones, def->bone_count, error) &&
                  (!physics.failed || sinew_out_of_memory(error));
    if (packed) {
        sinew_pack_map(writer, 2 + (def->name != NULL) + (def->animated_count > 0) + (world != 0));
        sinew_pack_text(writer, "bones");
        sinew_pack_bones(writer, bones, def->bone_count);
        if (def->name) sinew_put_text(writer, "name", def->name);
        if (world) sinew_put_integer(writer, "world", world);
        if (def->animated_count > 0) {
            sinew_pack_text(writer, "animated");
            sinew_pack_indices(writer, def->animated, def->animated_count);
        }
        sinew_pack_text(writer, "physics");
        sinew_pack_raw(writer, physics.data, physics.size);
    }
    sinew_writer_release(&physics);
    free(bones);
    return packed;
}

bool sinew_unpack_map(sinew_bytes bytes, msgpack_unpacked *map, sinew_error *error) {
    msgpack_unpacked_init(map);
    size_t end = 0;
    return (msgpack_unpack_next(map, bytes.data, bytes.size, &end) == MSGPACK_UNPACK_SUCCESS &&
            end == bytes.size && sinew_is_map(&map->data)) ||
           sinew_fail(error, SINEW_INVALID_PARAMS, "the document is not one whole MessagePack map");
}
