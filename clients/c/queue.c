#include "queue.h"

#include <stdlib.h>
#include <string.h>

bool sinew_queue_reserve(sinew_queue *queue, size_t size) {
    if (size <= queue->capacity - queue->end) return true;
    // Moving only when at least as much was dropped keeps the cost of each byte constant.
    size_t held = sinew_queue_size(queue);
    if (queue->start > 0 && queue->start >= held) {
        memmove(queue->data, queue->data + queue->start, held);
        queue->start = 0;
        queue->end = held;
        if (size <= queue->capacity - held) return true;
    }
    size_t capacity = queue->end + (size > queue->end ? size : queue->end);
    char *data = realloc(queue->data, capacity);
    if (!data) return false;
    queue->data = data;
    queue->capacity = capacity;
    return true;
}

bool sinew_queue_push(sinew_queue *queue, const void *bytes, size_t size) {
    if (size == 0) return true;
    if (!sinew_queue_reserve(queue, size)) return false;
    memcpy(queue->data + queue->end, bytes, size);
    queue->end += size;
    return true;
}

void sinew_queue_drop(sinew_queue *queue, size_t size) {
    queue->start += size;
    if (queue->start == queue->end) queue->start = queue->end = 0;
}

void sinew_queue_release(sinew_queue *queue) {
    free(queue->data);
    *queue = (sinew_queue){0};
}
