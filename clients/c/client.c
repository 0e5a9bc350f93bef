#include "private_daemon.h"
#include "protocol/token.h"
#include "state.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

sinew_client_options sinew_default_client_options(void) {
    return (sinew_client_options){.timeout = 60};
}

static bool find_token(const sinew_client_options *options, char buffer[SINEW_TOKEN_SIZE],
                       const char **token, sinew_error *error) {
    const char *path = options->token_file ? options->token_file : getenv("SINEW_TOKEN_FILE");
    *token = options->token;
    if (*token || !path || !*path) return true;
    *token = buffer;
    return sinew_token_read(path, buffer, error);
}

static double limit_of(const sinew_client *client, const char *path, double usual) {
    return fmin(fmax(sinew_reply_number(client->hello, path, usual), 0), UINT32_MAX);
}

static bool say_hello(sinew_client *client, const char *token, sinew_error *error) {
    sinew_writer *params = sinew_request_begin(client, "hello");
    sinew_pack_map(params, token ? 2 : 1);
    sinew_put_integer(params, "protocol", SINEW_PROTOCOL_VERSION);
    if (token) sinew_put_text(params, "token", token);
    client->hello = sinew_request_finish(client, error);
    if (!client->hello) return false;
    client->max_bytes = (size_t)limit_of(client, "limits.message_bytes", (double)client->max_bytes);
    client->max_depth = (uint32_t)limit_of(client, "limits.depth", client->max_depth);
    return true;
}

static bool join_daemon(sinew_client *client, const sinew_client_options *options,
                        sinew_error *error) {
    sinew_address address;
    bool known = strcmp(options->address, "default") == 0
                     ? sinew_address_default(&address, error)
                     : sinew_address_parse(&address, options->address, error);
    if (!known) return false;
    sinew_address_format(&address, client->address);
    char buffer[SINEW_TOKEN_SIZE];
    const char *token = NULL;
    if (address.kind == SINEW_ADDRESS_TCP && !find_token(options, buffer, &token, error))
        return false;
    if (address.kind == SINEW_ADDRESS_WS)
        return sinew_fail(error, SINEW_INVALID_PARAMS,
                          "%s is for browsers: use a " SINEW_LOCAL_SCHEME " or tcp: address",
                          client->address);
    const char *cause = "";
    client->link = sinew_link_connect(&address, options->timeout, &cause);
    if (!client->link)
        return sinew_fail(error, SINEW_IO, "cannot connect to %s: %s", client->address, cause);
    return say_hello(client, token, error);
}

static bool start_daemon(sinew_client *client, const sinew_client_options *options,
                         sinew_error *error) {
    client->link = sinew_start_daemon(options, client->address, error);
    if (!client->link) return false;
    sinew_error cause;
    return say_hello(client, NULL, &cause) ||
           sinew_fail(error, cause.code, "the private daemon did not start: %s", cause.message);
}

sinew_client *sinew_client_open(const sinew_client_options *options, sinew_error *error) {
    const sinew_client_options defaults = sinew_default_client_options();
    if (!options) options = &defaults;
    sinew_client *client = malloc(sizeof *client);
    if (!client) {
        sinew_out_of_memory(error);
        return NULL;
    }
    *client = (sinew_client){.timeout = options->timeout,
                             .max_bytes = SINEW_DEFAULT_MESSAGE_BYTES,
                             .max_depth = SINEW_DEFAULT_DEPTH};
    sinew_scanner_start(&client->scanner, UINT32_MAX, SINEW_MAX_DEPTH);
    if ((options->address ? join_daemon : start_daemon)(client, options, error)) return client;
    sinew_client_close(client);
    return NULL;
}

void sinew_client_free(void *snapshot) { free(snapshot); }

void sinew_client_close(sinew_client *client) {
    if (!client) return;
    bool idle = sinew_client_alive(client, NULL) && sinew_queue_size(&client->pending) == 0;
    sinew_link_close(client->link, client->address, idle);

    sinew_events_drop(client, NULL);
    while (!LIST_EMPTY(&client->rigs)) sinew_remote_free(LIST_FIRST(&client->rigs));
    while (!LIST_EMPTY(&client->feeds)) sinew_feed_free(LIST_FIRST(&client->feeds));
    sinew_reply_destroy(client->hello);
    sinew_writer_release(&client->request);
    sinew_queue_release(&client->unsent);
    sinew_queue_release(&client->received);
    sinew_queue_release(&client->pending);
    sinew_queue_release(&client->events);
    free(client->polled);
    free(client);
}

const char *sinew_client_address(const sinew_client *client) {
    return *client->address ? client->address : NULL;
}

sinew_reply *sinew_client_hello(sinew_client *client) { return client->hello; }

sinew_reply *sinew_client_call(sinew_client *client, const char *method, const char *params,
                               sinew_error *error) {
    sinew_writer *request = sinew_request_begin(client, method);
    if (!sinew_pack_json_text(request, params ? params : "{}", error)) return NULL;
    return sinew_request_finish(client, error);
}
