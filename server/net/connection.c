#include "server/net/connection.h"

#include "server/log.h"
#include "server/subscription.h"

#include "server/dispatch.h"
#include "server/net/transport.h"
#include "solver/base/minmax.h"
#include <assert.h>
#include <stdlib.h>

enum {
    MAX_HELLO = 2048,
    MESSAGES_A_TURN = 256, // then other connections have theirs
    WRITES_A_TURN = 8,
    LINGER_POLL_MS = 10,
};

static void destroy(connection *self) {
    assert(self->user.rigs.count == 0 && self->user.worlds.count == 0 &&
           self->user.worker_count == 0 && LIST_EMPTY(&self->user.subscriptions));
    reactor_forget(&self->member);
    inbox_release(&self->incoming);
    outbox_release(&self->outgoing);
    websocket_destroy(self->socket);
    free(self->user.rigs.items);
    free(self->user.worlds.items);
    budget_release(&self->user.owner->account, sizeof *self);
    self->user.owner->figures.connections--;
    if (self->client.on_closed) uv_async_send(self->client.on_closed);
    free(self);
}

static bool may_accept(const connection *self) {
    return !self->user.is_closed && !self->user.is_paused &&
           MAX(self->user.request_weight, self->outgoing.weight) <= transport_allowance(self);
}

static bool has_backlog(const connection *self) {
    return self->user.request_count > 0 || self->outgoing.weight > 0;
}

// Output

static void on_written(uv_write_t *write, int status) {
    connection *self = write->handle->data;
    outbox_write_done(&self->outgoing);
    if (status < 0) transport_close(self, NULL);
    reactor_wake(&self->member);
}

static void flush(connection *self) {
    if (!self->user.is_closed && outbox_flush(&self->outgoing, self->output, on_written) < 0)
        transport_close(self, NULL);
}

// Notifications join the outbox only when it is empty; until then, newer ones can replace them.
static void write_all(connection *self) {
    flush(self);
    for (unsigned writes = 0; !self->user.is_closed && self->outgoing.weight == 0; writes++) {
        if (writes == WRITES_A_TURN) reactor_wake(&self->member);
        if (writes == WRITES_A_TURN || !subscriptions_collect(&self->user)) break;
        flush(self);
    }
    self->user.is_blocked = self->outgoing.weight > 0;
}

// Input

static void refuse_unread(connection *self, uint64_t id, const sinew_error *error) {
    sinew_writer reply = {0};
    sinew_pack_refusal(&reply, id, error);
    session_send_packed(&self->user, &reply);
    self->user.owner->figures.requests++;
    self->user.owner->figures.errors++;
}

static void refuse_bad_bytes(connection *self, sinew_error *error) {
    uint64_t id;
    if (self->user.is_trusted || !inbox_peek_id(&self->incoming, &id)) {
        transport_close(self, error->message);
        return;
    }
    sinew_fail(error, SINEW_UNAUTHORIZED,
               "begin with a hello of at most %d bytes that has the token", MAX_HELLO);
    refuse_unread(self, id, error);
    transport_close_after_replies(self, error->message);
}

// Returns true once no whole message is left.
static bool accept_messages(connection *self) {
    while (may_accept(self)) {
        if (self->turn_messages++ >= MESSAGES_A_TURN) {
            reactor_wake(&self->member);
            return false;
        }
        if (self->user.is_trusted) self->incoming.max_message = self->user.owner->flags.max_message;
        raw_message message;
        sinew_error error;
        switch (inbox_next(&self->incoming, &message, &error)) {
        case INBOX_EMPTY: return true;
        case INBOX_MESSAGE: dispatch_accept(&self->user, &message); break;
        case INBOX_BAD: refuse_bad_bytes(self, &error); break;
        case INBOX_SKIPPED:
            sinew_fail(&error, SINEW_LIMIT_EXCEEDED,
                       "the memory budget of %zu bytes has no room for a request of %zu",
                       self->user.owner->account.limit, message.size);
            refuse_unread(self, self->incoming.skipped_id, &error);
            break;
        }
    }
    return false;
}

