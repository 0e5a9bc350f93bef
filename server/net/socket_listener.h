// Listens on TCP or a Unix socket.
#ifndef SINEWD_SOCKET_LISTENER_H
#define SINEWD_SOCKET_LISTENER_H

#include "server/net/acceptor.h"

typedef struct {
    listener base;
    bool is_loopback;
    int descriptor;
    uint64_t inode; // of a Unix socket's file, which is removed at the end; else 0
    uv_poll_t poll;
} socket_listener;

// Takes a bound socket over, and adds a copy of `prepared` to `*all`.
bool socket_listener_start(listener **all, const socket_listener *prepared, uv_loop_t *loop,
                           sinew_error *error);

// A socket for each address of the host. A port of 0 becomes the one that the system picked.
bool tcp_listener_add(listener **all, listener *prepared, uv_loop_t *loop, sinew_error *error);

#endif
