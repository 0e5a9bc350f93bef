#include "batch/manifest.h"

#include "clients/assets/json_file.h"

#include <stdlib.h>
#include <string.h>

enum { MANIFEST_VERSION = 1 };

void job_fail(batch_job *job, exit_code code, const char *message) {
    if (job->state == JOB_FAILED) return;
    job->state = JOB_FAILED;
    job->code = code;
    job->fault = strdup(message);
}

exit_code worse_exit_code(exit_code a, exit_code b) {
    // A failure that is worth a retry must not hide behind one that is not.
    static const int severity[] = {[EXIT_DONE] = 0,      [EXIT_GATE] = 1, [EXIT_USAGE] = 2,
                                   [EXIT_BAD_INPUT] = 3, [EXIT_IO] = 4,   [EXIT_FAULT] = 5};
    return severity[b] > severity[a] ? b : a;
}

static bool localize_row(job_options *job, const places *map, const option *row,
                         sinew_error *error) {
    void *field = (char *)job->options + row->offset;
    text_list paths = row->kind == OPTION_TEXTS ? *(text_list *)field : (text_list){1, field};
    for (uint32_t i = 0; i < paths.count; i++)
        if (paths.items[i] &&
            !(paths.items[i] = places_local(map, paths.items[i], &job->memory, error)))
            return false;
    return true;
}

bool job_options_read(job_options *job, const manifest *plan, const char *settings,
                      sinew_error *error) {
    job->json = json_tokener_parse(settings);
    job->options = options_from_json(&bake_option_table, job->json, &job->memory, error);
    if (!job->options) return false;
    for (const option *row = bake_option_table.rows; row->name; row++)
        if (row->is_path && !localize_row(job, &plan->map, row, error)) return false;
    return true;
}

void job_options_release(job_options *job) {
    json_object_put(job->json);
    sinew_arena_release(&job->memory);
}

static bool check_keys(json_object *document, sinew_error *error) {
    static const char *const known[] = {"version", "defaults", "jobs", "$schema"};
    json_object_object_foreach(document, key, value) {
        (void)value;
        sinew_spelling spelling = {.wanted = key};
        bool is_known = false;
        for (size_t i = 0; i < sizeof known / sizeof *known; i++) {
            is_known |= strcmp(key, known[i]) == 0;
            sinew_spelling_offer(&spelling, known[i]);
        }
        if (is_known) continue;
        return spelling.best
                   ? sinew_fail(error, SINEW_INVALID_PARAMS, "unknown key %s; did you mean %s?",
                                key, spelling.best)
                   : sinew_fail(error, SINEW_INVALID_PARAMS,
                                "unknown key %s; a manifest has version, defaults and jobs", key);
    }
    return true;
}

static bool check_shape(json_object *document, sinew_error *error) {
    double version = json_number(json_member(document, "version"), 0);
    if (version > MANIFEST_VERSION)
        return sinew_fail(error, SINEW_INVALID_PARAMS,
                          "it is version %g, and this Sinew reads version %d; update Sinew",
                          version, MANIFEST_VERSION);
    if (!check_keys(document, error)) return false;
    if (version != MANIFEST_VERSION)
        return sinew_fail(error, SINEW_INVALID_PARAMS, "it needs \"version\": %d",
                          MANIFEST_VERSION);
    json_object *defaults = json_member(document, "defaults");
    if (defaults && !json_object_is_type(defaults, json_type_object))
        return sinew_fail(error, SINEW_INVALID_PARAMS, "defaults must be an object");
    return json_object_is_type(json_member(document, "jobs"), json_type_array) ||
           sinew_fail(error, SINEW_INVALID_PARAMS, "jobs must be a list");
}

static bool read_jobs(manifest *plan, const char *path, sinew_error *error) {
    json_object *document = plan->document = json_read_settings(path, error);
    if (!document) return false;
    sinew_error cause;
    bool ok = check_shape(document, &cause) ||
              sinew_fail(error, cause.code, "%s: %s", path, cause.message);
    for (uint32_t i = 0; ok && i < json_count(json_member(document, "jobs")); i++)
        ok = manifest_expand(plan, i, error);
    return ok && manifest_drop_own_outputs(plan, error);
}

exit_code manifest_load(manifest *plan, const char *path, const char *state, text_list path_rules,
                        sinew_error *error) {
    sinew_arena *memory = &plan->memory;
    if (!places_init(&plan->map, path, path_rules, memory, error)) return EXIT_USAGE;
    plan->path = sinew_arena_format(memory, error, "%s/%s", plan->map.folder, path_file_name(path));
    if (plan->path)
        plan->state = state ? path_resolve(state, memory, error)
                            : path_with_extension(plan->path, ".batch", memory, error);
    return plan->state && read_jobs(plan, path, error) ? EXIT_DONE : exit_code_of(error);
}

void manifest_release(manifest *plan) {
    for (uint32_t i = 0; i < plan->job_count; i++) free(plan->jobs[i].fault);
    free(plan->jobs);
    json_object_put(plan->document);
    sinew_arena_release(&plan->memory);
}
