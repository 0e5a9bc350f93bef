// A method's result, kept for the caller.
#ifndef SINEW_CLIENT_REPLY_H
#define SINEW_CLIENT_REPLY_H

#include "protocol/writer.h"
#include "sinew/client.h"

struct sinew_reply {
    sinew_writer packed;
    msgpack_unpacked unpacked;
    struct json_object *json; // made on demand
};

sinew_reply *sinew_reply_create(const sinew_value *result);
const sinew_value *sinew_reply_at(const sinew_reply *reply, const char *path);

// False unless `list` holds only indices below `bound`.
bool sinew_reply_indices(const sinew_value *list, uint32_t bound, uint32_t *indices);

#endif
