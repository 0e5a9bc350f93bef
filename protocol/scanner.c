#include "protocol/scanner.h"

typedef enum { KIND_INVALID, KIND_BYTES, KIND_ARRAY, KIND_MAP } value_kind;

// What follows a tag: a big-endian length field, then that many bytes or items, plus `fixed`.
typedef struct {
    uint8_t kind, length_bytes, fixed;
} layout;

enum { FIRST_LONG_TAG = 0xc0, FIRST_NEGATIVE_TAG = 0xe0 };

static const layout long_layouts[FIRST_NEGATIVE_TAG - FIRST_LONG_TAG] = {
    {KIND_BYTES, 0, 0}, {KIND_INVALID, 0, 0},                     // nil, never used
    {KIND_BYTES, 0, 0}, {KIND_BYTES, 0, 0},                       // false, true
    {KIND_BYTES, 1, 0}, {KIND_BYTES, 2, 0},   {KIND_BYTES, 4, 0}, // bin
    {KIND_BYTES, 1, 1}, {KIND_BYTES, 2, 1},   {KIND_BYTES, 4, 1}, // ext
    {KIND_BYTES, 0, 4}, {KIND_BYTES, 0, 8},                       // float
    {KIND_BYTES, 0, 1}, {KIND_BYTES, 0, 2},                       // uint
    {KIND_BYTES, 0, 4}, {KIND_BYTES, 0, 8},                       //
    {KIND_BYTES, 0, 1}, {KIND_BYTES, 0, 2},                       // int
    {KIND_BYTES, 0, 4}, {KIND_BYTES, 0, 8},                       //
    {KIND_BYTES, 0, 2}, {KIND_BYTES, 0, 3},   {KIND_BYTES, 0, 5}, // fixext
    {KIND_BYTES, 0, 9}, {KIND_BYTES, 0, 17},                      //
    {KIND_BYTES, 1, 0}, {KIND_BYTES, 2, 0},   {KIND_BYTES, 4, 0}, // str
    {KIND_ARRAY, 2, 0}, {KIND_ARRAY, 4, 0},                       // array
    {KIND_MAP, 2, 0},   {KIND_MAP, 4, 0},                         // map
};

static layout layout_of(uint8_t tag) {
    if (tag < 0x80 || tag >= FIRST_NEGATIVE_TAG) return (layout){KIND_BYTES, 0, 0};
    if (tag < 0x90) return (layout){KIND_MAP, 0, tag & 0x0f};
    if (tag < 0xa0) return (layout){KIND_ARRAY, 0, tag & 0x0f};
    if (tag < FIRST_LONG_TAG) return (layout){KIND_BYTES, 0, tag & 0x1f};
    return long_layouts[tag - FIRST_LONG_TAG];
}

void sinew_scanner_start(sinew_scanner *scanner, size_t max_size, uint32_t max_depth) {
    *scanner = (sinew_scanner){
        .max_size = max_size,
        .max_depth = max_depth < SINEW_MAX_DEPTH ? max_depth : SINEW_MAX_DEPTH,
        .open_items = 1,
    };
}

size_t sinew_scanner_least_size(const sinew_scanner *scanner) {
    uint64_t least =
        scanner->size + scanner->length_bytes_left + scanner->payload_left + scanner->open_items;
    return least < SIZE_MAX ? (size_t)least : SIZE_MAX;
}

static bool not_rpc(sinew_error *error) {
    return sinew_fail(error, SINEW_INVALID_PARAMS, "the bytes are not MessagePack-RPC");
}

static bool open_container(sinew_scanner *scanner, uint64_t items, sinew_error *error) {
    if (scanner->depth == scanner->max_depth)
        return sinew_fail(error, SINEW_LIMIT_EXCEEDED, "a message nests deeper than %u levels",
                          scanner->max_depth);
    scanner->items_left[scanner->depth++] = items;
    scanner->open_items += items;
    return true;
}

static bool end_header(sinew_scanner *scanner, layout value, sinew_error *error) {
    uint64_t count = (uint64_t)scanner->length + value.fixed;
    if (scanner->items == 1 && count != 3 && count != 4) return not_rpc(error);
    if (value.kind == KIND_BYTES)
        scanner->payload_left = count;
    else if (!open_container(scanner, value.kind == KIND_MAP ? 2 * count : count, error))
        return false;
    if (sinew_scanner_least_size(scanner) > scanner->max_size)
        return sinew_fail(error, SINEW_LIMIT_EXCEEDED,
                          "a message declares at least %zu bytes; the limit is %zu",
                          sinew_scanner_least_size(scanner), scanner->max_size);
    return true;
}

static bool take_tag(sinew_scanner *scanner, uint8_t tag, sinew_error *error) {
    layout value = layout_of(tag);
    if (value.kind == KIND_INVALID) return not_rpc(error);
    if (scanner->items == 0 && value.kind != KIND_ARRAY) return not_rpc(error);
    if (scanner->items == 1 && value.kind != KIND_BYTES) return not_rpc(error);
    while (scanner->depth > 0 && scanner->items_left[scanner->depth - 1] == 0) scanner->depth--;
    if (scanner->depth > 0) scanner->items_left[scanner->depth - 1]--;
    scanner->open_items--;
    scanner->items++;
    scanner->tag = tag;
    scanner->length = 0;
    scanner->length_bytes_left = value.length_bytes;
    return value.length_bytes > 0 || end_header(scanner, value, error);
}

static bool take_length_byte(sinew_scanner *scanner, uint8_t byte, sinew_error *error) {
    scanner->length = scanner->length << 8 | byte;
    return --scanner->length_bytes_left > 0 || end_header(scanner, layout_of(scanner->tag), error);
}

static bool is_whole(const sinew_scanner *scanner) {
    return (scanner->open_items | scanner->payload_left | scanner->length_bytes_left) == 0;
}

sinew_scan_status sinew_scan(sinew_scanner *scanner, const void *bytes, size_t size,
                             sinew_error *error) {
    const uint8_t *stream = bytes;
    for (size_t at = 0; at < size && !is_whole(scanner);) {
        if (scanner->payload_left > 0) {
            size_t skipped = size - at < scanner->payload_left ? size - at : scanner->payload_left;
            scanner->payload_left -= skipped;
            scanner->size += skipped;
            at += skipped;
            continue;
        }
        uint8_t byte = stream[at++];
        scanner->size++;
        bool good = scanner->length_bytes_left > 0 ? take_length_byte(scanner, byte, error)
                                                   : take_tag(scanner, byte, error);
        if (!good) return SINEW_SCAN_BAD;
    }
    return is_whole(scanner) ? SINEW_SCAN_WHOLE : SINEW_SCAN_MORE;
}
