// Bakes variants of one physics document, writes nothing, and judges their garments. One
// bake_trials serves one thread.
#ifndef SINEW_CLI_BAKE_TRIAL_H
#define SINEW_CLI_BAKE_TRIAL_H

#include "bake/bake.h"

typedef struct bake_trials bake_trials;

// Means over the clips, in centimetres on a figure scaled to 160 cm.
typedef struct {
    double cut;         // in a mean frame
    double noticed_cut; // a clip's long cut counts for less and less, since it is seen anyway
    double trembling;   // the widest zigzag of the cloth about its animation
    double distortion; // how far it rides up in a mean frame, and how much it stretches or crumples
} trial_score;

// `options` gives the character, the clips and the daemon, and must outlive the result.
bake_trials *bake_trials_open(const bake_options *options, const char *document,
                              sinew_error *error);
void bake_trials_close(bake_trials *trials); // accepts NULL

uint32_t bake_trials_garment_count(const bake_trials *trials);

// The variant must have the document's chains and mesh colliders, in the same places.
bool bake_trials_run(bake_trials *trials, const char *variant, trial_score *score,
                     sinew_error *error);

#endif
