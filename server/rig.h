// A client's rig, with the queue that keeps its requests in order.
#ifndef SINEWD_RIG_H
#define SINEWD_RIG_H

#include "server/request.h"

typedef STAILQ_HEAD(, rig) rig_queue;

struct rig {
    int64_t id;
    connection *client;
    model current;
    sinew_state *state;
    channel *broadcast; // NULL if it has no name

    // The reactor's.
    request_queue requests; // all that are unanswered
    request *unstarted;     // the first of them that has not started
    request *holder;        // one that later ones must wait for
    STAILQ_ENTRY(rig) in_waiting;
    bool is_waiting;
    bool is_ready; // its rig.create has succeeded
    bool is_ended; // later requests are refused in their turn, and it is freed after the last

    // The scheduler's.
    request_queue jobs;
    STAILQ_ENTRY(rig) in_round;
    double frame_seconds; // of work, as last measured; 0 before that
    uint64_t team_generation;
    bool has_large_scratch;
};

// A connection's rigs, by ascending id.
typedef struct {
    rig **items;
    size_t count, capacity;
} rig_table;

// An empty rig with a new id.
rig *rig_create(connection *client, sinew_error *error);

rig *rig_find(const connection *client, int64_t id);

// Fails with SINEW_NOT_FOUND.
bool rig_refuse_id(int64_t id, sinew_error *error);

// Frees its name at once. The rig itself goes when it next advances with no request
// left.
void rig_end(rig *self);

// Each may free the rig.
void rig_enqueue(rig *self, request *call);
void rig_advance(rig *self);

// Starts the requests that were waiting for the connection, as far as it has room.
void rigs_resume(connection *client);

void rigs_end_all(connection *client);

#endif
