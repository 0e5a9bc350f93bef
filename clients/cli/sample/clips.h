// The sample's animation. Every clip plays on the spot and ends in the pose that it starts with.
#ifndef SINEW_CLI_SAMPLE_CLIPS_H
#define SINEW_CLI_SAMPLE_CLIPS_H

#include "sample/skeleton.h"

enum { SAMPLE_FPS = 30, SAMPLE_CLIP_COUNT = 4, SAMPLE_MOST_FRAMES = 90 };

// Departures from the rest pose, about the world's axes as the bone's parent carries them.
typedef struct {
    quat turns[SAMPLE_BONE_CAPACITY];
    vec3 hips_offset;
} sample_pose;

typedef struct {
    const char *name;
    int frames; // it has one more key than this
    void (*pose)(sample_pose *pose, const sample_skeleton *skeleton, double seconds);
} sample_clip;

extern const sample_clip sample_clips[SAMPLE_CLIP_COUNT];

void sample_pose_clip(sample_pose *pose, const sample_skeleton *skeleton, const sample_clip *clip,
                      int frame);

#endif
