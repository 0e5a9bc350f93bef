// A subscription's side of the notifications.
#ifndef SINEW_CLIENT_FEED_H
#define SINEW_CLIENT_FEED_H

#include "state.h"

typedef struct {
    uint64_t number;
    double origin[3];
    uint32_t output_count, pose_count;
    sinew_transform transforms[]; // then the pose
} sinew_received_frame;

typedef struct sinew_feed {
    sinew_subscription view; // first, so that the caller's pointer leads here
    LIST_ENTRY(sinew_feed) link;
    uint32_t holds; // by the caller, and by the request that subscribes
    sinew_arena memory;
    uint32_t *outputs; // NULL until it has started
    bool closed;
    sinew_received_frame *newest; // the last of its queued events, if that is a frame
} sinew_feed;

sinew_feed *sinew_feed_create(sinew_client *client, const char *name, sinew_error *error);
// With the result of rig.subscribe. False if that is malformed.
bool sinew_feed_start(sinew_feed *feed, const sinew_value *result);
void sinew_feed_release(sinew_feed *feed);

void sinew_take_notification(sinew_client *client, const sinew_message *notification);

// Ends them all, each with SINEW_EVENT_CLOSED.
void sinew_feeds_close(sinew_client *client);

#endif
