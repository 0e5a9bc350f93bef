// Listens where only this user can connect: unix_listener.c, or on Windows pipe_listener.c.
#ifndef SINEWD_LOCAL_LISTENER_H
#define SINEWD_LOCAL_LISTENER_H

#include "server/net/acceptor.h"

bool local_listener_add(listener **all, listener *prepared, uv_loop_t *loop, sinew_error *error);

#endif
