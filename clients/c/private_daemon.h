// Finds sinewd, and starts it for one client.
#ifndef SINEW_CLIENT_PRIVATE_DAEMON_H
#define SINEW_CLIENT_PRIVATE_DAEMON_H

#include "link.h"
#include "sinew/client.h"

// If the daemon is shared it listens at `address`, which is filled in if empty. NULL on failure.
sinew_link *sinew_start_daemon(const sinew_client_options *options,
                               char address[SINEW_ADDRESS_TEXT_SIZE], sinew_error *error);

#endif
