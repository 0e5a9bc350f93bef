// What sinew-bench can measure.
#ifndef SINEW_BENCH_MODES_H
#define SINEW_BENCH_MODES_H

#include "figures.h"
#include "settings.h"

typedef struct {
    const bench_settings *settings;
    sinew_client *control;           // asks for the daemon's figures
    sinew_client_options connection; // how further clients reach the same daemon
    figures results;
} bench;

// The part of `stats` that the modes use. Times are in seconds.
typedef struct {
    double time, frames, connections, rigs, io_threads;
    double process, io, solver, scheduler;
    double resident_bytes, used_bytes;
} daemon_sample;

bool sample_daemon(bench *run, daemon_sample *sample, sinew_error *error);

bool measure_load(bench *run, sinew_error *error);
bool measure_capacity(bench *run, sinew_error *error);
bool measure_live(bench *run, sinew_error *error);

// A fault of the daemon is SINEW_INTERNAL, and leaves the results filled.
bool measure_chaos(bench *run, sinew_error *error);

#endif
