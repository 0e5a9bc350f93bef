// The command line of sinew-bench.
#ifndef SINEW_BENCH_SETTINGS_H
#define SINEW_BENCH_SETTINGS_H

#include "reference.h"
#include "sinew/client.h"

typedef enum { MODE_LOAD, MODE_CAPACITY, MODE_LIVE, MODE_CHAOS } bench_mode;

enum { MOST_DAEMON_FLAGS = 32 };

// How one group of clients loads the daemon.
typedef struct {
    uint32_t clients, characters; // characters of each client
    uint32_t batch, in_flight;    // frames in a step; steps of a character, when flat out
    double fps;                   // 0: flat out
    reference_settings motion;
    bool root_only;
    bool stop_at_miss;
} workload;

// `connection` points into the struct, so do not copy it.
typedef struct {
    bench_mode mode;
    sinew_client_options connection;
    const char *daemon_flags[MOST_DAEMON_FLAGS + 1];
    workload work;
    double seconds;
    uint32_t seed;
    bool json;
} bench_settings;

// Exits after --help or --version.
bool settings_parse(bench_settings *settings, int count, char **words, sinew_error *error);

#endif
