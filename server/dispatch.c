#include "server/dispatch.h"

#include "server/log.h"
#include "server/methods/handlers.h"

#include "server/rig.h"
#include "server/scheduler.h"
#include "solver/base/minmax.h"
#include <assert.h>
#include <stdlib.h>

enum { SLOW_TO_UNPACK_ITEMS = 1 << 15 };

#define HANDLER_ROW(identifier, ...) &identifier##_handler,
static const handler *const handlers[SINEW_METHOD_COUNT] = {SINEW_METHODS(HANDLER_ROW)};

static bool has_failed(const request *call) { return call->error.code != SINEW_OK; }

// A huge request counts only partly against the backlog, so live frames can pass a long batch.
static size_t weight_of(const request *call, size_t bytes) {
    return MIN(bytes, call->owner->flags.max_backlog / 4);
}

static void destroy(request *call) {
    session *client = call->client;
    assert(client->request_count > 0 && client->request_weight >= call->weight &&
           client->reply_weight >= call->reply_weight);
    client->request_count--;
    client->request_weight -= call->weight;
    client->reply_weight -= call->reply_weight;
    call->owner->figures.queued--;
    client->host->wake(client);
    model_release(&call->revision, &call->owner->account);
    sinew_writer_release(&call->reply);
    sinew_arena_release(&call->scratch);
    sinew_message_release(&call->message);
    block_release(call->raw.holder);
    budget_release(&call->owner->account, call->charged);
    free(call);
}

static void request_finish(request *call) {
    session *client = call->client;
    if (!has_failed(call) && call->stages->end) call->stages->end(call);
    call->owner->figures.requests++;
    if (has_failed(call)) {
        call->owner->figures.errors++;
        log_line(LOG_DEBUG, "%s: %s: %s", client->name, sinew_code_name(call->error.code),
                 call->error.message);
        sinew_writer_release(&call->reply);
        sinew_pack_refusal(&call->reply, call->message.id, &call->error);
    }
    // The reply's block is counted in place of the room that was taken for it.
    budget_release(&call->owner->account, call->charged);
    call->charged = 0;
    if (call->message.kind == SINEW_REQUEST) session_send_packed(client, &call->reply);
    if (call->error.code == SINEW_UNAUTHORIZED)
        client->host->close_after_replies(client, call->error.message);
    destroy(call);
}

// Stages, once a rig's turn has come

static void rig_advance(rig *self);

static bool needs_worker(const request *call) {
    return call->stages->work && (call->stages->is_exclusive || request_is_large(call));
}

static bool request_may_start(const request *call) {
    const session *client = call->client;
    if (has_failed(call) || client->is_closed) return true;
    // No client gets all the workers, or its compiling would hold up another's tuning.
    size_t worker_share = 2 + call->owner->flags.threads / 8;
    if (needs_worker(call) && client->worker_count >= worker_share) return false;
    return client->host->has_reply_room(client);
}

static void to_simulation(request *call) {
    call->reply_weight = weight_of(call, call->reply.capacity);
    call->client->reply_weight += call->reply_weight;
    if (has_failed(call) || !call->stages->simulate)
        call->is_done = true;
    else
        call->client->host->simulate(call->client, call);
    if (!call->stages->is_exclusive) call->target->holder = NULL;
}

static void run_timed(request *call, bool (*stage)(request *call)) {
    uint64_t before = platform_thread_cpu_ns();
    stage(call);
    call->owner->figures.worker_ns += platform_thread_cpu_ns() - before;
}

static void work(request *call) { run_timed(call, call->stages->work); }

static void after_work(request *call) {
    call->client->worker_count--;
    call->client->host->wake(call->client);
    to_simulation(call);
    rig_advance(call->target);
}

static void request_start(request *call) {
    rig *target = call->target;
    assert(!target->holder && !call->is_done);
    target->holder = call;
    if (call->client->is_closed)
        sinew_fail(&call->error, SINEW_NOT_FOUND, "the connection has closed");
    else if (!has_failed(call) && !target->is_ready && call->method != sinew_method_create)
        rig_refuse_id(target->id, &call->error);
    if (!has_failed(call) && needs_worker(call)) {
        call->client->worker_count++;
        if (call->client->host->run_on_worker(call->client, call, work, after_work)) return;
        call->client->worker_count--;
        out_of_memory(&call->error);
    }
    if (!has_failed(call) && call->stages->work) call->stages->work(call);
    to_simulation(call);
}

