// The daemon, less its listeners: reactors that serve connections, and the scheduler that
// simulates.
//
// A connection lives on one reactor, with its rigs and requests. Only the budget, the figures and
// the directory of named rigs are shared. A request that goes to the scheduler or to a worker takes
// its rig's state along, and the reactor leaves that alone until the request is back.
#ifndef SINEWD_DAEMON_H
#define SINEWD_DAEMON_H

#include "server/net/peer.h"
#include "server/server.h"

server *server_start(const options *flags, sinew_error *error);

// Takes the descriptors over, and closes them if there is no room for another connection.
bool server_adopt(server *self, const peer *client);

// Answers what has arrived, closes all connections and frees the server.
void server_stop(server *self);

#endif
