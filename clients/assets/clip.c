#include "clients/assets/gltf/clip.h"

#include <string.h>

// The last key at or before `time`, or the first.
static uint32_t find_key(const gltf_track *track, double time) {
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

void gltf_sample_track(const gltf_track *track, double time, float *value) {
    // Key times are rounded to floats. A frame that means to hit one must not fall just short of
    // it, or a STEP would come a frame late.
    double slack = 2e-6 + 2.5e-7 * fabs(time);
    size_t key = find_key(track, time + slack), width = gltf_property_width(track->property);
    bool cubic = track->interpolation == GLTF_CUBICSPLINE;
    const float *from = track->values + (cubic ? key * 3 + 1 : key) * width;
    double past = time - track->times[key];
    if (track->interpolation == GLTF_STEP || key + 1 == track->key_count || past <= slack) {
        memcpy(value, from, width * sizeof *value);
    } else {
        double span = (double)track->times[key + 1] - track->times[key], t = past / span;
        if (cubic)
            interpolate_cubic(from, width, t, span, value);
        else if (track->property == GLTF_ROTATION)
            quat_store(quat_slerp(quat_load(from), quat_load(from + 4), t), value);
        else
            vec3_store(vec3_lerp(vec3_load(from), vec3_load(from + 3), t), value);
    }
    if (track->property == GLTF_ROTATION) quat_store(quat_unit(quat_load(value)), value);
}

void gltf_sample_clip(const gltf_asset *asset, const gltf_clip *clip, double time,
                      sinew_transform *pose) {
    for (uint32_t node = 0; node < asset->node_count; node++) pose[node] = asset->bones[node].rest;
    for (uint32_t i = 0; i < clip->track_count; i++) {
        const gltf_track *track = &clip->tracks[i];
        sinew_transform *local = &pose[track->node];
        float *fields[] = {local->translation, local->rotation, local->scale};
        gltf_sample_track(track, time, fields[track->property]);
    }
}
