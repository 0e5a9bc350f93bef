// hello, describe and stats.
#include "server/machine.h"
#include "server/methods/handlers.h"
#include "server/scheduler.h"
#include "server/token.h"

static void put_limits(sinew_writer *reply, const options *flags) {
    sinew_put_map(reply, "limits", 7);
    sinew_put_integer(reply, "message_bytes", (int64_t)flags->max_message);
    sinew_put_integer(reply, "depth", (int64_t)flags->max_depth);
    sinew_put_integer(reply, "bones", (int64_t)flags->max_bones);
    sinew_put_integer(reply, "triangles", (int64_t)flags->max_triangles);
    sinew_put_integer(reply, "connections", (int64_t)flags->max_connections);
    sinew_put_integer(reply, "memory_bytes", (int64_t)flags->max_memory);
    sinew_put_integer(reply, "backlog_bytes", (int64_t)flags->max_backlog);
}

static void put_team(sinew_writer *reply, const server *owner) {
    sinew_put_integer(reply, "threads", (int64_t)owner->flags.threads);
    sinew_put_text(reply, "simd", sinew_simd_name(scheduler_simd(owner->simulation)));
}

static bool hello(request *call) {
    const options *flags = &call->owner->flags;
    const sinew_value *token = sinew_get(call->params, "token");
    if (!call->client->is_trusted && !token_matches(token, flags->token))
        return sinew_fail(&call->error, SINEW_UNAUTHORIZED, "token: %s",
                          token ? "it is not this daemon's" : "missing, and this daemon needs one");
    call->client->is_trusted = true;
    const sinew_value *protocol = sinew_get(call->params, "protocol");
    int64_t version;
    if (protocol && (!sinew_as_integer(protocol, &version) || version != SINEW_PROTOCOL_VERSION))
        return sinew_refuse(&call->error, SINEW_AT_KEY(NULL, "protocol"), protocol,
                            "%d, which this daemon speaks", SINEW_PROTOCOL_VERSION);
    sinew_writer *reply = &call->reply;
    sinew_pack_map(reply, 7);
    sinew_put_integer(reply, "protocol", SINEW_PROTOCOL_VERSION);
    sinew_put_text(reply, "server", "sinewd " SINEW_VERSION);
    sinew_put_text(reply, "version", SINEW_VERSION);
    sinew_put_integer(reply, "solver_revision", SINEW_SOLVER_REVISION);
    put_team(reply, call->owner);
    put_limits(reply, flags);
    return true;
}

const handler hello_handler = {.accept = hello};

static bool describe(request *call) {
    sinew_pack_raw(&call->reply, call->owner->description.data, call->owner->description.size);
    return true;
}

const handler describe_handler = {.accept = describe};

static void put_memory(sinew_writer *reply, const budget *account) {
    sinew_put_map(reply, "memory", 4);
    sinew_put_integer(reply, "used_bytes", (int64_t)account->used);
    sinew_put_integer(reply, "peak_bytes", (int64_t)account->peak);
    sinew_put_integer(reply, "limit_bytes", (int64_t)account->limit);
    sinew_put_integer(reply, "resident_bytes", (int64_t)machine_resident_bytes());
}

static void put_seconds(sinew_writer *reply, const char *key, uint64_t nanoseconds) {
    sinew_put_double(reply, key, (double)nanoseconds * 1e-9);
}

static void put_cpu(sinew_writer *reply, const server *owner) {
    uint64_t io_ns = 0;
    for (size_t i = 0; i < owner->flags.io_threads; i++)
        io_ns += platform_read_thread_clock(owner->figures.io_clocks[i]);
    uint64_t scheduler_ns = owner->figures.scheduler_ns;
    uint64_t worker_ns = owner->figures.worker_ns;
    // OpenMP does not name its threads, so theirs is the time that is left.
    uint64_t process_ns = platform_process_cpu_ns();
    uint64_t others_ns = io_ns + scheduler_ns + worker_ns + owner->figures.start_cpu_ns;
    sinew_put_map(reply, "cpu_seconds", 5);
    put_seconds(reply, "process", process_ns);
    put_seconds(reply, "io", io_ns);
    put_seconds(reply, "scheduler", scheduler_ns);
    put_seconds(reply, "workers", worker_ns);
    put_seconds(reply, "solver", process_ns > others_ns ? process_ns - others_ns : 0);
}

static bool report(request *call) {
    const server *owner = call->owner;
    const stats *figures = &owner->figures;
    sinew_writer *reply = &call->reply;
    sinew_pack_map(reply, 17);
    put_seconds(reply, "uptime_seconds", platform_now_ns() - figures->started_ns);
    sinew_put_integer(reply, "connections", (int64_t)figures->connections);
    sinew_put_integer(reply, "rigs", (int64_t)figures->rigs);
    sinew_put_integer(reply, "worlds", (int64_t)figures->worlds);
    sinew_put_integer(reply, "subscriptions", (int64_t)figures->subscriptions);
    sinew_put_integer(reply, "requests", (int64_t)figures->requests);
    sinew_put_integer(reply, "errors", (int64_t)figures->errors);
    sinew_put_integer(reply, "frames", (int64_t)figures->frames);
    sinew_put_integer(reply, "frames_dropped", (int64_t)figures->frames_dropped);
    sinew_put_integer(reply, "recoveries", (int64_t)figures->recoveries);
    sinew_put_integer(reply, "queue_depth", (int64_t)figures->queued - 1);
    put_team(reply, owner);
    sinew_put_integer(reply, "io_threads", (int64_t)owner->flags.io_threads);
    sinew_pack_text(reply, "latency_ms");
    stats_pack_latency(figures, reply);
    put_memory(reply, &owner->account);
    put_cpu(reply, owner);
    return true;
}

const handler stats_handler = {.accept = report};
