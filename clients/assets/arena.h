// Memory that is freed all at once, within a budget. Start from {0}.
#ifndef SINEW_CLI_ARENA_H
#define SINEW_CLI_ARENA_H

#include "sinew/error.h"

#include <stddef.h>
#include <stdint.h>

typedef struct {
    struct arena_block *blocks;
    size_t used;
    size_t budget; // bytes; 0: no limit
} arena;

// `count` zeroed items, or NULL. A count of 0 gives a valid pointer.
void *arena_take(arena *memory, size_t count, size_t size, sinew_error *error);
char *arena_format(arena *memory, sinew_error *error, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void arena_release(arena *memory);

typedef struct {
    uint32_t count;
    const char **items;
} text_list;

// Keeps the pointer, and copies no text.
bool text_list_add(text_list *list, const char *text, arena *memory, sinew_error *error);

#endif
