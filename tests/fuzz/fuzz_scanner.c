// The scanner must agree with itself however the bytes are cut, and with msgpack-c on where a
// message ends.
#include "protocol/message.h"

#include <stdlib.h>

enum { MAX_MESSAGE = 1 << 16 };

static sinew_scan_status scan(sinew_scanner *scanner, const uint8_t *bytes, size_t size,
                              size_t piece) {
    sinew_scanner_start(scanner, MAX_MESSAGE, SINEW_MAX_DEPTH);
    sinew_scan_status status = SINEW_SCAN_MORE;
    while (status == SINEW_SCAN_MORE && scanner->size < size) {
        size_t left = size - scanner->size;
        status = sinew_scan(scanner, bytes + scanner->size, piece < left ? piece : left, NULL);
    }
    return status;
}

static size_t count_items(const sinew_value *value) {
    size_t items = 1;
    for (uint32_t i = 0; i < sinew_count(value); i++) items += count_items(sinew_item(value, i));
    for (uint32_t i = 0; sinew_is_map(value) && i < value->via.map.size; i++)
        items += count_items(&value->via.map.ptr[i].key) + count_items(&value->via.map.ptr[i].val);
    return items;
}

static void compare_with_library(const sinew_scanner *scanner, const uint8_t *bytes, size_t size) {
    msgpack_unpacked unpacked;
    msgpack_unpacked_init(&unpacked);
    size_t end = 0;
    if (msgpack_unpack_next(&unpacked, (const char *)bytes, size, &end) != MSGPACK_UNPACK_SUCCESS ||
        end != scanner->size || count_items(&unpacked.data) != scanner->items)
        abort();
    msgpack_unpacked_destroy(&unpacked);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    sinew_scanner whole;
    sinew_scanner cut;
    sinew_scan_status status = scan(&whole, bytes, size, SIZE_MAX);
    if (scan(&cut, bytes, size, 1 + size % 3) != status || cut.size != whole.size) abort();
    uint64_t peeked;
    bool has_id = sinew_peek_request_id(bytes, size, &peeked);
    if (status != SINEW_SCAN_WHOLE) return 0;
    if (whole.size > MAX_MESSAGE) abort();
    compare_with_library(&whole, bytes, size);
    sinew_message message;
    if (!sinew_message_unpack(&message, bytes, whole.size, whole.items, NULL)) return 0;
    if (has_id && peeked != message.id) abort();
    sinew_message_succeeded(&message, &(sinew_error){0});
    sinew_message_release(&message);
    return 0;
}
