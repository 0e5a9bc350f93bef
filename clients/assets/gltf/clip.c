#include "clients/assets/gltf/clip.h"
#include "clients/assets/gltf/storage.h"

#include <stdlib.h>
#include <string.h>

static const char *const property_names[] = {"translation", "rotation", "scale"};
static const char *const interpolation_names[] = {"LINEAR", "STEP", "CUBICSPLINE"};

// `count` if it is none of them.
static uint32_t find_name(const char *const *names, uint32_t count, const char *name) {
    uint32_t index = 0;
    while (index < count && (!name || strcmp(names[index], name) != 0)) index++;
    return index;
}

static gltf_property channel_property(json_object *channel) {
    const char *path = json_text(json_member(json_member(channel, "target"), "path"));
    return (gltf_property)find_name(property_names, GLTF_PROPERTIES, path);
}

static json_object *channel_node(json_object *channel) {
    return json_member(json_member(channel, "target"), "node");
}

const char *gltf_clip_name(gltf_asset *asset, uint32_t index, sinew_error *error) {
    json_object *animation = json_item(gltf_list(asset, "animations"), index);
    const char *name = json_text(json_member(animation, "name"));
    return name && name[0] ? name : sinew_arena_format(&asset->memory, error, "#%u", index);
}

static bool read_values(gltf_asset *asset, json_object *sampler, gltf_track *track,
                        sinew_error *error) {
    const char *kind = json_text(json_member(sampler, "interpolation"));
    track->interpolation = (gltf_interpolation)find_name(interpolation_names, GLTF_INTERPOLATIONS,
                                                         kind ? kind : "LINEAR");
    if (track->interpolation == GLTF_INTERPOLATIONS)
        return gltf_malformed(error, "its interpolation %s is unknown", kind);
    gltf_floats values;
    if (!gltf_read_floats(asset, json_member(sampler, "output"),
                          gltf_property_width(track->property), &values, error))
        return false;
    track->values = values.values;
    if (values.count / (track->interpolation == GLTF_CUBICSPLINE ? 3 : 1) < track->key_count)
        return gltf_malformed(error, "it has %u values for %u key times", values.count,
                              track->key_count);
    return true;
}

// Channels of other kinds, such as morph weights, count for the clip's length alone.
static bool read_channel(gltf_asset *asset, json_object *channel, json_object *samplers,
                         gltf_clip *clip, gltf_floats *times, sinew_error *error) {
    int64_t index = json_index(json_member(channel, "sampler"), json_count(samplers));
    if (index < 0) return gltf_malformed(error, "its sampler does not exist");
    json_object *sampler = json_item(samplers, (size_t)index);
    if (!gltf_read_times(asset, json_member(sampler, "input"), times, error)) return false;
    gltf_property property = channel_property(channel);
    if (property == GLTF_PROPERTIES || !channel_node(channel)) return true;
    int64_t node = json_index(channel_node(channel), asset->node_count);
    if (node < 0) return gltf_malformed(error, "its node does not exist");
    gltf_track *track = &clip->tracks[clip->track_count++];
    *track = (gltf_track){.node = (uint32_t)node,
                          .property = property,
                          .key_count = times->count,
                          .times = times->values};
    return read_values(asset, sampler, track, error);
}

// In the order of preference, where keys fit several.
static const double usual_rates[] = {
    30, 24, 25, 60, 50, 48, 30000.0 / 1001, 24000.0 / 1001, 60000.0 / 1001, 120, 90, 100, 15, 12,
};
enum { USUAL_RATES = sizeof usual_rates / sizeof *usual_rates, RATE_SAMPLES = 256 };

