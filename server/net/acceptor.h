// What the kinds of listener share. Clients are accepted by hand, since each goes to the loop of
// another thread.
#ifndef SINEWD_ACCEPTOR_H
#define SINEWD_ACCEPTOR_H

#include "server/daemon.h"

typedef struct listener listener;

// The first member of each kind's own struct.
struct listener {
    listener *next;
    server *owner;
    sinew_address address;
    void (*close)(
        listener *self); // hands over the waiting clients, and frees it or has the loop do so
};

static inline bool listener_refuse(const sinew_address *address, const char *cause,
                                   sinew_error *error) {
    char text[SINEW_ADDRESS_TEXT_SIZE];
    sinew_address_format(address, text);
    return sinew_fail(error, SINEW_IO, "cannot listen on %s: %s", text, cause);
}

#endif
