// The client on standard input and output, which may be pipes, a socket or files.
#ifndef SINEWD_STANDARD_STREAMS_H
#define SINEWD_STANDARD_STREAMS_H

#include "server/daemon.h"

// `on_closed` is sent when that client is gone.
bool standard_streams_serve(server *owner, uv_async_t *on_closed, sinew_error *error);

#endif
