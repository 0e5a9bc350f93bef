#include "session.h"

#include "feed.h"
#include "private_daemon.h"
#include "recipe.h"
#include "reply.h"
#include "transport.h"

#include <math.h>
#include <string.h>

// Seconds between attempts, which double from the one to the other.
static const double FIRST_PAUSE = 0.02, LONGEST_PAUSE = 1;

static double limit_of(const sinew_client *client, const char *path, double usual) {
    return fmin(fmax(sinew_reply_number(client->hello, path, usual), 0), UINT32_MAX);
}

static bool take_hello(sinew_client *client, const sinew_pending *pending,
                       const sinew_value *result, sinew_queued_event *queued,
                       sinew_error *outcome) {
    (void)pending, (void)queued;
    sinew_reply *hello = result ? sinew_reply_create(result) : NULL;
    if (!hello) {
        if (result) sinew_out_of_memory(outcome);
        sinew_client_lose(client, outcome->message, NULL);
        return true;
    }
    sinew_reply_destroy(client->hello);
    client->hello = hello;
    client->max_bytes = (size_t)limit_of(client, "limits.message_bytes", (double)client->max_bytes);
    client->max_depth = (uint32_t)limit_of(client, "limits.depth", client->max_depth);
    return true;
}

static bool say_hello(sinew_client *client, sinew_waiter *waiter, sinew_error *error) {
    const char *token = client->options.token;
    sinew_scanner_start(&client->scanner, UINT32_MAX, SINEW_MAX_DEPTH);
    sinew_writer *params = sinew_request_begin(client, "hello");
    sinew_pack_map(params, token ? 2 : 1);
    sinew_put_integer(params, "protocol", SINEW_PROTOCOL_VERSION);
    if (token) sinew_put_text(params, "token", token);
    return sinew_request_post(client, (sinew_pending){.waiter = waiter, .take = take_hello}, error);
}

static bool make_link(sinew_client *client, bool blocks, sinew_error *error) {
    if (!client->options.address)
        return (client->link = sinew_start_daemon(&client->options, client->address, error));
    const char *cause = "";
    client->link = blocks ? sinew_link_connect(&client->peer, client->options.timeout, &cause)
                          : sinew_link_dial(&client->peer, client->attempts, &cause);
    return client->link ||
           sinew_fail(error, SINEW_IO, "cannot connect to %s: %s", client->address, cause);
}

bool sinew_session_open(sinew_client *client, sinew_error *error) {
    if (!make_link(client, true, error)) return false;
    client->phase = SINEW_PHASE_READY;
    sinew_waiter waiter = {0};
    sinew_error cause;
    if (say_hello(client, &waiter, &cause) && sinew_request_confirm(client, &waiter, &cause))
        return true;
    return sinew_fail(
        error, cause.code, "%s%s",
        client->options.address ? "" : "the private daemon did not start: ", cause.message);
}

static void go_down(sinew_client *client) {
    sinew_requests_abandon(client);
    sinew_feeds_close(client);
    sinew_link_close(client->link, client->address, false);
    client->link = NULL;
    sinew_queue_release(&client->received);
    for (sinew_object *object = client->oldest; object; object = object->newer) object->id = 0;
    if (strcmp(client->reported.message, client->failure.message) != 0)
        sinew_events_push_error(client, (sinew_queued_event){.event.kind = SINEW_EVENT_LOST},
                                &client->failure);
    client->reported = client->failure;
    client->phase = SINEW_PHASE_DOWN;
    double pause = fmin(ldexp(FIRST_PAUSE, (int)fmin(client->attempts, 16)), LONGEST_PAUSE);
    client->next_attempt = sinew_client_clock() + pause;
}

static void dial(sinew_client *client) {
    client->phase = SINEW_PHASE_GREETING;
    client->failure.code = SINEW_OK;
    sinew_error cause;
    if (!make_link(client, false, &cause) || !say_hello(client, NULL, &cause))
        sinew_client_lose(client, cause.message, NULL);
    client->attempts++;
}

