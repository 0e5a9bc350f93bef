// One entry of a manifest becomes a job for each input, and for each animation file or clip where
// its paths tell them apart.
#include "batch/manifest.h"

#include "batch/clip_list.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { INPUT, FOLDER, ANIM, CLIP, PLACEHOLDERS, MOST_JOBS = 1000000 };

static const char *const placeholders[PLACEHOLDERS] = {"{input}", "{folder}", "{anim}", "{clip}"};

typedef struct {
    manifest *plan;
    json_object *own, *defaults;
    json_object *settings;       // the two in one, once the entry is read
    const bake_options *written; // likewise; with its paths as the manifest has them
    batch_job job;               // at hand
    const char *values[PLACEHOLDERS];
    text_list anims;
    sinew_arena memory;
    sinew_error cause; // why the job at hand cannot be made
    sinew_error *error;
} expansion;

static void begin(expansion *x, manifest *plan, uint32_t entry, sinew_error *error) {
    *x = (expansion){.plan = plan, .job.entry = entry, .error = error};
    x->own = json_item(json_member(plan->document, "jobs"), entry);
    x->defaults = json_member(plan->document, "defaults");
}

static void end(expansion *x) {
    json_object_put(x->settings);
    sinew_arena_release(&x->memory);
}

// For a key of one word. NULL unless it is a text.
static const char *text_of(const expansion *x, const char *key) {
    json_object *value = NULL;
    if (!json_object_object_get_ex(x->own, key, &value)) value = json_member(x->defaults, key);
    return json_text(value);
}

// Keys get one spelling, so that a job's `max_penetration` overrides a default `max-penetration`.
static void overlay(json_object *settings, json_object *layer) {
    if (!json_object_is_type(layer, json_type_object)) return;
    json_object_object_foreach(layer, key, value) {
        char *name = strdup(key);
        for (char *at = name; at && *at; at++)
            if (*at == '_') *at = '-';
        if (value)
            json_set(settings, name ? name : key, json_object_get(value));
        else
            json_object_object_del(settings, name ? name : key);
        free(name);
    }
}

static bool uses(const expansion *x, int placeholder) {
    for (const option *row = bake_option_table.rows; row->name; row++) {
        const char *path = row->is_path ? json_text(json_member(x->settings, row->name)) : NULL;
        if (path && strstr(path, placeholders[placeholder])) return true;
    }
    return false;
}

static bool read_entry(expansion *x) {
    x->settings = json_object_new_object();
    overlay(x->settings, x->defaults);
    overlay(x->settings, x->own);
    if (!json_object_is_type(x->own, json_type_object))
        return sinew_fail(&x->cause, SINEW_INVALID_PARAMS, "a job must be an object");
    if (json_member(x->settings, "server") || json_member(x->settings, "token-file"))
        return sinew_fail(
            &x->cause, SINEW_INVALID_PARAMS,
            "all jobs share one daemon: give --server and --token-file on the command line");
    x->written = options_from_json(&bake_option_table, x->settings, &x->memory, &x->cause);
    if (!x->written) return false;
    if (x->written->anims.count > 0 && uses(x, CLIP))
        return sinew_fail(&x->cause, SINEW_INVALID_PARAMS,
                          "{clip} stands for the input's own clips; with anim, use {anim}");
    return x->written->anims.count > 0 || !uses(x, ANIM) ||
           sinew_fail(&x->cause, SINEW_INVALID_PARAMS, "{anim} needs the key anim");
}

static const char *stem_of(expansion *x, const char *portable) {
    const char *path = places_local(&x->plan->map, portable, &x->memory, &x->cause);
    return path ? path_with_extension(path_file_name(path), "", &x->memory, &x->cause) : NULL;
}

// What the placeholders stand for in the job at hand.
static bool find_values(expansion *x) {
    char *path = places_local(&x->plan->map, x->job.input, &x->memory, &x->cause);
    if (!path) return false;
    char *slash = strrchr(path, '/');
    x->values[INPUT] = path_with_extension(slash + 1, "", &x->memory, &x->cause);
    *slash = '\0';
    x->values[FOLDER] = path_file_name(path);
    x->values[ANIM] = x->job.anim ? stem_of(x, x->job.anim) : NULL;
    x->values[CLIP] = x->job.clip;
    return x->values[INPUT] && (x->values[ANIM] || !x->job.anim);
}

