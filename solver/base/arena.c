#include "solver/base/arena.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// A block for each request, so that the sanitizers see every overrun.
struct sinew_arena_block {
    _Alignas(max_align_t) struct sinew_arena_block *next;
};

bool sinew_arena_charge(sinew_arena *memory, size_t bytes, sinew_error *error) {
    if (memory->subject && (memory->used > memory->limit || bytes > memory->limit - memory->used))
        return sinew_fail(error, SINEW_LIMIT_EXCEEDED,
                          "%s needs more than the %zu bytes that the memory budget leaves",
                          memory->subject, memory->limit);
    memory->used += bytes;
    return true;
}

void *sinew_arena_take(sinew_arena *memory, size_t count, size_t size, sinew_error *error) {
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 2) bytes = SIZE_MAX / 2;
    bytes += sizeof(struct sinew_arena_block);
    if (!sinew_arena_charge(memory, bytes, error)) return NULL;
    struct sinew_arena_block *block = bytes < SIZE_MAX / 2 ? calloc(1, bytes) : NULL;
    if (!block) {
        memory->used -= bytes;
        sinew_fail(error, SINEW_LIMIT_EXCEEDED, "out of memory for %zu bytes", bytes);
        return NULL;
    }
    block->next = memory->blocks;
    memory->blocks = block;
    return block + 1;
}

char *sinew_arena_copy_text(sinew_arena *memory, const char *text, sinew_error *error) {
    size_t size = strlen(text) + 1;
    char *copy = sinew_arena_take(memory, size, 1, error);
    return copy ? memcpy(copy, text, size) : NULL;
}

char *sinew_arena_format(sinew_arena *memory, sinew_error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = sinew_arena_take(memory, size, 1, error);
    if (!text) return NULL;
    va_start(arguments, format);
    vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

void sinew_arena_release(sinew_arena *memory) {
    struct sinew_arena_block *block = memory->blocks;
    memory->blocks = NULL;
    memory->used = 0;
    while (block) {
        struct sinew_arena_block *next = block->next;
        free(block);
        block = next;
    }
}

bool sinew_text_list_add(text_list *list, const char *text, sinew_arena *memory,
                         sinew_error *error) {
    // The capacity is the count rounded up to a power of two.
    if ((list->count & (list->count - 1)) == 0) {
        size_t capacity = list->count ? (size_t)list->count * 2 : 1;
        const char **items = sinew_arena_take(memory, capacity, sizeof *items, error);
        if (!items) return false;
        if (list->count) memcpy(items, list->items, list->count * sizeof *items);
        list->items = items;
    }
    list->items[list->count++] = text;
    return true;
}
