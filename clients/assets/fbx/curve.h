// An AnimationCurve: one number over time, with stepped, linear and cubic keys.
#ifndef SINEW_ASSETS_FBX_CURVE_H
#define SINEW_ASSETS_FBX_CURVE_H

#include "clients/assets/fbx/tree.h"

typedef struct {
    double time; // seconds
    float value;
    uint32_t flags;
    // Of the span to the next key: the slopes at its ends, and their handles' shares of its length.
    float slopes[2], weights[2];
} fbx_key;

typedef struct {
    uint32_t key_count;
    fbx_key *keys;
    char before, after; // FBX's letter for what happens beyond the keys; C: they hold
} fbx_curve;

bool fbx_curve_read(const fbx_record *record, double ticks_per_second, sinew_arena *memory,
                    fbx_curve *curve, sinew_error *error);
// The curve must have a key.
double fbx_curve_sample(const fbx_curve *curve, double time);

// Fills an empty AnimationCurve with linear keys.
void fbx_curve_write(fbx_tree *tree, fbx_record *record, uint32_t key_count, const int64_t *times,
                     const float *values);

#endif
