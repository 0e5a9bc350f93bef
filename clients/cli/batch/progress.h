// A batch's progress and messages, for a person or a farm manager. One thread at a time may call.
#ifndef SINEW_CLI_BATCH_PROGRESS_H
#define SINEW_CLI_BATCH_PROGRESS_H

#include "batch/manifest.h"

#define PROGRESS_STYLES "bar|plain|tractor|alfred|openjd|json|none"

typedef struct {
    const char *style;
    uint32_t total;
    int percent; // as last shown
    bool bar_drawn;
    const char *last_fault; // of I/O
    uint32_t repeats;       // jobs that failed with it and were not told
} progress_bar;

// A NULL style is a bar on a terminal, and else plain.
progress_bar progress_start(const char *style, uint32_t total);

// `jobs` counts the finished ones, and the shares of those under way.
void progress_advance(progress_bar *progress, double jobs);

// Tells of a job that has ended. `warnings` may be NULL.
void progress_tell(progress_bar *progress, uint32_t index, const batch_job *job,
                   json_object *warnings);

// A line for people, on standard output unless that carries JSON.
void progress_say(progress_bar *progress, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

// Clears the bar, and tells what was held back.
void progress_finish(progress_bar *progress);

#endif
