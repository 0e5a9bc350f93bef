// A message from a client, on its way through the stages of its method.
#ifndef SINEWD_REQUEST_H
#define SINEWD_REQUEST_H

#include "protocol/message.h"
#include "protocol/methods.h"
#include "server/model.h"
#include "server/session.h"
#include "solver/base/arena.h"

// The stages of a method, in order. Any may be NULL. One that fails sets the request's error and
// returns false, which skips the rest. Together they pack the result into `reply`.
typedef struct {
    bool (*accept)(request *call); // on the session's thread, at once
    bool (*work)(request *call);   // on a worker, when its turn has come, or at once without a lane
    bool (*simulate)(request *call); // on the scheduler
    void (*end)(request *call);      // on the session's thread, just before the reply
    bool names_world;                // its params have `world`
    bool names_rig;                  // its params have `rig`
    bool is_exclusive; // it starts after its lane's earlier requests end, and ends before the later
    bool works_briefly; // though exclusive, it needs a worker only if it is large
} handler;

typedef struct {
    rig *target;
    sinew_step frames;
    size_t summary_at; // where in the reply the keys after `transforms` go
    bool is_checked;
    uint64_t last_frame; // of the state, and its origin, once the step has run
    double last_origin[3];
} step_job;

// The steps of a world.step.
typedef struct {
    uint32_t count;
    step_job *jobs;
    sinew_step **frames; // of each job
    bool is_checked;
    double frame_seconds; // that one frame of them all took; 0 before the first
} world_job;

// Keeps requests in order: those of one rig, or those of a world and all its rigs.
typedef struct lane {
    request_queue requests; // all that are unanswered
    request *unstarted;     // the first of them that has not started
    request *holder;        // one that later ones must wait for
    STAILQ_ENTRY(lane) in_waiting;
    bool is_waiting;
    session *client;
    rig *of_rig; // one of these two is its owner
    world *of_world;
} lane;

struct request {
    STAILQ_ENTRY(request) in_lane, in_transit;
    session *client;
    server *owner;
    lane *queue; // NULL for a method of the daemon
    rig *target;
    world *place; // that its params name
    sinew_method_id method;
    const handler *stages;
    bool is_done;
    uint64_t arrived_ns;

    raw_message raw;
    sinew_message message;
    const sinew_value *params;
    sinew_arena scratch;
    sinew_writer reply;
    size_t charged;              // to the budget
    size_t weight, reply_weight; // on the connection

    step_job step;
    world_job crowd;
    model revision; // of an update: the new one until it ends, then the old
    sinew_error error;
};

// Counts memory against the budget until the request ends.
bool request_charge(request *call, size_t bytes);

// The same for a reply that is packed, of a method that has changed nothing.
bool request_charge_reply(request *call);

// Whether its work is too long for the session's thread.
bool request_is_large(const request *call);

#endif
