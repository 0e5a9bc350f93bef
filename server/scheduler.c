#include "server/scheduler.h"

#include "server/crew.h"
#include "server/net/connection.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
    MAX_ROUND = 8192,                 // rigs
    ROUND_NS = 1000000,               // of each thread's time
    MAX_HELD_NS = 500000,             // that a reply waits for its rig's next frames
    PARALLEL_CHECK_BYTES = 512 << 10, // less is checked faster than the team wakes
};

// Guesses, for sizing a round before there are measurements.
static const double bone_seconds = 250e-9;
static const double checked_byte_seconds = 0.2e-9;

struct scheduler {
    server *owner;
    sinew_simd simd;
    pthread_t thread;

    pthread_mutex_t lock;
    pthread_cond_t has_mail;
    request_queue submitted;
    bool should_stop, should_shrink;

    // The thread's own. A rig with jobs is in one of the two queues, or in the round.
    crew solvers;
    rig_queue singles, batches;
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
    return crew_admit(&self->solvers, target, compiled, error);
}

static void finish_first_job(scheduler *self, rig *target) {
    request *call = STAILQ_FIRST(&target->jobs);
    STAILQ_REMOVE_HEAD(&target->jobs, in_transit);
    if (STAILQ_EMPTY(&self->finished)) self->first_finished_ns = uv_hrtime();
    STAILQ_INSERT_TAIL(&self->finished, call, in_transit);
    self->is_awaited |= STAILQ_EMPTY(&target->jobs);
}

// Ends the rig's jobs up to the first that has frames left, and queues the rig for a round.
static void settle(scheduler *self, rig *target) {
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
            reactor_return(call->client->home, &run);
    }
    self->is_awaited = false;
}

static bool has_work(const scheduler *self) {
    return !STAILQ_EMPTY(&self->singles) || !STAILQ_EMPTY(&self->batches);
}

// Sleeps while there is nothing to do. False when it is time to stop.
static bool take_mail(scheduler *self) {
    request_queue mail = STAILQ_HEAD_INITIALIZER(mail);
    bool may_sleep = !has_work(self) && STAILQ_EMPTY(&self->finished);
    pthread_mutex_lock(&self->lock);
    while (may_sleep && STAILQ_EMPTY(&self->submitted) && !self->should_stop &&
           !self->should_shrink)
        pthread_cond_wait(&self->has_mail, &self->lock);
    STAILQ_CONCAT(&mail, &self->submitted);
    bool goes_on = !self->should_stop;
    bool shrinks = self->should_shrink;
    self->should_shrink = false;
    pthread_mutex_unlock(&self->lock);
    if (shrinks) crew_shrink(&self->solvers);
    for (request *call; (call = STAILQ_FIRST(&mail));) {
        STAILQ_REMOVE_HEAD(&mail, in_transit);
        bool was_idle = STAILQ_EMPTY(&call->target->jobs);
        STAILQ_INSERT_TAIL(&call->target->jobs, call, in_transit);
        if (was_idle) settle(self, call->target);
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
    self->owner->figures.scheduler_ns += stats_cpu_ns(CLOCK_THREAD_CPUTIME_ID) - self->left_team_ns;
}

static void leave_team(scheduler *self) {
    self->left_team_ns = stats_cpu_ns(CLOCK_THREAD_CPUTIME_ID);
}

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
    sinew_team_for(self->solvers.team, self->round_count, check_step, self);
    leave_team(self);
}

// A batch's slices start short, since its frames may cost far more than the rig's last ones did.
static uint32_t slice_round(scheduler *self, double frame_work) {
    double frames_that_fit = ROUND_NS * 1e-9 * self->parallelism / frame_work;
    uint32_t count = 0;
    for (uint32_t i = 0; i < self->round_count; i++) {
        request *call = self->round[i];
        if (!call->step.is_checked || !crew_prepare(&self->solvers, call->target, &call->error))
            continue;
        sinew_step *frames = &call->step.frames;
        double most = MIN(2 + 7.0 * frames->done, (double)(frames->frame_count - frames->done));
        frames->slice = (uint32_t)MAX(1, MIN(frames_that_fit, most));
        frames->seconds = 0;
        self->steps[count++] = frames;
    }
    return count;
}

