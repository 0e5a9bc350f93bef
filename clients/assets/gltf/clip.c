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

typedef struct {
    const char *path; // NULL if it animates no node
    int64_t node;     // -1 if that does not exist
} channel_target;

// KHR_animation_pointer names the same targets as "/nodes/3/rotation".
static channel_target target_of(json_object *channel, uint32_t node_count) {
    static const char prefix[] = "/nodes/";
    json_object *target = json_member(channel, "target"), *node = json_member(target, "node");
    const char *pointer =
        json_text(json_member(gltf_extension(target, "KHR_animation_pointer"), "pointer"));
    if (!pointer)
        return (channel_target){node ? json_text(json_member(target, "path")) : NULL,
                                json_index(node, node_count)};
    if (strncmp(pointer, prefix, strlen(prefix)) != 0) return (channel_target){NULL, -1};
    char *end;
    unsigned long long index = strtoull(pointer + strlen(prefix), &end, 10);
    return (channel_target){*end == '/' ? end + 1 : NULL, index < node_count ? (int64_t)index : -1};
}

static track_property property_of(channel_target target) {
    return (track_property)find_name(property_names, TRACK_PROPERTIES, target.path);
}

uint32_t gltf_clip_count(const character_asset *asset) {
    return json_count(gltf_list(asset, "animations"));
}

const char *gltf_clip_label(const character_asset *asset, uint32_t index) {
    return json_text(json_member(json_item(gltf_list(asset, "animations"), index), "name"));
}

static bool read_values(character_asset *asset, json_object *sampler, anim_track *track,
                        sinew_error *error) {
    const char *kind = json_text(json_member(sampler, "interpolation"));
    track->interpolation = (track_interpolation)find_name(interpolation_names, TRACK_INTERPOLATIONS,
                                                          kind ? kind : "LINEAR");
    if (track->interpolation == TRACK_INTERPOLATIONS)
        return asset_malformed(error, "its interpolation %s is unknown", kind);
    gltf_floats values;
    if (!gltf_read_floats(asset, json_member(sampler, "output"), track_width(track->property),
                          &values, error))
        return false;
    track->values = values.values;
    if (values.count / (track->interpolation == TRACK_CUBIC ? 3 : 1) < track->key_count)
        return asset_malformed(error, "it has %u values for %u key times", values.count,
                               track->key_count);
    return true;
}

// Channels of other kinds, such as morph weights, count for the clip's length alone.
static bool read_channel(character_asset *asset, json_object *channel, json_object *samplers,
                         anim_clip *clip, gltf_floats *times, sinew_error *error) {
    int64_t index = json_index(json_member(channel, "sampler"), json_count(samplers));
    if (index < 0) return asset_malformed(error, "its sampler does not exist");
    json_object *sampler = json_item(samplers, (size_t)index);
    if (!gltf_read_times(asset, json_member(sampler, "input"), times, error)) return false;
    channel_target target = target_of(channel, asset->node_count);
    track_property property = property_of(target);
    int64_t node = target.node;
    if (property == TRACK_PROPERTIES) {
        clip->other_channels++;
        return true;
    }
    if (node < 0) return asset_malformed(error, "its node does not exist");
    anim_track *track = &clip->tracks[clip->track_count++];
    *track = (anim_track){.node = (uint32_t)node,
                          .property = property,
                          .key_count = times->count,
                          .times = times->values};
    return read_values(asset, sampler, track, error);
}

bool gltf_read_clip(character_asset *asset, anim_clip *clip, sinew_error *error) {
    json_object *animation = json_item(gltf_list(asset, "animations"), clip->index);
    json_object *channels = json_member(animation, "channels");
    if (!TAKE(&asset->memory, clip->tracks, json_count(channels), error)) return false;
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
    clip->rate = clip_guess_rate(clip, densest.values, densest.count);
    return true;
}

uint32_t gltf_add_clip(character_asset *asset, const char *name) {
    json_object *animations = json_ensure_list(asset->root, "animations");
    json_set_text(json_append_object(animations), "name", name);
    return json_count(animations) - 1;
}

// glTF forbids `matrix` on a node that is animated.
static void replace_matrix(character_asset *asset, uint32_t index) {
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
    bool has_view; // which all new accessors share
} clip_editor;

static bool open_editor(const character_asset *asset, uint32_t index, clip_editor *editor,
                        sinew_arena *memory, sinew_error *error) {
    json_object *animation = json_item(gltf_list(asset, "animations"), index);
    uint32_t node_count = json_count(gltf_list(asset, "nodes"));
    editor->channels = json_ensure_list(animation, "channels");
    editor->samplers = json_ensure_list(animation, "samplers");
    editor->old_samplers = json_count(editor->samplers);
    editor->channel_of =
        sinew_arena_take(memory, node_count, sizeof(void *) * TRACK_PROPERTIES, error);
    editor->users = sinew_arena_take(memory, editor->old_samplers, sizeof *editor->users, error);
    if (!editor->channel_of || !editor->users) return false;
    for (uint32_t i = 0; i < json_count(editor->channels); i++) {
        json_object *channel = json_item(editor->channels, i);
        int64_t sampler = json_index(json_member(channel, "sampler"), editor->old_samplers);
        channel_target target = target_of(channel, node_count);
        int64_t node = target.node;
        track_property property = property_of(target);
        if (sampler >= 0) editor->users[sampler]++;
        if (node >= 0 && property < TRACK_PROPERTIES)
            editor->channel_of[node * TRACK_PROPERTIES + property] = channel;
    }
    return true;
}

