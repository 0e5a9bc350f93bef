#include "clients/assets/clip.h"

#include <stdlib.h>
#include <string.h>

// The last key at or before `time`, or the first.
static uint32_t find_key(const anim_track *track, double time) {
    uint32_t low = 0, high = track->key_count;
    while (high - low > 1) {
        uint32_t middle = low + (high - low) / 2;
        if (track->times[middle] <= time)
            low = middle;
        else
            high = middle;
    }
    return low;
}

// `value` is followed by its out-tangent, the next in-tangent and the next value.
static void interpolate_cubic(const float *value, size_t width, double t, double span, float *out) {
    double u = 1 - t;
    double weights[4] = {u * u * (1 + 2 * t), span * t * u * u, -span * t * t * u,
                         t * t * (1 + 2 * u)};
    for (size_t part = 0; part < width; part++) {
        double sum = 0;
        for (size_t term = 0; term < 4; term++) sum += weights[term] * value[term * width + part];
        out[part] = (float)sum;
    }
}

void track_sample(const anim_track *track, double time, float *value) {
    // Key times are rounded to floats. A frame that means to hit one must not fall just short of
    // it, or a STEP would come a frame late.
    double slack = 2e-6 + 2.5e-7 * fabs(time);
    size_t key = find_key(track, time + slack), width = track_width(track->property);
    bool cubic = track->interpolation == TRACK_CUBIC;
    const float *from = track->values + (cubic ? key * 3 + 1 : key) * width;
    double past = time - track->times[key];
    if (track->interpolation == TRACK_STEP || key + 1 == track->key_count || past <= slack) {
        memcpy(value, from, width * sizeof *value);
    } else {
        double span = (double)track->times[key + 1] - track->times[key], t = past / span;
        if (cubic)
            interpolate_cubic(from, width, t, span, value);
        else if (track->property == TRACK_ROTATION)
            quat_store(quat_slerp(quat_load(from), quat_load(from + 4), t), value);
        else
            vec3_store(vec3_lerp(vec3_load(from), vec3_load(from + 3), t), value);
    }
    if (track->property == TRACK_ROTATION) quat_store(quat_unit(quat_load(value)), value);
}

void track_align_rotations(float *values, uint32_t key_count) {
    for (float *key = values + 4; key < values + (size_t)key_count * 4; key += 4)
        if (quat_dot(quat_load(key - 4), quat_load(key)) < 0)
            quat_store(quat_scale(quat_load(key), -1), key);
}

// In the order of preference, where keys fit several.
static const double usual_rates[] = {
    30, 24, 25, 60, 50, 48, 30000.0 / 1001, 24000.0 / 1001, 60000.0 / 1001, 120, 90, 100, 15, 12,
};
enum { USUAL_RATES = sizeof usual_rates / sizeof *usual_rates, RATE_SAMPLES = 256 };

static int compare_doubles(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median_gap(const float *times, uint32_t key_count) {
    double gaps[RATE_SAMPLES];
    uint32_t count = key_count - 1 < RATE_SAMPLES ? key_count - 1 : RATE_SAMPLES;
    for (uint32_t i = 0; i < count; i++) gaps[i] = (double)times[i + 1] - times[i];
    qsort(gaps, count, sizeof *gaps, compare_doubles);
    return gaps[count / 2];
}

double keys_even_rate(const float *times, uint32_t count) {
    if (count < 2) return 0;
    double gap = median_gap(times, count), span = 0;
    if (gap < 1e-3 * 0.99 || gap > 0.13) return 0;
    uint32_t even = 0;
    for (uint32_t i = 0; i + 1 < count; i++) {
        double each = (double)times[i + 1] - times[i];
        if (fabs(each - gap) > 0.1 * gap) continue;
        even++;
        span += each;
    }
    if (even < 0.8 * (count - 1)) return 0;
    double rate = even / span;
    for (size_t i = 0; i < USUAL_RATES; i++)
        if (fabs(rate - usual_rates[i]) < fmin(2e-4 * rate, 0.02 / span)) return usual_rates[i];
    return rate;
}

static bool keys_fit_rate(const anim_clip *clip, double rate) {
    for (const anim_track *track = clip->tracks; track < clip->tracks + clip->track_count; track++)
        for (uint32_t key = 0; key < track->key_count && key < RATE_SAMPLES; key++)
            if (fabs(remainder((track->times[key] - clip->start) * rate, 1)) > 0.01) return false;
    return true;
}

// Sampled clips show their rate in their gaps, sparse ones by their grid.
double clip_guess_rate(const anim_clip *clip, const float *times, uint32_t count) {
    if (count < 2) return usual_rates[0];
    double rate = keys_even_rate(times, count);
    if (rate > 0) return rate;
    for (size_t i = 0; i < USUAL_RATES; i++)
        if (keys_fit_rate(clip, usual_rates[i])) return usual_rates[i];
    return fmin(fmax(round(1 / median_gap(times, count)), usual_rates[0]), 120);
}

// A last step shorter than this many frames is an exporter's rounding, and joins the one before.
#define FRAME_SLACK 0.05

bool frame_grid_plan(frame_grid *grid, const anim_clip *clip, double rate, sinew_error *error) {
    double duration = clip->end - clip->start;
    double steps = duration > 0 ? fmax(ceil(duration * rate - FRAME_SLACK), 1) : 0;
    if (steps >= CLIP_MAX_FRAMES)
        return sinew_fail(error, SINEW_LIMIT_EXCEEDED,
                          "clip %s lasts %g s, which at %g fps is over the limit of %d frames",
                          clip->name, duration, rate, CLIP_MAX_FRAMES);
    *grid = (frame_grid){(uint32_t)steps + 1, clip->start, clip->end, 1 / rate, NULL};
    return true;
}

bool frame_grid_init(frame_grid *grid, const anim_clip *clip, double rate, sinew_arena *memory,
                     sinew_error *error) {
    float *times;
    if (!frame_grid_plan(grid, clip, rate, error) || !TAKE(memory, times, grid->count, error))
        return false;
    grid->times = times;
    for (uint32_t frame = 0; frame < grid->count; frame++)
        times[frame] = (float)frame_time(grid, frame);
    return true;
}

float *clip_add_sampled_track(anim_clip *clip, const frame_grid *grid, uint32_t node,
                              track_property property, sinew_arena *memory, sinew_error *error) {
    float *values;
    if (!TAKE(memory, values, (size_t)grid->count * track_width(property), error)) return NULL;
    clip->tracks[clip->track_count++] =
        (anim_track){node, property, TRACK_LINEAR, grid->count, grid->times, values};
    return values;
}
