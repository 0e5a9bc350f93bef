// One entry of a manifest becomes a job for each input, and for each animation file or clip where
// its paths tell them apart.
#include "batch/manifest.h"

#include "clients/assets/load.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { INPUT, FOLDER, ANIM, CLIP, PLACEHOLDERS, MOST_JOBS = 1000000 };

static const char *const placeholders[PLACEHOLDERS] = {"{input}", "{folder}", "{anim}", "{clip}"};

typedef struct {
    manifest *plan;
    uint32_t entry;
    json_object *settings;
    const bake_options *written; // with its paths as the manifest has them
    const char *values[PLACEHOLDERS];
    const char *input;
    text_list anims;
    sinew_arena memory;
    sinew_error cause; // why the job at hand cannot be made
    sinew_error *error;
} expansion;

static const char *keep_text(manifest *plan, const char *text, sinew_error *error) {
    return sinew_arena_format(&plan->memory, error, "%s", text ? text : "");
}

static batch_job *add_job(manifest *plan, uint32_t entry, json_object *settings,
                          sinew_error *error) {
    if (plan->job_count == plan->job_capacity) {
        uint32_t capacity = 2 * plan->job_capacity + 16;
        batch_job *jobs =
            plan->job_count < MOST_JOBS ? realloc(plan->jobs, capacity * sizeof *jobs) : NULL;
        if (!jobs) {
            sinew_fail(error, SINEW_LIMIT_EXCEEDED, "too many jobs: over %u", plan->job_count);
            return NULL;
        }
        plan->jobs = jobs;
        plan->job_capacity = capacity;
    }
    batch_job *job = &plan->jobs[plan->job_count++];
    *job = (batch_job){
        .entry = entry,
        .input = keep_text(plan, json_text(json_member(settings, "input")), error),
        .output = keep_text(plan, json_text(json_member(settings, "output")), error),
        .settings = keep_text(
            plan, json_object_to_json_string_ext(settings, JSON_C_TO_STRING_NOSLASHESCAPE), error),
    };
    return job->input && job->output && job->settings ? job : NULL;
}

bool manifest_add_failure(manifest *plan, uint32_t entry, json_object *settings,
                          const sinew_error *cause, sinew_error *error) {
    batch_job *job = add_job(plan, entry, settings, error);
    sinew_error placed;
    sinew_fail(&placed, cause->code, "jobs[%u]: %s", entry, cause->message);
    if (job) job_fail(job, exit_code_of(cause), placed.message);
    return job != NULL;
}

static bool give_up(expansion *x) {
    return manifest_add_failure(x->plan, x->entry, x->settings, &x->cause, x->error);
}

// A value becomes part of one file name, whatever it holds.
static void write_value(FILE *stream, const char *value) {
    for (const char *at = value; *at; at++) {
        bool unsafe =
            iscntrl((unsigned char)*at) || strchr("/\\", *at) || (*at == '.' && at == value);
        fputc(unsafe ? '_' : *at, stream);
    }
}

static json_object *fill_in(const expansion *x, const char *path) {
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    while (stream && *path) {
        int found = 0;
        while (found < PLACEHOLDERS &&
               strncmp(path, placeholders[found], strlen(placeholders[found])) != 0)
            found++;
        if (found < PLACEHOLDERS && x->values[found]) {
            write_value(stream, x->values[found]);
            path += strlen(placeholders[found]);
        } else {
            fputc(*path++, stream);
        }
    }
    json_object *filled = json_object_new_string(stream && fclose(stream) == 0 ? text : "");
    free(text);
    return filled;
}

static json_object *list_of(text_list texts) {
    json_object *list = json_object_new_array();
    for (uint32_t i = 0; i < texts.count; i++) json_append_text(list, "%s", texts.items[i]);
    return list;
}

static json_object *value_for(expansion *x, const option *row) {
    if (strcmp(row->name, "input") == 0) return json_object_new_string(x->input);
    if (strcmp(row->name, "anim") == 0) return x->anims.count > 0 ? list_of(x->anims) : NULL;
    if (strcmp(row->name, "clip") == 0 && x->values[CLIP])
        return json_object_new_string(x->values[CLIP]);
    json_object *value = json_member(x->settings, row->name);
    return row->is_path && json_text(value) ? fill_in(x, json_text(value)) : json_object_get(value);
}

// In the table's order, so that moving a key in the manifest is no change of settings.
static bool emit(expansion *x) {
    json_object *settings = json_object_new_object();
    for (const option *row = bake_option_table.rows; row->name; row++) {
        json_object *value = value_for(x, row);
        if (value) json_set(settings, row->name, value);
    }
    batch_job *job = add_job(x->plan, x->entry, settings, x->error);
    if (job) job->from_pattern = x->input != x->written->input;
    json_object_put(settings);
    return job != NULL;
}

