// A manifest, with its defaults and patterns worked out into a numbered list of jobs.
#ifndef SINEW_CLI_BATCH_MANIFEST_H
#define SINEW_CLI_BATCH_MANIFEST_H

#include "bake/bake.h"
#include "batch/places.h"

typedef enum { JOB_PENDING, JOB_BAKED, JOB_UNCHANGED, JOB_CHECKED, JOB_FAILED } job_state;

typedef struct {
    uint32_t entry;             // of the manifest's `jobs`
    const char *input, *output; // portable; empty if the entry lacks them
    const char *settings;       // the flags of `bake` as JSON text, with portable paths
    bool from_pattern;
    bool selected;
    job_state state; // as far as this process knows
    exit_code code;
    char *fault;
} batch_job;

typedef struct {
    const char *path;  // absolute
    const char *state; // the folder of records and summaries, absolute
    places map;
    uint32_t job_count, job_capacity;
    batch_job *jobs;
    sinew_arena memory;
} manifest;

// A fault in one entry fails only its jobs. `state` may be NULL. Release it whatever the outcome.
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

// Adds the jobs of one entry, which holds its defaults already. It fails only without memory.
bool manifest_expand(manifest *plan, uint32_t entry, json_object *settings, sinew_error *error);
bool manifest_add_failure(manifest *plan, uint32_t entry, json_object *settings,
                          const sinew_error *cause, sinew_error *error);

// Fails the jobs that would overwrite what another writes or reads.
bool manifest_find_conflicts(manifest *plan, sinew_error *error);

#endif
