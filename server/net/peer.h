// A client that has just arrived.
#ifndef SINEWD_PEER_H
#define SINEWD_PEER_H

#include "protocol/address.h"

#include <uv.h>

typedef struct {
    int input, output; // descriptors, which may be the same
    sinew_address_kind transport;
    bool is_loopback;
    char name[64];         // for the log
    uv_async_t *on_closed; // may be NULL
} peer;

static inline bool peer_is_tcp(const peer *client) {
    return client->transport == SINEW_ADDRESS_TCP || client->transport == SINEW_ADDRESS_WS;
}

#endif
