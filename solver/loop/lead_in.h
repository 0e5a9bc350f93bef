// The frames before a clip's first. In the first half of them, limbs ease in from the rest pose, so
// that a raised leg lifts the skirt rather than starting through it.
#ifndef SINEW_LOOP_LEAD_IN_H
#define SINEW_LOOP_LEAD_IN_H

#include "solver/loop/hierarchy.h"

// The frames that fill `seconds`.
uint32_t sinew_lead_in_count(double seconds, double frames_per_second);

// One bone in frame `index` of `count`, from its transform in the clip's first frame.
sinew_transform sinew_lead_in(const sinew_hierarchy *skeleton, uint32_t bone,
                              const sinew_transform *first, uint32_t index, uint32_t count);

#endif
