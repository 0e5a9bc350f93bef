#include "chaos.h"

#include "modes.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MEMORY_SAMPLES = 200, MOST_COMPLAINTS = 10, SETTLE_SECONDS = 30, STACK_BYTES = 512 << 10 };

uint32_t chaos_pick(participant *self, uint32_t bound) {
    return (uint32_t)nrand48(self->random) % bound;
}

void chaos_pause(participant *self, double seconds) {
    timing_sleep_until(fmin(timing_now() + seconds * erand48(self->random), self->world->end));
}

void chaos_stage_name(uint32_t stage, char name[32]) {
    snprintf(name, 32, "chaos-%d-%u", (int)getpid(), stage);
}

bool chaos_note_failure(participant *self, const sinew_error *error) {
    chaos *world = self->world;
    if (error->code == SINEW_LIMIT_EXCEEDED)
        world->refused++;
    else if ((error->code == SINEW_IO ? world->missing++ : world->wrong++) < MOST_COMPLAINTS)
        fprintf(stderr, "client %u: %s\n", self->index, error->message);
    return false;
}

void chaos_check(participant *self, const script *play, uint32_t first, uint32_t count,
                 const sinew_transform *transforms) {
    self->world->checked++;
    if (first < SCRIPT_FRAMES && memcmp(transforms, play->expected + first * REFERENCE_SIMULATED,
                                        count * REFERENCE_SIMULATED * sizeof *transforms) == 0)
        return;
    sinew_error error;
    sinew_fail(&error, SINEW_INTERNAL, "%u frames from %u differ from the quiet run", count, first);
    chaos_note_failure(self, &error);
}

sinew_frames script_frames(const script *play, uint32_t first, uint32_t count,
                           sinew_transform *transforms) {
    return (sinew_frames){.dt = 1.0 / REFERENCE_FPS,
                          .frame_count = count,
                          .pose = play->poses + first * play->model->pose_count,
                          .transforms = transforms};
}

static script write_script(reference_settings motion, bool root_only) {
    script play = {.model = character_build(motion, root_only)};
    play.poses = character_poses(play.model, SCRIPT_FRAMES);
    play.expected = bench_allocate(SCRIPT_FRAMES, REFERENCE_SIMULATED * sizeof *play.expected);
    return play;
}

static void release_script(script *play) {
    character_destroy(play->model);
    free(play->poses);
    free(play->expected);
}

static bool rehearse(const script *play, sinew_client *client, sinew_error *error) {
    sinew_remote *rig = character_create(play->model, client, NULL, error);
    bool played = rig != NULL;
    for (uint32_t frame = 0; played && frame < SCRIPT_FRAMES; frame++) {
        sinew_frames step =
            script_frames(play, frame, 1, play->expected + frame * REFERENCE_SIMULATED);
        played = sinew_remote_step(rig, &step, error);
    }
    sinew_remote_destroy(rig);
    return played;
}

static void participate(void *context) {
    participant *self = context;
    static void (*const roles[ROLE_CYCLE])(participant *) = {
        play_honest, play_rogue, play_rogue, play_watcher, play_rogue,
        play_honest, play_rogue, play_rogue, play_honest,  play_rogue};
    void (*role)(participant *) = roles[self->index % ROLE_CYCLE];
    while (timing_now() < self->world->end) {
        sinew_error error;
        self->client = sinew_client_open(self->world->connection, &error);
        if (self->client)
            role(self);
        else
            chaos_note_failure(self, &error);
        sinew_client_close(self->client);
        chaos_pause(self, self->client ? 0.02 : 0.5);
    }
}

// Returns how many threads run.
static uint32_t start_participants(chaos *world, participant *all, const bench_settings *settings) {
    const uv_thread_options_t stack = {UV_THREAD_HAS_STACK_SIZE, STACK_BYTES};
    uint32_t count = 0;
    for (; count < settings->work.clients; count++) {
        uint32_t seed = settings->seed * 2654435761u + count * 40503u;
        all[count] = (participant){
            .world = world,
            .index = count,
            .random = {(unsigned short)count, (unsigned short)seed, (unsigned short)(seed >> 16)}};
        if (uv_thread_create_ex(&all[count].thread, &stack, participate, &all[count]) != 0) break;
    }
    return count;
}

