// The daemon's methods for one page. It is their host and their scheduler, and runs each request to
// its end before it returns.
#include "clients/web/wasm/system.h"
#include "protocol/describe.h"
#include "protocol/scanner.h"
#include "server/dispatch.h"
#include "server/scheduler.h"
#include "server/subscription.h"
#include "server/world_frames.h"

#include <assert.h>
#include <math.h>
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

static bool prepare(rig *target, const sinew_step *frames, sinew_error *error) {
    return sinew_step_check(target->current.compiled, frames, error) &&
           metered_team_prepare(&simulation.solver, target, error);
}

static void run_simulation(request *call) {
    sinew_step *frames = &call->step.frames;
    if (!call->target) {
        while (!world_run_frames(call, &simulation.solver, INFINITY)) continue;
        return;
    }
    if (frames->frame_count > 0) {
        if (!prepare(call->target, frames, &call->error)) return;
        sinew_team_step(simulation.solver.team, &frames, 1);
        owner.figures.frames += frames->frame_count;
    }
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
    STAILQ_INIT(&client.waiting_lanes);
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

// Frames with no message. Each is staged, and then all run.

// As FrameBuffers lays it out. The result follows the pose.
typedef struct {
    double origin[3], seconds;
    sinew_transform pose[];
} page_frame;

static struct {
    sinew_step *steps, **pointers;
    uint32_t count, capacity;
    bool is_refused;
} staged;

static bool make_room(void) {
    if (staged.count < staged.capacity) return true;
    size_t capacity = 2 * staged.capacity + 1;
    sinew_step *steps = realloc(staged.steps, capacity * (sizeof *steps + sizeof(sinew_step *)));
    if (!steps) return false;
    staged.steps = steps;
    staged.pointers = (sinew_step **)(steps + capacity);
    staged.capacity = (uint32_t)capacity;
    return true;
}

static bool stage(rig *target, page_frame *frame) {
    if (!target || !(frame->seconds >= 0 && frame->seconds <= 1) || !make_room()) return false;
    sinew_step *step = &staged.steps[staged.count++];
    *step = (sinew_step){.state = target->state,
                         .dt = (float)frame->seconds,
                         .frame_count = 1,
                         .pose = frame->pose,
                         .transforms =
                             frame->pose + sinew_rig_describe(target->current.compiled)->pose_count,
                         .origin_count = 1,
                         .origins = frame->origin};
    return prepare(target, step, NULL);
}

PAGE_EXPORT(page_stage) void page_stage(uint32_t rig_id, page_frame *frame) {
    staged.is_refused |= !stage(id_table_find(&client.rigs, rig_id), frame);
}

// As rig.step, or with a world's id as world.step. False, with nothing changed, if that would
// refuse.
PAGE_EXPORT(page_run) bool page_run(uint32_t world_id) {
    world *place = id_table_find(&client.worlds, world_id);
    uint32_t count = staged.count;
    bool is_refused = staged.is_refused;
    staged.count = staged.is_refused = 0;
    if (is_refused) return false;
    for (uint32_t i = 0; i < count; i++) staged.pointers[i] = &staged.steps[i];
    sinew_team *team = simulation.solver.team;
    if (!place)
        sinew_team_step(team, staged.pointers, count);
    else if (!sinew_world_step(team, place->scenery, staged.pointers, count, NULL))
        return false;
    owner.figures.frames += count;
    return true;
}
