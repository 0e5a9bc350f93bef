#include "server/scheduler.h"

#include "server/world_frames.h"
#include "solver/base/minmax.h"
#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <uv.h>

enum {
    MAX_ROUND = 8192,                 // rigs
    ROUND_NS = 1000000,               // of each thread's time
    MAX_HELD_NS = 500000,             // that a reply waits for its rig's next frames
    PARALLEL_CHECK_BYTES = 512 << 10, // less is checked faster than the team wakes
    FIRST_SLICE = 2,                  // frames of a batch
    SLICE_GROWTH = 7,                 // times the frames done
};

// Guesses, for sizing a round before there are measurements.
static const double bone_seconds = 250e-9;
static const double checked_byte_seconds = 0.2e-9;

struct scheduler {
    server *owner;
    sinew_simd simd;
    uv_thread_t thread;

    uv_mutex_t lock;
    uv_cond_t has_submitted;
    request_queue submitted;
    bool should_stop, should_shrink;

    // The thread's own. A rig with jobs is in one of the two queues, or in the round.
    metered_team solver;
    rig_queue singles, batches;
    request_queue crowds; // each a world.step
    request_queue finished;
    uint64_t first_finished_ns;
    bool is_awaited;       // a client may be doing nothing but wait for one of `finished`
    double parallelism;    // of the last batch round: work over elapsed time
    uint64_t left_team_ns; // the thread's CPU time when the team last returned

    uint32_t round_count;
    request *round[MAX_ROUND];
    sinew_step *steps[MAX_ROUND];
};

bool scheduler_admit(scheduler *self, rig *target, const sinew_rig *compiled, sinew_error *error) {
    return metered_team_admit(&self->solver, target, compiled, error);
}

static void finish(scheduler *self, request *call) {
    if (STAILQ_EMPTY(&self->finished)) self->first_finished_ns = platform_now_ns();
    STAILQ_INSERT_TAIL(&self->finished, call, in_transit);
}

static void finish_first_job(scheduler *self, rig *target) {
    request *call = STAILQ_FIRST(&target->jobs);
    STAILQ_REMOVE_HEAD(&target->jobs, in_transit);
    finish(self, call);
    self->is_awaited |= STAILQ_EMPTY(&target->jobs);
}

// Ends the rig's jobs up to the first that has frames left, and queues the rig for a round.
static void advance_jobs(scheduler *self, rig *target) {
    for (request *call; (call = STAILQ_FIRST(&target->jobs)); finish_first_job(self, target)) {
        const sinew_step *frames = &call->step.frames;
        if (call->client->is_closed)
            sinew_fail(&call->error, SINEW_NOT_FOUND, "the connection has closed");
        if (call->error.code != SINEW_OK) continue;
        if (frames->done < frames->frame_count) {
            rig_queue *queue = frames->frame_count == 1 ? &self->singles : &self->batches;
            STAILQ_INSERT_TAIL(queue, target, in_round);
            return;
        }
        call->stages->simulate(call);
    }
}

// Once a request is back, its reactor may free the rig, so nothing here may point to an idle one.
static void return_finished(scheduler *self) {
    request_queue run = STAILQ_HEAD_INITIALIZER(run);
    for (request *call; (call = STAILQ_FIRST(&self->finished));) {
        STAILQ_REMOVE_HEAD(&self->finished, in_transit);
        STAILQ_INSERT_TAIL(&run, call, in_transit);
        const request *next = STAILQ_FIRST(&self->finished);
        if (!next || next->client->home != call->client->home)
            call->client->host->take_back(call->client, &run);
    }
    self->is_awaited = false;
}

static bool has_work(const scheduler *self) {
    return !STAILQ_EMPTY(&self->singles) || !STAILQ_EMPTY(&self->batches) ||
           !STAILQ_EMPTY(&self->crowds);
}

// Sleeps while there is nothing to do. False when it is time to stop.
static bool take_submitted(scheduler *self) {
    request_queue arrived = STAILQ_HEAD_INITIALIZER(arrived);
    bool may_sleep = !has_work(self) && STAILQ_EMPTY(&self->finished);
    uv_mutex_lock(&self->lock);
    while (may_sleep && STAILQ_EMPTY(&self->submitted) && !self->should_stop &&
           !self->should_shrink)
        uv_cond_wait(&self->has_submitted, &self->lock);
    STAILQ_CONCAT(&arrived, &self->submitted);
    bool goes_on = !self->should_stop;
    bool shrinks = self->should_shrink;
    self->should_shrink = false;
    uv_mutex_unlock(&self->lock);
    if (shrinks) metered_team_shrink(&self->solver);
    for (request *call; (call = STAILQ_FIRST(&arrived));) {
        STAILQ_REMOVE_HEAD(&arrived, in_transit);
        if (!call->target) {
            STAILQ_INSERT_TAIL(&self->crowds, call, in_transit);
            continue;
        }
        bool was_idle = STAILQ_EMPTY(&call->target->jobs);
        STAILQ_INSERT_TAIL(&call->target->jobs, call, in_transit);
        if (was_idle) advance_jobs(self, call->target);
    }
    return goes_on;
}

