// Clients that play reference characters, each on a thread of its own.
#ifndef SINEW_BENCH_CROWD_H
#define SINEW_BENCH_CROWD_H

#include "settings.h"
#include "timing.h"

typedef struct crowd crowd;

// The clients warm up from `begin`, and are measured from `start` to `end`.
typedef struct {
    double begin, start, end;
} schedule;

// Frames are counted for each character.
typedef struct {
    uint64_t frames;
    uint64_t missed;      // paced: not back when the next was due, or never sent
    histogram latency;    // paced: from when the step was due
    histogram round_trip; // from when it was sent
} tally;

// Connects, and creates the characters.
crowd *crowd_gather(const workload *work, const sinew_client_options *connection,
                    sinew_error *error);

void crowd_start(crowd *group, schedule times);

// Sleeps until `time`, or until a client fails.
void crowd_wait(const crowd *group, double time);

// Waits for the end, adds to `sum`, and frees the crowd, whether it was started or not.
bool crowd_finish(crowd *group, tally *sum, sinew_error *error);

#endif
