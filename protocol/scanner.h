// Finds where a message ends in a stream of bytes. msgpack-c allocates from declared lengths, so
// nothing is unpacked until the scanner has seen all of it. The scanner allocates nothing and never
// looks at a byte twice.
#ifndef SINEW_PROTOCOL_SCANNER_H
#define SINEW_PROTOCOL_SCANNER_H

#include "sinew/error.h"

#include <stddef.h>
#include <stdint.h>

enum {
    SINEW_PROTOCOL_VERSION = 1,
    SINEW_DEFAULT_MESSAGE_BYTES = 64 << 20,
    SINEW_DEFAULT_DEPTH = 16,
    SINEW_MAX_DEPTH = 31, // what msgpack-c can unpack
};

typedef struct {
    size_t size;  // bytes of the message so far
    size_t items; // values in it so far, nested ones too

    size_t max_size;
    uint32_t max_depth, depth;
    uint64_t open_items;                  // declared and not yet begun, at all depths
    uint64_t items_left[SINEW_MAX_DEPTH]; // the same for each open array or map
    uint64_t payload_left;
    uint32_t length, length_bytes_left; // a length field, which may arrive in pieces
    uint8_t tag;
} sinew_scanner;

typedef enum { SINEW_SCAN_MORE, SINEW_SCAN_WHOLE, SINEW_SCAN_BAD } sinew_scan_status;

// Call it before each message.
void sinew_scanner_start(sinew_scanner *scanner, size_t max_size, uint32_t max_depth);

// Takes the next bytes of the stream, up to the end of the message; `scanner->size` grows by those
// it took. BAD is SINEW_LIMIT_EXCEEDED or, for what is not MessagePack-RPC, SINEW_INVALID_PARAMS.
sinew_scan_status sinew_scan(sinew_scanner *scanner, const void *bytes, size_t size,
                             sinew_error *error);

// The least size that the whole message can have, by what it has declared so far.
size_t sinew_scanner_least_size(const sinew_scanner *scanner);

#endif
