// The simulation thread, which owns the solver's team. It works in rounds: single frames first,
// then about a millisecond of batch work a thread, so that a bake never starves a live link.
#ifndef SINEWD_SCHEDULER_H
#define SINEWD_SCHEDULER_H

#include "server/request.h"

typedef struct scheduler scheduler;

scheduler *scheduler_start(server *owner, sinew_error *error);

// Nothing may be left in it. Accepts NULL.
void scheduler_stop(scheduler *self);

// Empties the queue. Each request goes back to its reactor, in order with the others of its rig.
void scheduler_submit(scheduler *self, request_queue *requests);

// A rig that needed much scratch memory has gone.
void scheduler_shrink(scheduler *self);

sinew_simd scheduler_simd(const scheduler *self);

// For a `simulate` stage: makes the team ready to step a rig.
bool scheduler_admit(scheduler *self, rig *target, const sinew_rig *compiled, sinew_error *error);

#endif
