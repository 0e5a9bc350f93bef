#include "server/net/connection.h"

#include "server/log.h"
#include "server/subscription.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

enum {
    MAX_HELLO = 2048,
    MESSAGES_A_TURN = 256, // then other connections have theirs
    WRITES_A_TURN = 8,
    LINGER_POLL_MS = 10,
};

connection *connection_create(reactor *home, const peer *client) {
    connection *self = calloc(1, sizeof *self);
    if (!self) return NULL;
    self->owner = home->owner;
    self->home = home;
    self->client = *client;
    self->incoming = (inbox){.account = &self->owner->account,
                             .max_message = MAX_HELLO,
                             .max_depth = (uint32_t)self->owner->flags.max_depth};
    outbox_init(&self->outgoing);
    STAILQ_INIT(&self->waiting_rigs);
    self->owner->figures.connections++;
    budget_force(&self->owner->account, sizeof *self);
    return self;
}

static void destroy(connection *self) {
    reactor_forget(self);
    inbox_release(&self->incoming);
    outbox_release(&self->outgoing);
    websocket_destroy(self->socket);
    free(self->rigs.items);
    budget_give(&self->owner->account, sizeof *self);
    self->owner->figures.connections--;
    if (self->client.on_closed) uv_async_send(self->client.on_closed);
    free(self);
}

static void on_handle_closed(uv_handle_t *handle) {
    connection *self = handle->data;
    self->open_handles--;
    reactor_touch(self);
}

void connection_close(connection *self, const char *reason) {
    if (self->is_closed) return;
    self->is_closed = true;
    log_line(reason ? LOG_WARNING : LOG_DEBUG, "%s: closed%s%s", self->client.name,
             reason ? ": " : "", reason ? reason : "");
    uv_close((uv_handle_t *)&self->timer, on_handle_closed);
    uv_close(&self->input.handle, on_handle_closed);
    if (self->output != &self->input.stream)
        uv_close((uv_handle_t *)self->output, on_handle_closed);
    reactor_touch(self);
}

void connection_dismiss(connection *self, const char *reason) {
    if (reason) log_line(LOG_WARNING, "%s: closed: %s", self->client.name, reason);
    inbox_release(&self->incoming);
    self->input_ended = true;
    reactor_touch(self);
}

// Flow control

// As the budget fills, each connection gets less, so that clients who never read cannot take it
// all.
static size_t fair_share(const server *owner) {
    return budget_left(&owner->account) / (4 * owner->figures.connections);
}

// The bytes that may wait in each direction.
static size_t allowance(const connection *self) {
    size_t share = fair_share(self->owner);
    return MIN(share, self->owner->flags.max_backlog);
}

bool connection_has_reply_room(const connection *self) {
    return self->is_closed || self->reply_weight + self->outgoing.weight <= allowance(self);
}

static bool may_accept(const connection *self) {
    return !self->is_closed && !self->is_unpacking &&
           MAX(self->request_weight, self->outgoing.weight) <= allowance(self);
}

static bool has_backlog(const connection *self) {
    return self->request_count > 0 || self->outgoing.weight > 0;
}

// Output

void connection_send(connection *self, parcel *message) {
    if (!message) {
        connection_close(self, "out of memory");
    } else if (self->is_closed || (self->socket && !websocket_is_open(self->socket))) {
        parcel_destroy(message);
    } else {
        if (self->socket) websocket_wrap(message);
        outbox_add(&self->outgoing, message);
    }
}

void connection_send_packed(connection *self, sinew_writer *message) {
    block *body = block_adopt(&self->owner->account, message);
    connection_send(self, parcel_create(body));
    block_release(body);
}

static void on_written(uv_write_t *write, int status) {
    connection *self = write->handle->data;
    outbox_landed(&self->outgoing);
    if (status < 0) connection_close(self, NULL);
    reactor_touch(self);
}

static void flush(connection *self) {
    if (!self->is_closed && outbox_flush(&self->outgoing, self->output, on_written) < 0)
        connection_close(self, NULL);
}

