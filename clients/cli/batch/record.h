// What became of a job, in a file of its own in the state folder. Each is replaced whole, so
// workers on many machines need no locks. A record that cannot be read counts as none.
#ifndef SINEW_CLI_BATCH_RECORD_H
#define SINEW_CLI_BATCH_RECORD_H

#include "batch/manifest.h"
#include "batch/stamp.h"

typedef struct {
    manifest *plan;
    int solver_revision;
} record_store;

// The job's record, if it was made with these settings, this Sinew and this solver, and, unless it
// is of a failure, its files are still the same. The caller puts it. NULL fills `error` only if the
// record is of a newer format.
json_object *record_read(const record_store *store, const batch_job *job, bool check_files,
                         sinew_error *error);

exit_code record_exit_code(json_object *record);

// Notes the content that a bake is about to write, in an object that record_write takes.
void record_observe(json_object *written, const char *path, const byte_span *parts, size_t count);

// Records the job's state. `began` is on file_clock. If another process has replaced one of its
// files, the result gets a warning.
bool record_write(const record_store *store, batch_job *job, const bake_options *options,
                  const bake_result *result, json_object *written, int64_t began,
                  sinew_error *error);

// As stamp_status. False if there is no record.
bool record_status(const record_store *store, const batch_job *job, char status[STATUS_TEXT_SIZE]);
void record_remove(const record_store *store, const batch_job *job);

#endif