// With `out` NULL it only measures. A value becomes part of one file name, whatever it holds. Only
// a file that is read can be known to have a backslash in its name.
static size_t write_filled(const expansion *x, const char *path, bool is_read, char *out) {
    size_t size = 0;
    while (*path) {
        int found = *path == '{' ? 0 : PLACEHOLDERS;
        while (found < PLACEHOLDERS &&
               strncmp(path, placeholders[found], strlen(placeholders[found])) != 0)
            found++;
        const char *value = found < PLACEHOLDERS ? x->values[found] : NULL;
        for (const char *at = value; at && *at; at++, size++) {
            bool unsafe = iscntrl((unsigned char)*at) || *at == '/' ||
                          (*at == '.' && at == value) ||
                          (*at == '\\' && (!is_read || found == CLIP));
            if (out) out[size] = (char)(unsafe ? '_' : *at);
        }
        if (out && !value) out[size] = *path;
        size += !value;
        path += value ? strlen(placeholders[found]) : 1;
    }
    return size;
}

static const char *fill_in(const expansion *x, const char *path, bool is_read,
                           sinew_arena *memory) {
    if (!strchr(path, '{')) return path;
    char *filled;
    if (!TAKE(memory, filled, write_filled(x, path, is_read, NULL) + 1, x->error)) return NULL;
    write_filled(x, path, is_read, filled);
    return filled;
}

static bool find_anims(expansion *x) {
    x->anims = (text_list){0};
    for (uint32_t i = 0; i < x->written->anims.count; i++) {
        const char *pattern = fill_in(x, x->written->anims.items[i], true, &x->memory);
        if (!pattern || !places_match(&x->plan->map, pattern, &x->anims, &x->memory, &x->cause))
            return false;
    }
    return true;
}

static bool keep_settings(const expansion *x, batch_job *job, json_object *settings) {
    const char *text = json_object_to_json_string_ext(settings, JSON_C_TO_STRING_NOSLASHESCAPE);
    return (job->settings = sinew_arena_copy_text(&x->plan->memory, text, x->error)) != NULL;
}

static bool give_up(const expansion *x, batch_job *job) {
    sinew_error placed;
    sinew_fail(&placed, x->cause.code, "jobs[%u]: %s", job->entry, x->cause.message);
    job_fail(job, exit_code_of(&x->cause), placed.message);
    return keep_settings(x, job, x->settings);
}

static batch_job *append_job(manifest *plan, sinew_error *error) {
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
    return &plan->jobs[plan->job_count++];
}

// Adds the job at hand, whose texts must last as long as the manifest.
static batch_job *sketch(expansion *x) {
    static const char *const keys[] = {"output", "report", "preview"};
    batch_job *job = append_job(x->plan, x->error);
    if (!job) return NULL;
    *job = x->job;
    memset((void *)x->values, 0, sizeof x->values);
    const char **paths[] = {&job->output, &job->report, &job->preview};
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++) {
        const char *path = text_of(x, keys[i]);
        // If that fails, it fails again when the job is completed.
        if (path && strchr(path, '{') && job->input && !x->values[INPUT]) find_values(x);
        if (path && !(*paths[i] = fill_in(x, path, false, &x->plan->memory))) return NULL;
    }
    if (!job->input) job->input = "";
    if (!job->output) job->output = "";
    return job;
}

static bool sketch_failure(expansion *x) {
    batch_job *job = sketch(x);
    return job && give_up(x, job);
}

static bool choose_clips(expansion *x, json_object *list, text_list *names) {
    uint32_t count = json_count(list);
    if (count == 0) return sinew_fail(&x->cause, SINEW_NOT_FOUND, "%s has no clips", x->job.input);
    const char **labels;
    bool *chosen;
    if (!TAKE(&x->memory, labels, count, &x->cause) || !TAKE(&x->memory, chosen, count, &x->cause))
        return false;
    for (uint32_t i = 0; i < count; i++) labels[i] = json_text(json_item(list, i));
    if (!bake_choose_clips(labels, count, x->written->clips, chosen, &x->cause)) return false;
    for (uint32_t i = 0; i < count; i++) {
        if (!chosen[i]) continue;
        const char *name = labels[i] ? sinew_arena_copy_text(&x->plan->memory, labels[i], &x->cause)
                                     : sinew_arena_format(&x->plan->memory, &x->cause, "#%u", i);
        if (!name || !sinew_text_list_add(names, name, &x->memory, &x->cause)) return false;
    }
    return true;
}

