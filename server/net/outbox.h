// What a connection has yet to write. Many messages go out in one system call, uncopied.
#ifndef SINEWD_OUTBOX_H
#define SINEWD_OUTBOX_H

#include "server/block.h"

#include <uv.h>

typedef struct {
    packet_queue packets;
    size_t weight;    // of all packets
    size_t offset;    // bytes of the first that are written
    size_t in_flight; // bytes that libuv has taken over, because the kernel had no room
    uint64_t written;
    uv_write_t write;
} outbox;

void outbox_init(outbox *box);
void outbox_release(outbox *box);

// Takes the packet over.
void outbox_add(outbox *box, packet *message);

// Writes until all is out or the kernel is full. Then `on_written` will be called, and must call
// outbox_write_done. Returns 0 or libuv's error.
int outbox_flush(outbox *box, uv_stream_t *stream, uv_write_cb on_written);
void outbox_write_done(outbox *box);

// Bytes that the kernel has taken since the start.
uint64_t outbox_progress(const outbox *box, const uv_stream_t *stream);

#endif
