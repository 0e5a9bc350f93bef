#include "server/rig.h"

#include "server/channel.h"

#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static bool make_room(rig_table *table) {
    if (table->count < table->capacity) return true;
    size_t capacity = 2 * table->capacity + 4;
    rig **items = realloc(table->items, capacity * sizeof(rig *));
    if (!items) return false;
    table->items = items;
    table->capacity = capacity;
    return true;
}

rig *rig_create(session *client, sinew_error *error) {
    rig *self = make_room(&client->rigs) ? calloc(1, sizeof *self) : NULL;
    if (!self) {
        out_of_memory(error);
        return NULL;
    }
    self->id = ++client->owner->last_rig_id;
    self->client = client;
    STAILQ_INIT(&self->requests);
    STAILQ_INIT(&self->jobs);
    client->rigs.items[client->rigs.count++] = self;
    budget_force(&client->owner->account, sizeof *self);
    return self;
}

static int compare_id(const void *id, const void *item) {
    int64_t wanted = *(const int64_t *)id;
    int64_t found = (*(rig *const *)item)->id;
    return (wanted > found) - (wanted < found);
}

static rig **slot_of(const rig_table *table, int64_t id) {
    if (table->count == 0) return NULL;
    return bsearch(&id, table->items, table->count, sizeof(rig *), compare_id);
}

rig *rig_find(const session *client, int64_t id) {
    rig **slot = slot_of(&client->rigs, id);
    return slot ? *slot : NULL;
}

bool rig_refuse_id(int64_t id, sinew_error *error) {
    return sinew_fail(error, SINEW_NOT_FOUND, "rig: this connection has no rig %" PRId64, id);
}

void rig_end(rig *self) {
    if (!self->is_ended && self->broadcast) channel_unlist(self->broadcast);
    self->is_ended = true;
}

static void remove_from(rig_table *table, int64_t id) {
    rig **slot = slot_of(table, id);
    assert(slot);
    table->count--;
    memmove(slot, slot + 1, (size_t)(table->items + table->count - slot) * sizeof(rig *));
}

void rig_destroy(rig *self) {
    assert(self->is_ended && !self->is_waiting && STAILQ_EMPTY(&self->requests) &&
           STAILQ_EMPTY(&self->jobs));
    server *owner = self->client->owner;
    remove_from(&self->client->rigs, self->id);
    if (self->is_ready) owner->figures.rigs--;
    sinew_state_destroy(self->state);
    model_release(&self->current, &owner->account);
    if (self->broadcast) channel_close(self->broadcast);
    budget_release(&owner->account, sizeof *self);
    free(self);
}
