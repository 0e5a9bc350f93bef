// Slurm's own commands, run without a shell.
#ifndef SINEW_CLI_BATCH_SLURM_H
#define SINEW_CLI_BATCH_SLURM_H

#include "solver/base/arena.h"

#include <stdio.h>

bool slurm_is_installed(void);

// Whether a flag of sbatch is `--NAME`, an abbreviation of it, or `-LETTER`.
bool slurm_flag_is(const char *flag, const char *name, char letter);
// As an #SBATCH line, with its value in quotation marks where Slurm would split it.
void slurm_print_directive(FILE *script, const char *flag);
// The script's own line for its log, where Slurm cannot name the folder.
void slurm_print_redirection(FILE *script, const char *log_folder);

// `array` is the value of --array. Each task's output goes to a file in `log_folder`, unless that
// is NULL. An array that is larger than the site allows gives SINEW_LIMIT_EXCEEDED.
bool slurm_submit(const char *script, const char *array, const char *log_folder, unsigned long *id,
                  sinew_error *error);

// Whether any task of the array is still waiting or running.
bool slurm_is_active(unsigned long id, bool *active, sinew_error *error);

#endif