// A request that has no room waits for the connection's earlier ones; failing that, it is refused.
static void on_allocate(uv_handle_t *handle, size_t suggested, uv_buf_t *space) {
    (void)suggested;
    connection *self = handle->data;
    inbox *box = &self->incoming;
    size_t credit = self->user.is_trusted ? transport_fair_share(self->user.owner) : 0;
    *space = (uv_buf_t){0};
    if (!inbox_make_room(box, credit) &&
        (has_backlog(self) || !inbox_skip(box) || !inbox_make_room(box, credit)))
        return;
    space->base = box->bytes->data + box->bytes->size;
    space->len = box->bytes->capacity - box->bytes->size;
    if (self->is_draining) space->len = MIN(space->len, self->bytes_to_drain);
}

static void on_read(uv_stream_t *stream, ssize_t count, const uv_buf_t *space);

static void set_reading(connection *self, bool is_wanted) {
    is_wanted = is_wanted && !self->input_ended && !self->is_starved;
    if (self->user.is_closed || is_wanted == self->is_reading) return;
    self->is_reading = is_wanted;
    if (!is_wanted)
        uv_read_stop(&self->input.stream);
    else if (uv_read_start(&self->input.stream, on_allocate, on_read) < 0)
        transport_close(self, NULL);
}

static void take_bytes(connection *self, char *bytes, size_t size) {
    if (self->is_draining && (self->bytes_to_drain -= size) == 0) self->input_ended = true;
    if (self->socket) {
        sinew_error error;
        error.code = SINEW_OK;
        if (!websocket_unwrap(self->socket, bytes, &size, &error)) {
            transport_close_after_replies(self, error.code == SINEW_OK ? NULL : error.message);
            return;
        }
    }
    assert(size <= self->incoming.bytes->capacity - self->incoming.bytes->size);
    self->incoming.bytes->size += size;
}

// A client that only shut down its sending side still gets its replies.
static bool has_hung_up(const connection *self) {
    return platform_has_hung_up(self->client.output, peer_is_tcp(&self->client),
                                self->outgoing.in_flight > 0);
}

static void on_read(uv_stream_t *stream, ssize_t count, const uv_buf_t *space) {
    connection *self = stream->data;
    if (count > 0)
        take_bytes(self, space->base, (size_t)count);
    else if (count == UV_ENOBUFS && has_backlog(self))
        self->is_starved = true;
    else if (count == UV_EOF && !has_hung_up(self))
        self->input_ended = true;
    else if (count < 0)
        transport_close(self, count == UV_ENOBUFS ? "out of memory" : NULL);
    set_reading(self, accept_messages(self));
    reactor_wake(&self->member);
}

// Life

static void on_hello_timeout(uv_timer_t *timer) {
    connection *self = timer->data;
    if (!self->user.is_trusted)
        transport_close(self, "no hello with the token came in time");
    else if (self->socket && !websocket_is_open(self->socket))
        transport_close(self, "no WebSocket handshake came in time");
}

static bool open_stream(connection *self, any_stream *stream, int descriptor) {
    bool is_pipe = !peer_is_tcp(&self->client);
    if (is_pipe)
        uv_pipe_init(&self->member.home->loop, &stream->pipe, 0);
    else
        uv_tcp_init(&self->member.home->loop, &stream->tcp);
    stream->handle.data = self;
    self->open_handles++;
    int status =
        is_pipe ? uv_pipe_open(&stream->pipe, descriptor) : uv_tcp_open(&stream->tcp, descriptor);
    if (status < 0) platform_close(descriptor, !is_pipe);
    return status == 0;
}

static connection *connection_of(reactor_member *member) {
    return (connection *)((char *)member - offsetof(connection, member));
}

static void open_connection(reactor_member *member) {
    connection *self = connection_of(member);
    const peer *client = &self->client;
    const options *flags = &self->user.owner->flags;
    uv_timer_init(&self->member.home->loop, &self->timer);
    self->timer.data = self;
    self->open_handles++;
    bool is_open = open_stream(self, &self->input, client->input);
    self->output = &self->input.stream;
    if (client->output != client->input) {
        is_open = open_stream(self, &self->separate_output, client->output) && is_open;
        self->output = &self->separate_output.stream;
    }
    if (client->transport == SINEW_ADDRESS_WS) {
        self->socket = websocket_create(flags, client->is_loopback, &self->outgoing,
                                        &self->user.owner->account);
        is_open = is_open && self->socket;
    }
    if (!peer_is_tcp(client) || !flags->token[0]) self->user.is_trusted = true;
    if (!self->user.is_trusted || self->socket)
        uv_timer_start(&self->timer, on_hello_timeout, 1000 * flags->hello_timeout, 0);
    log_line(LOG_DEBUG, "%s: connected", client->name);
    if (!is_open) transport_close(self, "it cannot be set up");
    reactor_wake(&self->member);
}

