// Judges a scene from its output alone, by geometry of its own.
#ifndef SINEW_TESTS_MEASURE_H
#define SINEW_TESTS_MEASURE_H

#include "scene.h"

// From a point to a collider's surface; negative on the forbidden side. A mesh has none such.
double surface_distance(const scene *it, uint32_t collider_index, vec at);

// How far a chain's volumes, without their margins, stay from all colliders. The chain's bones are
// of one length, and its radius is one value.
double chain_clearance(const scene *it, uint32_t chain);

// Between the centre lines of two chains.
double chains_distance(const scene *it, uint32_t a, uint32_t b);

typedef struct {
    double pace;    // the most that a joint moved in one frame
    double tremble; // the most that a joint's path exceeded the distance that it came
    double jerk;    // the most that a joint's move changed from one frame to the next
    double jitter;  // the widest step of a joint that turned back 6 times or more in a second
} unrest;

// Runs the scene. All are in bone lengths.
unrest watch_joints(scene *it, double seconds);

// The furthest apart that two scenes have a joint.
double scenes_distance(const scene *a, const scene *b);

// Runs both, and gives the most that scenes_distance comes to.
double run_apart(scene *a, scene *b, double seconds);

// The widest angle between a bone and the next.
double sharpest_bend(const scene *it, uint32_t chain);

// A root that swings along X and turns about Y, from rest.
void sway(scene *it);

// A root that is flung about and turned on all axes.
void thrash(scene *it);

#endif
