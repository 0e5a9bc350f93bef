#include "server/world.h"

#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>

world *world_create(session *client, sinew_error *error) {
    world *self = calloc(1, sizeof *self);
    if (!self || !id_table_add(&client->worlds, self)) {
        free(self);
        out_of_memory(error);
        return NULL;
    }
    self->id = ++client->owner->last_world_id;
    self->queue = (lane){.client = client, .of_world = self};
    STAILQ_INIT(&self->queue.requests);
    STAILQ_INIT(&self->unused);
    world_recount(self);
    return self;
}

bool world_refuse_id(int64_t id, sinew_error *error) {
    return sinew_fail(error, SINEW_NOT_FOUND, "world: this connection has no world %" PRId64, id);
}

void world_recount(world *self) {
    budget *account = &self->queue.client->owner->account;
    size_t bytes = sizeof *self + self->document.capacity;
    if (self->scenery) bytes += sinew_world_bytes(self->scenery);
    if (bytes > self->charged)
        budget_force(account, bytes - self->charged);
    else
        budget_release(account, self->charged - bytes);
    self->charged = bytes;
}

void world_clear(world *self) {
    assert(self->member_count == 0);
    if (self->is_ready) self->queue.client->owner->figures.worlds--;
    self->is_ready = false;
    sinew_world_destroy(self->scenery);
    self->scenery = NULL;
    sinew_writer_release(&self->document);
    world_recount(self);
}

void world_destroy(world *self) {
    assert(STAILQ_EMPTY(&self->queue.requests) && STAILQ_EMPTY(&self->unused));
    session *client = self->queue.client;
    world_clear(self);
    id_table_remove(&client->worlds, self->id);
    budget_release(&client->owner->account, self->charged);
    free(self);
}