// A refusal may pass, as when the daemon has yet to notice that the last owner of a name is gone.
static bool take_remade(sinew_client *client, const sinew_pending *pending,
                        const sinew_value *result, sinew_queued_event *queued,
                        sinew_error *outcome) {
    (void)queued;
    if (!result) sinew_client_lose(client, "cannot resume", outcome->message);
    bool is_understood = sinew_object_take_change(pending, result);
    sinew_object_release(pending->subject);
    return is_understood;
}

static void remake(sinew_object *object) {
    sinew_client *client = object->client;
    sinew_writer *params =
        sinew_request_begin(client, object->is_world ? "world.create" : "rig.create");
    params->failed |=
        !sinew_pack_with_id(params, (sinew_bytes){object->recipe.data, object->recipe.size},
                            "world", object->world ? object->world->id : 0);
    sinew_object_post(object, (sinew_pending){.take = take_remade}, NULL);
    object->has_resumed = true;
}

// If the snapshot is refused, because an update has changed the chains since, they start anew.
static void restore(sinew_object *rig) {
    sinew_writer *params = sinew_request_begin(rig->client, "rig.restore");
    sinew_pack_map(params, 2);
    sinew_put_integer(params, "rig", rig->id);
    sinew_put_bin(params, "state", rig->snapshot.data, rig->snapshot.size);
    sinew_request_post(rig->client, (sinew_pending){0}, NULL);
}

// In the order in which they were made, which decides ties between rigs.
static void start_next_phase(sinew_client *client) {
    sinew_phase phase = ++client->phase;
    for (sinew_object *object = client->oldest; object; object = object->newer) {
        if (object->is_dropped || object->recipe.size == 0) continue;
        if (phase == (object->is_world ? SINEW_PHASE_MAKING_WORLDS : SINEW_PHASE_MAKING_RIGS))
            remake(object);
        else if (phase == SINEW_PHASE_RESTORING && object->snapshot.size > 0)
            restore(object);
    }
    if (phase != SINEW_PHASE_READY) return;
    client->attempts = 0;
    client->reported.message[0] = '\0';
    sinew_events_push(client, &(sinew_queued_event){.event.kind = SINEW_EVENT_CONNECTED});
}

void sinew_session_advance(sinew_client *client) {
    if (!client->options.reconnect) return;
    if (client->phase == SINEW_PHASE_DOWN) {
        if (sinew_client_clock() < client->next_attempt) return;
        dial(client);
    }
    while (client->phase != SINEW_PHASE_READY && sinew_client_alive(client, NULL) &&
           sinew_queue_size(&client->pending) == 0)
        start_next_phase(client);
    if (!sinew_client_alive(client, NULL)) go_down(client);
}

static void await_attempt(sinew_client *client) {
    client->next_attempt = 0;
    for (;;) {
        sinew_session_advance(client);
        if (client->phase == SINEW_PHASE_READY || client->phase == SINEW_PHASE_DOWN) return;
        sinew_requests_pump(client, INFINITY);
    }
}

bool sinew_session_has(const sinew_object *object, sinew_error *error) {
    return object->id || sinew_fail(error, SINEW_CONFLICT,
                                    "the %s is not made yet, or its making failed: see its event",
                                    sinew_object_noun(object));
}

sinew_writer *sinew_session_begin(sinew_client *client, const char *method,
                                  const sinew_object *object, const sinew_pending *pending,
                                  sinew_error *error) {
    sinew_session_advance(client);
    if (pending->waiter && client->phase != SINEW_PHASE_READY) await_attempt(client);
    if (!sinew_client_alive(client, error)) return NULL;
    if (client->phase != SINEW_PHASE_READY) {
        sinew_fail(error, SINEW_IO, "the client is connecting");
        return NULL;
    }
    return !object || sinew_session_has(object, error) ? sinew_request_begin(client, method) : NULL;
}

sinew_writer *sinew_session_begin_rig(sinew_remote *rig, const char *method, uint32_t more_keys,
                                      const sinew_pending *pending, sinew_error *error) {
    sinew_writer *params =
        sinew_session_begin(rig->self.client, method, &rig->self, pending, error);
    if (!params) return NULL;
    sinew_pack_map(params, 1 + more_keys);
    sinew_put_integer(params, "rig", rig->self.id);
    return params;
}
