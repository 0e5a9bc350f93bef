// The viewer's side of a channel: it subscribes, and collects the notifications left for it.
#ifndef SINEWD_SUBSCRIPTION_H
#define SINEWD_SUBSCRIPTION_H

#include "server/channel.h"

// These two pack their result.
bool subscription_add(session *viewer, const char *name, sinew_writer *reply, sinew_error *error);
bool subscription_remove(session *viewer, const char *name, sinew_writer *reply,
                         sinew_error *error);

// Moves some waiting notifications to the viewer's outbox. False if there were none.
bool subscriptions_collect(session *viewer);

void subscriptions_drop(session *viewer);

#endif
