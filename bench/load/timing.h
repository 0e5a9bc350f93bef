// The clock, and the spread of many durations in constant memory. All times are in seconds.
#ifndef SINEW_BENCH_TIMING_H
#define SINEW_BENCH_TIMING_H

#include <stdint.h>

double timing_now(void);
void timing_sleep_until(double time);

enum { HISTOGRAM_BUCKETS = 2048 };

// Start from {0}.
typedef struct {
    uint64_t count;
    double max;
    uint64_t buckets[HISTOGRAM_BUCKETS];
} histogram;

void histogram_add(histogram *spread, double duration);
void histogram_merge(histogram *spread, const histogram *other);

// Never below the true value, and at most 1% above it. 0 if there are no durations.
double histogram_percentile(const histogram *spread, double percent);

#endif
