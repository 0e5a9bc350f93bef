// One client: its socket, its flow control, and the one way that it ends.
#ifndef SINEWD_CONNECTION_H
#define SINEWD_CONNECTION_H

#include "server/net/inbox.h"
#include "server/net/reactor.h"
#include "server/net/websocket.h"
#include "server/rig.h"

typedef union {
    uv_handle_t handle;
    uv_stream_t stream;
    uv_pipe_t pipe;
    uv_tcp_t tcp;
} any_stream;

struct connection {
    server *owner;
    reactor *home;
    peer client;
    TAILQ_ENTRY(connection) in_reactor, in_touched, in_news;
    bool is_touched;
    bool has_news; // under the reactor's lock

    any_stream input, separate_output;
    uv_stream_t *output;
    uv_timer_t timer;
    unsigned open_handles;
    inbox incoming;
    outbox outgoing;
    websocket *socket; // NULL on other transports

    bool is_trusted;   // it has shown the token, or needs none
    bool is_reading;   // libuv is
    bool is_starved;   // the budget has no room to read into, until its own backlog shrinks
    bool is_unpacking; // a worker is, and later messages wait for it
    bool input_ended;  // nothing more will be read
    bool is_draining;
    size_t bytes_to_drain;
    uint64_t drain_progress;
    int unreceived_bytes; // by a TCP peer, while closing
    uint64_t linger_until_ms;
    unsigned turn_messages;
    atomic_bool is_blocked; // the kernel has no room for its output
    atomic_bool is_closed;

    size_t request_count;
    size_t request_weight, reply_weight; // of requests accepted, and of the replies being made
    size_t worker_count;                 // of its requests that are with a worker
    rig_table rigs;
    rig_queue waiting_rigs; // whose next request may not start yet
    LIST_HEAD(, subscription) subscriptions;
};

// Any thread may create one; the rest is for its reactor's.
connection *connection_create(reactor *home, const peer *client);
void connection_open(connection *self);

// Does all that can be done without waiting. It may free the connection.
void connection_serve(connection *self);

// Reads what has arrived and no more, answers it, and closes.
void connection_drain(connection *self);

// Takes the parcel over. NULL, from a failed allocation, closes the connection.
void connection_send(connection *self, parcel *message);
void connection_send_packed(connection *self, sinew_writer *message);

// Whether its unread replies leave room to start on another.
bool connection_has_reply_room(const connection *self);

// After a good hello.
void connection_trust(connection *self);

// Ends it once what it has been sent is written, and reads no more.
void connection_dismiss(connection *self, const char *reason);

// Ends it at once. `reason`, if any, is logged.
void connection_close(connection *self, const char *reason);

#endif
