#include "solver/base/pool.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

struct pool_block {
    _Alignas(max_align_t) struct pool_block *next;
};

bool sinew_pool_charge(pool *memory, size_t bytes, sinew_error *error) {
    if (bytes > memory->budget - memory->bytes)
        return sinew_fail(error, SINEW_LIMIT_EXCEEDED,
                          "the rig needs more than the %zu bytes that the memory budget leaves",
                          memory->budget);
    memory->bytes += bytes;
    return true;
}

void *sinew_pool_take(pool *memory, size_t count, size_t size, sinew_error *error) {
    size_t bytes = count > SIZE_MAX / 4 / size ? SIZE_MAX / 2 : count * size;
    bytes += sizeof(struct pool_block);
    if (!sinew_pool_charge(memory, bytes, error)) return NULL;
    struct pool_block *block = calloc(1, bytes);
    if (!block) {
        sinew_fail(error, SINEW_LIMIT_EXCEEDED, "out of memory for %zu bytes", bytes);
        return NULL;
    }
    block->next = memory->blocks;
    memory->blocks = block;
    return block + 1;
}

char *sinew_pool_copy_text(pool *memory, const char *text, sinew_error *error) {
    size_t size = strlen(text) + 1;
    char *copy = sinew_pool_take(memory, size, 1, error);
    return copy ? memcpy(copy, text, size) : NULL;
}

void sinew_pool_free(pool *memory) {
    // The pool itself may lie in one of its blocks.
    for (struct pool_block *block = memory->blocks, *next = NULL; block; block = next) {
        next = block->next;
        free(block);
    }
}
