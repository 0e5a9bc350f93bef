#include "crowd.h"

#include "character.h"

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <uv.h>

// Characters start this many frames apart, so that no two neighbours do the same work.
enum { PHASE_STRIDE = 37 };

typedef struct {
    sinew_remote *rig;
    uint32_t next_frame;
} actor;

typedef struct {
    actor *owner;
    double sent;
} flight;

typedef struct {
    crowd *group;
    uv_thread_t thread;
    bool started;
    sinew_client *client;
    actor *actors;
    flight *flights;
    sinew_transform *poses,
        *transforms; // shared by its characters, since nothing reads the results
    tally counts;
    sinew_error error;
} player;

struct crowd {
    workload work;
    schedule times;
    character *model;
    player *players;
    atomic_bool failed; // stops the other clients too
};

static bool send_step(player *self, flight *step) {
    const crowd *group = self->group;
    const sinew_frames frames = {.dt = 1.0 / REFERENCE_FPS,
                                 .frame_count = group->work.batch,
                                 .pose = self->poses,
                                 .transforms = self->transforms};
    character_advance(group->model, self->poses, step->owner->next_frame, frames.frame_count);
    step->owner->next_frame += frames.frame_count;
    step->sent = timing_now();
    return !group->failed && sinew_remote_submit(step->owner->rig, &frames, step, &self->error);
}

static flight *receive_step(player *self) {
    sinew_event event;
    if (!sinew_client_poll(self->client, -1, &event, &self->error)) return NULL;
    if (!event.error) return event.user;
    self->error = *event.error;
    return NULL;
}

static void play_flat_out(player *self) {
    const crowd *group = self->group;
    size_t flying = (size_t)group->work.characters * group->work.in_flight;
    for (size_t i = 0; i < flying; i++)
        if (!send_step(self, &self->flights[i])) return;
    for (flight *step; flying > 0 && (step = receive_step(self));) {
        double now = timing_now();
        if (now >= group->times.end) {
            flying--;
            continue;
        }
        if (now >= group->times.start) {
            self->counts.frames += group->work.batch;
            histogram_add(&self->counts.round_trip, now - step->sent);
        }
        if (!send_step(self, step)) return;
    }
}

static bool play_tick(player *self, double due, double period, bool measured) {
    const workload *work = &self->group->work;
    timing_sleep_until(due);
    for (uint32_t i = 0; i < work->characters; i++)
        if (!send_step(self, &self->flights[i])) return false;
    for (uint32_t i = 0; i < work->characters; i++) {
        const flight *step = receive_step(self);
        if (!step) return false;
        if (!measured) continue;
        double now = timing_now();
        self->counts.frames += work->batch;
        if (now - due > period) self->counts.missed += work->batch;
        histogram_add(&self->counts.latency, now - due);
        histogram_add(&self->counts.round_trip, now - step->sent);
    }
    return true;
}

// The due times never slip, so a stall counts against every frame that it delays.
static void play_paced(player *self) {
    const workload *work = &self->group->work;
    const schedule times = self->group->times;
    double period = work->batch / work->fps;
    for (double due = times.begin; due + period < times.start;) {
        if (!play_tick(self, due, period, false)) return;
        due = fmax(due + period, timing_now());
    }
    uint64_t ticks = (uint64_t)ceil((times.end - times.start) / period - 1e-6);
    for (uint64_t tick = 0; tick < ticks; tick++) {
        if (timing_now() > times.end + period) {
            self->counts.missed += (ticks - tick) * work->characters * work->batch;
            return;
        }
        if (!play_tick(self, times.start + (double)tick * period, period, true)) return;
        if (work->stop_at_miss && self->counts.missed > 0) return;
    }
}

static void play(void *context) {
    player *self = context;
    (self->group->work.fps > 0 ? play_paced : play_flat_out)(self);
    if (self->error.code != SINEW_OK) self->group->failed = true;
}

static bool prepare(player *self, const sinew_client_options *connection, uint32_t first_actor) {
    const crowd *group = self->group;
    const workload *work = &group->work;
    self->client = sinew_client_open(connection, &self->error);
    if (!self->client) return false;
    self->actors = bench_allocate(work->characters, sizeof *self->actors);
    for (uint32_t i = 0; i < work->characters; i++) {
        self->actors[i].next_frame = (first_actor + i) * PHASE_STRIDE % REFERENCE_PERIOD_FRAMES;
        self->actors[i].rig = character_create(group->model, self->client, NULL, &self->error);
        if (!self->actors[i].rig) return false;
    }
    size_t flight_count = (size_t)work->characters * work->in_flight;
    self->flights = bench_allocate(flight_count, sizeof *self->flights);
    for (size_t i = 0; i < flight_count; i++)
        self->flights[i].owner = &self->actors[i % work->characters];
    self->poses = character_poses(group->model, work->batch);
    self->transforms = bench_allocate(work->batch, REFERENCE_SIMULATED * sizeof(sinew_transform));
    return true;
}

crowd *crowd_gather(const workload *work, const sinew_client_options *connection,
                    sinew_error *error) {
    crowd *group = bench_allocate(1, sizeof *group);
    group->work = *work;
    group->model = character_build(work->motion, work->root_only);
    group->players = bench_allocate(work->clients, sizeof *group->players);
    for (uint32_t i = 0; i < work->clients; i++) {
        group->players[i].group = group;
        if (prepare(&group->players[i], connection, i * work->characters)) continue;
        crowd_finish(group, &(tally){0}, error);
        return NULL;
    }
    return group;
}

void crowd_start(crowd *group, schedule times) {
    group->times = times;
    for (player *self = group->players; self < group->players + group->work.clients; self++) {
        int status = uv_thread_create(&self->thread, play, self);
        self->started = status == 0;
        if (!self->started)
            sinew_fail(&self->error, SINEW_INTERNAL, "cannot start a thread: %s",
                       uv_strerror(status));
    }
}

void crowd_wait(const crowd *group, double time) {
    while (!group->failed && timing_now() < time)
        timing_sleep_until(fmin(time, timing_now() + 0.2));
}

bool crowd_finish(crowd *group, tally *sum, sinew_error *error) {
    bool played = true;
    player *end = group->players + group->work.clients;
    for (player *self = group->players; self < end; self++)
        if (self->started) uv_thread_join(&self->thread);
    for (player *self = group->players; self < end; self++) {
        if (played && self->error.code != SINEW_OK) {
            played = false;
            if (error) *error = self->error;
        }
        sum->frames += self->counts.frames;
        sum->missed += self->counts.missed;
        histogram_merge(&sum->latency, &self->counts.latency);
        histogram_merge(&sum->round_trip, &self->counts.round_trip);
        sinew_client_close(self->client);
        free(self->actors);
        free(self->flights);
        free(self->poses);
        free(self->transforms);
    }
    character_destroy(group->model);
    free(group->players);
    free(group);
    return played;
}
