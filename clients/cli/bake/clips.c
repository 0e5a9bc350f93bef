#include "bake/job.h"
#include "clients/assets/load.h"
#include "clients/assets/retarget/import.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

static bool import_file(bake_job *job, const char *path) {
    character_asset *source = asset_load(path, job->options->allow_outside, job->error);
    if (!source) return false;
    for (uint32_t i = 0; i < source->files.count; i++)
        json_append_text(job->result->files_read, "%s", source->files.items[i]);
    bool ok = asset_import_clips(job->asset, source, NULL, job->error) ||
              sinew_fail(job->error, job->error->code, "%s: %s", path, job->error->message);
    asset_destroy(source);
    return ok;
}

static bool refuse_clip(const char *const *names, uint32_t count, const char *wanted,
                        sinew_error *error) {
    sinew_spelling spelling = {.wanted = wanted};
    for (uint32_t i = 0; i < count; i++) sinew_spelling_offer(&spelling, names[i]);
    if (spelling.best)
        return sinew_fail(error, SINEW_NOT_FOUND, "no clip is named %s; did you mean %s?", wanted,
                          spelling.best);
    return sinew_fail(error, SINEW_NOT_FOUND, "no clip is named %s; `sinew inspect` lists them",
                      wanted);
}

// A name counts as a pattern only if no clip bears it, since names may hold brackets and stars.
bool bake_choose_clips(const char *const *names, uint32_t count, const char *wanted, bool *chosen,
                       sinew_error *error) {
    bool found = false;
    for (int as_pattern = 0; as_pattern < 2 && !found; as_pattern++) {
        for (uint32_t i = 0; i < count; i++) {
            char by_index[16];
            snprintf(by_index, sizeof by_index, "#%u", i);
            if (as_pattern ? fnmatch(wanted, names[i], 0) == 0
                           : strcmp(wanted, names[i]) == 0 || strcmp(wanted, by_index) == 0)
                found = chosen[i] = true;
        }
    }
    return found || refuse_clip(names, count, wanted, error);
}

// A trial takes the clips that were added, and of the character's own only those that are named.
static bool read_chosen(bake_job *job, uint32_t own_count, uint32_t count) {
    const text_list *wanted = &job->options->clips;
    const char **names = sinew_arena_take(&job->memory, count, sizeof *names, job->error);
    bool *chosen = sinew_arena_take(&job->memory, count, sizeof *chosen, job->error);
    job->clips = sinew_arena_take(&job->memory, count, sizeof *job->clips, job->error);
    if (!names || !chosen || !job->clips) return false;
    for (uint32_t i = 0; i < count; i++)
        if (!(names[i] = asset_clip_name(job->asset, i, job->error))) return false;
    for (uint32_t i = 0; i < wanted->count; i++)
        if (!bake_choose_clips(names, count, wanted->items[i], chosen, job->error)) return false;
    for (uint32_t i = 0; i < count; i++)
        if ((chosen[i] || (job->judge ? i >= own_count : wanted->count == 0)) &&
            !asset_read_clip(job->asset, i, &job->clips[job->clip_count++], job->error))
            return sinew_fail(job->error, job->error->code, "%s: %s", job->options->input,
                              job->error->message);
    return true;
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

bool bake_read_clips(bake_job *job) {
    uint32_t own_count = asset_clip_count(job->asset);
    for (uint32_t i = 0; i < job->options->anims.count; i++)
        if (!import_file(job, job->options->anims.items[i])) return false;
    uint32_t count = asset_clip_count(job->asset);
    if (count == 0)
        return sinew_fail(job->error, SINEW_INVALID_PARAMS,
                          "%s has no animation to bake; add clips with --anim FILE",
                          job->options->input);
    return read_chosen(job, own_count, count) && list_animated(job);
}
