// Memory for decoded definitions, freed all at once. Start from {.limit = BYTES}.
#ifndef SINEW_PROTOCOL_ARENA_H
#define SINEW_PROTOCOL_ARENA_H

#include "sinew/error.h"

#include <stddef.h>

typedef struct {
    size_t limit, used;
    struct sinew_arena_page *page;
    size_t page_left;
} sinew_arena;

// Room for `count` items, not cleared. It fails with SINEW_LIMIT_EXCEEDED.
void *sinew_arena_take(sinew_arena *arena, size_t count, size_t item_size, sinew_error *error);

void sinew_arena_release(sinew_arena *arena);

#endif
