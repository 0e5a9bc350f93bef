// The sockets that clients connect to.
#ifndef SINEWD_LISTENER_H
#define SINEWD_LISTENER_H

#include "server/net/acceptor.h"

// Listens on an address, with a socket for each address of its host, and adds them to `*all`.
bool listeners_add(listener **all, const sinew_address *address, server *owner, uv_loop_t *loop,
                   sinew_error *error);

// Hands over the clients that are waiting, and closes. The loop frees the listeners.
void listeners_close(listener *all);

#endif
