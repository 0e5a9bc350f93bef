#include "server/block.h"

#include <assert.h>
#include <stdlib.h>

block *block_create(budget *account, size_t capacity) {
    if (!budget_take(account, sizeof(block) + capacity, NULL)) return NULL;
    block *bytes = malloc(sizeof *bytes);
    char *data = bytes ? malloc(capacity) : NULL;
    if (!data) {
        free(bytes);
        budget_release(account, sizeof(block) + capacity);
        return NULL;
    }
    *bytes = (block){.holders = 1, .account = account, .capacity = capacity, .data = data};
    return bytes;
}

block *block_adopt(budget *account, sinew_writer *writer) {
    block *bytes = writer->failed ? NULL : malloc(sizeof *bytes);
    if (!bytes) {
        sinew_writer_release(writer);
        return NULL;
    }
    *bytes = (block){.holders = 1,
                     .account = account,
                     .size = writer->size,
                     .capacity = writer->capacity,
                     .data = writer->data};
    budget_force(account, sizeof(block) + bytes->capacity);
    *writer = (sinew_writer){0};
    return bytes;
}

block *block_hold(block *bytes) {
    assert(bytes->holders > 0);
    bytes->holders++;
    return bytes;
}

void block_release(block *bytes) {
    if (!bytes || --bytes->holders > 0) return;
    budget_release(bytes->account, sizeof(block) + bytes->capacity);
    free(bytes->data);
    free(bytes);
}

packet *packet_create(block *body) {
    packet *message = body ? malloc(sizeof *message) : NULL;
    if (!message) return NULL;
    *message = (packet){.body = block_hold(body)};
    budget_force(body->account, sizeof *message);
    return message;
}

void packet_destroy(packet *message) {
    budget_release(message->body->account, sizeof *message);
    block_release(message->body);
    free(message);
}

size_t packet_weight(const packet *message) {
    return sizeof(packet) + sizeof(block) + message->body->capacity;
}
