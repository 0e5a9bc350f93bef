#include "modes.h"

#include "crowd.h"

#include <math.h>
#include <stdio.h>

enum { MEBIBYTE = 1 << 20, BAKES_PER_THREAD = 2, CAPACITY_TRIES = 2, MOST_CHARACTERS = 1 << 16 };

bool sample_daemon(bench *run, daemon_sample *sample, sinew_error *error) {
    sinew_reply *stats = sinew_client_call(run->control, "stats", NULL, error);
    if (!stats) return false;
    *sample = (daemon_sample){
        .time = timing_now(),
        .frames = sinew_reply_number(stats, "frames", NAN),
        .connections = sinew_reply_number(stats, "connections", NAN),
        .rigs = sinew_reply_number(stats, "rigs", NAN),
        .io_threads = sinew_reply_number(stats, "io_threads", 1),
        .process = sinew_reply_number(stats, "cpu_seconds.process", NAN),
        .io = sinew_reply_number(stats, "cpu_seconds.io", NAN),
        .solver = sinew_reply_number(stats, "cpu_seconds.solver", NAN),
        .scheduler = sinew_reply_number(stats, "cpu_seconds.scheduler", NAN),
        .resident_bytes = sinew_reply_number(stats, "memory.resident_bytes", NAN),
        .used_bytes = sinew_reply_number(stats, "memory.used_bytes", NAN),
    };
    sinew_reply_destroy(stats);
    return true;
}

static schedule plan(double seconds) {
    double now = timing_now(), start = now + fmin(seconds / 2, 1);
    return (schedule){now, start, start + seconds};
}

static bool sample_both_ends(bench *run, const crowd *group, schedule times, daemon_sample *first,
                             daemon_sample *last, sinew_error *error) {
    crowd_wait(group, times.start);
    if (!sample_daemon(run, first, error)) return false;
    crowd_wait(group, times.end);
    return sample_daemon(run, last, error);
}

static void add_cpu(figures *results, const daemon_sample *first, const daemon_sample *last) {
    double bones = (last->frames - first->frames) * REFERENCE_SIMULATED;
    double process = last->process - first->process, solver = last->solver - first->solver;
    double io = last->io - first->io, scheduler = last->scheduler - first->scheduler;
    figures_add(results, "daemon_cores", "Cores that the daemon keeps busy", 2,
                process / (last->time - first->time));
    figures_add(results, "daemon_cpu_ns_per_bone", "Daemon's CPU per bone and frame (ns)", 1,
                1e9 * process / bones);
    figures_add(results, "solver_ns_per_bone", "Solver's CPU per bone and frame (ns)", 1,
                1e9 * solver / bones);
    figures_add(results, "daemon_cpu_over_solver", "Daemon's CPU against the solver's", 3,
                process / solver);
    figures_add(results, "io_share", "I/O's share of the daemon's CPU", 3, io / process);
    figures_add(results, "scheduler_share", "Scheduler's share of it", 3, scheduler / process);
    figures_add(results, "io_thread_feeds_cores", "Cores that one I/O thread feeds (projected)", 0,
                solver / io);
    figures_add(results, "scheduler_feeds_cores", "Cores that the scheduler feeds (projected)", 0,
                solver / scheduler);
}

static void add_pacing(figures *results, double fps, const tally *counts) {
    figures_add(results, "fps", "Frames a second, asked of each character", 2, fps);
    figures_add(results, "missed_frames", "Missed frames", 0, (double)counts->missed);
    figures_add_spread(results, "latency", "Latency from when due", &counts->latency);
}

