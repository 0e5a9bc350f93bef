// A team of threads, each with scratch memory for one job.
#ifndef SINEW_TEAM_H
#define SINEW_TEAM_H

#include "solver/step/kernel.h"

enum { QUEUED_JOBS = 1024 };

// Each on cache lines of its own.
typedef struct {
    _Alignas(64) scratch memory;
    double seconds;
} worker;

struct sinew_team {
    uint32_t threads;
    const kernel *kernel;
    size_t scratch_bytes;
    job_extent mixed; // the most that a vector of several rigs needs
    worker *workers;
    job jobs[QUEUED_JOBS];
};

void sinew_share_out(sinew_team *team, uint32_t count,
                     void (*work)(void *context, uint32_t index, worker *self), void *context);

double sinew_seconds(void);

// Runs the next frames of the steps together, so that their strands share vectors. With `self`, on
// that thread alone; without, each wave's jobs are shared out.
void sinew_run_together(sinew_team *team, worker *self, sinew_step *const *steps, uint32_t count);

#endif
