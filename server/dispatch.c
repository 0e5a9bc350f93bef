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
    if (call->target) rig_release(call->target);
    for (uint32_t i = 0; i < call->crowd.count; i++) rig_release(call->crowd.jobs[i].target);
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

// Stages, once a request's turn has come

static void lane_advance(lane *self);

static bool needs_worker(const request *call) {
    const handler *stages = call->stages;
    return stages->work &&
           ((stages->is_exclusive && !stages->works_briefly) || request_is_large(call));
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
    if (!call->stages->is_exclusive) call->queue->holder = NULL;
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
    lane_advance(call->queue);
}

// What it names may have failed to be made, or have been destroyed, since it arrived.
static bool check_owners(request *call) {
    if (call->place && !call->place->is_ready && call->method != sinew_method_world_create)
        return world_refuse_id(call->place->id, &call->error);
    if (call->target && !call->target->is_ready && call->method != sinew_method_create)
        return rig_refuse_id(call->target->id, &call->error);
    return true;
}

static void request_start(request *call) {
    assert(!call->queue->holder && !call->is_done);
    call->queue->holder = call;
    if (call->client->is_closed)
        sinew_fail(&call->error, SINEW_NOT_FOUND, "the connection has closed");
    else if (!has_failed(call))
        check_owners(call);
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
    lane_advance(call->queue);
}

// Each lane

static void finish_done_requests(lane *self) {
    for (request *first; (first = STAILQ_FIRST(&self->requests)) && first->is_done;) {
        STAILQ_REMOVE_HEAD(&self->requests, in_lane);
        if (self->holder == first) self->holder = NULL;
        if (first->method == sinew_method_create && first->target && has_failed(first))
            rig_end(first->target);
        request_finish(first);
    }
}

static bool start_next_request(lane *self) {
    request *next = self->unstarted;
    if (!next || self->holder || self->is_waiting) return false;
    if (next->stages->is_exclusive && next != STAILQ_FIRST(&self->requests)) return false;
    if (!request_may_start(next)) {
        self->is_waiting = true;
        STAILQ_INSERT_TAIL(&self->client->waiting_lanes, self, in_waiting);
        return false;
    }
    self->unstarted = STAILQ_NEXT(next, in_lane);
    request_start(next);
    return true;
}

static void free_rig(rig *unused) {
    if (unused->has_large_scratch) scheduler_shrink(unused->client->owner->simulation);
    rig_destroy(unused);
}

// A state may leave its world only while none of the world's requests runs.
static void free_unused_rigs(world *place) {
    if (place->queue.unstarted != STAILQ_FIRST(&place->queue.requests)) return;
    for (rig *first; (first = STAILQ_FIRST(&place->unused));) {
        STAILQ_REMOVE_HEAD(&place->unused, in_round);
        free_rig(first);
    }
}

// It may free the lane's owner.
static void lane_advance(lane *self) {
    do {
        finish_done_requests(self);
        if (self->of_world) free_unused_rigs(self->of_world);
    } while (start_next_request(self));
    if (!STAILQ_EMPTY(&self->requests)) return;
    if (self->of_rig && self->of_rig->is_ended)
        free_rig(self->of_rig);
    else if (self->of_world && (self->of_world->is_abandoned || !self->of_world->is_ready))
        world_destroy(self->of_world);
}

static void lane_enqueue(lane *self, request *call) {
    call->queue = self;
    STAILQ_INSERT_TAIL(&self->requests, call, in_lane);
    if (!self->unstarted) self->unstarted = call;
    lane_advance(self);
}

void dispatch_resume(session *client) {
    for (lane *first;
         (first = STAILQ_FIRST(&client->waiting_lanes)) && request_may_start(first->unstarted);) {
        STAILQ_REMOVE_HEAD(&client->waiting_lanes, in_waiting);
        first->is_waiting = false;
        lane_advance(first);
    }
}

// From the back, since each may leave its table.
void dispatch_end_rigs(session *client) {
    for (size_t i = client->rigs.count; i-- > 0;) {
        rig *each = client->rigs.items[i];
        rig_end(each);
        if (!each->place) lane_advance(&each->own);
    }
    for (size_t i = client->worlds.count; i-- > 0;) {
        world *each = client->worlds.items[i];
        each->is_abandoned = true;
        lane_advance(&each->queue);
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
    rig *found = id_table_find(&call->client->rigs, id);
    // An ended rig that no request holds is only waiting to be freed.
    if (found && (!found->is_ended || found->request_count > 0)) rig_hold(call->target = found);
    return (call->target && !call->target->is_ended) || rig_refuse_id(id, &call->error);
}

static bool find_place(request *call) {
    const sinew_value *value = sinew_get(call->params, "world");
    int64_t id;
    if (!value) return true;
    if (!sinew_as_integer(value, &id))
        return sinew_refuse(&call->error, SINEW_AT_KEY(NULL, "world"), value,
                            "the number that world.create gave");
    call->place = id_table_find(&call->client->worlds, id);
    return call->place || world_refuse_id(id, &call->error);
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
    if (call->stages->names_world && !find_place(call)) return false;
    if (!sinew_check_params(call->method, call->params, &call->error)) return false;
    if (call->reply.failed) return out_of_memory(&call->error);
    return !call->stages->accept || call->stages->accept(call);
}

static void after_work_without_lane(request *call) {
    call->client->is_paused = false;
    request_finish(call);
}

// With no lane to keep the order, the session's later messages wait for it.
static void run_without_lane(request *call) {
    session *client = call->client;
    if (!has_failed(call) && call->stages->work) {
        client->is_paused = true;
        if (client->host->run_on_worker(client, call, work, after_work_without_lane)) return;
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
    // Even a refusal waits in its lane, so that replies keep their order.
    if (!admit(call) && !call->client->is_trusted) call->error.code = SINEW_UNAUTHORIZED;
    if (call->target)
        lane_enqueue(rig_lane(call->target), call);
    else if (call->place)
        lane_enqueue(&call->place->queue, call);
    else
        run_without_lane(call);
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
