// One viewer's interest in one channel. The owner's reactor leaves notifications here, and the
// viewer's collects them.
#ifndef SINEWD_SUBSCRIPTION_H
#define SINEWD_SUBSCRIPTION_H

#include "server/channel.h"

typedef struct subscription {
    LIST_ENTRY(subscription) in_channel, in_viewer;
    channel *source;
    connection *viewer;
    bool has_changed; // a rig.changed goes before the frames
    parcel_queue frames;
    uint32_t frame_count;
} subscription;

// The viewer's side. The first two pack their result.
bool subscription_add(connection *viewer, const char *name, sinew_writer *reply,
                      sinew_error *error);
bool subscription_remove(connection *viewer, const char *name, sinew_writer *reply,
                         sinew_error *error);

// Moves some waiting notifications to the viewer's outbox. False if there were none.
bool subscriptions_collect(connection *viewer);

void subscriptions_drop(connection *viewer);

// The owner's side, under the directory's lock. A viewer that is behind, or that would have more
// than `most` frames waiting, skips.
void subscription_offer(subscription *link, block *const *frames, uint32_t count, uint32_t most);
void subscription_drop_frames(subscription *link);

#endif
