// Bytes, or items of one size, first in and first out. Start from {0}.
#ifndef SINEW_CLIENT_QUEUE_H
#define SINEW_CLIENT_QUEUE_H

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    char *data;
    size_t start, end, capacity;
} sinew_queue;

static inline size_t sinew_queue_size(const sinew_queue *queue) {
    return queue->end - queue->start;
}

static inline void *sinew_queue_at(const sinew_queue *queue, size_t offset) {
    return queue->data + queue->start + offset;
}

// Makes room for `size` bytes past `end`. The content may move.
bool sinew_queue_reserve(sinew_queue *queue, size_t size);

bool sinew_queue_push(sinew_queue *queue, const void *bytes, size_t size);
void sinew_queue_drop(sinew_queue *queue, size_t size);
void sinew_queue_release(sinew_queue *queue);

#endif