void dispatch_simulated(request *call) {
    assert(!call->is_done);
    call->is_done = true;
    rig_advance(call->target);
}

// Each rig's queue

static void finish_done_requests(rig *self) {
    for (request *first; (first = STAILQ_FIRST(&self->requests)) && first->is_done;) {
        STAILQ_REMOVE_HEAD(&self->requests, in_rig);
        if (self->holder == first) self->holder = NULL;
        request_finish(first);
        if (!self->is_ready) rig_end(self);
    }
}

static bool start_next_request(rig *self) {
    request *next = self->unstarted;
    if (!next || self->holder || self->is_waiting) return false;
    if (next->stages->is_exclusive && next != STAILQ_FIRST(&self->requests)) return false;
    if (!request_may_start(next)) {
        self->is_waiting = true;
        STAILQ_INSERT_TAIL(&self->client->waiting_rigs, self, in_waiting);
        return false;
    }
    self->unstarted = STAILQ_NEXT(next, in_rig);
    request_start(next);
    return true;
}

// It may free the rig.
static void rig_advance(rig *self) {
    do finish_done_requests(self);
    while (start_next_request(self));
    if (!self->is_ended || !STAILQ_EMPTY(&self->requests)) return;
    if (self->has_large_scratch) scheduler_shrink(self->client->owner->simulation);
    rig_destroy(self);
}

static void rig_enqueue(rig *self, request *call) {
    STAILQ_INSERT_TAIL(&self->requests, call, in_rig);
    if (!self->unstarted) self->unstarted = call;
    rig_advance(self);
}

void dispatch_resume(session *client) {
    for (rig *first;
         (first = STAILQ_FIRST(&client->waiting_rigs)) && request_may_start(first->unstarted);) {
        STAILQ_REMOVE_HEAD(&client->waiting_rigs, in_waiting);
        first->is_waiting = false;
        rig_advance(first);
    }
}

// From the back, since each may leave the table.
void dispatch_end_rigs(session *client) {
    for (size_t i = client->rigs.count; i-- > 0;) {
        rig *each = client->rigs.items[i];
        rig_end(each);
        rig_advance(each);
    }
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

static void after_work_without_rig(request *call) {
    call->client->is_paused = false;
    request_finish(call);
}

// With no rig's queue to keep the order, the session's later messages wait for it.
static void run_without_rig(request *call) {
    session *client = call->client;
    if (!has_failed(call) && call->stages->work) {
        client->is_paused = true;
        if (client->host->run_on_worker(client, call, work, after_work_without_rig)) return;
        client->is_paused = false;
        out_of_memory(&call->error);
    }
    request_finish(call);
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
        call->client->host->close(call->client, call->error.message);
        destroy(call);
        return;
    }
    // Even a refusal waits in its rig's queue, so that replies keep their order.
    if (!admit(call) && !call->client->is_trusted) call->error.code = SINEW_UNAUTHORIZED;
    if (call->target)
        rig_enqueue(call->target, call);
    else
        run_without_rig(call);
}

static bool unpack(request *call) {
    const raw_message *raw = &call->raw;
    return request_charge(call, sizeof *call + sinew_message_memory(raw->items)) &&
           sinew_message_unpack(&call->message, raw->bytes, raw->size, raw->items, &call->error);
}

static void unpack_on_worker(request *call) { run_timed(call, unpack); }

static void after_unpacking(request *call) {
    call->client->is_paused = false;
    call->client->host->wake(call->client);
    route(call);
}

void dispatch_accept(session *client, const raw_message *raw) {
    request *call = calloc(1, sizeof *call);
    if (!call) {
        client->host->close(client, "out of memory");
        return;
    }
    call->client = client;
    call->owner = client->owner;
    call->arrived_ns = platform_now_ns();
    call->raw = *raw;
    block_hold(raw->holder);
    call->weight = weight_of(call, sizeof *call + raw->size + sinew_message_memory(raw->items));
    client->request_count++;
    client->request_weight += call->weight;
    call->owner->figures.queued++;
    if (raw->items > SLOW_TO_UNPACK_ITEMS) {
        client->is_paused = true;
        if (client->host->run_on_worker(client, call, unpack_on_worker, after_unpacking)) return;
        client->is_paused = false;
    }
    unpack(call);
    route(call);
}
