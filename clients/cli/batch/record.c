#include "batch/record.h"

#include "clients/assets/file_call.h"
#include "clients/assets/json_file.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

enum { RECORD_VERSION = 1, RECORD_BYTES = 256 << 20, RECORD_DEPTH = 32 };

// Named after the output, so that it outlasts a change of the jobs' order.
static const char *record_path(const record_store *store, const batch_job *job,
                               char path[PATH_MAX]) {
    char digest[DIGEST_TEXT_SIZE];
    digest_of_text(job->output, digest);
    snprintf(path, PATH_MAX, "%s/jobs/%.32s.json", store->plan->state, digest);
    return path;
}

bool record_status(const record_store *store, const batch_job *job, char status[STATUS_TEXT_SIZE]) {
    return stamp_status(record_path(store, job, (char[PATH_MAX]){0}), status) != 0;
}

void record_remove(const record_store *store, const batch_job *job) {
    FS(uv_fs_unlink, record_path(store, job, (char[PATH_MAX]){0}));
}

exit_code record_exit_code(json_object *record) {
    int64_t code = json_index(json_member(record, "exit_code"), EXIT_GATE + 1);
    return code < 0 ? EXIT_FAULT : (exit_code)code;
}

static bool save(const char *path, json_object *record, sinew_error *error) {
    size_t size;
    const char *text =
        json_object_to_json_string_length(record, JSON_C_TO_STRING_NOSLASHESCAPE, &size);
    return text ? file_write(path, text, size, error)
                : sinew_fail(error, SINEW_IO, "out of memory");
}

static bool has_text(json_object *record, const char *key, const char *wanted) {
    const char *text = json_text(json_member(record, key));
    return text && strcmp(text, wanted) == 0;
}

static bool is_about(const record_store *store, const batch_job *job, json_object *record) {
    return has_text(record, "settings", job->settings) &&
           has_text(record, "sinew", SINEW_VERSION) &&
           json_number(json_member(record, "solver_revision"), -1) == store->solver_revision;
}

static bool files_hold(const record_store *store, json_object *files, bool *renewed,
                       sinew_arena *memory) {
    for (uint32_t i = 0; i < json_count(files); i++) {
        json_object *stamp = json_item(files, i);
        const char *path = json_text(json_member(stamp, "path"));
        if (!path || !(path = places_local(&store->plan->map, path, memory, NULL))) return false;
        bool holds = json_member(stamp, "any_content") ? file_exists(path)
                                                       : stamp_holds(stamp, path, renewed);
        if (!holds) return false;
    }
    return json_count(files) > 0;
}

json_object *record_read(const record_store *store, const batch_job *job, bool check_files,
                         sinew_error *error) {
    char path[PATH_MAX];
    sinew_arena memory = {0};
    byte_span text;
    json_tokener *tokener = json_tokener_new_ex(RECORD_DEPTH);
    json_object *record = NULL;
    if (tokener && file_read(record_path(store, job, path), RECORD_BYTES, &memory, &text, NULL))
        record = json_tokener_parse_ex(tokener, text.data, (int)text.size);
    if (tokener) json_tokener_free(tokener);

    double version = json_number(json_member(record, "version"), 0);
    if (version > RECORD_VERSION)
        sinew_fail(error, SINEW_INVALID_PARAMS,
                   "%s is from a newer Sinew; update this one, or pass --force", path);
    bool renewed = false, current = version == RECORD_VERSION && is_about(store, job, record);
    if (current && check_files && record_exit_code(record) == EXIT_DONE)
        current = files_hold(store, json_member(record, "files"), &renewed, &memory);
    if (current && renewed && !store->plan->read_only) save(path, record, NULL);
    sinew_arena_release(&memory);
    if (current) return record;
    json_object_put(record);
    return NULL;
}

static json_object *add_file(const record_store *store, json_object *files, const char *path) {
    sinew_arena memory = {0};
    const char *portable = places_portable(&store->plan->map, path, &memory, NULL);
    json_object *stamp = json_append_object(files);
    json_set_text(stamp, "path", portable ? portable : path);
    sinew_arena_release(&memory);
    return stamp;
}