// The sampler of the track's channel, and of no other. Either is made if need be.
static json_object *own_sampler(clip_editor *editor, const anim_track *track) {
    json_object **channel = &editor->channel_of[track->node * TRACK_PROPERTIES + track->property];
    int64_t old = json_index(json_member(*channel, "sampler"), editor->old_samplers);
    if (old >= 0 && editor->users[old]-- == 1) return json_item(editor->samplers, (size_t)old);
    bool is_new = !*channel;
    if (is_new) *channel = json_append_object(editor->channels);
    json_set_integer(*channel, "sampler", json_count(editor->samplers));
    if (is_new) {
        json_object *target = json_ensure_object(*channel, "target");
        json_set_integer(target, "node", track->node);
        json_set_text(target, "path", property_names[track->property]);
    }
    return json_append_object(editor->samplers);
}

// `*input` is the accessor of the track's times, or -1 to add one.
static bool write_track(character_asset *asset, clip_editor *editor, const anim_track *track,
                        int32_t *input, sinew_error *error) {
    gltf_accessor_def times = {GLTF_F32,         1,
                               track->key_count, track->times,
                               .bounds = true,   .shares_view = editor->has_view};
    editor->has_view = true;
    gltf_accessor_def values = {
        .component = GLTF_F32,
        .width = track_width(track->property),
        .count = track->key_count * (track->interpolation == TRACK_CUBIC ? 3 : 1),
        .values = track->values,
        .shares_view = true,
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

bool gltf_write_tracks(character_asset *asset, uint32_t index, const anim_track *tracks,
                       uint32_t count, sinew_error *error) {
    if (count == 0) return true;
    sinew_arena memory = {0};
    clip_editor editor = {0};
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

bool gltf_append_clip(character_asset *asset, const anim_clip *clip, sinew_error *error) {
    return gltf_write_tracks(asset, gltf_add_clip(asset, clip->name), clip->tracks,
                             clip->track_count, error);
}

// As text, a clip and its accessors take a tenth of the memory of their trees.
bool gltf_finish_clip(character_asset *asset, const anim_clip *clip, sinew_error *error) {
    uint32_t first = json_count(gltf_list(asset, "accessors"));
    if (!gltf_write_tracks(asset, clip->index, clip->tracks, clip->track_count, error))
        return false;
    json_object *accessors = gltf_list(asset, "accessors");
    for (uint32_t i = first; i < json_count(accessors); i++) json_freeze_item(accessors, i);
    json_freeze_item(gltf_list(asset, "animations"), clip->index);
    return true;
}

static json_object *mesh_of(const character_asset *asset, int64_t node) {
    json_object *meshes = gltf_list(asset, "meshes");
    json_object *index = json_member(json_item(gltf_list(asset, "nodes"), (size_t)node), "mesh");
    return json_item(meshes, (size_t)json_index(index, json_count(meshes)));
}

static uint32_t count_morphs(json_object *mesh) {
    return json_count(json_member(json_item(json_member(mesh, "primitives"), 0), "targets"));
}

static bool morphs_match(json_object *a, json_object *b) {
    json_object *names = json_member(json_member(a, "extras"), "targetNames");
    json_object *others = json_member(json_member(b, "extras"), "targetNames");
    return count_morphs(a) > 0 && count_morphs(a) == count_morphs(b) &&
           (!names || !others || json_object_equal(names, others));
}

static bool copy_numbers(character_asset *target, character_asset *source, json_object *from,
                         json_object *to, const char *key, sinew_error *error) {
    gltf_floats floats;
    if (!gltf_read_floats(source, json_member(from, key), 1, &floats, error)) return false;
    gltf_accessor_def def = {GLTF_F32, 1, floats.count, floats.values, .bounds = true};
    int32_t index = gltf_add_accessor(target, &def, error);
    json_set_integer(to, key, index);
    return index >= 0;
}

bool gltf_copy_weights(character_asset *target, character_asset *source, uint32_t index,
                       const int32_t *match, uint32_t *copied, sinew_error *error) {
    json_object *from = json_item(gltf_list(source, "animations"), index);
    json_object *to = json_item(gltf_list(target, "animations"), gltf_clip_count(target) - 1);
    json_object *channels = json_member(from, "channels");
    for (uint32_t i = 0; to && i < json_count(channels); i++) {
        json_object *channel = json_item(channels, i);
        channel_target old = target_of(channel, source->node_count);
        if (!old.path || strcmp(old.path, "weights") != 0 || old.node < 0 ||
            !morphs_match(mesh_of(source, old.node), mesh_of(target, match[old.node])))
            continue;
        json_object *sampler = json_item(json_member(from, "samplers"),
                                         (size_t)json_number(json_member(channel, "sampler"), 0));
        json_object *added = json_append_object(json_ensure_list(to, "channels"));
        json_set_integer(added, "sampler", json_count(json_member(to, "samplers")));
        json_set_integer(json_ensure_object(added, "target"), "node", match[old.node]);
        json_set_text(json_member(added, "target"), "path", "weights");
        json_object *copy = json_append_object(json_ensure_list(to, "samplers"));
        const char *interpolation = json_text(json_member(sampler, "interpolation"));
        json_set_text(copy, "interpolation", interpolation ? interpolation : "LINEAR");
        if (!copy_numbers(target, source, sampler, copy, "input", error) ||
            !copy_numbers(target, source, sampler, copy, "output", error))
            return false;
        ++*copied;
    }
    return true;
}
