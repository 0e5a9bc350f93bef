// Threads that bake and score documents side by side, on one daemon.
#ifndef SINEW_CLI_SETUP_JURY_H
#define SINEW_CLI_SETUP_JURY_H

#include "bake/trial.h"
#include "setup/fit.h"

typedef struct jury jury;

// All later documents are variants of this one.
jury *jury_open(const fit_request *request, json_object *document, uint32_t most_threads,
                sinew_error *error);
void jury_close(jury *judges); // accepts NULL

uint32_t jury_garment_count(const jury *judges);

bool jury_judge(jury *judges, json_object *const *documents, uint32_t count, trial_score *scores,
                sinew_error *error);

#endif