// Returns the work done, in seconds.
static double settle_round(scheduler *self) {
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
        settle(self, call->target);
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
    uint64_t before = uv_hrtime();
    if (count > 0) sinew_team_step(self->solvers.team, self->steps, count);
    uint64_t elapsed = uv_hrtime() - before + 1;
    leave_team(self);
    double parallelism = settle_round(self) * 1e9 / (double)elapsed;
    if (queue == &self->batches) self->parallelism = MAX(1, parallelism);
}

// Frames that one rig sent ahead follow each other at once, and go back several at a time.
static void run_singles(scheduler *self) {
    uint64_t start = uv_hrtime();
    for (uint64_t now = start; !STAILQ_EMPTY(&self->singles) && now - start < ROUND_NS;) {
        run_round(self, &self->singles);
        now = uv_hrtime();
        if (self->is_awaited || now - self->first_finished_ns > MAX_HELD_NS) return_finished(self);
        if (!STAILQ_EMPTY(&self->singles)) take_mail(self);
    }
}

static void do_nothing(void *context, uint32_t index) { (void)context, (void)index; }

static void *run(void *context) {
    scheduler *self = context;
    pthread_setname_np(pthread_self(), "sinewd-solver");
    // OpenMP ends the process if it cannot start a thread, so that must not wait until memory is
    // short.
    sinew_team_for(self->solvers.team, (uint32_t)self->owner->flags.threads, do_nothing, NULL);
    while (take_mail(self)) {
        run_singles(self);
        return_finished(self);
        if (!STAILQ_EMPTY(&self->batches)) run_round(self, &self->batches);
        return_finished(self);
    }
    return NULL;
}

scheduler *scheduler_start(server *owner, sinew_error *error) {
    scheduler *self = calloc(1, sizeof *self);
    if (!self) {
        out_of_memory(error);
        return NULL;
    }
    self->owner = owner;
    self->parallelism = 1;
    pthread_mutex_init(&self->lock, NULL);
    pthread_cond_init(&self->has_mail, NULL);
    STAILQ_INIT(&self->submitted);
    STAILQ_INIT(&self->singles);
    STAILQ_INIT(&self->batches);
    STAILQ_INIT(&self->finished);
    if (crew_start(&self->solvers, owner, error)) {
        self->simd = sinew_team_simd(self->solvers.team);
        int failure = pthread_create(&self->thread, NULL, run, self);
        if (failure == 0) return self;
        sinew_fail(error, SINEW_INTERNAL, "cannot start the simulation: %s", strerror(failure));
    }
    crew_stop(&self->solvers);
    free(self);
    return NULL;
}

void scheduler_stop(scheduler *self) {
    if (!self) return;
    pthread_mutex_lock(&self->lock);
    self->should_stop = true;
    pthread_mutex_unlock(&self->lock);
    pthread_cond_signal(&self->has_mail);
    pthread_join(self->thread, NULL);
    crew_stop(&self->solvers);
    free(self);
}

void scheduler_submit(scheduler *self, request_queue *requests) {
    pthread_mutex_lock(&self->lock);
    STAILQ_CONCAT(&self->submitted, requests);
    pthread_mutex_unlock(&self->lock);
    pthread_cond_signal(&self->has_mail);
}

void scheduler_shrink(scheduler *self) {
    pthread_mutex_lock(&self->lock);
    self->should_shrink = true;
    pthread_mutex_unlock(&self->lock);
    pthread_cond_signal(&self->has_mail);
}

sinew_simd scheduler_simd(const scheduler *self) { return self->simd; }
