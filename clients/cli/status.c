#include "clients/assets/json_tree.h"
#include "command.h"
#include "protocol/address.h"
#include "sinew/client.h"
#include "terminal.h"

typedef struct {
    const char *server, *token_file;
    bool as_json;
} status_options;

static const option rows[] = {
    {"server", OPTION_TEXT, offsetof(status_options, server), "ADDRESS",
     .help = SINEW_LOCAL_FORM " or tcp:HOST:PORT (default: sinewd's own default)"},
    {"token-file", OPTION_TEXT, offsetof(status_options, token_file), "FILE",
     "The daemon's token (default: $SINEW_TOKEN_FILE)", .is_path = true},
    {"json", OPTION_FLAG, offsetof(status_options, as_json),
     .help = "Print the daemon's `stats` as they come"},
    {0},
};

static double figure(const sinew_reply *stats, const char *path) {
    return sinew_reply_number(stats, path, 0);
}

static json_object *reply_tree(sinew_reply *reply) {
    const char *text = reply ? sinew_reply_json(reply) : NULL;
    return text ? json_tokener_parse(text) : NULL;
}

static void print_figures(sinew_client *client, const sinew_reply *stats) {
    const double mebibyte = 1 << 20;
    json_object *hello = reply_tree(sinew_client_hello(client));
    terminal_line(stdout, "%s, up %.0f s, %.0f threads, %s",
                  json_text(json_member(hello, "server")), figure(stats, "uptime_seconds"),
                  figure(stats, "threads"), json_text(json_member(hello, "simd")));
    json_object_put(hello);
    printf("connections  %.0f, with this one\n", figure(stats, "connections"));
    printf("rigs         %.0f, with %.0f subscriptions\n", figure(stats, "rigs"),
           figure(stats, "subscriptions"));
    printf("requests     %.0f, %.0f refused, %.0f waiting\n", figure(stats, "requests"),
           figure(stats, "errors"), figure(stats, "queue_depth"));
    printf("frames       %.0f, %.0f skipped by subscribers\n", figure(stats, "frames"),
           figure(stats, "frames_dropped"));
    if (figure(stats, "latency_ms.samples") > 0)
        printf("latency      %.2f ms median, %.2f ms p99, %.2f ms worst\n",
               figure(stats, "latency_ms.p50"), figure(stats, "latency_ms.p99"),
               figure(stats, "latency_ms.max"));
    printf("memory       %.1f of %.0f MiB, peak %.1f, resident %.1f\n",
           figure(stats, "memory.used_bytes") / mebibyte,
           figure(stats, "memory.limit_bytes") / mebibyte,
           figure(stats, "memory.peak_bytes") / mebibyte,
           figure(stats, "memory.resident_bytes") / mebibyte);
    printf("cpu          %.2f s\n", figure(stats, "cpu_seconds.process"));
}

static bool print_named_rigs(sinew_client *client, sinew_error *error) {
    sinew_reply *reply = sinew_client_call(client, "rig.list", NULL, error);
    if (!reply) return false;
    json_object *list = reply_tree(reply), *rigs = json_member(list, "rigs");
    for (uint32_t i = 0; i < json_count(rigs); i++) {
        json_object *rig = json_item(rigs, i);
        terminal_line(stdout, "named rig    %s: %.0f bones, frame %.0f, %.0f subscribers",
                      json_text(json_member(rig, "name")),
                      json_number(json_member(rig, "bone_count"), 0),
                      json_number(json_member(rig, "frame"), 0),
                      json_number(json_member(rig, "subscribers"), 0));
    }
    json_object_put(list);
    sinew_reply_destroy(reply);
    return true;
}

static exit_code run_status(const void *given, sinew_error *error) {
    const status_options *options = given;
    sinew_client_options connection = sinew_default_client_options();
    connection.address = options->server;
    connection.token_file = options->token_file;
    sinew_client *client = sinew_client_open(&connection, error);
    sinew_reply *stats = client ? sinew_client_call(client, "stats", NULL, error) : NULL;
    bool ok = stats != NULL;
    if (ok && options->as_json) {
        const char *text = sinew_reply_json(stats);
        ok = text ? puts(text) >= 0 : sinew_fail(error, SINEW_IO, "out of memory");
    } else if (ok) {
        print_figures(client, stats);
        ok = print_named_rigs(client, error);
    }
    sinew_reply_destroy(stats);
    sinew_client_close(client);
    return ok ? EXIT_DONE : exit_code_of(error);
}

static const status_options defaults = {.server = "default"};
static const option_table table = {
    .rows = rows, .size = sizeof(status_options), .defaults = &defaults};
const command status_command = {"status", "Show a running daemon's figures", &table, run_status};
