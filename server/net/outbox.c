#include "server/net/outbox.h"

// A write that waits keeps its packets, so it is kept short.
enum { MAX_PIECES = 256, ENOUGH_BYTES = 1 << 20 };

typedef struct {
    uv_buf_t pieces[MAX_PIECES];
    unsigned count;
    size_t bytes, skip;
} gather;

void outbox_init(outbox *box) {
    *box = (outbox){0};
    STAILQ_INIT(&box->packets);
}

static void drop_first(outbox *box) {
    packet *first = STAILQ_FIRST(&box->packets);
    STAILQ_REMOVE_HEAD(&box->packets, link);
    box->weight -= packet_weight(first);
    packet_destroy(first);
}

void outbox_release(outbox *box) {
    while (!STAILQ_EMPTY(&box->packets)) drop_first(box);
}

void outbox_add(outbox *box, packet *message) {
    STAILQ_INSERT_TAIL(&box->packets, message, link);
    box->weight += packet_weight(message);
}

static void add_piece(gather *out, char *data, size_t size) {
    size_t skipped = out->skip < size ? out->skip : size;
    out->skip -= skipped;
    if (skipped == size) return;
    out->pieces[out->count++] = (uv_buf_t){.base = data + skipped, .len = size - skipped};
    out->bytes += size - skipped;
}

static void gather_pieces(outbox *box, gather *out) {
    out->count = 0;
    out->bytes = 0;
    out->skip = box->offset;
    packet *message;
    STAILQ_FOREACH (message, &box->packets, link) {
        if (out->count + 2 > MAX_PIECES || out->bytes >= ENOUGH_BYTES) return;
        add_piece(out, (char *)message->header, message->header_size);
        add_piece(out, message->body->data, message->body->size);
    }
}

static void consume(outbox *box, size_t bytes) {
    box->written += bytes;
    box->offset += bytes;
    for (packet *first; (first = STAILQ_FIRST(&box->packets));) {
        size_t size = first->header_size + first->body->size;
        if (box->offset < size) return;
        box->offset -= size;
        drop_first(box);
    }
}

int outbox_flush(outbox *box, uv_stream_t *stream, uv_write_cb on_written) {
    gather out;
    while (box->in_flight == 0 && !STAILQ_EMPTY(&box->packets)) {
        gather_pieces(box, &out);
        int written = uv_try_write(stream, out.pieces, out.count);
        if (written < 0 && written != UV_EAGAIN) return written;
        if (written > 0) consume(box, (size_t)written);
        if (written > 0 && (size_t)written == out.bytes) continue;
        gather_pieces(box, &out);
        box->in_flight = out.bytes;
        return uv_write(&box->write, stream, out.pieces, out.count, on_written);
    }
    return 0;
}

void outbox_write_done(outbox *box) {
    consume(box, box->in_flight);
    box->in_flight = 0;
}

uint64_t outbox_progress(const outbox *box, const uv_stream_t *stream) {
    return box->written + box->in_flight - uv_stream_get_write_queue_size(stream);
}