static double frame_seconds(const rig *target) {
    if (target->frame_seconds > 0) return target->frame_seconds;
    return bone_seconds * (1 + sinew_rig_describe(target->current.compiled)->output_count);
}

// Takes rigs from the front until one frame of each fills a round. Returns that work, in seconds.
static double choose_round(scheduler *self, rig_queue *queue, size_t *unchecked_bytes) {
    size_t threads = self->owner->flags.threads;
    double seconds = 0;
    self->round_count = 0;
    for (rig *target; (target = STAILQ_FIRST(queue)) && self->round_count < MAX_ROUND;) {
        double planned = seconds + checked_byte_seconds * (double)*unchecked_bytes;
        if (self->round_count >= threads && planned >= ROUND_NS * 1e-9 * (double)threads) break;
        STAILQ_REMOVE_HEAD(queue, in_round);
        request *call = STAILQ_FIRST(&target->jobs);
        self->round[self->round_count++] = call;
        seconds += frame_seconds(target);
        if (!call->step.is_checked) *unchecked_bytes += call->raw.size;
    }
    return seconds;
}

// The CPU time between calls to the team is the serial share of a round.
static void enter_team(scheduler *self) {
    self->owner->figures.scheduler_ns += platform_thread_cpu_ns() - self->left_team_ns;
}

static void leave_team(scheduler *self) { self->left_team_ns = platform_thread_cpu_ns(); }

static void check_step(void *context, uint32_t index) {
    request *call = ((scheduler *)context)->round[index];
    if (call->step.is_checked) return;
    call->step.is_checked =
        sinew_step_check(call->target->current.compiled, &call->step.frames, &call->error);
}

static void check_round(scheduler *self, size_t unchecked_bytes) {
    if (unchecked_bytes < PARALLEL_CHECK_BYTES) {
        for (uint32_t i = 0; i < self->round_count; i++) check_step(self, i);
        return;
    }
    enter_team(self);
    sinew_team_for(self->solver.team, self->round_count, check_step, self);
    leave_team(self);
}

// A batch's slices start short, since its frames may cost far more than the rig's last ones did.
static uint32_t slice_round(scheduler *self, double frame_work) {
    double frames_that_fit = ROUND_NS * 1e-9 * self->parallelism / frame_work;
    uint32_t count = 0;
    for (uint32_t i = 0; i < self->round_count; i++) {
        request *call = self->round[i];
        if (!call->step.is_checked ||
            !metered_team_prepare(&self->solver, call->target, &call->error))
            continue;
        sinew_step *frames = &call->step.frames;
        double most = MIN(FIRST_SLICE + SLICE_GROWTH * (double)frames->done,
                          (double)(frames->frame_count - frames->done));
        frames->slice = (uint32_t)MAX(1, MIN(frames_that_fit, most));
        assert(frames->slice <= frames->frame_count - frames->done);
        frames->seconds = 0;
        self->steps[count++] = frames;
    }
    return count;
}

// Returns the work done, in seconds.
static double end_round(scheduler *self) {
    double seconds = 0;
    uint64_t frame_count = 0;
    for (uint32_t i = 0; i < self->round_count; i++) {
        const request *call = self->round[i];
        const sinew_step *frames = &call->step.frames;
        if (call->error.code == SINEW_OK) {
            call->target->frame_seconds = frames->seconds / frames->slice;
            seconds += frames->seconds;
            frame_count += frames->slice;
        }
        advance_jobs(self, call->target);
    }
    self->owner->figures.frames += frame_count;
    return seconds;
}

static void run_round(scheduler *self, rig_queue *queue) {
    size_t unchecked_bytes = 0;
    double frame_work = choose_round(self, queue, &unchecked_bytes);
    check_round(self, unchecked_bytes);
    uint32_t count = slice_round(self, frame_work);
    enter_team(self);
    uint64_t before = platform_now_ns();
    if (count > 0) sinew_team_step(self->solver.team, self->steps, count);
    uint64_t elapsed = platform_now_ns() - before + 1;
    leave_team(self);
    double parallelism = end_round(self) * 1e9 / (double)elapsed;
    if (queue == &self->batches) self->parallelism = MAX(1, parallelism);
}

