#include "bake/tracks.h"

#include <string.h>

// Smaller differences are the rounding of floats.
#define SAME_ANGLE 2e-6
#define SAME_SHARE 1e-5

static const float *property_of(const sinew_transform *transform, track_property property) {
    const float *fields[] = {transform->translation, transform->rotation, transform->scale};
    return fields[property];
}

static bool differs(const float *baked, const float *animated, track_property property) {
    if (property == TRACK_ROTATION)
        return quat_angle_between(quat_load(baked), quat_load(animated)) > SAME_ANGLE;
    return vec3_distance(vec3_load(baked), vec3_load(animated)) >
           SAME_SHARE * vec3_length(vec3_load(animated)) + 1e-7;
}

// `changed` is by output and property.
static uint32_t find_changes(const bake_take *take, bool *changed) {
    const bake_job *job = take->job;
    uint32_t count = 0;
    for (uint32_t frame = 0; frame < take->frame_count; frame++) {
        const sinew_transform *animation = take_animation(take, frame);
        const sinew_transform *row = take_row(take, &take->pass, frame);
        for (uint32_t i = 0; i < job->output_count * TRACK_PROPERTIES; i++) {
            uint32_t output = i / TRACK_PROPERTIES;
            track_property property = (track_property)(i % TRACK_PROPERTIES);
            if (changed[i]) continue;
            changed[i] = differs(property_of(&row[output], property),
                                 property_of(&animation[job->outputs[output]], property), property);
            count += changed[i];
        }
    }
    return count;
}

static float *gather_values(bake_take *take, uint32_t output, track_property property) {
    size_t width = track_width(property);
    float *values = sinew_arena_take(&take->memory, take->frame_count, width * sizeof *values,
                                     take->job->error);
    for (uint32_t frame = 0; values && frame < take->frame_count; frame++) {
        float *key = values + frame * width;
        memcpy(key, property_of(&take_row(take, &take->pass, frame)[output], property),
               width * sizeof *key);
        if (property != TRACK_ROTATION) continue;
        // Not every engine takes the shorter arc by itself.
        bool flipped = frame > 0 && quat_dot(quat_load(key - 4), quat_load(key)) < 0;
        quat_store(quat_scale(quat_unit(quat_load(key)), flipped ? -1 : 1), key);
    }
    return values;
}

bool bake_write_tracks(bake_take *take) {
    const bake_job *job = take->job;
    uint32_t candidates = job->output_count * TRACK_PROPERTIES, count = 0;
    bool *changed = sinew_arena_take(&take->memory, candidates, sizeof *changed, job->error);
    float *times = sinew_arena_take(&take->memory, take->frame_count, sizeof *times, job->error);
    if (!changed || !times) return false;
    anim_track *tracks =
        sinew_arena_take(&take->memory, find_changes(take, changed), sizeof *tracks, job->error);
    if (!tracks) return false;
    for (uint32_t frame = 0; frame < take->frame_count; frame++)
        times[frame] = (float)take_time(take, frame);
    for (uint32_t i = 0; i < candidates; i++) {
        if (!changed[i]) continue;
        uint32_t node = job->outputs[i / TRACK_PROPERTIES];
        track_property property = (track_property)(i % TRACK_PROPERTIES);
        const float *values = gather_values(take, i / TRACK_PROPERTIES, property);
        if (!values) return false;
        tracks[count++] =
            (anim_track){node, property, TRACK_LINEAR, take->frame_count, times, values};
        job->baked[node] = true;
    }
    if (job->options->simplify > 0 && !bake_thin_tracks(take, tracks, count)) return false;
    for (uint32_t i = 0; i < count; i++) take->keys_written += tracks[i].key_count;
    anim_clip baked = *take->clip;
    baked.rate = take->rate;
    baked.tracks = tracks;
    baked.track_count = count;
    return asset_write_tracks(job->target, &baked, job->error);
}