static bool uses(const expansion *x, int placeholder) {
    for (const option *row = bake_option_table.rows; row->name; row++) {
        const char *path = row->is_path ? json_text(json_member(x->settings, row->name)) : NULL;
        if (path && strstr(path, placeholders[placeholder])) return true;
    }
    return false;
}

static bool choose_clips(expansion *x, character_asset *asset, text_list *names) {
    uint32_t count = asset_clip_count(asset);
    if (count == 0) return sinew_fail(&x->cause, SINEW_NOT_FOUND, "%s has no clips", x->input);
    const char **all = sinew_arena_take(&x->memory, count, sizeof *all, &x->cause);
    bool *chosen = sinew_arena_take(&x->memory, count, sizeof *chosen, &x->cause);
    if (!all || !chosen) return false;
    for (uint32_t i = 0; i < count; i++) {
        const char *name = asset_clip_name(asset, i, &x->cause);
        if (!name || !(all[i] = sinew_arena_format(&x->memory, &x->cause, "%s", name)))
            return false;
    }
    text_list wanted = x->written->clips;
    for (uint32_t i = 0; i < wanted.count; i++)
        if (!bake_choose_clips(all, count, wanted.items[i], chosen, &x->cause)) return false;
    for (uint32_t i = 0; i < count; i++)
        if ((chosen[i] || wanted.count == 0) &&
            !sinew_text_list_add(names, all[i], &x->memory, &x->cause))
            return false;
    return true;
}

static bool expand_clips(expansion *x) {
    const char *path = places_local(&x->plan->map, x->input, &x->memory, &x->cause);
    character_asset *asset = path ? asset_load(path, x->written->allow_outside, &x->cause) : NULL;
    text_list names = {0};
    bool chosen = asset && choose_clips(x, asset, &names);
    if (asset) asset_destroy(asset);
    if (!chosen) return give_up(x);
    for (uint32_t i = 0; i < names.count; i++) {
        x->values[CLIP] = names.items[i];
        if (!emit(x)) return false;
    }
    return true;
}

static const char *stem_of(expansion *x, const char *portable) {
    const char *path = places_local(&x->plan->map, portable, &x->memory, &x->cause);
    return path ? path_with_extension(path_file_name(path), "", &x->memory, &x->cause) : NULL;
}

static bool expand_anims(expansion *x, text_list anims) {
    for (uint32_t i = 0; i < anims.count; i++) {
        x->anims = (text_list){1, &anims.items[i]};
        x->values[ANIM] = stem_of(x, anims.items[i]);
        if (!(x->values[ANIM] ? emit(x) : give_up(x))) return false;
    }
    return true;
}

static bool name_input(expansion *x) {
    char *folder = places_local(&x->plan->map, x->input, &x->memory, &x->cause);
    if (!folder) return false;
    *strrchr(folder, '/') = '\0';
    x->values[FOLDER] = path_file_name(folder);
    x->values[INPUT] = stem_of(x, x->input);
    x->values[ANIM] = x->values[CLIP] = NULL;
    return x->values[INPUT] != NULL;
}

static bool find_anims(expansion *x) {
    x->anims = (text_list){0};
    for (uint32_t i = 0; i < x->written->anims.count; i++) {
        json_object *filled = fill_in(x, x->written->anims.items[i]);
        const char *pattern = sinew_arena_format(&x->memory, &x->cause, "%s", json_text(filled));
        json_object_put(filled);
        if (!pattern || !places_match(&x->plan->map, pattern, &x->anims, &x->memory, &x->cause))
            return false;
    }
    return true;
}

static bool expand_input(expansion *x) {
    if (!name_input(x) || !find_anims(x)) return give_up(x);
    if (uses(x, CLIP)) return expand_clips(x);
    return uses(x, ANIM) ? expand_anims(x, x->anims) : emit(x);
}

static bool find_inputs(expansion *x, text_list *inputs) {
    x->written = options_from_json(&bake_option_table, x->settings, &x->memory, &x->cause);
    if (!x->written) return false;
    if (x->written->anims.count > 0 && uses(x, CLIP))
        return sinew_fail(&x->cause, SINEW_INVALID_PARAMS,
                          "{clip} stands for the input's own clips; with anim, use {anim}");
    if (x->written->anims.count == 0 && uses(x, ANIM))
        return sinew_fail(&x->cause, SINEW_INVALID_PARAMS, "{anim} needs the key anim");
    return places_match(&x->plan->map, x->written->input, inputs, &x->memory, &x->cause);
}

bool manifest_expand(manifest *plan, uint32_t entry, json_object *settings, sinew_error *error) {
    expansion x = {.plan = plan, .entry = entry, .settings = settings, .error = error};
    text_list inputs = {0};
    bool ok = find_inputs(&x, &inputs) || give_up(&x);
    for (uint32_t i = 0; ok && i < inputs.count; i++) {
        x.input = inputs.items[i];
        ok = expand_input(&x);
    }
    sinew_arena_release(&x.memory);
    return ok;
}