// Notifications join the outbox only when it is empty; until then, newer ones can replace them.
static void write_all(connection *self) {
    flush(self);
    for (unsigned writes = 0; !self->is_closed && self->outgoing.weight == 0; writes++) {
        if (writes == WRITES_A_TURN) reactor_touch(self);
        if (writes == WRITES_A_TURN || !subscriptions_collect(self)) break;
        flush(self);
    }
    self->is_blocked = self->outgoing.weight > 0;
}

// Input

static void refuse_unread(connection *self, uint64_t id, const sinew_error *error) {
    sinew_writer reply = {0};
    sinew_pack_refusal(&reply, id, error);
    connection_send_packed(self, &reply);
    self->owner->figures.requests++;
    self->owner->figures.errors++;
}

static void refuse_bad_bytes(connection *self, sinew_error *error) {
    uint64_t id;
    if (self->is_trusted || !inbox_peek_id(&self->incoming, &id)) {
        connection_close(self, error->message);
        return;
    }
    sinew_fail(error, SINEW_UNAUTHORIZED,
               "begin with a hello of at most %d bytes that has the token", MAX_HELLO);
    refuse_unread(self, id, error);
    connection_dismiss(self, error->message);
}

// Returns true once no whole message is left.
static bool accept_messages(connection *self) {
    while (may_accept(self)) {
        if (self->turn_messages++ >= MESSAGES_A_TURN) {
            reactor_touch(self);
            return false;
        }
        inbox_message message;
        sinew_error error;
        switch (inbox_next(&self->incoming, &message, &error)) {
        case INBOX_EMPTY: return true;
        case INBOX_MESSAGE: request_accept(self, &message); break;
        case INBOX_BAD: refuse_bad_bytes(self, &error); break;
        case INBOX_SKIPPED:
            sinew_fail(&error, SINEW_LIMIT_EXCEEDED,
                       "the memory budget of %zu bytes has no room for a request of %zu",
                       self->owner->account.limit, message.size);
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
    size_t credit = self->is_trusted ? fair_share(self->owner) : 0;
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
    if (self->is_closed || is_wanted == self->is_reading) return;
    self->is_reading = is_wanted;
    if (!is_wanted)
        uv_read_stop(&self->input.stream);
    else if (uv_read_start(&self->input.stream, on_allocate, on_read) < 0)
        connection_close(self, NULL);
}

static void take_bytes(connection *self, char *bytes, size_t size) {
    if (self->is_draining && (self->bytes_to_drain -= size) == 0) self->input_ended = true;
    if (self->socket) {
        sinew_error error;
        error.code = SINEW_OK;
        if (!websocket_unwrap(self->socket, bytes, &size, &error)) {
            connection_dismiss(self, error.code == SINEW_OK ? NULL : error.message);
            return;
        }
    }
    self->incoming.bytes->size += size;
}

// A client that only shut down its sending side still gets its replies.
static bool has_hung_up(const connection *self) {
    struct pollfd output = {.fd = self->client.output};
    return poll(&output, 1, 0) == 1;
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
        connection_close(self, count == UV_ENOBUFS ? "out of memory" : NULL);
    set_reading(self, accept_messages(self));
    reactor_touch(self);
}

// Life

void connection_trust(connection *self) {
    self->is_trusted = true;
    self->incoming.max_message = self->owner->flags.max_message;
}

static void on_hello_timeout(uv_timer_t *timer) {
    connection *self = timer->data;
    if (!self->is_trusted)
        connection_close(self, "no hello with the token came in time");
    else if (self->socket && !websocket_is_open(self->socket))
        connection_close(self, "no WebSocket handshake came in time");
}

static bool open_stream(connection *self, any_stream *stream, int descriptor) {
    bool is_pipe = self->client.transport == SINEW_ADDRESS_UNIX;
    if (is_pipe)
        uv_pipe_init(&self->home->loop, &stream->pipe, 0);
    else
        uv_tcp_init(&self->home->loop, &stream->tcp);
    stream->handle.data = self;
    self->open_handles++;
    int status =
        is_pipe ? uv_pipe_open(&stream->pipe, descriptor) : uv_tcp_open(&stream->tcp, descriptor);
    if (status < 0) close(descriptor);
    return status == 0;
}

void connection_open(connection *self) {
    const peer *client = &self->client;
    const options *flags = &self->owner->flags;
    uv_timer_init(&self->home->loop, &self->timer);
    self->timer.data = self;
    self->open_handles++;
    bool is_open = open_stream(self, &self->input, client->input);
    self->output = &self->input.stream;
    if (client->output != client->input) {
        is_open = open_stream(self, &self->separate_output, client->output) && is_open;
        self->output = &self->separate_output.stream;
    }
    if (client->transport == SINEW_ADDRESS_WS) {
        self->socket =
            websocket_create(flags, client->is_loopback, &self->outgoing, &self->owner->account);
        is_open = is_open && self->socket;
    }
    if (client->transport == SINEW_ADDRESS_UNIX || !flags->token[0]) connection_trust(self);
    if (!self->is_trusted || self->socket)
        uv_timer_start(&self->timer, on_hello_timeout, 1000 * flags->hello_timeout, 0);
    log_line(LOG_DEBUG, "%s: connected", client->name);
    if (!is_open) connection_close(self, "it cannot be set up");
    reactor_touch(self);
}

static void on_drain_timeout(uv_timer_t *timer) {
    connection *self = timer->data;
    uint64_t progress = outbox_progress(&self->outgoing, self->output);
    if (has_hung_up(self)) connection_close(self, NULL);
    if (self->is_blocked && progress == self->drain_progress)
        connection_close(self, "it does not read its replies, and the daemon is stopping");
    self->drain_progress = progress;
}

void connection_drain(connection *self) {
    if (self->is_closed) return;
    int arrived = 0;
    if (ioctl(self->client.input, FIONREAD, &arrived) < 0 || arrived <= 0) self->input_ended = true;
    if (self->input_ended) set_reading(self, false);
    self->is_draining = true;
    self->bytes_to_drain = (size_t)arrived;
    self->drain_progress = outbox_progress(&self->outgoing, self->output);
    uint64_t patience = 1000 * self->owner->flags.drain_timeout;
    uv_timer_start(&self->timer, on_drain_timeout, patience, patience);
    reactor_touch(self);
}

// Closing TCP with unread input resets it, and that throws away what the peer has not yet received.
static void close_once_received(uv_timer_t *timer) {
    connection *self = timer->data;
    int unreceived = 0;
    if (self->client.transport != SINEW_ADDRESS_UNIX)
        ioctl(self->client.output, TIOCOUTQ, &unreceived);
    uint64_t now = uv_now(timer->loop);
    if (unreceived != self->unreceived_bytes)
        self->linger_until_ms = now + 1000 * self->owner->flags.drain_timeout;
    self->unreceived_bytes = unreceived;
    if (unreceived <= 0 || now >= self->linger_until_ms || has_hung_up(self))
        connection_close(self, NULL);
    else
        uv_timer_start(timer, close_once_received, LINGER_POLL_MS, 0);
}

// Once all is answered. While the daemon drains, a viewer stays to hear its rigs close.
static void wind_down(connection *self) {
    rigs_end_all(self);
    if (self->is_draining && !LIST_EMPTY(&self->subscriptions)) return;
    if (self->socket) websocket_close(self->socket);
    flush(self);
    self->is_blocked = self->outgoing.weight > 0;
    if (!self->is_blocked && !self->is_closed) close_once_received(&self->timer);
}

static void serve_closed(connection *self) {
    subscriptions_drop(self);
    rigs_end_all(self);
    rigs_resume(self);
    if (self->open_handles == 0 && self->request_count == 0) destroy(self);
}

void connection_serve(connection *self) {
    if (self->is_closed) {
        serve_closed(self);
        return;
    }
    self->turn_messages = 0;
    self->is_starved = false;
    write_all(self);
    rigs_resume(self);
    bool is_empty = accept_messages(self);
    // Replies that were made just now go out in the next turn, which also makes use of their room.
    if (self->outgoing.weight > 0 && !self->is_blocked) reactor_touch(self);
    set_reading(self, is_empty);
    inbox_trim(&self->incoming);
    if (self->input_ended && is_empty && self->request_count == 0) wind_down(self);
}
