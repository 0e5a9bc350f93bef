// A client's rig.
#ifndef SINEWD_RIG_H
#define SINEWD_RIG_H

#include "server/world.h"

struct rig {
    int64_t id; // first, for the session's table
    session *client;
    model current;
    sinew_state *state;
    channel *broadcast; // NULL if it has no name

    // Used by dispatch.c, on the session's thread.
    lane own;             // unused in a world
    world *place;         // may be NULL
    size_t request_count; // of those unanswered that name it
    bool has_joined;      // its state is in `place`
    bool is_listed;       // for a world.step, to find a rig that it names twice
    bool is_ready;        // its rig.create has succeeded
    bool is_ended; // later requests are refused in their turn, and it is freed after the last

    // Used by the scheduler's thread.
    request_queue jobs;
    STAILQ_ENTRY(rig) in_round; // or, once it has ended, among its world's `unused`
    double frame_seconds;       // of work, as last measured; 0 before that
    uint64_t team_generation;
    bool has_large_scratch;
};

// An empty rig with a new id. `place` may be NULL.
rig *rig_create(session *client, world *place, sinew_error *error);

lane *rig_lane(rig *self);

// Fails with SINEW_NOT_FOUND.
bool rig_refuse_id(int64_t id, sinew_error *error);

// These two need its world to be idle.
bool rig_join_world(rig *self, sinew_error *error);
void rig_leave_world(rig *self);

// Frees its name at once. The rig itself goes when its last request is answered.
void rig_end(rig *self);

// For each request that names it.
void rig_hold(rig *self);
void rig_release(rig *self);

void rig_destroy(rig *self);

#endif
