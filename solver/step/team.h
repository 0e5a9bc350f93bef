// A team of threads, each with scratch memory for one job.
#ifndef SINEW_STEP_TEAM_H
#define SINEW_STEP_TEAM_H

#include "solver/step/kernel.h"

enum { QUEUED_JOBS = 512, CACHE_LINE = 64 };

// Sharing costs about half this many seconds, in waking and cache misses, so less work than that
// stays on the caller.
#define WORTH_SHARING 90e-6f

// Two lines apart, so that no two share one at any alignment.
typedef struct {
    scratch memory;
    double seconds;
    char padding[2 * CACHE_LINE - sizeof(scratch) - sizeof(double)];
} worker;

struct sinew_team {
    uint32_t threads;
    const kernel *kernel;
    const kernel *narrow; // for jobs that would fill no more than it, and half of `kernel`
    job_extent reserved;
    char *scratch_block;
    worker *workers;
    job *jobs; // QUEUED_JOBS; only with several threads
};

void sinew_share_out(sinew_team *team, uint32_t count,
                     void (*work)(void *context, uint32_t index, worker *self), void *context);

double sinew_seconds(void);

// A world's step runs these apart, since its rigs read each other's colliders in the second.
typedef enum {
    STAGE_BEGIN = 1 << 0,
    STAGE_WAVES = 1 << 1,
    STAGE_END = 1 << 2,
    WHOLE_FRAMES = STAGE_BEGIN | STAGE_WAVES | STAGE_END,
} frame_stages;

// Runs the steps together, so that their strands share vectors: whole frames to the end of their
// slices, or one stage of one. With `self`, on that thread alone; without, each wave's jobs are
// shared out.
void sinew_run_together(sinew_team *team, worker *self, sinew_step *const *steps, uint32_t count,
                        frame_stages stages);

#endif
