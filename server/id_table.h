// A session's rigs or worlds, by ascending id. Each item begins with its id, an int64_t.
#ifndef SINEWD_ID_TABLE_H
#define SINEWD_ID_TABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    void **items;
    size_t count, capacity;
} id_table;

// Its id must be the highest. False if memory is short.
bool id_table_add(id_table *table, void *item);

void *id_table_find(const id_table *table, int64_t id);
void id_table_remove(id_table *table, int64_t id);

#endif
