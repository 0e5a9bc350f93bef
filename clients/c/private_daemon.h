// Finds sinewd, and starts it for one client.
#ifndef SINEW_CLIENT_PRIVATE_DAEMON_H
#define SINEW_CLIENT_PRIVATE_DAEMON_H

#include "link.h"
#include "sinew/client.h"

// Fills `address` if the daemon is shared. NULL on failure.
sinew_link *sinew_start_daemon(const sinew_client_options *options,
                               char address[SINEW_ADDRESS_TEXT_SIZE], sinew_error *error);

#endif
