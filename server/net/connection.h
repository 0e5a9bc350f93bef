// One client on a reactor: opening, reading, and the one way that it ends.
#ifndef SINEWD_CONNECTION_H
#define SINEWD_CONNECTION_H

#include "server/net/peer.h"
#include "server/net/reactor.h"

// From any thread. It takes the descriptors over, unless memory is short.
bool connection_start(reactor *home, const peer *client);

#endif
