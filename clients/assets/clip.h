// Keyed motion of a character's nodes, whatever file it came from.
#ifndef SINEW_ASSETS_CLIP_H
#define SINEW_ASSETS_CLIP_H

#include "solver/base/arena.h"
#include "solver/math/geometry.h"

enum { CLIP_MAX_FRAMES = 1000000 };

typedef enum { TRACK_TRANSLATION, TRACK_ROTATION, TRACK_SCALE, TRACK_PROPERTIES } track_property;
typedef enum { TRACK_LINEAR, TRACK_STEP, TRACK_CUBIC, TRACK_INTERPOLATIONS } track_interpolation;

typedef struct {
    uint32_t node;
    track_property property;
    track_interpolation interpolation;
    uint32_t key_count;
    const float *times;
    const float *values; // with TRACK_CUBIC, an in-tangent, a value and an out-tangent a key
} anim_track;

typedef struct {
    uint32_t index;    // among the file's clips
    const char *name;  // #INDEX if it has none
    double start, end; // seconds
    double origin;     // the time in the file from which `start`, `end` and the keys count
    double rate;       // frames a second that its keys lie on
    uint32_t track_count;
    anim_track *tracks;
    uint32_t other_channels; // that move no node, such as morph weights
} anim_clip;

static inline uint32_t track_width(track_property property) {
    return property == TRACK_ROTATION ? 4 : 3;
}

static inline float *transform_property(sinew_transform *transform, track_property property) {
    float *fields[] = {transform->translation, transform->rotation, transform->scale};
    return fields[property];
}

// Before its first key and after its last, a track holds still.
void track_sample(const anim_track *track, double time, float *value);

// Flips each quaternion to the side of the one before: not every engine takes the shorter arc.
void track_align_rotations(float *values, uint32_t key_count);

// The rate of key times that are nearly all one frame apart, or 0.
double keys_even_rate(const float *times, uint32_t count);
// For a format that stores no rate. `times` are the keys of the clip's densest track.
double clip_guess_rate(const anim_clip *clip, const float *times, uint32_t count);

// Frames are 1 / rate apart, but for the last, which is at the clip's end.
typedef struct {
    uint32_t count;
    double start, end, step;
    const float *times;
} frame_grid;

// Leaves `times` NULL.
bool frame_grid_plan(frame_grid *grid, const anim_clip *clip, double rate, sinew_error *error);
bool frame_grid_init(frame_grid *grid, const anim_clip *clip, double rate, sinew_arena *memory,
                     sinew_error *error);

static inline double frame_time(const frame_grid *grid, uint32_t frame) {
    return frame + 1 < grid->count ? grid->start + frame * grid->step : grid->end;
}

// Appends a linear track with a key on each frame, for which `clip` must have room. Returns its
// values, to be filled, or NULL.
float *clip_add_sampled_track(anim_clip *clip, const frame_grid *grid, uint32_t node,
                              track_property property, sinew_arena *memory, sinew_error *error);

#endif
