// A list of pointers that keeps its order. Start from {0}.
#ifndef SINEW_GODOT_LIST_H
#define SINEW_GODOT_LIST_H

#include "clients/godot/binding/value.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    uint32_t count, capacity;
    void **items;
} list;

static inline void list_add(list *self, void *added) {
    if (self->count == self->capacity) {
        self->capacity = 2 * self->capacity + 4;
        void **items = allocate(self->capacity, sizeof(void *));
        if (self->count > 0) memcpy(items, self->items, self->count * sizeof(void *));
        free(self->items);
        self->items = items;
    }
    self->items[self->count++] = added;
}

// It searches from the end, because Godot takes a scene apart in that order. An empty list holds no
// memory.
static inline void list_remove(list *self, const void *removed) {
    for (uint32_t i = self->count; i-- > 0;) {
        if (self->items[i] != removed) continue;
        memmove(self->items + i, self->items + i + 1, (--self->count - i) * sizeof(void *));
        break;
    }
    if (self->count > 0) return;
    free(self->items);
    *self = (list){0};
}

#endif
