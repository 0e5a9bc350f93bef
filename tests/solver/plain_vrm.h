// The reference algorithm of VRMC_springBone 1.0, written plainly and sharing no code with the
// solver. Tests compare the solver with it, and the benchmark times it.
#ifndef SINEW_TESTS_PLAIN_VRM_H
#define SINEW_TESTS_PLAIN_VRM_H

#include "sinew/definition.h"

typedef struct plain_vrm plain_vrm;

// Takes chains with an `end` and one value for each setting, and spheres and capsules that every
// chain meets. Parents come before their children, scales are 1, and a chain's last bone has a
// tail.
plain_vrm *plain_vrm_create(const sinew_rig_def *def);
void plain_vrm_destroy(plain_vrm *springs);

// One step of 1/60 s. `pose` and `result` hold a transform for every bone. The first step starts
// from its own pose, at rest.
void plain_vrm_step(plain_vrm *springs, const sinew_transform *pose, sinew_transform *result);

#endif