bool measure_load(bench *run, sinew_error *error) {
    const workload *work = &run->settings->work;
    double seconds = run->settings->seconds, characters = (double)work->clients * work->characters;
    daemon_sample empty, first = {0}, last = {0};
    if (!sample_daemon(run, &empty, error)) return false;
    crowd *group = crowd_gather(work, &run->connection, error);
    if (!group) return false;
    schedule times = plan(seconds);
    crowd_start(group, times);
    bool sampled = sample_both_ends(run, group, times, &first, &last, error);
    tally counts = {0};
    if (!crowd_finish(group, &counts, error) || !sampled) return false;

    figures *results = &run->results;
    double frames = (double)counts.frames;
    figures_add(results, "clients", "Clients", 0, work->clients);
    figures_add(results, "characters", "Characters in all", 0, characters);
    figures_add(results, "batch", "Frames in a step", 0, work->batch);
    figures_add(results, "frames", "Character frames", 0, frames);
    figures_add(results, "frames_per_second", "Character frames a second", 0, frames / seconds);
    if (work->fps > 0)
        add_pacing(results, work->fps, &counts);
    else
        figures_add(results, "ns_per_bone", "Elapsed time per bone and frame (ns)", 1,
                    1e9 * seconds / frames / REFERENCE_SIMULATED);
    figures_add_spread(results, "round_trip", "Round trip", &counts.round_trip);
    add_cpu(results, &first, &last);
    figures_add(results, "resident_mib", "Daemon's resident memory (MiB)", 1,
                last.resident_bytes / MEBIBYTE);
    figures_add(results, "resident_kib_per_character", "Its growth per character (KiB)", 1,
                (last.resident_bytes - empty.resident_bytes) / characters / 1024);
    return true;
}

// A second try keeps one stall of the machine from halving the answer.
static bool try_crowd(bench *run, uint32_t characters, tally *counts, sinew_error *error) {
    workload work = run->settings->work;
    work.characters = characters;
    work.stop_at_miss = true;
    for (int attempt = 0; attempt < CAPACITY_TRIES; attempt++) {
        *counts = (tally){0};
        crowd *group = crowd_gather(&work, &run->connection, error);
        if (!group) return false;
        crowd_start(group, plan(run->settings->seconds));
        if (!crowd_finish(group, counts, error)) return false;
        fprintf(stderr, "%u characters: %s, slowest %.2f ms\n", characters * work.clients,
                counts->missed > 0 ? "missed a frame" : "no miss", 1e3 * counts->latency.max);
        if (counts->missed == 0) break;
    }
    return true;
}

bool measure_capacity(bench *run, sinew_error *error) {
    const workload *work = &run->settings->work;
    uint32_t carried = 0, too_many = 0;
    tally best = {0}, counts;
    // Grows until a frame is missed, then halves the gap until it is within 3%.
    while (too_many == 0 ? carried < MOST_CHARACTERS : too_many - carried > 1 + carried / 32) {
        uint32_t count = too_many > 0 ? (carried + too_many) / 2 : carried > 0 ? 2 * carried : 32;
        if (!try_crowd(run, count, &counts, error)) return false;
        if (counts.missed > 0) {
            too_many = count;
            continue;
        }
        carried = count;
        best = counts;
    }
    figures_add(&run->results, "clients", "Clients", 0, work->clients);
    figures_add(&run->results, "characters", "Characters that miss no frame", 0,
                (double)carried * work->clients);
    add_pacing(&run->results, work->fps, &best);
    return true;
}

bool measure_live(bench *run, sinew_error *error) {
    workload live = run->settings->work, bakes = live;
    live.characters = live.batch = 1;
    bakes.fps = 0;
    bakes.in_flight = 2;
    bakes.characters = BAKES_PER_THREAD *
                       (uint32_t)sinew_reply_number(sinew_client_hello(run->control), "threads", 1);

    tally live_counts = {0}, bake_counts = {0};
    crowd *baker = crowd_gather(&bakes, &run->connection, error);
    crowd *viewer = baker ? crowd_gather(&live, &run->connection, error) : NULL;
    if (!viewer) {
        if (baker) crowd_finish(baker, &bake_counts, NULL);
        return false;
    }
    schedule times = plan(run->settings->seconds);
    crowd_start(baker, times);
    crowd_start(viewer, times);
    daemon_sample first = {0}, last = {0};
    bool played = sample_both_ends(run, baker, times, &first, &last, error);
    played &= crowd_finish(viewer, &live_counts, error);
    played &= crowd_finish(baker, &bake_counts, error);
    if (!played) return false;

    figures *results = &run->results;
    figures_add(results, "frames", "Live frames", 0, (double)live_counts.frames);
    add_pacing(results, live.fps, &live_counts);
    figures_add_spread(results, "round_trip", "Round trip", &live_counts.round_trip);
    figures_add(results, "bake_frames_per_second", "Baked frames a second", 0,
                (double)bake_counts.frames / run->settings->seconds);
    figures_add(results, "daemon_cores", "Cores that the daemon keeps busy", 2,
                (last.process - first.process) / (last.time - first.time));
    return true;
}
