// A stream to a daemon, and the process of a private one. link_posix.c and link_windows.c each
// define all of it. A `cause` is the system's own words.
#ifndef SINEW_CLIENT_LINK_H
#define SINEW_CLIENT_LINK_H

#include "protocol/address.h"

#include <stddef.h>

typedef struct sinew_link sinew_link;

enum { SINEW_LINK_CLOSED = -1, SINEW_LINK_FAILED = -2, SINEW_LINK_PATH_SIZE = 4096 };

// Each gives NULL on failure. `timeout` is in seconds; 0 sets no bound.
sinew_link *sinew_link_connect(const sinew_address *address, double timeout, const char **cause);
// The same without waiting: sending and receiving move nothing until it is connected, and fail if
// it cannot be. Of a host's addresses it tries one, and the next for the next `attempt`.
sinew_link *sinew_link_dial(const sinew_address *address, uint32_t attempt, const char **cause);
// Runs `words`, which ends with NULL, on the other end. `*cause` stays NULL if there is no such
// program.
sinew_link *sinew_link_spawn(const char *const *words, const char **cause);

// Neither waits. Each gives the bytes that it moved, which may be 0, or one of the two codes.
ptrdiff_t sinew_link_send(sinew_link *link, const void *bytes, size_t size, const char **cause);
ptrdiff_t sinew_link_receive(sinew_link *link, void *bytes, size_t capacity, const char **cause);

// Until there is something to receive, or room to send.
void sinew_link_wait(sinew_link *link, double seconds, bool wants_room);
int sinew_link_descriptor(const sinew_link *link);

// Tells the other end that the connection is over.
void sinew_link_shut_down(sinew_link *link);
// Lets a private daemon exit by itself if `gently`, and kills it if it does not. `shared_address`
// is where it listens, or empty. Accepts a NULL link.
void sinew_link_close(sinew_link *link, const char *shared_address, bool gently);

// The rest of what differs between systems.

double sinew_client_clock(void);
void sinew_client_sleep(double seconds);
// With forward slashes.
bool sinew_own_program(char path[SINEW_LINK_PATH_SIZE]);
bool sinew_file_exists(const char *path);
// A local address that nobody can guess.
bool sinew_invent_address(char address[SINEW_ADDRESS_TEXT_SIZE]);

#endif