static bool watch_memory(bench *run, double end, sinew_error *error) {
    double start = timing_now(), quarters[4] = {0}, peak = 0, connections = 0;
    for (int i = 0; i < MEMORY_SAMPLES; i++) {
        daemon_sample sample;
        timing_sleep_until(start + (end - start) * (i + 0.5) / MEMORY_SAMPLES);
        // A daemon at its memory cap may refuse even this.
        while (!sample_daemon(run, &sample, error))
            if (error->code != SINEW_LIMIT_EXCEEDED || timing_now() > end + SETTLE_SECONDS)
                return false;
        double mebibytes = sample.resident_bytes / (1 << 20);
        quarters[4 * i / MEMORY_SAMPLES] += 4 * mebibytes / MEMORY_SAMPLES;
        peak = fmax(peak, mebibytes);
        connections += (sample.connections - 1) / MEMORY_SAMPLES;
    }
    figures *results = &run->results;
    figures_add(results, "mean_connections", "Connections open, on average", 0, connections);
    for (int i = 0; i < 4; i++) {
        struct figure row;
        snprintf(row.key, sizeof row.key, "resident_mib_quarter_%d", i + 1);
        snprintf(row.label, sizeof row.label, "Resident memory, mean of quarter %d (MiB)", i + 1);
        figures_add(results, row.key, row.label, 1, quarters[i]);
    }
    figures_add(results, "resident_mib_peak", "Resident memory, peak (MiB)", 1, peak);
    return true;
}

static bool await_quiet(bench *run, const daemon_sample *before, sinew_error *error) {
    daemon_sample after;
    for (double deadline = timing_now() + SETTLE_SECONDS;;) {
        if (!sample_daemon(run, &after, error)) return false;
        bool quiet = after.rigs <= before->rigs && after.connections <= before->connections;
        // Others may have come to a daemon that is not ours.
        if (quiet || run->settings->connection.address) break;
        if (after.time > deadline)
            return sinew_fail(error, SINEW_INTERNAL,
                              "%.0f rigs and %.0f connections outlived their clients", after.rigs,
                              after.connections - 1);
        timing_sleep_until(after.time + 0.02);
    }
    figures_add(&run->results, "budget_kib_kept", "Memory budget not given back (KiB)", 0,
                (after.used_bytes - before->used_bytes) / 1024);
    return true;
}

static bool judge(const chaos *world, sinew_error *error) {
    if (world->wrong > 0 || world->missing > 0)
        return sinew_fail(error, SINEW_INTERNAL,
                          "%" PRIuFAST64 " wrong and %" PRIuFAST64 " missing replies", world->wrong,
                          world->missing);
    return world->checked > 0 || sinew_fail(error, SINEW_INTERNAL, "no honest client was served");
}

static bool run_chaos(bench *run, chaos *world, sinew_error *error) {
    daemon_sample before;
    if (!rehearse(&world->full, run->control, error) ||
        !rehearse(&world->light, run->control, error) || !sample_daemon(run, &before, error))
        return false;
    world->end = timing_now() + run->settings->seconds;
    participant *all = bench_allocate(run->settings->work.clients, sizeof *all);
    uint32_t count = start_participants(world, all, run->settings);
    figures *results = &run->results;
    figures_add(results, "clients", "Clients", 0, count);
    bool survived = watch_memory(run, world->end, error);
    for (uint32_t i = 0; i < count; i++) uv_thread_join(&all[i].thread);
    free(all);

    figures_add(results, "rogue_acts", "Misdeeds", 0, (double)world->rogue_acts);
    figures_add(results, "replies_checked", "Replies checked", 0, (double)world->checked);
    figures_add(results, "replies_wrong", "Replies wrong", 0, (double)world->wrong);
    figures_add(results, "replies_missing", "Replies missing", 0, (double)world->missing);
    figures_add(results, "refused", "Refused with limit_exceeded", 0, (double)world->refused);
    return survived && await_quiet(run, &before, error) && judge(world, error);
}

bool measure_chaos(bench *run, sinew_error *error) {
    chaos world = {.connection = &run->connection,
                   .full = write_script(REFERENCE_FULL, false),
                   .light = write_script(REFERENCE_VRM, true)};
    bool passed = run_chaos(run, &world, error);
    release_script(&world.full);
    release_script(&world.light);
    return passed;
}
