// One client as the methods see it: its rigs, worlds, subscriptions and requests. How its messages
// travel, and on which threads its work runs, is left to a host, such as net/connection.c.
#ifndef SINEWD_SESSION_H
#define SINEWD_SESSION_H

#include "protocol/list.h"
#include "server/block.h"
#include "server/id_table.h"
#include "server/server.h"

typedef struct request request;
typedef struct rig rig;
typedef struct session session;
typedef struct world world;

typedef STAILQ_HEAD(, request) request_queue;
typedef STAILQ_HEAD(, rig) rig_queue;

// Called on the session's own thread, except where it says otherwise.
typedef struct {
    // Takes the packet over. NULL, from a failed allocation, closes the session.
    void (*send)(session *client, packet *message);
    size_t (*unsent_bytes)(const session *client);
    // Whether its unread replies leave room to start on another.
    bool (*has_reply_room)(const session *client);

    // Something has changed that may let it go on. Any thread may call `notify`.
    void (*wake)(session *client);
    void (*notify)(session *client);

    // Ends it at once, or when what it has been sent is written. `reason`, if any, is logged.
    void (*close)(session *client, const char *reason);
    void (*close_after_replies)(session *client, const char *reason);

    // Runs `work` on a worker, and then `done` back here. False if memory is short.
    bool (*run_on_worker)(session *client, request *call, void (*work)(request *call),
                          void (*done)(request *call));
    // Has the scheduler run its frames and its `simulate` stage.
    void (*simulate)(session *client, request *call);
    // On the scheduler's thread: takes back requests of sessions with this one's `home`, for
    // dispatch_simulated. It empties the queue.
    void (*take_back)(session *client, request_queue *simulated);
} session_host;

struct session {
    server *owner;
    const session_host *host;
    const void *home; // equal for sessions that share a thread
    const char *name; // for the log

    bool is_trusted;        // it has shown the token, or needs none
    bool is_paused;         // a worker has one of its messages, and later ones wait for that
    atomic_bool is_blocked; // the kernel has no room for its output
    atomic_bool is_closed;

    size_t request_count;
    size_t request_weight, reply_weight; // bytes of requests accepted, and of replies being made
    size_t worker_count;                 // of its requests that are with a worker
    id_table rigs, worlds;
    STAILQ_HEAD(, lane) waiting_lanes; // whose next request may not start yet
    LIST_HEAD(, subscription) subscriptions;
};

// Takes the writer's bytes over.
static inline void session_send_packed(session *client, sinew_writer *message) {
    block *body = block_adopt(&client->owner->account, message);
    client->host->send(client, packet_create(body));
    block_release(body);
}

#endif
