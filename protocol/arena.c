#include "protocol/arena.h"

#include <stdint.h>
#include <stdlib.h>

enum { PAGE_SIZE = 4096, ALIGNMENT = 8 };

struct sinew_arena_page {
    struct sinew_arena_page *previous;
    _Alignas(ALIGNMENT) char bytes[];
};

static bool add_page(sinew_arena *arena, size_t size, sinew_error *error) {
    if (size > arena->limit - arena->used)
        return sinew_fail(error, SINEW_LIMIT_EXCEEDED,
                          "the request needs more than the %zu bytes left in the memory budget",
                          arena->limit);
    struct sinew_arena_page *page = malloc(sizeof *page + size);
    if (!page) return sinew_fail(error, SINEW_LIMIT_EXCEEDED, "out of memory");
    page->previous = arena->page;
    arena->page = page;
    arena->page_left = size;
    arena->used += size;
    return true;
}

void *sinew_arena_take(sinew_arena *arena, size_t count, size_t item_size, sinew_error *error) {
    size_t size;
    if (__builtin_mul_overflow(count, item_size, &size) || size > SIZE_MAX / 2) size = SIZE_MAX / 2;
    size = (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    bool fits = arena->page && size <= arena->page_left;
    if (!fits && !add_page(arena, size > PAGE_SIZE ? size : PAGE_SIZE, error)) return NULL;
    arena->page_left -= size;
    return arena->page->bytes + arena->page_left;
}

void sinew_arena_release(sinew_arena *arena) {
    while (arena->page) {
        struct sinew_arena_page *previous = arena->page->previous;
        free(arena->page);
        arena->page = previous;
    }
    *arena = (sinew_arena){.limit = arena->limit};
}
