// A manifest, with its defaults and patterns worked out into a numbered list of jobs.
#ifndef SINEW_CLI_BATCH_MANIFEST_H
#define SINEW_CLI_BATCH_MANIFEST_H

#include "bake/bake.h"
#include "batch/places.h"

typedef enum { JOB_PENDING, JOB_BAKED, JOB_UNCHANGED, JOB_CHECKED, JOB_FAILED } job_state;

// A manifest may hold a million jobs, of which a task bakes ten. So each starts as a sketch, with
// only what numbers it and tells which files it writes.
typedef struct {
    uint32_t entry;               // of the manifest's `jobs`
    const char *input, *output;   // portable; empty if the entry lacks them
    const char *report, *preview; // portable, or NULL
    const char *anim, *clip;      // what {anim} and {clip} stand for, or NULL
    const char *settings; // the flags of `bake` as JSON text, with portable paths; NULL in a sketch
    bool from_pattern;
    bool selected;
    bool overwritten; // it was baked, and another process replaced one of its files
    job_state state;  // as far as this process knows
    exit_code code;
    char *fault;
} batch_job;

typedef struct {
    const char *path;  // absolute
    const char *state; // the folder of records and summaries, absolute
    bool read_only;    // nothing is written there
    places map;
    json_object *document;
    uint32_t job_count, job_capacity;
    batch_job *jobs;
    sinew_arena memory;
} manifest;

// Sketches every job. A fault in one entry fails only its jobs. `state` may be NULL. Set only
// `read_only` before, and release it whatever the outcome.
exit_code manifest_load(manifest *plan, const char *path, const char *state, text_list path_rules,
                        sinew_error *error);
void manifest_release(manifest *plan);

// A job's options, with paths for this machine. Start from {0}, and release it.
typedef struct {
    bake_options *options;
    json_object *json;
    sinew_arena memory;
} job_options;

bool job_options_read(job_options *job, const manifest *plan, const char *settings,
                      sinew_error *error);
void job_options_release(job_options *job);

void job_fail(batch_job *job, exit_code code, const char *message);

// Of two exit codes, the one that a batch ends with.
exit_code worse_exit_code(exit_code a, exit_code b);

// Adds sketches of the jobs of one entry. Like those below, it fails only without memory.
bool manifest_expand(manifest *plan, uint32_t entry, sinew_error *error);
// Gives a sketch its settings, or fails the job.
bool manifest_complete(manifest *plan, batch_job *job, sinew_error *error);

// Removes the jobs whose input a pattern found among the outputs of the others.
bool manifest_drop_own_outputs(manifest *plan, sinew_error *error);
// Completes the selected jobs, or all, and fails those that would overwrite what another writes or
// reads.
bool manifest_prepare(manifest *plan, bool all, sinew_error *error);

#endif
