#include "state.h"

#include <math.h>
#include <stdlib.h>

static uint32_t pending_count(const sinew_client *client) {
    return (uint32_t)(sinew_queue_size(&client->pending) / sizeof(sinew_pending));
}

static sinew_pending *pending_at(const sinew_client *client, uint32_t index) {
    return sinew_queue_at(&client->pending, index * sizeof(sinew_pending));
}

sinew_writer *sinew_request_begin(sinew_client *client, const char *method) {
    client->request.size = 0;
    client->request.failed = false;
    uint32_t id = client->oldest_id + pending_count(client);
    sinew_pack_request(&client->request, id, method);
    return &client->request;
}

// The daemon would hang up on a message beyond its limits, and every rig would be lost with it.
static bool is_acceptable(const sinew_client *client, sinew_error *error) {
    const sinew_writer *request = &client->request;
    if (request->failed) return sinew_out_of_memory(error);
    if (request->size > client->max_bytes)
        return sinew_fail(error, SINEW_LIMIT_EXCEEDED,
                          "the request has %zu bytes; the daemon's limit is %zu", request->size,
                          client->max_bytes);
    sinew_scanner scanner;
    sinew_scanner_start(&scanner, client->max_bytes, client->max_depth);
    sinew_scan_status status = sinew_scan(&scanner, request->data, request->size, error);
    if (status == SINEW_SCAN_BAD) return false;
    return (status == SINEW_SCAN_WHOLE && scanner.size == request->size) ||
           sinew_fail(error, SINEW_INVALID_PARAMS, "physics: not one whole MessagePack value");
}

bool sinew_request_post(sinew_client *client, const sinew_pending *pending, sinew_error *error) {
    if (!sinew_client_alive(client, error) || !is_acceptable(client, error)) return false;
    if (pending_count(client) == 0) client->last_heard = sinew_client_clock();
    if (!sinew_queue_push(&client->pending, pending, sizeof *pending))
        return sinew_out_of_memory(error);
    sinew_client_send(client, client->request.data, client->request.size);
    return sinew_client_alive(client, error);
}

bool sinew_request_await(sinew_client *client, const sinew_waiter *waiter, sinew_error *error) {
    while (!waiter->done) {
        if (!sinew_client_alive(client, error)) return false;
        sinew_client_pump(client, INFINITY);
    }
    if (error && waiter->error.code != SINEW_OK) *error = waiter->error;
    return waiter->error.code == SINEW_OK;
}

sinew_reply *sinew_request_finish(sinew_client *client, sinew_error *error) {
    sinew_waiter waiter = {0};
    if (sinew_request_post(client, &(sinew_pending){.waiter = &waiter}, error))
        sinew_request_await(client, &waiter, error);
    return waiter.reply;
}

bool sinew_request_confirm(sinew_client *client, sinew_error *error) {
    sinew_reply *reply = sinew_request_finish(client, error);
    bool succeeded = reply != NULL;
    sinew_reply_destroy(reply);
    return succeeded;
}

bool sinew_client_distrust(sinew_client *client, const char *what, sinew_error *error) {
    sinew_client_lose(client, "the daemon sent a malformed message", what);
    return sinew_client_alive(client, error);
}

static void wake_waiter(const sinew_pending *pending, const sinew_message *response) {
    sinew_waiter *waiter = pending->waiter;
    waiter->done = true;
    if (!sinew_message_succeeded(response, &waiter->error) || pending->frame_count > 0) return;
    waiter->reply = sinew_reply_create(response->body);
    if (!waiter->reply) sinew_out_of_memory(&waiter->error);
}

static void announce_step(sinew_client *client, sinew_event event, const sinew_message *response) {
    sinew_error *refusal = response->error ? malloc(sizeof *refusal) : NULL;
    if (response->error && !refusal) {
        sinew_client_lose(client, "the client ran out of memory", NULL);
        return;
    }
    sinew_message_succeeded(response, refusal);
    event.error = refusal;
    sinew_events_push(client, &(sinew_queued_event){.event = event, .memory = refusal});
}

void sinew_take_response(sinew_client *client, const sinew_message *response) {
    uint32_t index = (uint32_t)response->id - client->oldest_id;
    if (index >= pending_count(client) || pending_at(client, index)->answered) {
        sinew_client_distrust(client, "a reply to no request", NULL);
        return;
    }
    sinew_pending *pending = pending_at(client, index);
    sinew_event event = {.kind = SINEW_EVENT_STEP, .user = pending->user};
    if (pending->frame_count > 0 && !response->error &&
        !sinew_take_step(pending, response->body, &event)) {
        sinew_client_distrust(client, "a step's result of the wrong size", NULL);
        return;
    }
    if (pending->waiter)
        wake_waiter(pending, response);
    else
        announce_step(client, event, response);

    pending->answered = true;
    while (pending_count(client) > 0 && pending_at(client, 0)->answered) {
        sinew_queue_drop(&client->pending, sizeof *pending);
        client->oldest_id++;
    }
}
