#include "server/id_table.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

bool id_table_add(id_table *table, void *item) {
    if (table->count == table->capacity) {
        size_t capacity = 2 * table->capacity + 4;
        void **items = realloc(table->items, capacity * sizeof *items);
        if (!items) return false;
        table->items = items;
        table->capacity = capacity;
    }
    table->items[table->count++] = item;
    return true;
}

static int compare_id(const void *id, const void *slot) {
    int64_t wanted = *(const int64_t *)id;
    int64_t found = *(const int64_t *)*(void *const *)slot;
    return (wanted > found) - (wanted < found);
}

static void **slot_of(const id_table *table, int64_t id) {
    if (table->count == 0) return NULL;
    return bsearch(&id, table->items, table->count, sizeof *table->items, compare_id);
}

void *id_table_find(const id_table *table, int64_t id) {
    void **slot = slot_of(table, id);
    return slot ? *slot : NULL;
}

void id_table_remove(id_table *table, int64_t id) {
    void **slot = slot_of(table, id);
    assert(slot);
    table->count--;
    memmove(slot, slot + 1, (size_t)(table->items + table->count - slot) * sizeof *slot);
}
