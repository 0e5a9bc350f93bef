// A socket to a daemon: one that listens, or a private one. Each function gives -1 on failure.
#ifndef SINEW_CLIENT_CONNECT_H
#define SINEW_CLIENT_CONNECT_H

#include "protocol/address.h"

#include <sys/types.h>

// `timeout` is in seconds; 0 sets no bound.
int sinew_connect(const sinew_address *address, double timeout, sinew_error *error);

// `path` and `flags` are as in sinew_client_options.
int sinew_start_daemon(const char *path, const char *const *flags, pid_t *process,
                       sinew_error *error);

// Lets the daemon exit by itself if `gently`, kills it if it does not, and collects it.
void sinew_stop_daemon(pid_t process, int socket, bool gently);

#endif
