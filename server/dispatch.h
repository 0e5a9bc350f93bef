// Takes a session's requests through the stages of their methods, in order for each lane.
#ifndef SINEWD_DISPATCH_H
#define SINEWD_DISPATCH_H

#include "server/request.h"

void dispatch_accept(session *client, const raw_message *raw);

// The scheduler has given it back.
void dispatch_simulated(request *call);

// Starts the requests that were waiting for the session, as far as it has room.
void dispatch_resume(session *client);

// Each rig and world goes once its requests are answered.
void dispatch_end_rigs(session *client);

#endif
