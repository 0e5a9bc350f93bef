// Requests, from their packing to their answers.
#ifndef SINEW_CLIENT_REQUEST_H
#define SINEW_CLIENT_REQUEST_H

#include "events.h"

// Where a blocking call's result goes. It lives on the caller's stack.
typedef struct {
    bool done;
    sinew_error error;
    sinew_reply *reply;
} sinew_waiter;

// A request that the daemon has yet to answer. With neither `waiter` nor `kind` it is the
// library's own.
typedef struct sinew_pending {
    sinew_waiter *waiter;
    sinew_event_kind kind; // of the event that it ends with
    void *user;
    bool answered, is_step;

    // NULL, or called once when it ends, however that is. `result` is NULL if it failed, and
    // `outcome` says why. It may fail the call by filling `outcome`, and returns false if the
    // result is malformed.
    bool (*take)(sinew_client *client, const struct sinew_pending *pending,
                 const sinew_value *result, sinew_queued_event *queued, sinew_error *outcome);
    void *subject;
    uint64_t mark;
    void *memory; // from malloc; freed after `take`
    size_t size;
} sinew_pending;

#define SINEW_BLOCKING(call) ((sinew_pending){.waiter = (call)})
#define SINEW_SUBMITTED(pointer) ((sinew_pending){.kind = SINEW_EVENT_REPLY, .user = (pointer)})

// Begins a request. The caller packs its map of params, then posts it.
sinew_writer *sinew_request_begin(sinew_client *client, const char *method);
bool sinew_request_post(sinew_client *client, sinew_pending pending, sinew_error *error);

// Puts a copy of some bytes in `pending`, for its `take`. Posting fails if there is no room.
void sinew_request_keep(sinew_client *client, sinew_pending *pending, const void *bytes,
                        size_t size);

// Each waits for a request that was posted. The second drops the reply.
sinew_reply *sinew_request_await(sinew_client *client, sinew_waiter *waiter, sinew_error *error);
bool sinew_request_confirm(sinew_client *client, sinew_waiter *waiter, sinew_error *error);

// Waits for at most `seconds`, and takes what has come. False if nothing moved.
bool sinew_requests_pump(sinew_client *client, double seconds);

// Ends all that are in flight, once the connection is lost.
void sinew_requests_abandon(sinew_client *client);

#endif
