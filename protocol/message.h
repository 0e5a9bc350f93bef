// The MessagePack-RPC envelope.
#ifndef SINEW_PROTOCOL_MESSAGE_H
#define SINEW_PROTOCOL_MESSAGE_H

#include "protocol/scanner.h"
#include "protocol/writer.h"

typedef enum { SINEW_REQUEST, SINEW_RESPONSE, SINEW_NOTIFICATION } sinew_message_kind;

// Its strings and bins point into the bytes that it was unpacked from.
typedef struct {
    sinew_message_kind kind;
    uint64_t id;              // not of a notification
    sinew_bytes method;       // not of a response
    const sinew_value *body;  // the params or the result; NULL if the params are not [] or [map]
    const sinew_value *error; // of a response that is a refusal, else NULL
    msgpack_zone zone;
} sinew_message;

// What unpacking a message of so many values allocates.
size_t sinew_message_memory(size_t items);

// Unpacks what a scanner found whole; `size` and `items` are the scanner's. It fails with
// SINEW_INVALID_PARAMS for a bad envelope, and SINEW_LIMIT_EXCEEDED if memory runs out.
bool sinew_message_unpack(sinew_message *message, const void *bytes, size_t size, size_t items,
                          sinew_error *error);

// Safe on a message that is all zeros, or that failed to unpack.
void sinew_message_release(sinew_message *message);

// For a response: false, with `error` filled from it, if it is a refusal.
bool sinew_message_succeeded(const sinew_message *response, sinew_error *error);

// Reads the id from the first bytes of a request. False if they are too few, or of something else.
bool sinew_peek_request_id(const void *bytes, size_t size, uint64_t *id);

// Each packs all but the map of params or the result, which must follow.
void sinew_pack_request(sinew_writer *writer, uint64_t id, const char *method);
void sinew_pack_notification(sinew_writer *writer, const char *method);
void sinew_pack_response(sinew_writer *writer, uint64_t id);

// A whole response.
void sinew_pack_refusal(sinew_writer *writer, uint64_t id, const sinew_error *error);

#endif
