// The figures of a bake, as docs/baking.md lists them.
#ifndef SINEW_CLI_BAKE_REPORT_H
#define SINEW_CLI_BAKE_REPORT_H

#include "bake/take.h"

// Appends to the job's `clip_reports`.
void bake_report_clip(const bake_take *take);

// False, with the worst clip as the error, if one sinks deeper than --max-penetration.
bool bake_passes_gate(const bake_job *job);

json_object *bake_report(const bake_job *job, bool passed);

// The entry of a clip's `cuts` with the greatest length, or NULL if nothing is cut.
json_object *bake_longest_cut(json_object *clip);

#endif
