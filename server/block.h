// Bytes with several holders, on any threads, counted against the budget until the last lets go.
#ifndef SINEWD_BLOCK_H
#define SINEWD_BLOCK_H

#include "protocol/writer.h"
#include "server/budget.h"

#include <sys/queue.h>

typedef struct {
    atomic_uint holders;
    budget *account;
    size_t size, capacity;
    char *data;
} block;

// Empty. NULL if the budget or malloc refuses.
block *block_create(budget *account, size_t capacity);

// Takes over the writer's bytes, whatever the budget says, and leaves it as new. NULL if the writer
// or malloc failed.
block *block_adopt(budget *account, sinew_writer *writer);

block *block_hold(block *bytes);
void block_release(block *bytes); // accepts NULL

enum { PARCEL_HEADER_CAPACITY = 10 };

// One message on its way to one connection.
typedef struct parcel {
    STAILQ_ENTRY(parcel) link;
    block *body;
    uint8_t header[PARCEL_HEADER_CAPACITY]; // the transport's, sent before the body
    uint8_t header_size;
} parcel;

typedef STAILQ_HEAD(, parcel) parcel_queue;

// Holds `body`. NULL if that is NULL, or if malloc fails.
parcel *parcel_create(block *body);
void parcel_destroy(parcel *message);

// The memory that it keeps in use.
size_t parcel_weight(const parcel *message);

#endif
