// Slurm's own commands, run without a shell.
#ifndef SINEW_CLI_BATCH_SLURM_H
#define SINEW_CLI_BATCH_SLURM_H

#include "sinew/error.h"

bool slurm_is_installed(void);

// Each task's output goes to a file in `log_folder`.
bool slurm_submit(const char *script, const char *log_folder, unsigned long *id,
                  sinew_error *error);

// Whether any task of the array is still waiting or running.
bool slurm_is_active(unsigned long id, bool *active, sinew_error *error);

#endif