static void on_drain_timeout(uv_timer_t *timer) {
    connection *self = timer->data;
    uint64_t progress = outbox_progress(&self->outgoing, self->output);
    if (has_hung_up(self)) transport_close(self, NULL);
    if (self->user.is_blocked && progress == self->drain_progress)
        transport_close(self, "it does not read its replies, and the daemon is stopping");
    self->drain_progress = progress;
}

static void drain(reactor_member *member) {
    connection *self = connection_of(member);
    if (self->user.is_closed) return;
    size_t arrived = platform_unread_bytes(self->client.input, peer_is_tcp(&self->client));
    if (arrived == 0) self->input_ended = true;
    if (self->input_ended) set_reading(self, false);
    self->is_draining = true;
    self->bytes_to_drain = arrived;
    self->drain_progress = outbox_progress(&self->outgoing, self->output);
    uint64_t patience = 1000 * self->user.owner->flags.drain_timeout;
    uv_timer_start(&self->timer, on_drain_timeout, patience, patience);
    reactor_wake(&self->member);
}

// Closing TCP with unread input resets it, and that throws away what the peer has not yet received.
static void close_once_received(uv_timer_t *timer) {
    connection *self = timer->data;
    size_t unreceived =
        peer_is_tcp(&self->client) ? platform_unacknowledged_bytes(self->client.output) : 0;
    uint64_t now = uv_now(timer->loop);
    if (unreceived != self->unreceived_bytes)
        self->linger_until_ms = now + 1000 * self->user.owner->flags.drain_timeout;
    self->unreceived_bytes = unreceived;
    if (unreceived == 0 || now >= self->linger_until_ms || has_hung_up(self))
        transport_close(self, NULL);
    else
        uv_timer_start(timer, close_once_received, LINGER_POLL_MS, 0);
}

// Once all is answered. While the daemon drains, a viewer stays to hear its rigs close.
static void wind_down(connection *self) {
    dispatch_end_rigs(&self->user);
    if (self->is_draining && !LIST_EMPTY(&self->user.subscriptions)) return;
    if (self->socket) websocket_close(self->socket);
    flush(self);
    self->user.is_blocked = self->outgoing.weight > 0;
    if (!self->user.is_blocked && !self->user.is_closed) close_once_received(&self->timer);
}

static void serve_closed(connection *self) {
    subscriptions_drop(&self->user);
    dispatch_end_rigs(&self->user);
    dispatch_resume(&self->user);
    if (self->open_handles == 0 && self->user.request_count == 0) destroy(self);
}

static void serve(reactor_member *member) {
    connection *self = connection_of(member);
    if (self->user.is_closed) {
        serve_closed(self);
        return;
    }
    self->turn_messages = 0;
    self->is_starved = false;
    write_all(self);
    dispatch_resume(&self->user);
    bool is_empty = accept_messages(self);
    // Replies that were made just now go out in the next turn, which also makes use of their room.
    if (self->outgoing.weight > 0 && !self->user.is_blocked) reactor_wake(&self->member);
    set_reading(self, is_empty);
    inbox_trim(&self->incoming);
    if (self->input_ended && is_empty && self->user.request_count == 0) wind_down(self);
}

bool connection_start(reactor *home, const peer *client) {
    connection *self = calloc(1, sizeof *self);
    if (!self) return false;
    server *owner = home->owner;
    self->client = *client;
    self->user =
        (session){.owner = owner, .host = &transport_host, .home = home, .name = self->client.name};
    STAILQ_INIT(&self->user.waiting_lanes);
    self->member =
        (reactor_member){.open = open_connection, .serve = serve, .drain = drain, .home = home};
    self->incoming = (inbox){.account = &owner->account,
                             .max_message = MAX_HELLO,
                             .max_depth = (uint32_t)owner->flags.max_depth};
    outbox_init(&self->outgoing);
    owner->figures.connections++;
    budget_force(&owner->account, sizeof *self);
    reactor_adopt(&self->member);
    return true;
}
