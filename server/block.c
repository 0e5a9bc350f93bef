#include "server/block.h"

#include <stdlib.h>

block *block_create(budget *account, size_t capacity) {
    if (!budget_take(account, sizeof(block) + capacity, NULL)) return NULL;
    block *bytes = malloc(sizeof *bytes);
    char *data = bytes ? malloc(capacity) : NULL;
    if (!data) {
        free(bytes);
        budget_give(account, sizeof(block) + capacity);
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
    bytes->holders++;
    return bytes;
}

void block_release(block *bytes) {
    if (!bytes || --bytes->holders > 0) return;
    budget_give(bytes->account, sizeof(block) + bytes->capacity);
    free(bytes->data);
    free(bytes);
}

parcel *parcel_create(block *body) {
    parcel *message = body ? malloc(sizeof *message) : NULL;
    if (!message) return NULL;
    *message = (parcel){.body = block_hold(body)};
    budget_force(body->account, sizeof *message);
    return message;
}

void parcel_destroy(parcel *message) {
    budget_give(message->body->account, sizeof *message);
    block_release(message->body);
    free(message);
}

size_t parcel_weight(const parcel *message) {
    return sizeof(parcel) + sizeof(block) + message->body->capacity;
}
