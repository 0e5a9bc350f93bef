// An asset's animations: reading, sampling and writing their tracks.
#ifndef SINEW_CLI_GLTF_CLIP_H
#define SINEW_CLI_GLTF_CLIP_H

#include "clients/assets/gltf/asset.h"

typedef enum { GLTF_TRANSLATION, GLTF_ROTATION, GLTF_SCALE, GLTF_PROPERTIES } gltf_property;
typedef enum { GLTF_LINEAR, GLTF_STEP, GLTF_CUBICSPLINE, GLTF_INTERPOLATIONS } gltf_interpolation;

typedef struct {
    uint32_t node;
    gltf_property property;
    gltf_interpolation interpolation;
    uint32_t key_count;
    const float *times;
    const float *values; // with CUBICSPLINE, an in-tangent, a value and an out-tangent a key
} gltf_track;

typedef struct {
    uint32_t index;   // in "animations"
    const char *name; // #INDEX if it has none
    double start, end;
    double rate; // frames a second that its keys lie on
    uint32_t track_count;
    gltf_track *tracks;
} gltf_clip;

static inline uint32_t gltf_property_width(gltf_property property) {
    return property == GLTF_ROTATION ? 4 : 3;
}

// NULL on failure.
const char *gltf_clip_name(gltf_asset *asset, uint32_t index, sinew_error *error);
bool gltf_read_clip(gltf_asset *asset, uint32_t index, gltf_clip *clip, sinew_error *error);

// Before its first key and after its last, a track holds still.
void gltf_sample_track(const gltf_track *track, double time, float *value);
// Fills a local transform for every node.
void gltf_sample_clip(const gltf_asset *asset, const gltf_clip *clip, double time,
                      sinew_transform *pose);

// Appends an animation without tracks, and returns its index.
uint32_t gltf_add_clip(gltf_asset *asset, const char *name);
// Puts tracks into an animation, each in place of the one for its node and property. Tracks in a
// row with the same `times` share an accessor.
bool gltf_write_tracks(gltf_asset *asset, uint32_t index, const gltf_track *tracks, uint32_t count,
                       sinew_error *error);

#endif
