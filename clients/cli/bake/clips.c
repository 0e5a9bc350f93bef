#include "bake/job.h"
#include "clients/assets/load.h"
#include "clients/assets/retarget/import.h"
#include "clients/assets/vrm/constraint.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

void bake_cache_release(bake_cache *cache) {
    asset_destroy(cache->asset);
    *cache = (bake_cache){0};
}

static character_asset *load_cached(const bake_job *job, bake_cache *cache) {
    const bake_options *options = job->options;
    if (!cache->asset || strcmp(cache->asset->path, options->input) != 0 ||
        cache->allow_outside != options->allow_outside) {
        bake_cache_release(cache);
        *cache = (bake_cache){asset_load(options->input, options->allow_outside, job->error),
                              options->allow_outside, job->result->read_at};
    }
    job->result->read_at = cache->read_at;
    return cache->asset;
}

static bool load_input(bake_job *job) {
    const bake_options *options = job->options;
    // A bake edits its asset, so only one that works on an extract can share the input.
    if (job->host->cache && options->drop_other_clips && options->anims.count == 0)
        job->asset = load_cached(job, job->host->cache);
    else
        job->asset = job->source = asset_load(options->input, options->allow_outside, job->error);
    if (!job->asset) return false;
    job->asset->sample_rate = options->fps;
    json_object *warnings = job->asset->warnings;
    for (uint32_t i = 0; i < json_count(warnings); i++)
        json_append_text(job->result->warnings, "%s", json_text(json_item(warnings, i)));
    if (job->source) {
        job->source->warnings = json_object_get(job->result->warnings);
        json_object_put(warnings);
    }
    if (job->judge) return true;
    job->misused =
        job->asset->format->save && !asset_check_output(job->asset, options->output, job->error);
    return !job->misused && asset_check_output(job->asset, options->output, job->error);
}

static bool import_file(bake_job *job, const char *path, json_object *bone_map) {
    character_asset *source = asset_load(path, job->options->allow_outside, job->error);
    if (!source) return false;
    for (uint32_t i = 0; i < source->files.count; i++)
        json_append_text(job->result->files_read, "%s", source->files.items[i]);
    bool ok = asset_import_clips(job->asset, source, bone_map, job->error) ||
              sinew_fail(job->error, job->error->code, "%s: %s", path, job->error->message);
    asset_destroy(source);
    return ok;
}

static bool import_files(bake_job *job) {
    const bake_options *options = job->options;
    json_object *bone_map = NULL;
    if (options->bone_map) {
        json_append_text(job->result->files_read, "%s", options->bone_map);
        if (!(bone_map = bone_map_read(options->bone_map, job->error))) return false;
    }
    bool ok = true;
    for (uint32_t i = 0; ok && i < options->anims.count; i++)
        ok = import_file(job, options->anims.items[i], bone_map);
    json_object_put(bone_map);
    return ok;
}

static bool refuse_clip(const char *const *labels, uint32_t count, const char *wanted,
                        sinew_error *error) {
    sinew_spelling spelling = {.wanted = wanted};
    for (uint32_t i = 0; i < count; i++)
        if (labels[i]) sinew_spelling_offer(&spelling, labels[i]);
    if (spelling.best)
        return sinew_fail(error, SINEW_NOT_FOUND, "no clip is named %s; did you mean %s?", wanted,
                          spelling.best);
    return sinew_fail(error, SINEW_NOT_FOUND, "no clip is named %s; `sinew inspect` lists them",
                      wanted);
}

typedef enum { AS_NAME, AS_INDEX, AS_PATTERN, READINGS } reading;

static bool clip_matches(const char *label, uint32_t index, const char *wanted, reading as) {
    if (as == AS_NAME) return label && strcmp(wanted, label) == 0;
    char by_index[16];
    snprintf(by_index, sizeof by_index, "#%u", index);
    if (as == AS_INDEX) return strcmp(wanted, by_index) == 0;
    return fnmatch(wanted, label ? label : by_index, 0) == 0;
}

