// `sinew init --fit`: a search for the factors with which a character's garments bake best.
#ifndef SINEW_CLI_SETUP_FIT_H
#define SINEW_CLI_SETUP_FIT_H

#include "setup/jury.h"
#include "sinew/setup.h"

typedef struct {
    jury_request trials;
    // The document for these factors, which the search puts. NULL on failure.
    json_object *(*make_document)(void *context, const float *factors, sinew_error *error);
    void *context;
} fit_request;

// Fills `factors`, and appends what it found to `notes`. Progress goes to the standard error. The
// result does not depend on the machine, or on its number of cores.
bool fit_search(const fit_request *request, float factors[SINEW_FIT_FACTORS], json_object *notes,
                sinew_error *error);

#endif
