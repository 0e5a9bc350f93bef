#include "server/request.h"

#include "server/log.h"
#include "server/methods/handlers.h"
#include "server/net/connection.h"

#include <stdlib.h>
#include <sys/param.h>

enum { LARGE_BYTES = 256 << 10, LARGE_ITEMS = 1 << 10, SLOW_TO_UNPACK_ITEMS = 1 << 15 };

#define HANDLER_ROW(identifier, ...) &identifier##_handler,
static const handler *const handlers[SINEW_METHOD_COUNT] = {SINEW_METHODS(HANDLER_ROW)};

static bool has_failed(const request *call) { return call->error.code != SINEW_OK; }

bool request_charge(request *call, size_t bytes) {
    if (!budget_take(&call->owner->account, bytes, &call->error)) return false;
    call->charged += bytes;
    return true;
}

bool request_charge_reply(request *call) {
    return call->reply.failed ? out_of_memory(&call->error)
                              : request_charge(call, call->reply.capacity);
}

bool request_is_large(const request *call) {
    return call->raw.size > LARGE_BYTES || call->raw.items > LARGE_ITEMS;
}

// A huge request weighs only a part of the backlog, so that live frames can pass a long batch.
static size_t weight_of(const request *call, size_t bytes) {
    return MIN(bytes, call->owner->flags.max_backlog / 4);
}

static void destroy(request *call) {
    connection *client = call->client;
    client->request_count--;
    client->request_weight -= call->weight;
    client->reply_weight -= call->reply_weight;
    call->owner->figures.queued--;
    reactor_touch(client);
    model_release(&call->revision, &call->owner->account);
    sinew_writer_release(&call->reply);
    sinew_arena_release(&call->scratch);
    sinew_message_release(&call->message);
    block_release(call->raw.holder);
    budget_give(&call->owner->account, call->charged);
    free(call);
}

void request_finish(request *call) {
    connection *client = call->client;
    if (!has_failed(call) && call->stages->end) call->stages->end(call);
    call->owner->figures.requests++;
    if (has_failed(call)) {
        call->owner->figures.errors++;
        log_line(LOG_DEBUG, "%s: %s: %s", client->client.name, sinew_code_name(call->error.code),
                 call->error.message);
        sinew_writer_release(&call->reply);
        sinew_pack_refusal(&call->reply, call->message.id, &call->error);
    }
    // The reply's block is counted in place of the room that was taken for it.
    budget_give(&call->owner->account, call->charged);
    call->charged = 0;
    if (call->message.kind == SINEW_REQUEST) connection_send_packed(client, &call->reply);
    if (call->error.code == SINEW_UNAUTHORIZED) connection_dismiss(client, call->error.message);
    destroy(call);
}

// Stages, once a rig's turn has come

static bool needs_worker(const request *call) {
    return call->stages->work && (call->stages->is_exclusive || request_is_large(call));
}

bool request_may_start(const request *call) {
    const connection *client = call->client;
    if (has_failed(call) || client->is_closed) return true;
    // No client gets all the workers, or its compiling would hold up another's tuning.
    size_t worker_share = 2 + call->owner->flags.threads / 8;
    if (needs_worker(call) && client->worker_count >= worker_share) return false;
    return connection_has_reply_room(client);
}

static void pass_on(request *call) {
    call->reply_weight = weight_of(call, call->reply.capacity);
    call->client->reply_weight += call->reply_weight;
    if (has_failed(call) || !call->stages->simulate)
        call->is_done = true;
    else
        STAILQ_INSERT_TAIL(&call->client->home->to_simulate, call, in_transit);
    if (!call->stages->is_exclusive) call->target->holder = NULL;
}

static void run_timed(request *call, bool (*stage)(request *call)) {
    uint64_t before = stats_cpu_ns(CLOCK_THREAD_CPUTIME_ID);
    stage(call);
    call->owner->figures.worker_ns += stats_cpu_ns(CLOCK_THREAD_CPUTIME_ID) - before;
}

static void work(uv_work_t *job) {
    request *call = job->data;
    run_timed(call, call->stages->work);
}

static void after_work(uv_work_t *job, int status) {
    (void)status;
    request *call = job->data;
    call->client->worker_count--;
    reactor_touch(call->client);
    pass_on(call);
    rig_advance(call->target);
}

