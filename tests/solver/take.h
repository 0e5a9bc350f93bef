// A random rig with its animation, and ways to play several that must all give the same bytes.
#ifndef SINEW_TESTS_TAKE_H
#define SINEW_TESTS_TAKE_H

#include "scene.h"

// Frames come in runs of one dt, so that they can be sent as batches.
enum { RUN_FRAMES = 4 };

typedef struct {
    scene *stage;
    uint32_t frame_count, pose_count;
    sinew_transform *poses;
    float *dts;
    double *origins;
    sinew_mesh_frames stream; // all frames; it has no name if no mesh is streamed
    bool is_wild;             // it has uneven and vanishing scales, and settings at their ends
} take;

// A seed gives the same take on every machine: it uses no function of libm that may round
// otherwise.
take random_take(uint64_t seed, uint32_t frame_count);

typedef struct {
    sinew_transform *outputs;
    sinew_penetration *penetration;
    size_t output_bytes, snapshot_bytes;
    void *snapshot; // after the last frame
    uint32_t recoveries;
} recording;

typedef struct {
    sinew_simd simd;
    uint32_t threads; // 0: one
    const void *code; // a kernel, in place of that of `simd`
    unsigned disabled;
    int scratch_byte; // if not 0, scratch memory is filled with it before each call
    bool batches, slices, measures;
    // Between calls.
    bool restores, updates, inspects;
    void (*watch)(const take *played, uint32_t frame, const sinew_step *done);
} manner;

// Steps the takes, which are equally long, in the same calls of one team.
recording *play(const take *takes, uint32_t count, manner how);

bool has_simd(sinew_simd simd);

// FNV-1a, from 0 or from an earlier digest.
uint64_t digest(uint64_t before, const void *data, size_t size);

#endif
