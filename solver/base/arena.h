// Allocations that are freed together. Start from {0}, which has no limit, or from
// sinew_arena_within().
#ifndef SINEW_ARENA_H
#define SINEW_ARENA_H

#include "sinew/error.h"

#include <stddef.h>
#include <stdint.h>

typedef struct {
    struct sinew_arena_block *blocks;
    size_t used, limit;  // bytes
    const char *subject; // what a refusal names, such as "the rig"; NULL: there is no limit
} sinew_arena;

static inline sinew_arena sinew_arena_within(size_t limit, const char *subject) {
    return (sinew_arena){.limit = limit, .subject = subject};
}

// `count` zeroed items, aligned for any plain type; a count of 0 gives a valid pointer. Like the
// next three, it fails with SINEW_LIMIT_EXCEEDED.
void *sinew_arena_take(sinew_arena *memory, size_t count, size_t size, sinew_error *error);
char *sinew_arena_copy_text(sinew_arena *memory, const char *text, sinew_error *error);
char *sinew_arena_format(sinew_arena *memory, sinew_error *error, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

// Counts memory that is taken elsewhere against the limit.
bool sinew_arena_charge(sinew_arena *memory, size_t bytes, sinew_error *error);

// Frees all, and keeps the limit. The arena may lie in one of its own blocks.
void sinew_arena_release(sinew_arena *memory);

// Allocates `count` of what `pointer` points to, and tells whether that worked.
#define TAKE(memory, pointer, count, error) \
    (((pointer) = sinew_arena_take(memory, count, sizeof(__typeof__(*(pointer))), error)) != NULL)

typedef struct {
    uint32_t count;
    const char **items;
} text_list;

// Keeps the pointer, and copies no text.
bool sinew_text_list_add(text_list *list, const char *text, sinew_arena *memory,
                         sinew_error *error);

#endif
