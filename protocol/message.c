#include "protocol/message.h"

enum { REQUEST_TAG = 0x94, UINT8_TAG = 0xcc, UINT64_TAG = 0xcf };

static const sinew_value no_params = {.type = MSGPACK_OBJECT_MAP};

size_t sinew_message_memory(size_t items) { return (items + 1) * sizeof(sinew_value); }

static const sinew_value *params_in(const sinew_value *list) {
    if (!sinew_is_list(list) || sinew_count(list) > 1) return NULL;
    const sinew_value *params = sinew_item(list, 0);
    if (!params || params->type == MSGPACK_OBJECT_NIL) return &no_params;
    return sinew_is_map(params) ? params : NULL;
}

static bool read_id(const sinew_value *value, uint64_t *id) {
    int64_t integer;
    if (value->type == MSGPACK_OBJECT_POSITIVE_INTEGER)
        *id = value->via.u64;
    else if (sinew_as_integer(value, &integer) && integer >= 0)
        *id = (uint64_t)integer;
    else
        return false;
    return true;
}

static bool read_envelope(sinew_message *message, const sinew_value *root) {
    int64_t kind;
    if (!sinew_as_integer(sinew_item(root, 0), &kind)) return false;
    if (kind < SINEW_REQUEST || kind > SINEW_NOTIFICATION) return false;
    if (sinew_count(root) != (kind == SINEW_NOTIFICATION ? 3 : 4)) return false;
    message->kind = (sinew_message_kind)kind;
    const sinew_value *field = sinew_item(root, 1);
    if (kind != SINEW_NOTIFICATION && !read_id(field++, &message->id)) return false;
    if (kind == SINEW_RESPONSE) {
        message->error = field[0].type == MSGPACK_OBJECT_NIL ? NULL : &field[0];
        message->body = &field[1];
        return true;
    }
    message->body = params_in(&field[1]);
    return sinew_as_bytes(&field[0], &message->method);
}

bool sinew_message_unpack(sinew_message *message, const void *bytes, size_t size, size_t items,
                          sinew_error *error) {
    *message = (sinew_message){0};
    sinew_value root;
    size_t offset = 0;
    if (!msgpack_zone_init(&message->zone, sinew_message_memory(items))) {
        *message = (sinew_message){0};
        return sinew_fail(error, SINEW_LIMIT_EXCEEDED, "out of memory");
    }
    msgpack_unpack_return status = msgpack_unpack(bytes, size, &offset, &message->zone, &root);
    if (status == MSGPACK_UNPACK_SUCCESS && read_envelope(message, &root)) return true;
    sinew_message_release(message);
    if (status == MSGPACK_UNPACK_NOMEM_ERROR)
        return sinew_fail(error, SINEW_LIMIT_EXCEEDED, "out of memory");
    return sinew_fail(error, SINEW_INVALID_PARAMS, "the bytes are not MessagePack-RPC");
}

void sinew_message_release(sinew_message *message) {
    if (message->zone.chunk_size > 0) msgpack_zone_destroy(&message->zone);
    *message = (sinew_message){0};
}

bool sinew_message_succeeded(const sinew_message *response, sinew_error *error) {
    if (!response->error) return true;
    char code[32];
    char text[sizeof error->message];
    sinew_copy_text(sinew_get(response->error, "code"), code, sizeof code);
    sinew_copy_text(sinew_get(response->error, "message"), text, sizeof text);
    sinew_code known = sinew_code_from_name(code);
    return sinew_fail(error, known == SINEW_OK ? SINEW_INTERNAL : known, "%s", text);
}

bool sinew_peek_request_id(const void *bytes, size_t size, uint64_t *id) {
    const uint8_t *head = bytes;
    if (size < 3 || head[0] != REQUEST_TAG || head[1] != SINEW_REQUEST) return false;
    if (head[2] < 0x80) {
        *id = head[2];
        return true;
    }
    if (head[2] < UINT8_TAG || head[2] > UINT64_TAG) return false;
    size_t width = (size_t)1 << (head[2] - UINT8_TAG);
    if (size < 3 + width) return false;
    *id = 0;
    for (size_t i = 0; i < width; i++) *id = *id << 8 | head[3 + i];
    return true;
}

static void pack_head(sinew_writer *writer, sinew_message_kind kind, uint64_t id) {
    sinew_pack_list(writer, 4);
    sinew_pack_integer(writer, kind);
    sinew_pack_value(writer,
                     &(sinew_value){.type = MSGPACK_OBJECT_POSITIVE_INTEGER, .via.u64 = id});
}

void sinew_pack_request(sinew_writer *writer, uint64_t id, const char *method) {
    pack_head(writer, SINEW_REQUEST, id);
    sinew_pack_text(writer, method);
    sinew_pack_list(writer, 1);
}

void sinew_pack_notification(sinew_writer *writer, const char *method) {
    sinew_pack_list(writer, 3);
    sinew_pack_integer(writer, SINEW_NOTIFICATION);
    sinew_pack_text(writer, method);
    sinew_pack_list(writer, 1);
}

void sinew_pack_response(sinew_writer *writer, uint64_t id) {
    pack_head(writer, SINEW_RESPONSE, id);
    sinew_pack_nil(writer);
}

void sinew_pack_refusal(sinew_writer *writer, uint64_t id, const sinew_error *error) {
    pack_head(writer, SINEW_RESPONSE, id);
    sinew_pack_map(writer, 2);
    sinew_put_text(writer, "code", sinew_code_name(error->code));
    sinew_pack_text(writer, "message");
    sinew_pack_prose(writer, error->message);
    sinew_pack_nil(writer);
}