void request_start(request *call) {
    rig *target = call->target;
    target->holder = call;
    if (call->client->is_closed)
        sinew_fail(&call->error, SINEW_NOT_FOUND, "the connection has closed");
    else if (!has_failed(call) && !target->is_ready && call->method != sinew_method_create)
        rig_refuse_id(target->id, &call->error);
    if (!has_failed(call) && needs_worker(call)) {
        call->client->worker_count++;
        uv_queue_work(&call->client->home->loop, &call->work, work, after_work);
        return;
    }
    if (!has_failed(call) && call->stages->work) call->stages->work(call);
    pass_on(call);
}

void request_simulated(request *call) {
    call->is_done = true;
    rig_advance(call->target);
}

// Arrival

static bool find_target(request *call) {
    const sinew_value *value = sinew_get(call->params, "rig");
    int64_t id;
    if (!sinew_as_integer(value, &id))
        return sinew_check_params(call->method, call->params, &call->error) &&
               sinew_refuse(&call->error, SINEW_AT_KEY(NULL, "rig"), value,
                            "the number that rig.create gave");
    call->target = rig_find(call->client, id);
    return (call->target && !call->target->is_ended) || rig_refuse_id(id, &call->error);
}

static bool admit(request *call) {
    bool is_known = sinew_find_method(call->message.method, &call->method, &call->error);
    if (!call->client->is_trusted && !(is_known && call->method == sinew_method_hello))
        return sinew_fail(&call->error, SINEW_UNAUTHORIZED,
                          "begin with a hello that has the token");
    if (!is_known) return false;
    call->stages = handlers[call->method];
    call->params = call->message.body;
    sinew_pack_response(&call->reply, call->message.id);
    if (call->stages->names_rig && !find_target(call)) return false;
    if (!sinew_check_params(call->method, call->params, &call->error)) return false;
    if (call->reply.failed) return out_of_memory(&call->error);
    return !call->stages->accept || call->stages->accept(call);
}

static void route(request *call) {
    if (call->error.code == SINEW_LIMIT_EXCEEDED &&
        sinew_peek_request_id(call->raw.bytes, call->raw.size, &call->message.id)) {
        request_finish(call);
        return;
    }
    if (call->message.kind == SINEW_RESPONSE)
        sinew_fail(&call->error, SINEW_INVALID_PARAMS, "it sent a response, and nothing was asked");
    if (has_failed(call) || call->client->is_closed) {
        connection_close(call->client, call->error.message);
        destroy(call);
        return;
    }
    // Even a refusal waits in its rig's queue, so that replies keep their order.
    if (!admit(call) && !call->client->is_trusted) call->error.code = SINEW_UNAUTHORIZED;
    if (call->target)
        rig_enqueue(call->target, call);
    else
        request_finish(call);
}

static bool unpack(request *call) {
    const inbox_message *raw = &call->raw;
    return request_charge(call, sizeof *call + sinew_message_memory(raw->items)) &&
           sinew_message_unpack(&call->message, raw->bytes, raw->size, raw->items, &call->error);
}

static void unpack_on_worker(uv_work_t *job) { run_timed(job->data, unpack); }

static void after_unpacking(uv_work_t *job, int status) {
    (void)status;
    request *call = job->data;
    call->client->is_unpacking = false;
    reactor_touch(call->client);
    route(call);
}

void request_accept(connection *client, const inbox_message *raw) {
    request *call = calloc(1, sizeof *call);
    if (!call) {
        connection_close(client, "out of memory");
        return;
    }
    call->client = client;
    call->owner = client->owner;
    call->arrived_ns = uv_hrtime();
    call->work.data = call;
    call->raw = *raw;
    block_hold(raw->holder);
    call->weight = weight_of(call, sizeof *call + raw->size + sinew_message_memory(raw->items));
    client->request_count++;
    client->request_weight += call->weight;
    call->owner->figures.queued++;
    if (raw->items > SLOW_TO_UNPACK_ITEMS) {
        client->is_unpacking = true;
        uv_queue_work(&client->home->loop, &call->work, unpack_on_worker, after_unpacking);
        return;
    }
    unpack(call);
    route(call);
}
