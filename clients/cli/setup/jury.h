// Threads that bake and score documents side by side, on one daemon.
#ifndef SINEW_CLI_SETUP_JURY_H
#define SINEW_CLI_SETUP_JURY_H

#include "bake/trial.h"

typedef struct jury jury;

typedef struct {
    const char *input;
    text_list clips; // files of clips, or names of the input's own
    bool allow_outside;
    const char *server, *token_file;
} jury_request;

// All later documents are variants of this one.
jury *jury_open(const jury_request *request, json_object *document, uint32_t most_threads,
                sinew_error *error);
void jury_close(jury *judges); // accepts NULL

uint32_t jury_garment_count(const jury *judges);

bool jury_judge(jury *judges, json_object *const *documents, uint32_t count, trial_score *scores,
                sinew_error *error);

#endif
