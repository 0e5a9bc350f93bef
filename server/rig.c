#include "server/rig.h"

#include "server/channel.h"
#include "server/net/connection.h"
#include "server/scheduler.h"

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

rig *rig_create(connection *client, sinew_error *error) {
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

rig *rig_find(const connection *client, int64_t id) {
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
    table->count--;
    memmove(slot, slot + 1, (size_t)(table->items + table->count - slot) * sizeof(rig *));
}

static void destroy(rig *self) {
    server *owner = self->client->owner;
    remove_from(&self->client->rigs, self->id);
    if (self->is_ready) owner->figures.rigs--;
    if (self->has_large_scratch) scheduler_shrink(owner->simulation);
    sinew_state_destroy(self->state);
    model_release(&self->current, &owner->account);
    if (self->broadcast) channel_close(self->broadcast);
    budget_give(&owner->account, sizeof *self);
    free(self);
}

static void finish_done_requests(rig *self) {
    for (request *first; (first = STAILQ_FIRST(&self->requests)) && first->is_done;) {
        STAILQ_REMOVE_HEAD(&self->requests, in_rig);
        if (self->holder == first) self->holder = NULL;
        request_finish(first);
        if (!self->is_ready) rig_end(self);
    }
}

static bool start_next_request(rig *self) {
    request *next = self->unstarted;
    if (!next || self->holder || self->is_waiting) return false;
    if (next->stages->is_exclusive && next != STAILQ_FIRST(&self->requests)) return false;
    if (!request_may_start(next)) {
        self->is_waiting = true;
        STAILQ_INSERT_TAIL(&self->client->waiting_rigs, self, in_waiting);
        return false;
    }
    self->unstarted = STAILQ_NEXT(next, in_rig);
    request_start(next);
    return true;
}

void rig_advance(rig *self) {
    do finish_done_requests(self);
    while (start_next_request(self));
    if (self->is_ended && STAILQ_EMPTY(&self->requests)) destroy(self);
}

void rig_enqueue(rig *self, request *call) {
    STAILQ_INSERT_TAIL(&self->requests, call, in_rig);
    if (!self->unstarted) self->unstarted = call;
    rig_advance(self);
}

void rigs_resume(connection *client) {
    for (rig *first;
         (first = STAILQ_FIRST(&client->waiting_rigs)) && request_may_start(first->unstarted);) {
        STAILQ_REMOVE_HEAD(&client->waiting_rigs, in_waiting);
        first->is_waiting = false;
        rig_advance(first);
    }
}

// From the back, since each may leave the table.
void rigs_end_all(connection *client) {
    for (size_t i = client->rigs.count; i-- > 0;) {
        rig *each = client->rigs.items[i];
        rig_end(each);
        rig_advance(each);
    }
}