// The first reading that finds a clip holds, since names may have `#`, brackets and stars.
bool bake_choose_clips(const char *const *labels, uint32_t count, text_list wanted, bool *chosen,
                       sinew_error *error) {
    memset(chosen, wanted.count == 0, count);
    for (uint32_t flag = 0; flag < wanted.count; flag++) {
        bool found = false;
        for (reading as = 0; as < READINGS && !found; as++)
            for (uint32_t i = 0; i < count; i++)
                if (clip_matches(labels[i], i, wanted.items[flag], as)) found = chosen[i] = true;
        if (!found) return refuse_clip(labels, count, wanted.items[flag], error);
    }
    return true;
}

// A trial takes the clips that were added, and of the character's own only those that are named.
static bool choose(bake_job *job, uint32_t own_count, uint32_t **indices) {
    uint32_t count = asset_clip_count(job->asset);
    if (count == 0)
        return sinew_fail(job->error, SINEW_INVALID_PARAMS,
                          "%s has no animation to bake; add clips with --anim FILE",
                          job->options->input);
    const char **labels;
    bool *chosen;
    if (!TAKE(&job->memory, labels, count, job->error) ||
        !TAKE(&job->memory, chosen, count, job->error) ||
        !TAKE(&job->memory, *indices, count, job->error))
        return false;
    for (uint32_t i = 0; i < count; i++) labels[i] = asset_clip_label(job->asset, i);
    if (!bake_choose_clips(labels, count, job->options->clips, chosen, job->error)) return false;
    if (job->judge && job->options->clips.count == 0) memset(chosen, false, own_count);
    for (uint32_t i = 0; i < count; i++)
        if (chosen[i] || (job->judge && i >= own_count)) (*indices)[job->clip_count++] = i;
    return true;
}

static character_asset *extract(const bake_job *job, const uint32_t *indices, bool meshes) {
    asset_selection selection = {job->clip_count, indices, meshes};
    return asset_extract(job->asset, &selection, job->result->warnings, job->error);
}

static bool read_chosen(bake_job *job, uint32_t *indices) {
    const bake_options *options = job->options;
    if (!TAKE(&job->memory, job->clips, job->clip_count, job->error)) return false;
    if (options->drop_other_clips && !(job->asset = job->part = extract(job, indices, true)))
        return false;
    for (uint32_t i = 0; i < job->clip_count; i++) {
        uint32_t in_input = indices[i];
        anim_clip *clip = &job->clips[i];
        if (job->part) indices[i] = i;
        if (!asset_read_clip(job->asset, indices[i], clip, job->error) ||
            !vrm_apply_constraints(job->asset, clip, job->error))
            return false;
        if (!asset_clip_label(job->asset, indices[i]) &&
            !(clip->name = sinew_arena_format(&job->memory, job->error, "#%u", in_input)))
            return false;
        if (options->only_clips) clip->index = i;
    }
    job->target = options->only_clips ? extract(job, indices, false) : job->asset;
    return job->target != NULL;
}

static bool list_animated(bake_job *job) {
    uint32_t count = job->asset->node_count;
    bool *moved = sinew_arena_take(&job->memory, count, sizeof *moved, job->error);
    job->animated = sinew_arena_take(&job->memory, count + 1, sizeof *job->animated, job->error);
    if (!moved || !job->animated) return false;
    for (const anim_clip *clip = job->clips; clip < job->clips + job->clip_count; clip++)
        for (uint32_t i = 0; i < clip->track_count; i++) moved[clip->tracks[i].node] = true;
    for (uint32_t node = 0; node < count; node++)
        if (moved[node]) job->animated[job->animated_count++] = node;
    if (job->animated_count == 0) job->animated_count = 1; // a pose holds at least one bone
    return true;
}

bool bake_read_input(bake_job *job) {
    uint32_t *indices = NULL;
    if (!load_input(job)) return false;
    uint32_t own_count = asset_clip_count(job->asset);
    if (!import_files(job) || !choose(job, own_count, &indices)) return false;
    if (read_chosen(job, indices)) return list_animated(job);
    return sinew_fail(job->error, job->error->code, "%s: %s", job->options->input,
                      job->error->message);
}

void bake_close_input(bake_job *job) {
    if (job->options->only_clips) asset_destroy(job->target);
    asset_destroy(job->part);
    asset_destroy(job->source);
}
