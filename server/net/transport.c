#include "server/net/transport.h"

#include "server/log.h"
#include "solver/base/minmax.h"

#include <stdlib.h>

static void on_handle_closed(uv_handle_t *handle) {
    connection *self = handle->data;
    self->open_handles--;
    reactor_wake(&self->member);
}

void transport_close(connection *self, const char *reason) {
    if (self->user.is_closed) return;
    self->user.is_closed = true;
    log_line(reason ? LOG_WARNING : LOG_DEBUG, "%s: closed%s%s", self->client.name,
             reason ? ": " : "", reason ? reason : "");
    uv_close((uv_handle_t *)&self->timer, on_handle_closed);
    uv_close(&self->input.handle, on_handle_closed);
    if (self->output != &self->input.stream)
        uv_close((uv_handle_t *)self->output, on_handle_closed);
    reactor_wake(&self->member);
}

void transport_close_after_replies(connection *self, const char *reason) {
    if (reason) log_line(LOG_WARNING, "%s: closed: %s", self->client.name, reason);
    inbox_release(&self->incoming);
    self->input_ended = true;
    reactor_wake(&self->member);
}

size_t transport_fair_share(const server *owner) {
    return budget_left(&owner->account) / (4 * owner->figures.connections);
}

size_t transport_allowance(const connection *self) {
    size_t share = transport_fair_share(self->user.owner);
    return MIN(share, self->user.owner->flags.max_backlog);
}

static size_t unsent_bytes(const session *client) {
    return ((const connection *)client)->outgoing.weight;
}

static bool has_reply_room(const session *client) {
    return client->is_closed || client->reply_weight + unsent_bytes(client) <=
                                    transport_allowance((const connection *)client);
}

static void send_packet(session *client, packet *message) {
    connection *self = (connection *)client;
    if (!message) {
        transport_close(self, "out of memory");
    } else if (self->user.is_closed || (self->socket && !websocket_is_open(self->socket))) {
        packet_destroy(message);
    } else {
        if (self->socket) websocket_wrap(message);
        outbox_add(&self->outgoing, message);
    }
}

static reactor_member *member_of(session *client) { return &((connection *)client)->member; }
static void wake(session *client) { reactor_wake(member_of(client)); }
static void notify(session *client) { reactor_notify(member_of(client)); }

static void close_now(session *client, const char *reason) {
    transport_close((connection *)client, reason);
}

static void close_after_replies(session *client, const char *reason) {
    transport_close_after_replies((connection *)client, reason);
}

typedef struct {
    uv_work_t handle;
    request *call;
    void (*work)(request *call), (*done)(request *call);
} worker_job;

static void on_worker(uv_work_t *handle) {
    worker_job *job = (worker_job *)handle;
    job->work(job->call);
}

static void after_worker(uv_work_t *handle, int status) {
    (void)status;
    worker_job *job = (worker_job *)handle;
    job->done(job->call);
    free(job);
}

static bool run_on_worker(session *client, request *call, void (*work)(request *call),
                          void (*done)(request *call)) {
    worker_job *job = malloc(sizeof *job);
    if (!job) return false;
    *job = (worker_job){.call = call, .work = work, .done = done};
    uv_queue_work(&member_of(client)->home->loop, &job->handle, on_worker, after_worker);
    return true;
}

static void simulate(session *client, request *call) {
    STAILQ_INSERT_TAIL(&member_of(client)->home->to_simulate, call, in_transit);
}

static void take_back(session *client, request_queue *simulated) {
    reactor_return(member_of(client)->home, simulated);
}

const session_host transport_host = {
    .send = send_packet,
    .unsent_bytes = unsent_bytes,
    .has_reply_room = has_reply_room,
    .wake = wake,
    .notify = notify,
    .close = close_now,
    .close_after_replies = close_after_replies,
    .run_on_worker = run_on_worker,
    .simulate = simulate,
    .take_back = take_back,
};