// Frames that one rig sent ahead follow each other at once, and go back several at a time.
static void run_singles(scheduler *self) {
    uint64_t start = platform_now_ns();
    for (uint64_t now = start; !STAILQ_EMPTY(&self->singles) && now - start < ROUND_NS;) {
        run_round(self, &self->singles);
        now = platform_now_ns();
        if (self->is_awaited || now - self->first_finished_ns > MAX_HELD_NS) return_finished(self);
        if (!STAILQ_EMPTY(&self->singles)) take_submitted(self);
    }
}

// A slice of each world's step, for about a round's time.
static void run_crowds(scheduler *self) {
    request_queue unfinished = STAILQ_HEAD_INITIALIZER(unfinished);
    uint64_t start = platform_now_ns();
    for (request *call;
         (call = STAILQ_FIRST(&self->crowds)) && platform_now_ns() - start < ROUND_NS;) {
        STAILQ_REMOVE_HEAD(&self->crowds, in_transit);
        if (call->client->is_closed)
            sinew_fail(&call->error, SINEW_NOT_FOUND, "the connection has closed");
        enter_team(self);
        bool has_ended =
            call->error.code != SINEW_OK || world_run_frames(call, &self->solver, ROUND_NS * 1e-9);
        leave_team(self);
        if (has_ended)
            finish(self, call);
        else
            STAILQ_INSERT_TAIL(&unfinished, call, in_transit);
    }
    STAILQ_CONCAT(&self->crowds, &unfinished);
}

static void do_nothing(void *context, uint32_t index) { (void)context, (void)index; }

static void run(void *context) {
    scheduler *self = context;
    platform_name_thread("sinewd-solver");
    // OpenMP ends the process if it cannot start a thread, so that must not wait until memory is
    // short.
    sinew_team_for(self->solver.team, (uint32_t)self->owner->flags.threads, do_nothing, NULL);
    while (take_submitted(self)) {
        run_singles(self);
        return_finished(self);
        run_crowds(self);
        return_finished(self);
        if (!STAILQ_EMPTY(&self->batches)) run_round(self, &self->batches);
        return_finished(self);
    }
}

static void destroy(scheduler *self) {
    metered_team_stop(&self->solver);
    uv_cond_destroy(&self->has_submitted);
    uv_mutex_destroy(&self->lock);
    free(self);
}

scheduler *scheduler_start(server *owner, sinew_error *error) {
    scheduler *self = calloc(1, sizeof *self);
    if (!self) {
        out_of_memory(error);
        return NULL;
    }
    self->owner = owner;
    self->parallelism = 1;
    uv_mutex_init(&self->lock);
    uv_cond_init(&self->has_submitted);
    STAILQ_INIT(&self->submitted);
    STAILQ_INIT(&self->singles);
    STAILQ_INIT(&self->batches);
    STAILQ_INIT(&self->crowds);
    STAILQ_INIT(&self->finished);
    if (metered_team_start(&self->solver, owner, error)) {
        self->simd = sinew_team_simd(self->solver.team);
        int failure = uv_thread_create(&self->thread, run, self);
        if (failure == 0) return self;
        sinew_fail(error, SINEW_INTERNAL, "cannot start the simulation: %s", uv_strerror(failure));
    }
    destroy(self);
    return NULL;
}

void scheduler_stop(scheduler *self) {
    if (!self) return;
    uv_mutex_lock(&self->lock);
    self->should_stop = true;
    uv_mutex_unlock(&self->lock);
    uv_cond_signal(&self->has_submitted);
    uv_thread_join(&self->thread);
    assert(!has_work(self) && STAILQ_EMPTY(&self->submitted));
    destroy(self);
}

void scheduler_submit(scheduler *self, request_queue *requests) {
    uv_mutex_lock(&self->lock);
    STAILQ_CONCAT(&self->submitted, requests);
    uv_mutex_unlock(&self->lock);
    uv_cond_signal(&self->has_submitted);
}

void scheduler_shrink(scheduler *self) {
    uv_mutex_lock(&self->lock);
    self->should_shrink = true;
    uv_mutex_unlock(&self->lock);
    uv_cond_signal(&self->has_submitted);
}

sinew_simd scheduler_simd(const scheduler *self) { return self->simd; }
