// The daemon, less its listeners: reactors that serve connections, and the scheduler that
// simulates.
//
// A connection lives on one reactor, with its rigs and requests. Only the budget, the figures and
// the directory of named rigs are shared. A request that goes to the scheduler or to a worker takes
// its rig's state along, and the reactor leaves that alone until the request is back.
#ifndef SINEWD_SERVER_H
#define SINEWD_SERVER_H

#include "server/budget.h"
#include "server/options.h"
#include "server/stats.h"

#include <uv.h>

typedef struct channel channel;
typedef struct connection connection;
typedef struct directory directory;
typedef struct reactor reactor;
typedef struct request request;
typedef struct rig rig;
typedef struct scheduler scheduler;

typedef struct {
    options flags;
    budget account;
    stats figures;
    sinew_writer description; // the result of `describe`
    _Atomic int64_t last_rig_id;
    directory *names;
    scheduler *simulation;
    reactor *reactors[MAX_IO_THREADS];
} server;

// A client that has just arrived.
typedef struct {
    int input, output; // descriptors, which may be the same
    sinew_address_kind transport;
    bool is_loopback;
    char name[64];         // for the log
    uv_async_t *on_closed; // may be NULL
} peer;

server *server_start(const options *flags, sinew_error *error);

// Takes the descriptors over, and closes them if there is no room for another connection.
bool server_adopt(server *self, const peer *client);

// Answers what has arrived, closes all connections and frees the server.
void server_stop(server *self);

#endif
