#include "server/net/inbox.h"

#include "protocol/message.h"

#include "solver/base/minmax.h"
#include <string.h>

enum {
    SMALLEST_BLOCK = BUDGET_SMALL_BYTES / 2,
    USUAL_BLOCK = 256 << 10,
    SMALLEST_READ = 256,
    TRAILER_ROOM = 1024, // for the keys that follow a long bin
};

static size_t held_size(const inbox *box) { return box->bytes ? box->bytes->size - box->start : 0; }

static bool move_to_new_block(inbox *box, size_t capacity) {
    block *bytes = block_create(box->account, MAX(capacity, (size_t)SMALLEST_BLOCK));
    if (!bytes) return false;
    bytes->size = held_size(box);
    if (bytes->size > 0) memcpy(bytes->data, box->bytes->data + box->start, bytes->size);
    block_release(box->bytes);
    box->bytes = bytes;
    box->scanned -= box->start;
    box->start = 0;
    return true;
}

bool inbox_make_room(inbox *box, size_t credit) {
    size_t held = held_size(box);
    size_t room = box->bytes ? box->bytes->capacity - box->bytes->size : 0;
    size_t declared = held > 0 ? sinew_scanner_least_size(&box->scanner) : 0;
    size_t believed = declared <= credit ? declared : MIN(declared, 4 * held);
    bool is_enough = declared <= held + room || (declared > credit && box->start == 0);
    if (room >= SMALLEST_READ && is_enough) return true;

    // Growing by a share of what is held keeps copying linear, for lists that declare too little.
    size_t least = MAX(believed, MIN(held + held / 2, box->max_message)) + TRAILER_ROOM;
    size_t usual = MIN(credit / 4, (size_t)USUAL_BLOCK);
    return (usual > least && move_to_new_block(box, usual)) || move_to_new_block(box, least);
}

bool inbox_peek_id(const inbox *box, uint64_t *id) {
    return box->bytes && !box->is_skipping &&
           sinew_peek_request_id(box->bytes->data + box->start, held_size(box), id);
}

void inbox_release(inbox *box) {
    block_release(box->bytes);
    box->bytes = NULL;
    box->start = box->scanned = 0;
}

bool inbox_skip(inbox *box) {
    if (!inbox_peek_id(box, &box->skipped_id)) return false;
    box->is_skipping = true;
    inbox_release(box);
    return true;
}

inbox_status inbox_next(inbox *box, raw_message *message, sinew_error *error) {
    if (!box->bytes || box->scanned == box->bytes->size) return INBOX_EMPTY;
    if (box->scanned == box->start && !box->is_skipping)
        sinew_scanner_start(&box->scanner, box->max_message, box->max_depth);
    size_t before = box->scanner.size;
    sinew_scan_status status = sinew_scan(&box->scanner, box->bytes->data + box->scanned,
                                          box->bytes->size - box->scanned, error);
    if (status == SINEW_SCAN_BAD) return INBOX_BAD;
    box->scanned += box->scanner.size - before;
    if (box->is_skipping) box->start = box->scanned;
    if (status == SINEW_SCAN_MORE) return INBOX_EMPTY;
    *message = (raw_message){box->bytes, box->bytes->data + box->start, box->scanner.size,
                             box->scanner.items};
    box->start = box->scanned;
    bool was_skipped = box->is_skipping;
    box->is_skipping = false;
    return was_skipped ? INBOX_SKIPPED : INBOX_MESSAGE;
}

void inbox_trim(inbox *box) {
    // While requests hold the block, later ones may as well share it.
    if (box->bytes && held_size(box) == 0 && box->bytes->holders == 1) inbox_release(box);
}
