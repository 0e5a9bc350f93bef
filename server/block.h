// A reference-counted buffer. Any thread may hold it; it counts against the budget until freed.
#ifndef SINEWD_BLOCK_H
#define SINEWD_BLOCK_H

#include "protocol/writer.h"
#include "server/budget.h"

#include "protocol/list.h"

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

// One whole message, where it was received. `items` counts its MessagePack values.
typedef struct {
    block *holder;
    const char *bytes;
    size_t size, items;
} raw_message;

enum { PACKET_HEADER_CAPACITY = 10 };

// One message on its way to one connection.
typedef struct packet {
    STAILQ_ENTRY(packet) link;
    block *body;
    uint8_t header[PACKET_HEADER_CAPACITY]; // the transport's, sent before the body
    uint8_t header_size;
} packet;

typedef STAILQ_HEAD(, packet) packet_queue;

// Holds `body`. NULL if that is NULL, or if malloc fails.
packet *packet_create(block *body);
void packet_destroy(packet *message);

// The memory that it keeps in use.
size_t packet_weight(const packet *message);

#endif
