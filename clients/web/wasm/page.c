// The daemon's methods for one page. It is their host and their scheduler, and runs each request to
// its end before it returns.
#include "clients/web/wasm/system.h"
#include "protocol/describe.h"
#include "protocol/scanner.h"
#include "server/dispatch.h"
#include "server/metered_team.h"
#include "server/scheduler.h"
#include "server/subscription.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

// Of the 2 GiB that the module can address.
enum { MEMORY_BYTES = 1536 << 20, MESSAGE_BYTES = 512 << 20 };

PAGE_IMPORT(deliver) void page_deliver(const void *message, size_t size);

struct scheduler {
    metered_team solver;
};

static server owner;
static session client;
static scheduler simulation;

// Dispatch expects a stage to end after it has returned. One request is under way at a time.
static struct {
    request *call;
    void (*work)(request *call), (*done)(request *call);
} deferred;

bool scheduler_admit(scheduler *self, rig *target, const sinew_rig *compiled, sinew_error *error) {
    return metered_team_admit(&self->solver, target, compiled, error);
}

void scheduler_shrink(scheduler *self) { metered_team_shrink(&self->solver); }

sinew_simd scheduler_simd(const scheduler *self) { return sinew_team_simd(self->solver.team); }

static bool run_frames(rig *target, sinew_step *frames, sinew_error *error) {
    if (!sinew_step_check(target->current.compiled, frames, error) ||
        !metered_team_prepare(&simulation.solver, target, error))
        return false;
    sinew_team_step(simulation.solver.team, &frames, 1);
    owner.figures.frames += frames->frame_count;
    return true;
}

static void run_simulation(request *call) {
    sinew_step *frames = &call->step.frames;
    if (frames->frame_count == 0 || run_frames(call->target, frames, &call->error))
        call->stages->simulate(call);
}

static bool defer(session *self, request *call, void (*work)(request *call),
                  void (*done)(request *call)) {
    (void)self;
    assert(!deferred.call);
    deferred.call = call;
    deferred.work = work;
    deferred.done = done;
    return true;
}

static void simulate(session *self, request *call) {
    defer(self, call, run_simulation, dispatch_simulated);
}

static void deliver(session *self, packet *message) {
    (void)self;
    if (!message) return;
    page_deliver(message->body->data, message->body->size);
    packet_destroy(message);
}

static size_t no_bytes(const session *self) {
    (void)self;
    return 0;
}

static bool has_room(const session *self) {
    (void)self;
    return true;
}

static void ignore(session *self) { (void)self; }

// The page sees that a request had no reply.
static void stay_open(session *self, const char *reason) { (void)self, (void)reason; }

static const session_host host = {.send = deliver,
                                  .unsent_bytes = no_bytes,
                                  .has_reply_room = has_room,
                                  .wake = ignore,
                                  .notify = ignore,
                                  .close = stay_open,
                                  .close_after_replies = stay_open,
                                  .run_on_worker = defer,
                                  .simulate = simulate};

PAGE_EXPORT(page_start) bool page_start(void) {
    owner.flags = (options){.threads = 1,
                            .max_message = MESSAGE_BYTES,
                            .max_depth = SINEW_DEFAULT_DEPTH,
                            .max_bones = sinew_default_limits().bones,
                            .max_triangles = sinew_default_limits().triangles,
                            .max_connections = 1,
                            .max_memory = MEMORY_BYTES,
                            .max_backlog = MESSAGE_BYTES};
    owner.account.limit = MEMORY_BYTES;
    owner.figures.connections = 1;
    owner.simulation = &simulation;
    owner.names = directory_create();
    sinew_pack_description(&owner.description);
    client = (session){.owner = &owner, .host = &host, .name = "the page", .is_trusted = true};
    STAILQ_INIT(&client.waiting_rigs);
    return owner.names && !owner.description.failed &&
           metered_team_start(&simulation.solver, &owner, NULL);
}

static bool take_message(const char *bytes, size_t size, sinew_error *error) {
    sinew_scanner scanner;
    sinew_scanner_start(&scanner, MESSAGE_BYTES, SINEW_DEFAULT_DEPTH);
    if (sinew_scan(&scanner, bytes, size, error) != SINEW_SCAN_WHOLE) return false;
    block *holder = block_create(&owner.account, size);
    if (!holder) return out_of_memory(error);
    memcpy(holder->data, bytes, size);
    dispatch_accept(&client, &(raw_message){holder, holder->data, size, scanner.items});
    block_release(holder);
    return true;
}

// Delivers the reply to one whole message, and then any notifications.
PAGE_EXPORT(page_request) void page_request(const char *bytes, size_t size) {
    sinew_error error = {0};
    uint64_t id;
    system_clock_runs = true;
    if (owner.figures.started_ns == 0) owner.figures.started_ns = platform_now_ns();
    if (!take_message(bytes, size, &error) && sinew_peek_request_id(bytes, size, &id)) {
        sinew_writer refusal = {0};
        sinew_pack_refusal(&refusal, id, &error);
        session_send_packed(&client, &refusal);
    }
    for (request *call; (call = deferred.call);) {
        deferred.call = NULL;
        deferred.work(call);
        deferred.done(call);
    }
    subscriptions_collect(&client);
    system_clock_runs = false;
}

// One frame of a rig, as FrameBuffers lays it out. The result follows the pose.
typedef struct {
    double origin[3], seconds;
    sinew_transform pose[];
} page_frame;

// rig.step with no message. False, with nothing changed, if that would refuse it.
PAGE_EXPORT(page_step) bool page_step(uint32_t id, page_frame *frame) {
    rig *target = rig_find(&client, id);
    if (!target || !(frame->seconds >= 0 && frame->seconds <= 1)) return false;
    const sinew_rig_info *info = sinew_rig_describe(target->current.compiled);
    sinew_step step = {.state = target->state,
                       .dt = (float)frame->seconds,
                       .frame_count = 1,
                       .pose = frame->pose,
                       .transforms = frame->pose + info->pose_count,
                       .origin_count = 1,
                       .origins = frame->origin};
    return run_frames(target, &step, NULL);
}
