// The daemon's running figures. Any thread may add to them.
#ifndef SINEWD_STATS_H
#define SINEWD_STATS_H

#include "protocol/writer.h"
#include "server/options.h"
#include "server/platform/platform.h"

#include <stdatomic.h>

enum { LATENCY_SAMPLES = 1024 };

typedef struct {
    uint64_t started_ns, start_cpu_ns;
    atomic_size_t connections, rigs, worlds, subscriptions, queued;
    _Atomic uint64_t requests, errors, frames, frames_dropped, recoveries;
    _Atomic uint64_t scheduler_ns, worker_ns;
    _Atomic thread_clock io_clocks[MAX_IO_THREADS];
    _Atomic uint64_t latency_count;
    _Atomic uint32_t latencies_us[LATENCY_SAMPLES];
} stats;

void stats_note_latency(stats *figures, uint64_t nanoseconds);

// The map of percentiles.
void stats_pack_latency(const stats *figures, sinew_writer *writer);

#endif
