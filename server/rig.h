// A client's rig, with the queue that keeps its requests in order.
#ifndef SINEWD_RIG_H
#define SINEWD_RIG_H

#include "server/request.h"

struct rig {
    int64_t id;
    session *client;
    model current;
    sinew_state *state;
    channel *broadcast; // NULL if it has no name

    // Used by dispatch.c, on the session's thread.
    request_queue requests; // all that are unanswered
    request *unstarted;     // the first of them that has not started
    request *holder;        // one that later ones must wait for
    STAILQ_ENTRY(rig) in_waiting;
    bool is_waiting;
    bool is_ready; // its rig.create has succeeded
    bool is_ended; // later requests are refused in their turn, and it is freed after the last

    // Used by the scheduler's thread.
    request_queue jobs;
    STAILQ_ENTRY(rig) in_round;
    double frame_seconds; // of work, as last measured; 0 before that
    uint64_t team_generation;
    bool has_large_scratch;
};

// An empty rig with a new id.
rig *rig_create(session *client, sinew_error *error);

rig *rig_find(const session *client, int64_t id);

// Fails with SINEW_NOT_FOUND.
bool rig_refuse_id(int64_t id, sinew_error *error);

// Frees its name at once. The rig itself goes when its last request is answered.
void rig_end(rig *self);
void rig_destroy(rig *self);

#endif
