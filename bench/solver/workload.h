// The rigs that the in-process benchmark steps. In all of them the animation moves only the root,
// bone 0, as it does the reference character's.
#ifndef SINEW_BENCH_WORKLOAD_H
#define SINEW_BENCH_WORKLOAD_H

#include "sinew/definition.h"

// The reference character, whose root is to stay at rest.
#define WORKLOAD_STILL "still"

// The definition lives until the next call. NULL if no workload has that name.
const sinew_rig_def *workload_build(const char *name);

// NULL past the last.
const char *workload_name(unsigned index);

#endif
