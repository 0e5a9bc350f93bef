// The params of rig.step, as a step of the solver. Poses and vertices in a bin stay where they are.
#ifndef SINEWD_STEP_PARAMS_H
#define SINEWD_STEP_PARAMS_H

#include "server/model.h"

bool step_read_dt(const sinew_value *params, float *seconds, sinew_error *error);

// Fills all but the step's state, `dt` and `transforms`. The values of poses and of vertices in a
// bin are left for sinew_step_check.
bool step_read_params(const sinew_value *params, const model *simulated, sinew_step *step,
                      sinew_arena *scratch, sinew_error *error);

#endif
