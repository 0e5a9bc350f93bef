// The sample's meshes: a fox-eared mascot in a jumper, a scarf and a pleated skirt.
#ifndef SINEW_CLI_SAMPLE_FIGURE_H
#define SINEW_CLI_SAMPLE_FIGURE_H

#include "sample/skeleton.h"
#include "sample/surface.h"

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof *(array)))

void sample_model_body(sample_surface *surface, const sample_skeleton *skeleton);
void sample_model_legs(sample_surface *surface, const sample_skeleton *skeleton);
void sample_model_skirt(sample_surface *surface, const sample_skeleton *skeleton);
void sample_model_face(sample_surface *surface, const sample_skeleton *skeleton);
void sample_model_hair(sample_surface *surface, const sample_skeleton *skeleton);
void sample_model_tail(sample_surface *surface, const sample_skeleton *skeleton);

// The point `lift` above the head's skin. Angles are in radians: `yaw` from the nose towards the
// left ear, `pitch` up from the middle.
vec3 sample_head_point(double yaw, double pitch, double lift);

// Fills one station for each joint of a strand, its end included.
void sample_strand_stations(sample_station *stations, const sample_skeleton *skeleton, int first,
                            const double *radii, int count, sample_colour colour);

#endif
