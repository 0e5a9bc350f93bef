#include "server/rig.h"

#include "server/channel.h"

#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>

rig *rig_create(session *client, world *place, sinew_error *error) {
    rig *self = calloc(1, sizeof *self);
    if (!self || !id_table_add(&client->rigs, self)) {
        free(self);
        out_of_memory(error);
        return NULL;
    }
    self->id = ++client->owner->last_rig_id;
    self->client = client;
    self->place = place;
    self->own = (lane){.client = client, .of_rig = self};
    STAILQ_INIT(&self->own.requests);
    STAILQ_INIT(&self->jobs);
    budget_force(&client->owner->account, sizeof *self);
    return self;
}

lane *rig_lane(rig *self) { return self->place ? &self->place->queue : &self->own; }

bool rig_refuse_id(int64_t id, sinew_error *error) {
    return sinew_fail(error, SINEW_NOT_FOUND, "rig: this connection has no rig %" PRId64, id);
}

bool rig_join_world(rig *self, sinew_error *error) {
    if (!self->place) return true;
    if (!sinew_state_join(self->state, self->place->scenery, error)) return false;
    self->has_joined = true;
    self->place->member_count++;
    world_recount(self->place);
    return true;
}

void rig_leave_world(rig *self) {
    if (!self->has_joined) return;
    sinew_state_join(self->state, NULL, NULL);
    self->has_joined = false;
    self->place->member_count--;
}

static void note_if_unused(rig *self) {
    if (self->place && self->is_ended && self->request_count == 0)
        STAILQ_INSERT_TAIL(&self->place->unused, self, in_round);
}

void rig_end(rig *self) {
    if (self->is_ended) return;
    if (self->broadcast) channel_unlist(self->broadcast);
    self->is_ended = true;
    note_if_unused(self);
}

void rig_hold(rig *self) { self->request_count++; }

void rig_release(rig *self) {
    assert(self->request_count > 0);
    self->request_count--;
    note_if_unused(self);
}

void rig_destroy(rig *self) {
    assert(self->is_ended && !self->own.is_waiting && self->request_count == 0 &&
           STAILQ_EMPTY(&self->jobs));
    server *owner = self->client->owner;
    id_table_remove(&self->client->rigs, self->id);
    if (self->is_ready) owner->figures.rigs--;
    rig_leave_world(self);
    sinew_state_destroy(self->state);
    model_release(&self->current, &owner->account);
    if (self->broadcast) channel_close(self->broadcast);
    budget_release(&owner->account, sizeof *self);
    free(self);
}
