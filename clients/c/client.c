#include "document.h"
#include "feed.h"
#include "protocol/token.h"
#include "session.h"
#include "transport.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

sinew_client_options sinew_default_client_options(void) {
    return (sinew_client_options){.timeout = 60, .snapshot_frames = 30};
}

static bool keep_text(sinew_client *client, const char **text, sinew_error *error) {
    return !*text || (*text = sinew_arena_copy_text(&client->memory, *text, error));
}

static bool keep_token(sinew_client *client, sinew_error *error) {
    sinew_client_options *options = &client->options;
    const char *path = options->token_file ? options->token_file : getenv("SINEW_TOKEN_FILE");
    if (options->token || !path || !*path) return keep_text(client, &options->token, error);
    char token[SINEW_TOKEN_SIZE];
    return sinew_token_read(path, token, error) &&
           (options->token = sinew_arena_copy_text(&client->memory, token, error));
}

static bool keep_address(sinew_client *client, sinew_error *error) {
    const char *text = client->options.address;
    bool known = strcmp(text, "default") == 0 ? sinew_address_default(&client->peer, error)
                                              : sinew_address_parse(&client->peer, text, error);
    if (!known) return false;
    sinew_address_format(&client->peer, client->address);
    client->options.address = client->address;
    if (client->peer.kind == SINEW_ADDRESS_WS)
        return sinew_fail(error, SINEW_INVALID_PARAMS,
                          "%s is for browsers: use a " SINEW_LOCAL_SCHEME " or tcp: address",
                          client->address);
    if (client->peer.kind == SINEW_ADDRESS_TCP) return keep_token(client, error);
    client->options.token = NULL;
    return true;
}

static bool keep_command(sinew_client *client, sinew_error *error) {
    sinew_client_options *options = &client->options;
    size_t count = 0;
    while (options->daemon_flags && options->daemon_flags[count]) count++;
    const char **flags = NULL;
    if (!TAKE(&client->memory, flags, count + 1, error)) return false;
    for (size_t i = 0; i < count; i++) {
        flags[i] = options->daemon_flags[i];
        if (!keep_text(client, &flags[i], error)) return false;
    }
    options->daemon_flags = flags;
    options->token = NULL;
    return keep_text(client, &options->daemon_path, error);
}

static sinew_client *create(const sinew_client_options *options, sinew_error *error) {
    sinew_client *client = malloc(sizeof *client);
    if (!client) {
        sinew_out_of_memory(error);
        return NULL;
    }
    *client = (sinew_client){.options = options ? *options : sinew_default_client_options(),
                             .max_bytes = SINEW_DEFAULT_MESSAGE_BYTES,
                             .max_depth = SINEW_DEFAULT_DEPTH};
    if ((client->options.address ? keep_address : keep_command)(client, error)) return client;
    sinew_client_close(client);
    return NULL;
}

sinew_client *sinew_client_open(const sinew_client_options *options, sinew_error *error) {
    sinew_client *client = create(options, error);
    if (!client || sinew_session_open(client, error)) return client;
    sinew_client_close(client);
    return NULL;
}

sinew_client *sinew_client_submit_open(const sinew_client_options *options, sinew_error *error) {
    sinew_client *client = create(options, error);
    if (!client) return NULL;
    client->options.reconnect = true;
    sinew_session_advance(client);
    return client;
}

void sinew_client_free(void *snapshot) { free(snapshot); }

static void close_client(sinew_client *client, bool blocks) {
    if (!client) return;
    bool idle = sinew_client_alive(client, NULL) && sinew_queue_size(&client->pending) == 0;
    sinew_link_close(client->link, client->address, idle && blocks);
    client->link = NULL;
    sinew_client_lose(client, "the client is closed", NULL);

    sinew_requests_abandon(client);
    sinew_events_drop(client, NULL);
    sinew_events_take(client, NULL);
    sinew_objects_free(client);
    while (!LIST_EMPTY(&client->feeds)) sinew_feed_release(LIST_FIRST(&client->feeds));
    sinew_reply_destroy(client->hello);
    sinew_writer_release(&client->request);
    sinew_queue_release(&client->unsent);
    sinew_queue_release(&client->received);
    sinew_queue_release(&client->pending);
    sinew_queue_release(&client->events);
    sinew_arena_release(&client->memory);
    free(client);
}

void sinew_client_close(sinew_client *client) { close_client(client, true); }

void sinew_client_submit_close(sinew_client *client) { close_client(client, false); }

const char *sinew_client_address(const sinew_client *client) {
    return *client->address ? client->address : NULL;
}

sinew_reply *sinew_client_hello(sinew_client *client) { return client->hello; }

static bool post_call(sinew_client *client, const char *method, const char *params,
                      sinew_pending pending, sinew_error *error) {
    sinew_writer *request = sinew_session_begin(client, method, NULL, &pending, error);
    return request && sinew_pack_json_text(request, params ? params : "{}", error) &&
           sinew_request_post(client, pending, error);
}

sinew_reply *sinew_client_call(sinew_client *client, const char *method, const char *params,
                               sinew_error *error) {
    sinew_waiter call = {0};
    return post_call(client, method, params, SINEW_BLOCKING(&call), error)
               ? sinew_request_await(client, &call, error)
               : NULL;
}

bool sinew_client_submit_call(sinew_client *client, const char *method, const char *params,
                              void *user, sinew_error *error) {
    return post_call(client, method, params, SINEW_SUBMITTED(user), error);
}

bool sinew_client_poll(sinew_client *client, double seconds, sinew_event *event,
                       sinew_error *error) {
    *event = (sinew_event){.kind = SINEW_EVENT_NONE};
    if (sinew_queue_size(&client->events) > 0) sinew_client_send(client, "", 0);

    double deadline = seconds < 0 ? INFINITY : sinew_client_clock() + seconds;
    for (bool is_over = false;;) {
        sinew_session_advance(client);
        if (sinew_events_take(client, event)) return true;
        if (!client->options.reconnect && !sinew_client_alive(client, error)) return false;
        if (is_over) return true;
        double now = sinew_client_clock(), left = fmax(deadline - now, 0);
        if (client->phase == SINEW_PHASE_DOWN && left > 0)
            sinew_client_sleep(fmax(fmin(left, client->next_attempt - now), 0));
        is_over = !sinew_requests_pump(client, left) && left == 0;
    }
}
