// Allocations that end together, under one budget.
#ifndef SINEW_POOL_H
#define SINEW_POOL_H

#include "sinew/error.h"

#include <stddef.h>

typedef struct {
    struct pool_block *blocks;
    size_t bytes, budget;
} pool;

// Zeroed, and aligned for any plain type.
void *sinew_pool_take(pool *memory, size_t count, size_t size, sinew_error *error);
char *sinew_pool_copy_text(pool *memory, const char *text, sinew_error *error);

// Counts memory that is taken elsewhere against the budget.
bool sinew_pool_charge(pool *memory, size_t bytes, sinew_error *error);
void sinew_pool_free(pool *memory);

// Allocates `count` of what `pointer` points to, and tells whether that worked.
#define TAKE(memory, pointer, count, error) \
    (((pointer) = sinew_pool_take(memory, count, sizeof(__typeof__(*(pointer))), error)) != NULL)

#endif