static bool lists(json_object *paths, const char *path) {
    for (uint32_t i = 0; i < json_count(paths); i++)
        if (strcmp(json_text(json_item(paths, i)), path) == 0) return true;
    return false;
}

// A bake that is given no chains would use the document beside its input, if one appeared.
static void stamp_missing_document(const record_store *store, json_object *files,
                                   const bake_options *options, const bake_result *result) {
    if (options->physics || options->chains.count > 0 || options->prefix || options->detect) return;
    sinew_arena memory = {0};
    const char *path = path_with_extension(options->input, ".sinew.json", &memory, NULL);
    if (path && !lists(result->files_read, path))
        stamp_input(add_file(store, files, path), path, 1);
    sinew_arena_release(&memory);
}

void record_observe(json_object *written, const char *path, const byte_span *parts, size_t count) {
    char digest[DIGEST_TEXT_SIZE];
    digest_of_parts(parts, count, digest);
    size_t size = 0;
    for (size_t i = 0; i < count; i++) size += parts[i].size;
    json_object *content = json_ensure_object(written, path);
    json_set_text(content, "sha256", digest);
    json_set_integer(content, "size", (int64_t)size);
}

static void stamp_inputs(const record_store *store, json_object *files, const bake_options *options,
                         const bake_result *result) {
    for (uint32_t i = 0; i < json_count(result->files_read); i++) {
        const char *path = json_text(json_item(result->files_read, i));
        stamp_input(add_file(store, files, path), path, result->read_at);
    }
    stamp_missing_document(store, files, options, result);
}

// False if a file no longer holds what the bake wrote.
static bool stamp_outputs(const record_store *store, json_object *files,
                          const bake_options *options, const bake_result *result,
                          json_object *written) {
    bool intact = true;
    for (uint32_t i = 0; i < json_count(result->files_written); i++) {
        const char *path = json_text(json_item(result->files_written, i));
        json_object *stamp = add_file(store, files, path), *content = json_member(written, path);
        uv_stat_t status;
        // A report holds timings, so two workers on one job write different ones. A device holds
        // nothing.
        if ((options->report && path_same_file(path, options->report)) ||
            (file_status(path, &status) == 0 && !S_ISREG(status.st_mode))) {
            json_set(stamp, "any_content", json_object_new_boolean(true));
        } else if (!stamp_output(stamp, path, (size_t)json_number(json_member(content, "size"), 0),
                                 json_text(json_member(content, "sha256")))) {
            json_append_text(result->warnings, "another process has replaced %s", path);
            intact = false;
        }
    }
    return intact;
}

static bool another_has_baked(const record_store *store, const batch_job *job) {
    json_object *record = record_read(store, job, true, NULL);
    bool baked = record && record_exit_code(record) == EXIT_DONE;
    json_object_put(record);
    return baked;
}

bool record_write(const record_store *store, batch_job *job, const bake_options *options,
                  const bake_result *result, json_object *written, int64_t began,
                  sinew_error *error) {
    if (store->plan->read_only || (job->state == JOB_FAILED && another_has_baked(store, job)))
        return true;
    json_object *record = json_object_new_object();
    json_set_integer(record, "version", RECORD_VERSION);
    json_set_text(record, "sinew", SINEW_VERSION);
    json_set_integer(record, "solver_revision", store->solver_revision);
    json_set_text(record, "settings", job->settings);
    json_set_integer(record, "exit_code", job->code);
    json_set_number(record, "seconds", (double)(file_clock() - began) * 1e-9);
    if (job->fault) json_set_text(record, "error", job->fault);
    if (job->state != JOB_FAILED) {
        json_object *files = json_ensure_list(record, "files");
        stamp_inputs(store, files, options, result);
        job->overwritten = !stamp_outputs(store, files, options, result, written);
    }
    json_set(record, "warnings", json_object_get(result->warnings));
    json_set(record, "clips", json_object_get(json_member(result->report, "clips")));
    bool saved = save(record_path(store, job, (char[PATH_MAX]){0}), record, error);
    json_object_put(record);
    return saved;
}
