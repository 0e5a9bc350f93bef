// The client's data, which all its files share.
#ifndef SINEW_CLIENT_STATE_H
#define SINEW_CLIENT_STATE_H

#include "link.h"
#include "protocol/list.h"
#include "protocol/message.h"
#include "queue.h"
#include "sinew/client.h"
#include "solver/base/arena.h"

typedef enum {
    SINEW_PHASE_DOWN,
    // Each of these ends when all its requests are answered.
    SINEW_PHASE_GREETING,
    SINEW_PHASE_MAKING_WORLDS,
    SINEW_PHASE_MAKING_RIGS,
    SINEW_PHASE_RESTORING,
    SINEW_PHASE_READY,
} sinew_phase;

struct sinew_client {
    sinew_client_options options; // its texts are in `memory`, and `token` is the one to send
    sinew_arena memory;
    sinew_address peer; // unless the daemon is private
    char address[SINEW_ADDRESS_TEXT_SIZE];

    sinew_link *link; // NULL while it is down
    double last_heard;
    sinew_error failure; // why the connection is lost, once it is

    sinew_phase phase;
    uint32_t attempts; // since it was last ready
    double next_attempt;
    sinew_error reported; // by the last SINEW_EVENT_LOST

    sinew_reply *hello;
    size_t max_bytes;
    uint32_t max_depth;

    sinew_writer request;
    size_t params_start; // in `request`
    sinew_queue unsent, received;
    sinew_scanner scanner;

    sinew_queue pending; // sinew_pending, by id from `oldest_id`
    uint32_t oldest_id;

    sinew_queue events; // sinew_queued_event
    size_t event_bytes;
    void *polled; // these two belong to the event that the caller holds
    sinew_reply *polled_reply;

    struct sinew_object *oldest, *newest; // worlds and rigs
    LIST_HEAD(, sinew_feed) feeds;
};

static inline bool sinew_out_of_memory(sinew_error *error) {
    return sinew_fail(error, SINEW_LIMIT_EXCEEDED, "the client ran out of memory");
}

#endif
