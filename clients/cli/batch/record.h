// What became of a job, in a file of its own in the state folder. Each is replaced whole, so
// workers on many machines need no locks. A record that cannot be read counts as none.
#ifndef SINEW_CLI_BATCH_RECORD_H
#define SINEW_CLI_BATCH_RECORD_H

#include "batch/manifest.h"

typedef struct {
    const manifest *plan;
    int solver_revision;
    bool read_only;
} ledger;

// The job's record, if it was made with these settings, this Sinew and this solver, and, unless it
// is of a failure, its files are still the same. The caller puts it. NULL fills `error` only if the
// record is of a newer format.
json_object *record_read(const ledger *book, const batch_job *job, bool check_files,
                         sinew_error *error);

exit_code record_exit_code(json_object *record);

// Records the job's state. `began` is on stamp_clock.
bool record_write(const ledger *book, const batch_job *job, const bake_options *options,
                  const bake_result *result, int64_t began, sinew_error *error);

bool record_exists(const ledger *book, const batch_job *job);
void record_remove(const ledger *book, const batch_job *job);

#endif
