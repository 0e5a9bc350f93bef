#include "server/stats.h"

#include "solver/base/minmax.h"
#include <stdlib.h>

void stats_note_latency(stats *figures, uint64_t nanoseconds) {
    uint64_t slot = figures->latency_count++ % LATENCY_SAMPLES;
    atomic_store_explicit(&figures->latencies_us[slot],
                          (uint32_t)MIN(nanoseconds / 1000, UINT32_MAX), memory_order_relaxed);
}

static int compare_samples(const void *a, const void *b) {
    uint32_t left = *(const uint32_t *)a;
    uint32_t right = *(const uint32_t *)b;
    return (left > right) - (left < right);
}

static double percentile_ms(const uint32_t *sorted, size_t count, size_t percent) {
    size_t rank = (count * percent + 99) / 100;
    return rank > 0 ? sorted[rank - 1] / 1000.0 : 0;
}

void stats_pack_latency(const stats *figures, sinew_writer *writer) {
    uint32_t samples[LATENCY_SAMPLES];
    uint64_t noted = figures->latency_count;
    size_t count = MIN(noted, (uint64_t)LATENCY_SAMPLES);
    for (size_t i = 0; i < count; i++) samples[i] = figures->latencies_us[i];
    qsort(samples, count, sizeof *samples, compare_samples);
    sinew_pack_map(writer, 5);
    sinew_put_integer(writer, "samples", (int64_t)count);
    sinew_put_double(writer, "p50", percentile_ms(samples, count, 50));
    sinew_put_double(writer, "p90", percentile_ms(samples, count, 90));
    sinew_put_double(writer, "p99", percentile_ms(samples, count, 99));
    sinew_put_double(writer, "max", percentile_ms(samples, count, 100));
}
