// The events that wait to be polled.
#ifndef SINEW_CLIENT_EVENTS_H
#define SINEW_CLIENT_EVENTS_H

#include "state.h"

typedef struct sinew_queued_event {
    sinew_event event; // owns its `reply`
    void *memory;      // from malloc: an error, a sinew_received_frame, or new outputs
    size_t bytes;
    // NULL, or called once, when the event is polled or dropped. False if it is malformed.
    bool (*settle)(struct sinew_queued_event *queued, bool is_polled);
    void *subject;
    uint64_t mark;
} sinew_queued_event;

// Takes over the event's memory.
bool sinew_events_push(sinew_client *client, const sinew_queued_event *queued);

// The same, with a copy of `error` in the event.
void sinew_events_push_error(sinew_client *client, sinew_queued_event queued,
                             const sinew_error *error);

// Drops those of one subscription, or with NULL, all.
void sinew_events_drop(sinew_client *client, const sinew_subscription *subscription);

// Frees the event that was taken last, and gives the oldest. False if there is none.
bool sinew_events_take(sinew_client *client, sinew_event *event);

#endif
