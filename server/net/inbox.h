// Cuts a connection's bytes into messages. Bytes are read straight into a block, and a message
// stays where it landed: its request holds the block.
#ifndef SINEWD_INBOX_H
#define SINEWD_INBOX_H

#include "protocol/scanner.h"
#include "server/block.h"

typedef struct {
    budget *account;
    size_t max_message;
    uint32_t max_depth;

    block *bytes;          // may be NULL; its `size` is what has been read
    size_t start, scanned; // where the next message starts, and how far the scanner has come
    sinew_scanner scanner;
    bool is_skipping; // the message has no room, and is scanned without being kept
    uint64_t skipped_id;
} inbox;

typedef enum { INBOX_EMPTY, INBOX_MESSAGE, INBOX_SKIPPED, INBOX_BAD } inbox_status;

// Makes room to read into, at the end of `bytes`, once inbox_next has returned INBOX_EMPTY. A
// declared length is believed up to `credit`; beyond it, room grows with the bytes that really
// come.
bool inbox_make_room(inbox *box, size_t credit);

// The id of the request that is arriving, if enough of it has.
bool inbox_peek_id(const inbox *box, uint64_t *id);

// Lets go of the request that is arriving; it will end as INBOX_SKIPPED. False if it has no id yet.
bool inbox_skip(inbox *box);

// The message is valid until the next call, unless its holder is held.
inbox_status inbox_next(inbox *box, raw_message *message, sinew_error *error);

// Frees the block if nothing is in it, so that an idle connection holds none.
void inbox_trim(inbox *box);

void inbox_release(inbox *box);

#endif
