// A socket to a daemon: one that listens, or a private one. Each function gives -1 on failure.
#ifndef SINEW_CLIENT_CONNECT_H
#define SINEW_CLIENT_CONNECT_H

#include "protocol/address.h"
#include "sinew/client.h"

#include <sys/types.h>

// `timeout` is in seconds; 0 sets no bound.
int sinew_connect(const sinew_address *address, double timeout, sinew_error *error);

// Fills `address` if the daemon is shared.
int sinew_start_daemon(const sinew_client_options *options, pid_t *process,
                       char address[SINEW_ADDRESS_TEXT_SIZE], sinew_error *error);

// Lets the daemon exit by itself if `gently`, kills it if it does not, and collects it.
void sinew_stop_daemon(pid_t process, int socket, const char *address, bool gently);

#endif