static int compare_doubles(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median_gap(gltf_floats times) {
    double gaps[RATE_SAMPLES];
    uint32_t count = times.count - 1 < RATE_SAMPLES ? times.count - 1 : RATE_SAMPLES;
    for (uint32_t i = 0; i < count; i++) gaps[i] = (double)times.values[i + 1] - times.values[i];
    qsort(gaps, count, sizeof *gaps, compare_doubles);
    return gaps[count / 2];
}

// The rate of keys that are nearly all one frame apart, or 0.
static double even_rate(gltf_floats times) {
    double gap = median_gap(times), span = 0;
    if (gap < 1e-3 * 0.99 || gap > 0.13) return 0;
    uint32_t even = 0;
    for (uint32_t i = 0; i + 1 < times.count; i++) {
        double each = (double)times.values[i + 1] - times.values[i];
        if (fabs(each - gap) > 0.1 * gap) continue;
        even++;
        span += each;
    }
    if (even < 0.8 * (times.count - 1)) return 0;
    double rate = even / span;
    for (size_t i = 0; i < USUAL_RATES; i++)
        if (fabs(rate - usual_rates[i]) < fmin(2e-4 * rate, 0.02 / span)) return usual_rates[i];
    return rate;
}

static bool keys_fit_rate(const gltf_clip *clip, double rate) {
    for (const gltf_track *track = clip->tracks; track < clip->tracks + clip->track_count; track++)
        for (uint32_t key = 0; key < track->key_count && key < RATE_SAMPLES; key++)
            if (fabs(remainder((track->times[key] - clip->start) * rate, 1)) > 0.01) return false;
    return true;
}

// glTF stores no frame rate. Sampled clips show it in their gaps, sparse ones by their grid.
static double guess_rate(const gltf_clip *clip, gltf_floats densest) {
    if (densest.count < 2) return usual_rates[0];
    double rate = even_rate(densest);
    if (rate > 0) return rate;
    for (size_t i = 0; i < USUAL_RATES; i++)
        if (keys_fit_rate(clip, usual_rates[i])) return usual_rates[i];
    return fmin(fmax(round(1 / median_gap(densest)), usual_rates[0]), 120);
}

bool gltf_read_clip(gltf_asset *asset, uint32_t index, gltf_clip *clip, sinew_error *error) {
    json_object *animation = json_item(gltf_list(asset, "animations"), index);
    json_object *channels = json_member(animation, "channels");
    *clip = (gltf_clip){.index = index, .name = gltf_clip_name(asset, index, error)};
    clip->tracks =
        sinew_arena_take(&asset->memory, json_count(channels), sizeof *clip->tracks, error);
    if (!clip->name || !clip->tracks) return false;
    gltf_floats densest = {0};
    for (uint32_t i = 0; i < json_count(channels); i++) {
        gltf_floats times = {0};
        if (!read_channel(asset, json_item(channels, i), json_member(animation, "samplers"), clip,
                          &times, error))
            return sinew_fail(error, error->code, "clip %s, channel %u: %s", clip->name, i,
                              error->message);
        double first = times.values[0], last = times.values[times.count - 1];
        clip->start = i ? fmin(clip->start, first) : first;
        clip->end = i ? fmax(clip->end, last) : last;
        if (times.count > densest.count) densest = times;
    }
    clip->rate = guess_rate(clip, densest);
    return true;
}

uint32_t gltf_add_clip(gltf_asset *asset, const char *name) {
    json_object *animations = json_ensure_list(asset->root, "animations");
    json_set_text(json_append_object(animations), "name", name);
    return json_count(animations) - 1;
}

// glTF forbids `matrix` on a node that is animated.
static void replace_matrix(gltf_asset *asset, uint32_t index) {
    json_object *node = json_item(gltf_list(asset, "nodes"), index);
    if (!json_member(node, "matrix") || index >= asset->node_count) return;
    const sinew_transform *rest = &asset->bones[index].rest;
    json_object_object_del(node, "matrix");
    json_set(node, "translation", json_new_floats(rest->translation, 3));
    json_set(node, "rotation", json_new_floats(rest->rotation, 4));
    json_set(node, "scale", json_new_floats(rest->scale, 3));
}

typedef struct {
    json_object *channels, *samplers;
    json_object **channel_of; // by node and property
    uint32_t *users;          // of each sampler that was there
    uint32_t old_samplers;
} clip_editor;

static bool open_editor(const gltf_asset *asset, uint32_t index, clip_editor *editor,
                        sinew_arena *memory, sinew_error *error) {
    json_object *animation = json_item(gltf_list(asset, "animations"), index);
    uint32_t node_count = json_count(gltf_list(asset, "nodes"));
    editor->channels = json_ensure_list(animation, "channels");
    editor->samplers = json_ensure_list(animation, "samplers");
    editor->old_samplers = json_count(editor->samplers);
    editor->channel_of =
        sinew_arena_take(memory, node_count, sizeof(void *) * GLTF_PROPERTIES, error);
    editor->users = sinew_arena_take(memory, editor->old_samplers, sizeof *editor->users, error);
    if (!editor->channel_of || !editor->users) return false;
    for (uint32_t i = 0; i < json_count(editor->channels); i++) {
        json_object *channel = json_item(editor->channels, i);
        int64_t sampler = json_index(json_member(channel, "sampler"), editor->old_samplers);
        int64_t node = json_index(channel_node(channel), node_count);
        gltf_property property = channel_property(channel);
        if (sampler >= 0) editor->users[sampler]++;
        if (node >= 0 && property < GLTF_PROPERTIES)
            editor->channel_of[node * GLTF_PROPERTIES + property] = channel;
    }
    return true;
}

// The sampler of the track's channel, and of no other. Either is made if need be.
static json_object *own_sampler(clip_editor *editor, const gltf_track *track) {
    json_object **channel = &editor->channel_of[track->node * GLTF_PROPERTIES + track->property];
    int64_t old = json_index(json_member(*channel, "sampler"), editor->old_samplers);
    if (old >= 0 && editor->users[old]-- == 1) return json_item(editor->samplers, (size_t)old);
    if (!*channel) *channel = json_append_object(editor->channels);
    json_set_integer(*channel, "sampler", json_count(editor->samplers));
    json_object *target = json_ensure_object(*channel, "target");
    json_set_integer(target, "node", track->node);
    json_set_text(target, "path", property_names[track->property]);
    return json_append_object(editor->samplers);
}

// `*input` is the accessor of the track's times, or -1 to add one.
static bool write_track(gltf_asset *asset, clip_editor *editor, const gltf_track *track,
                        int32_t *input, sinew_error *error) {
    gltf_accessor_def times = {GLTF_F32, 1, track->key_count, track->times, .bounds = true};
    gltf_accessor_def values = {
        .component = GLTF_F32,
        .width = gltf_property_width(track->property),
        .count = track->key_count * (track->interpolation == GLTF_CUBICSPLINE ? 3 : 1),
        .values = track->values,
    };
    if (*input < 0 && (*input = gltf_add_accessor(asset, &times, error)) < 0) return false;
    int32_t output = gltf_add_accessor(asset, &values, error);
    if (output < 0) return false;
    json_object *sampler = own_sampler(editor, track);
    json_set_integer(sampler, "input", *input);
    json_set_text(sampler, "interpolation", interpolation_names[track->interpolation]);
    json_set_integer(sampler, "output", output);
    replace_matrix(asset, track->node);
    return true;
}

bool gltf_write_tracks(gltf_asset *asset, uint32_t index, const gltf_track *tracks, uint32_t count,
                       sinew_error *error) {
    if (count == 0) return true;
    sinew_arena memory = {0};
    clip_editor editor;
    bool ok = open_editor(asset, index, &editor, &memory, error);
    int32_t input = -1;
    for (uint32_t i = 0; ok && i < count; i++) {
        if (i > 0 && (tracks[i].times != tracks[i - 1].times ||
                      tracks[i].key_count != tracks[i - 1].key_count))
            input = -1;
        ok = write_track(asset, &editor, &tracks[i], &input, error);
    }
    sinew_arena_release(&memory);
    return ok;
}
