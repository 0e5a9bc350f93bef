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
    bool (*work)(
        request *call); // on a worker, when the rig's turn has come, or at once without a rig
    bool (*simulate)(request *call); // on the scheduler
    void (*end)(request *call);      // on the session's thread, just before the reply
    bool names_rig;                  // its params have `rig`
    bool is_exclusive; // it starts after the rig's earlier requests end, and ends before the later
} handler;

typedef struct {
    sinew_step frames;
    bool is_checked;
    uint64_t last_frame; // of the state, and its origin, once the step has run
    double last_origin[3];
} step_job;

struct request {
    STAILQ_ENTRY(request) in_rig, in_transit;
    session *client;
    server *owner;
    rig *target; // NULL for a method of the daemon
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
