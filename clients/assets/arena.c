#include "clients/assets/arena.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// A block for each request, so that the sanitizers see every overrun.
struct arena_block {
    struct arena_block *next;
    max_align_t data[];
};

void *arena_take(arena *memory, size_t count, size_t size, sinew_error *error) {
    size_t limit = memory->budget ? memory->budget : SIZE_MAX / 2;
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > limit - memory->used) {
        sinew_fail(error, SINEW_LIMIT_EXCEEDED, "the data would unpack to more than %zu MiB",
                   limit >> 20);
        return NULL;
    }
    struct arena_block *block = calloc(1, sizeof *block + bytes);
    if (!block) {
        sinew_fail(error, SINEW_IO, "out of memory");
        return NULL;
    }
    block->next = memory->blocks;
    memory->blocks = block;
    memory->used += bytes;
    return block->data;
}

char *arena_format(arena *memory, sinew_error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = arena_take(memory, size, 1, error);
    if (!text) return NULL;
    va_start(arguments, format);
    vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

void arena_release(arena *memory) {
    while (memory->blocks) {
        struct arena_block *block = memory->blocks;
        memory->blocks = block->next;
        free(block);
    }
    memory->used = 0;
}

bool text_list_add(text_list *list, const char *text, arena *memory, sinew_error *error) {
    // The capacity is the count rounded up to a power of two.
    if ((list->count & (list->count - 1)) == 0) {
        size_t capacity = list->count ? (size_t)list->count * 2 : 1;
        const char **items = arena_take(memory, capacity, sizeof *items, error);
        if (!items) return false;
        if (list->count) memcpy(items, list->items, list->count * sizeof *items);
        list->items = items;
    }
    list->items[list->count++] = text;
    return true;
}
