#include "reply.h"

#include "protocol/json.h"

#include <stdlib.h>
#include <string.h>

sinew_reply *sinew_reply_create(const sinew_value *result) {
    sinew_reply *reply = calloc(1, sizeof *reply);
    if (!reply) return NULL;
    sinew_pack_value(&reply->packed, result);
    if (!reply->packed.failed &&
        msgpack_unpack_next(&reply->unpacked, reply->packed.data, reply->packed.size, NULL) ==
            MSGPACK_UNPACK_SUCCESS)
        return reply;
    sinew_reply_destroy(reply);
    return NULL;
}

void sinew_reply_destroy(sinew_reply *reply) {
    if (!reply) return;
    json_object_put(reply->json);
    msgpack_unpacked_destroy(&reply->unpacked);
    sinew_writer_release(&reply->packed);
    free(reply);
}

const char *sinew_reply_json(sinew_reply *reply) {
    if (!reply->json) reply->json = sinew_json_from_value(&reply->unpacked.data);
    return reply->json ? json_object_to_json_string_ext(reply->json, JSON_C_TO_STRING_NOSLASHESCAPE)
                       : NULL;
}

const void *sinew_reply_msgpack(const sinew_reply *reply, size_t *size) {
    *size = reply->packed.size;
    return reply->packed.data;
}

static const sinew_value *child(const sinew_value *value, const char *name, size_t length) {
    char key[256];
    if (length >= sizeof key) return NULL;
    memcpy(key, name, length);
    key[length] = '\0';
    if (!sinew_is_list(value)) return sinew_get(value, key);
    char *end;
    unsigned long index = strtoul(key, &end, 10);
    return end != key && !*end && index < UINT32_MAX ? sinew_item(value, (uint32_t)index) : NULL;
}

const sinew_value *sinew_reply_at(const sinew_reply *reply, const char *path) {
    const sinew_value *value = &reply->unpacked.data;
    while (value && *path) {
        size_t length = strcspn(path, ".");
        value = child(value, path, length);
        path += length + (path[length] == '.');
    }
    return value;
}

double sinew_reply_number(const sinew_reply *reply, const char *path, double fallback) {
    sinew_as_number(sinew_reply_at(reply, path), &fallback);
    return fallback;
}

const void *sinew_reply_bytes(const sinew_reply *reply, const char *path, size_t *size) {
    sinew_bytes bytes = {0};
    bool found = sinew_as_bytes(sinew_reply_at(reply, path), &bytes);
    *size = bytes.size;
    return found && !bytes.data ? "" : bytes.data;
}

bool sinew_reply_indices(const sinew_value *list, uint32_t bound, uint32_t *indices) {
    for (uint32_t i = 0; i < sinew_count(list); i++) {
        int64_t index;
        if (!sinew_as_integer(sinew_item(list, i), &index) || index < 0 || index >= bound)
            return false;
        indices[i] = (uint32_t)index;
    }
    return sinew_is_list(list);
}
