#include "timing.h"

#include <math.h>
#include <time.h>

static const double shortest = 1e-6, growth = 1.01;

double timing_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

void timing_sleep_until(double time) {
    for (double left; (left = time - timing_now()) > 0;)
        nanosleep(&(struct timespec){(time_t)left, (long)(fmod(left, 1) * 1e9)}, NULL);
}

void histogram_add(histogram *spread, double duration) {
    double bucket = ceil(log(fmax(duration, shortest) / shortest) / log(growth));
    spread->buckets[(int)fmin(bucket, HISTOGRAM_BUCKETS - 1)]++;
    spread->count++;
    spread->max = fmax(spread->max, duration);
}

void histogram_merge(histogram *spread, const histogram *other) {
    for (int i = 0; i < HISTOGRAM_BUCKETS; i++) spread->buckets[i] += other->buckets[i];
    spread->count += other->count;
    spread->max = fmax(spread->max, other->max);
}

double histogram_percentile(const histogram *spread, double percent) {
    uint64_t rank = (uint64_t)ceil((double)spread->count * percent / 100), seen = 0;
    for (int i = 0; i < HISTOGRAM_BUCKETS - 1; i++) {
        seen += spread->buckets[i];
        if (seen >= rank) return fmin(shortest * pow(growth, i), spread->max);
    }
    return spread->max;
}