static bool expand_clips(expansion *x) {
    const char *path = places_local(&x->plan->map, x->job.input, &x->memory, &x->cause);
    json_object *list =
        path ? clip_list_read(x->plan, path, x->written->allow_outside, &x->cause) : NULL;
    text_list names = {0};
    bool chosen = list && choose_clips(x, list, &names);
    json_object_put(list);
    if (!chosen) return sketch_failure(x);
    for (uint32_t i = 0; i < names.count; i++) {
        x->job.clip = names.items[i];
        if (!sketch(x)) return false;
    }
    return true;
}

static bool expand_anims(expansion *x) {
    if (!find_values(x) || !find_anims(x)) return sketch_failure(x);
    for (uint32_t i = 0; i < x->anims.count; i++) {
        x->job.anim = sinew_arena_copy_text(&x->plan->memory, x->anims.items[i], x->error);
        if (!x->job.anim || !sketch(x)) return false;
    }
    return true;
}

static bool expand_inputs(expansion *x) {
    text_list inputs = {0};
    if (!read_entry(x) ||
        !places_match(&x->plan->map, x->job.input, &inputs, &x->plan->memory, &x->cause))
        return sketch_failure(x);
    batch_job entry = x->job;
    bool by_clip = uses(x, CLIP), by_anim = uses(x, ANIM), ok = true;
    for (uint32_t i = 0; ok && i < inputs.count; i++) {
        x->job = (batch_job){entry.entry, inputs.items[i],
                             .from_pattern = inputs.items[i] != entry.input};
        ok = by_clip ? expand_clips(x) : by_anim ? expand_anims(x) : sketch(x) != NULL;
    }
    return ok;
}

static bool may_multiply(json_object *layer) {
    if (!json_object_is_type(layer, json_type_object)) return false;
    json_object_object_foreach(layer, key, value) {
        (void)key;
        const char *brace = json_text(value) ? strchr(json_text(value), '{') : NULL;
        if (brace && (strstr(brace, placeholders[CLIP]) || strstr(brace, placeholders[ANIM])))
            return true;
    }
    return false;
}

bool manifest_expand(manifest *plan, uint32_t entry, sinew_error *error) {
    expansion x;
    begin(&x, plan, entry, error);
    x.job.input = text_of(&x, "input");
    bool is_one_job = !x.job.input || (!strpbrk(x.job.input, "*?[") && !may_multiply(x.own) &&
                                       !may_multiply(x.defaults));
    bool ok = is_one_job ? sketch(&x) != NULL : expand_inputs(&x);
    end(&x);
    return ok;
}

static json_object *list_of(text_list texts) {
    json_object *list = json_object_new_array();
    for (uint32_t i = 0; i < texts.count; i++) json_append_text(list, "%s", texts.items[i]);
    return list;
}

static json_object *value_for(expansion *x, const option *row) {
    const batch_job *job = &x->job;
    const struct {
        const char *key, *text;
    } sketched[] = {{"input", job->input},
                    {"output", job->output},
                    {"report", job->report},
                    {"preview", job->preview},
                    {"clip", job->clip}};
    for (size_t i = 0; i < sizeof sketched / sizeof *sketched; i++)
        if (sketched[i].text && strcmp(row->name, sketched[i].key) == 0)
            return json_object_new_string(sketched[i].text);
    if (strcmp(row->name, "anim") == 0) return x->anims.count > 0 ? list_of(x->anims) : NULL;
    json_object *value = json_member(x->settings, row->name);
    if (!value && job->clip && strcmp(row->name, "drop-other-clips") == 0)
        return json_object_new_boolean(true);
    const char *path =
        row->is_path && json_text(value) ? fill_in(x, json_text(value), true, &x->memory) : NULL;
    return path ? json_object_new_string(path) : json_object_get(value);
}

// In the table's order, so that moving a key in the manifest is no change of settings.
static bool write_settings(expansion *x, batch_job *job) {
    json_object *settings = json_object_new_object();
    for (const option *row = bake_option_table.rows; row->name; row++) {
        json_object *value = value_for(x, row);
        if (value) json_set(settings, row->name, value);
    }
    bool ok = keep_settings(x, job, settings);
    json_object_put(settings);
    return ok;
}

bool manifest_complete(manifest *plan, batch_job *job, sinew_error *error) {
    if (job->settings) return true;
    expansion x;
    begin(&x, plan, job->entry, error);
    x.job = *job;
    if (job->anim) x.anims = (text_list){1, &x.job.anim};
    bool is_sound = read_entry(&x) && find_values(&x) && (job->anim || find_anims(&x));
    bool ok = is_sound ? write_settings(&x, job) : give_up(&x, job);
    end(&x);
    return ok;
}
