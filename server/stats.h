// The daemon's running figures. Any thread may add to them.
#ifndef SINEWD_STATS_H
#define SINEWD_STATS_H

#include "protocol/writer.h"

#include <stdatomic.h>
#include <time.h>

enum { LATENCY_SAMPLES = 1024 };

typedef struct {
    uint64_t started_ns, start_cpu_ns;
    atomic_size_t connections, rigs, subscriptions, queued;
    _Atomic uint64_t requests, errors, frames, frames_dropped, recoveries;
    _Atomic uint64_t scheduler_ns, worker_ns;
    _Atomic uint64_t latency_count;
    _Atomic uint32_t latencies_us[LATENCY_SAMPLES];
} stats;

void stats_note_latency(stats *figures, uint64_t nanoseconds);

// The CPU time of a thread or the process; 0 for a thread that has ended.
uint64_t stats_cpu_ns(clockid_t clock);

// The map of percentiles.
void stats_pack_latency(const stats *figures, sinew_writer *writer);

#endif
