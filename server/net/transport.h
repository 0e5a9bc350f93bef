// A connection's streams and flow control, which make it the host of its session.
#ifndef SINEWD_TRANSPORT_H
#define SINEWD_TRANSPORT_H

#include "server/net/inbox.h"
#include "server/net/peer.h"
#include "server/net/reactor.h"
#include "server/net/websocket.h"

typedef union {
    uv_handle_t handle;
    uv_stream_t stream;
    uv_pipe_t pipe;
    uv_tcp_t tcp;
} any_stream;

typedef struct {
    session user; // first, so that a pointer to it leads here
    reactor_member member;
    peer client;

    any_stream input, separate_output;
    uv_stream_t *output;
    uv_timer_t timer;
    unsigned open_handles;
    inbox incoming;
    outbox outgoing;
    websocket *socket; // NULL on other transports

    bool is_reading;  // libuv is reading
    bool is_starved;  // the budget has no room to read into, until its own backlog shrinks
    bool input_ended; // nothing more will be read
    bool is_draining;
    size_t bytes_to_drain;
    uint64_t drain_progress;
    size_t unreceived_bytes; // by a TCP peer, while closing
    uint64_t linger_until_ms;
    unsigned turn_messages;
} connection;

extern const session_host transport_host;

// As the host's `close` and `close_after_replies`.
void transport_close(connection *self, const char *reason);
void transport_close_after_replies(connection *self, const char *reason);

// As the budget fills, each connection gets less, so that clients who never read cannot take it
// all. The allowance is the bytes that may wait in each direction.
size_t transport_fair_share(const server *owner);
size_t transport_allowance(const connection *self);

#endif
