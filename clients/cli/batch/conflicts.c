// Jobs run in any order and on any machine, so none may touch a file that another writes.
#include "batch/manifest.h"

#include "clients/assets/file.h"
#include "clients/assets/json_tree.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    manifest *plan;
    json_object *folders; // as spelled: resolved
    json_object *writers; // a resolved path: the first job that writes it
    sinew_arena *memory;
} survey;

// Like path_resolve, which is slow enough to matter when it runs for every file of every job.
static const char *resolve(survey *files, const char *path) {
    char probe;
    if (readlink(path, &probe, 1) >= 0) return path_resolve(path, files->memory, NULL);
    const char *name = path_file_name(path);
    const char *folder = sinew_arena_format(files->memory, NULL, "%.*s", (int)(name - path), path);
    if (!folder) return NULL;
    const char *resolved = json_text(json_member(files->folders, folder));
    if (!resolved) {
        resolved = path_resolve(folder, files->memory, NULL);
        if (!resolved) return NULL;
        json_set_text(files->folders, folder, resolved);
    }
    return sinew_arena_format(files->memory, NULL, "%s/%s", resolved[1] ? resolved : "", name);
}

static int64_t writer_of(survey *files, const char *path) {
    const char *resolved = path ? resolve(files, path) : NULL;
    return resolved ? json_index(json_member(files->writers, resolved), UINT32_MAX) : -1;
}

static void blame(batch_job *job, const char *path, int64_t writer, const char *remedy) {
    sinew_error fault;
    sinew_fail(&fault, SINEW_CONFLICT, "%s is also written by job %lld; %s", path,
               (long long)writer, remedy);
    job_fail(job, EXIT_BAD_INPUT, fault.message);
}

static void claim_outputs(survey *files, uint32_t index, const bake_options *options) {
    const char *paths[] = {options->output, options->report, options->preview};
    for (size_t i = 0; i < sizeof paths / sizeof *paths; i++) {
        const char *resolved = paths[i] ? resolve(files, paths[i]) : NULL;
        if (!resolved) continue;
        int64_t writer = json_index(json_member(files->writers, resolved), UINT32_MAX);
        if (writer < 0)
            json_set_integer(files->writers, resolved, index);
        else
            blame(&files->plan->jobs[index], paths[i], writer,
                  "give each its own, or name it with {input}, {folder}, {anim} or {clip}");
    }
}

static void check_input(survey *files, uint32_t index, const char *path) {
    int64_t writer = writer_of(files, path);
    if (writer >= 0)
        blame(&files->plan->jobs[index], path, writer, "a batch cannot read what it writes");
}

static void check_inputs(survey *files, uint32_t index, const bake_options *options) {
    check_input(files, index, options->input);
    check_input(files, index, options->physics);
    for (uint32_t i = 0; i < options->anims.count; i++)
        check_input(files, index, options->anims.items[i]);
}

static void visit_jobs(survey *files, void (*visit)(survey *, uint32_t, const bake_options *)) {
    for (uint32_t index = 0; index < files->plan->job_count; index++) {
        batch_job *job = &files->plan->jobs[index];
        if (job->state == JOB_FAILED) continue;
        job_options read = {0};
        sinew_error cause;
        files->memory = &read.memory;
        if (job_options_read(&read, files->plan, job->settings, &cause))
            visit(files, index, read.options);
        else
            job_fail(job, exit_code_of(&cause), cause.message);
        job_options_release(&read);
    }
}

static bool is_output_of_another(survey *files, const batch_job *job) {
    sinew_arena memory = {0};
    files->memory = &memory;
    int64_t writer = writer_of(files, places_local(&files->plan->map, job->input, &memory, NULL));
    sinew_arena_release(&memory);
    return writer >= 0 && strcmp(files->plan->jobs[writer].input, job->input) != 0;
}

// A pattern also matches what an earlier run wrote beside the inputs. Those are no jobs.
static bool drop_own_outputs(survey *files, sinew_error *error) {
    manifest *plan = files->plan;
    bool *drop = sinew_arena_take(&plan->memory, plan->job_count, sizeof *drop, error);
    if (!drop) return false;
    for (uint32_t i = 0; i < plan->job_count; i++)
        drop[i] = plan->jobs[i].from_pattern && is_output_of_another(files, &plan->jobs[i]);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < plan->job_count; i++) {
        if (drop[i])
            free(plan->jobs[i].fault);
        else
            plan->jobs[kept++] = plan->jobs[i];
    }
    plan->job_count = kept;
    return true;
}

static void note_output(survey *files, uint32_t index, const bake_options *options) {
    const char *resolved = resolve(files, options->output);
    if (resolved) json_set_integer(files->writers, resolved, index);
}

static bool has_patterns(const manifest *plan) {
    for (uint32_t i = 0; i < plan->job_count; i++)
        if (plan->jobs[i].from_pattern) return true;
    return false;
}

static void protect_manifest(survey *files) {
    files->memory = &files->plan->memory;
    int64_t writer = writer_of(files, files->plan->path);
    if (writer >= 0)
        job_fail(&files->plan->jobs[writer], EXIT_BAD_INPUT, "it would overwrite the manifest");
}

bool manifest_find_conflicts(manifest *plan, sinew_error *error) {
    survey files = {plan, json_object_new_object(), json_object_new_object(), NULL};
    bool ok = true;
    if (has_patterns(plan)) {
        visit_jobs(&files, note_output);
        ok = drop_own_outputs(&files, error);
        json_object_put(files.writers);
        files.writers = json_object_new_object();
    }
    visit_jobs(&files, claim_outputs);
    visit_jobs(&files, check_inputs);
    protect_manifest(&files);
    json_object_put(files.folders);
    json_object_put(files.writers);
    return ok;
}
