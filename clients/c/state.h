// What the library's files share.
#ifndef SINEW_CLIENT_STATE_H
#define SINEW_CLIENT_STATE_H

#include "link.h"
#include "protocol/list.h"
#include "protocol/message.h"
#include "queue.h"
#include "sinew/client.h"
#include "solver/base/arena.h"

struct sinew_reply {
    sinew_writer packed;
    msgpack_unpacked unpacked;
    struct json_object *json; // made on demand
};

struct sinew_remote {
    LIST_ENTRY(sinew_remote) link;
    sinew_client *client;
    int64_t id;
    sinew_rig_info info;
    sinew_arena memory; // of `info`
};

typedef struct {
    uint64_t number;
    double origin[3];
    uint32_t output_count, pose_count;
    sinew_transform transforms[]; // then the pose
} sinew_received_frame;

typedef struct sinew_feed {
    sinew_subscription view; // first, so that the caller's pointer leads here
    LIST_ENTRY(sinew_feed) link;
    sinew_arena memory;
    uint32_t *outputs;
    bool closed;
    sinew_received_frame *newest; // the last of its queued events, if that is a frame
} sinew_feed;

// Where a blocking call's result goes. It lives on the caller's stack.
typedef struct {
    bool done;
    sinew_error error;
    sinew_reply *reply;
} sinew_waiter;

// A request that the daemon has yet to answer.
typedef struct {
    bool answered;
    sinew_waiter *waiter; // NULL for a submitted step
    void *user;
    uint32_t frame_count; // 0 if it is no step
    size_t transform_bytes;
    sinew_transform *transforms;
    sinew_penetration *penetration;
    uint32_t *teleports;
} sinew_pending;

typedef struct {
    sinew_event event;
    void *memory; // from malloc: a step's error, a sinew_received_frame, or new outputs
    size_t bytes;
} sinew_queued_event;

struct sinew_client {
    sinew_link *link;
    char address[SINEW_ADDRESS_TEXT_SIZE];
    double timeout, last_heard;
    sinew_error failure; // why the connection is lost, once it is

    sinew_reply *hello;
    size_t max_bytes;
    uint32_t max_depth;

    sinew_writer request;
    sinew_queue unsent, received;
    sinew_scanner scanner;

    sinew_queue pending; // sinew_pending, by id from `oldest_id`
    uint32_t oldest_id;

    sinew_queue events; // sinew_queued_event
    size_t event_bytes;
    void *polled; // the memory of the event that the caller holds

    LIST_HEAD(, sinew_remote) rigs;
    LIST_HEAD(, sinew_feed) feeds;
};

static inline bool sinew_out_of_memory(sinew_error *error) {
    return sinew_fail(error, SINEW_LIMIT_EXCEEDED, "the client ran out of memory");
}

// transport.c

// Sends what the socket takes now, older bytes first, and keeps the rest.
void sinew_client_send(sinew_client *client, const char *bytes, size_t size);

// Waits for the socket for at most `seconds`, then sends and receives once. False if nothing moved.
bool sinew_client_pump(sinew_client *client, double seconds);

// Ends the connection, for the first cause that is given.
void sinew_client_lose(sinew_client *client, const char *cause, const char *detail);
bool sinew_client_alive(const sinew_client *client, sinew_error *error);

// request.c

// Begins a request. The caller packs its map of params, then posts or finishes it.
sinew_writer *sinew_request_begin(sinew_client *client, const char *method);
bool sinew_request_post(sinew_client *client, const sinew_pending *pending, sinew_error *error);
bool sinew_request_await(sinew_client *client, const sinew_waiter *waiter, sinew_error *error);
sinew_reply *sinew_request_finish(sinew_client *client, sinew_error *error);

// The same, for a result that does not matter.
bool sinew_request_confirm(sinew_client *client, sinew_error *error);

void sinew_take_response(sinew_client *client, const sinew_message *response);

// Ends the connection because a message is malformed.
bool sinew_client_distrust(sinew_client *client, const char *what, sinew_error *error);

// reply.c

sinew_reply *sinew_reply_create(const sinew_value *result);
const sinew_value *sinew_reply_at(const sinew_reply *reply, const char *path);

// False unless `list` holds only indices below `bound`.
bool sinew_reply_indices(const sinew_value *list, uint32_t bound, uint32_t *indices);

// document.c

bool sinew_pack_json_text(sinew_writer *writer, const char *text, sinew_error *error);
bool sinew_pack_document(sinew_writer *writer, const sinew_document *document, sinew_error *error);

// step.c

// Puts a step's result in the caller's buffers and in `event`. False if it has the wrong shape.
bool sinew_take_step(const sinew_pending *step, const sinew_value *result, sinew_event *event);

// remote.c

void sinew_remote_free(sinew_remote *rig);

// subscription.c

void sinew_take_notification(sinew_client *client, const sinew_message *notification);

// Brings a subscription up to an event that is being polled. False if the two do not fit.
bool sinew_feed_deliver(sinew_queued_event *queued);
void sinew_feed_free(sinew_feed *feed);

// events.c

// Takes over the event's memory.
bool sinew_events_push(sinew_client *client, const sinew_queued_event *queued);

// Drops those of one subscription, or with NULL, all.
void sinew_events_drop(sinew_client *client, const sinew_subscription *subscription);

#endif
