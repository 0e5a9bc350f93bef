// An error of angle A in a bone moves a tip that is R away by at most A x R, and the errors of the
// bones above a tip add up. So each track gets a share of the tolerance, by the most tracks on any
// path through it, and is thinned on its own by Douglas and Peucker's method.
#include "bake/tracks.h"

#include <string.h>

// No span is longer, which keeps the work linear.
enum { LONGEST_SPAN = 512 };

// The largest of each over the clip.
typedef struct {
    double offset, scale; // local
    double world_scale;
    double link;         // from its parent, in the world
    double longest_link; // of the simulated bones down to it, which bounds a tip dummy
    double reach;        // to any tip below
    uint32_t tracks, tracks_above, tracks_below;
} node_extent;

static void measure_locals(const bake_take *take, node_extent *nodes) {
    const bake_job *job = take->job;
    for (uint32_t frame = 0; frame < take->frame_count; frame++) {
        const sinew_transform *animation = take_animation(take, frame);
        for (uint32_t node = 0; node < job->asset->node_count; node++) {
            int32_t output = job->output_of[node];
            const sinew_transform *local =
                output < 0 ? &animation[node] : &take_row(take, &take->pass, frame)[output];
            nodes[node].offset =
                fmax(nodes[node].offset, vec3_length(vec3_load(local->translation)));
            for (int axis = 0; axis < 3; axis++)
                nodes[node].scale = fmax(nodes[node].scale, fabsf(local->scale[axis]));
        }
    }
}

static const node_extent above_roots = {.world_scale = 1};

static const node_extent *parent_extent(const character_asset *asset, const node_extent *nodes,
                                        uint32_t node) {
    return asset->bones[node].parent < 0 ? &above_roots : &nodes[asset->bones[node].parent];
}

static void measure_paths(const bake_job *job, node_extent *nodes) {
    const character_asset *asset = job->asset;
    for (uint32_t i = 0; i < asset->node_count; i++) {
        uint32_t node = asset->order[i];
        node_extent *own = &nodes[node];
        const node_extent *above = parent_extent(asset, nodes, node);
        own->world_scale = above->world_scale * own->scale;
        own->link = above->world_scale * own->offset;
        own->tracks_above = above->tracks_above + above->tracks;
        if (job->output_of[node] < 0) continue;
        bool continues = above != &above_roots && job->output_of[asset->bones[node].parent] >= 0;
        own->longest_link = continues ? fmax(above->longest_link, own->link) : 0;
        if (asset->bones[node].has_tail)
            own->reach = own->world_scale * vec3_length(vec3_load(asset->bones[node].tail));
        else if (asset->nodes[node].first_child < 0)
            own->reach = fmax(own->longest_link, own->link);
    }
    for (uint32_t i = asset->node_count; i-- > 0;) {
        const node_extent *own = &nodes[asset->order[i]];
        int32_t parent = asset->bones[asset->order[i]].parent;
        if (parent < 0) continue;
        nodes[parent].reach = fmax(nodes[parent].reach, own->link + own->reach);
        if (own->tracks + own->tracks_below > nodes[parent].tracks_below)
            nodes[parent].tracks_below = own->tracks + own->tracks_below;
    }
}

static double key_error(const anim_track *track, size_t first, size_t key, size_t last) {
    const float *times = track->times, *values = track->values;
    double t = ((double)times[key] - times[first]) / ((double)times[last] - times[first]);
    if (track->property == TRACK_ROTATION)
        return quat_angle_between(
            quat_slerp(quat_load(values + first * 4), quat_load(values + last * 4), t),
            quat_load(values + key * 4));
    return vec3_distance(vec3_lerp(vec3_load(values + first * 3), vec3_load(values + last * 3), t),
                         vec3_load(values + key * 3));
}

static void keep_needed(const anim_track *track, size_t first, size_t last, double allowed,
                        bool *kept) {
    kept[first] = kept[last] = true;
    size_t worst = first;
    double largest = allowed;
    for (size_t key = first + 1; key < last; key++) {
        double error = key_error(track, first, key, last);
        if (error <= largest) continue;
        largest = error;
        worst = key;
    }
    if (worst == first) return;
    keep_needed(track, first, worst, allowed, kept);
    keep_needed(track, worst, last, allowed, kept);
}

static bool thin_track(bake_take *take, anim_track *track, double allowed) {
    size_t count = track->key_count, width = track_width(track->property);
    sinew_error *error = take->job->error;
    bool *kept = sinew_arena_take(&take->memory, count, sizeof *kept, error);
    float *times = sinew_arena_take(&take->memory, count, sizeof *times, error);
    float *values = sinew_arena_take(&take->memory, count, width * sizeof *values, error);
    if (!kept || !times || !values) return false;
    for (size_t first = 0; first < count; first += LONGEST_SPAN)
        keep_needed(track, first, first + LONGEST_SPAN < count ? first + LONGEST_SPAN : count - 1,
                    allowed, kept);
    track->key_count = 0;
    for (size_t key = 0; key < count; key++) {
        if (!kept[key]) continue;
        times[track->key_count] = track->times[key];
        memcpy(values + track->key_count++ * width, track->values + key * width,
               width * sizeof *values);
    }
    track->times = times;
    track->values = values;
    return true;
}

bool bake_thin_tracks(bake_take *take, anim_track *tracks, uint32_t count) {
    const bake_job *job = take->job;
    node_extent *nodes =
        sinew_arena_take(&take->memory, job->asset->node_count, sizeof *nodes, job->error);
    if (!nodes) return false;
    for (uint32_t i = 0; i < count; i++) nodes[tracks[i].node].tracks++;
    measure_locals(take, nodes);
    measure_paths(job, nodes);
    for (anim_track *track = tracks; track < tracks + count; track++) {
        const node_extent *own = &nodes[track->node];
        double share =
            job->options->simplify / (own->tracks_above + own->tracks + own->tracks_below);
        double lever = track->property == TRACK_TRANSLATION
                           ? parent_extent(job->asset, nodes, track->node)->world_scale
                           : own->reach;
        if (!thin_track(take, track, share / lever)) return false;
    }
    return true;
}
