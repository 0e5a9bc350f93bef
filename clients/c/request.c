#include "request.h"

#include "feed.h"
#include "reply.h"
#include "transport.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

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
    client->params_start = client->request.size;
    return &client->request;
}

void sinew_request_keep(sinew_client *client, sinew_pending *pending, const void *bytes,
                        size_t size) {
    pending->size = size;
    pending->memory = malloc(size + 1);
    if (!pending->memory)
        client->request.failed = true;
    else if (size > 0)
        memcpy(pending->memory, bytes, size);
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

// `pending` is a copy, since its `take` may post, and so move the queue.
static void finish(sinew_client *client, sinew_pending pending, const sinew_value *result,
                   sinew_error *outcome) {
    sinew_queued_event queued = {.event = {.kind = pending.kind, .user = pending.user}};
    if (pending.take && !pending.take(client, &pending, result, &queued, outcome))
        sinew_client_distrust(client, "a result of the wrong size or shape", outcome);
    free(pending.memory);
    sinew_reply *reply = NULL;
    if (outcome->code == SINEW_OK && !pending.is_step && (pending.waiter || pending.kind) &&
        !(reply = sinew_reply_create(result)))
        sinew_out_of_memory(outcome);
    // Without `reconnect`, it is the poll that fails.
    bool is_told = pending.kind && (outcome->code != SINEW_IO || client->options.reconnect);
    queued.event.reply = reply;
    if (pending.waiter) {
        pending.waiter->done = true;
        pending.waiter->reply = reply;
        if (outcome->code != SINEW_OK) pending.waiter->error = *outcome;
    } else if (is_told && outcome->code == SINEW_OK) {
        sinew_events_push(client, &queued);
    } else if (is_told) {
        sinew_events_push_error(client, queued, outcome);
    }
}

bool sinew_request_post(sinew_client *client, sinew_pending pending, sinew_error *error) {
    sinew_error refusal;
    if (pending_count(client) == 0) client->last_heard = sinew_client_clock();
    if (sinew_client_alive(client, &refusal) && is_acceptable(client, &refusal) &&
        (sinew_queue_push(&client->pending, &pending, sizeof pending) ||
         sinew_out_of_memory(&refusal))) {
        sinew_client_send(client, client->request.data, client->request.size);
        return true;
    }
    if (error) *error = refusal;
    pending.kind = SINEW_EVENT_NONE;
    finish(client, pending, NULL, &refusal);
    return false;
}

static void drop_answered(sinew_client *client) {
    while (pending_count(client) > 0 && pending_at(client, 0)->answered) {
        sinew_queue_drop(&client->pending, sizeof(sinew_pending));
        client->oldest_id++;
    }
}

static void take_message(sinew_client *client, const sinew_message *message) {
    if (message->kind == SINEW_NOTIFICATION) sinew_take_notification(client, message);
    if (message->kind != SINEW_RESPONSE) return;
    uint32_t index = (uint32_t)message->id - client->oldest_id;
    if (index >= pending_count(client) || pending_at(client, index)->answered) {
        sinew_client_distrust(client, "a reply to no request", NULL);
        return;
    }
    sinew_error outcome;
    outcome.code = SINEW_OK;
    bool succeeded = sinew_message_succeeded(message, &outcome);
    pending_at(client, index)->answered = true;
    finish(client, *pending_at(client, index), succeeded ? message->body : NULL, &outcome);
    drop_answered(client);
}

bool sinew_requests_pump(sinew_client *client, double seconds) {
    return sinew_client_exchange(client, seconds, take_message);
}

void sinew_requests_abandon(sinew_client *client) {
    for (drop_answered(client); pending_count(client) > 0; drop_answered(client)) {
        sinew_error outcome = client->failure;
        pending_at(client, 0)->answered = true;
        finish(client, *pending_at(client, 0), NULL, &outcome);
    }
}

sinew_reply *sinew_request_await(sinew_client *client, sinew_waiter *waiter, sinew_error *error) {
    while (!waiter->done && sinew_client_alive(client, NULL)) sinew_requests_pump(client, INFINITY);
    if (!waiter->done) sinew_requests_abandon(client);
    if (error && waiter->error.code != SINEW_OK) *error = waiter->error;
    return waiter->reply;
}

bool sinew_request_confirm(sinew_client *client, sinew_waiter *waiter, sinew_error *error) {
    sinew_reply_destroy(sinew_request_await(client, waiter, error));
    return waiter->error.code == SINEW_OK;
}
