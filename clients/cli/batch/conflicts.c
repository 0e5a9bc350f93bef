// Jobs run in any order and on any machine, so none may touch a file that another writes.
#include "batch/manifest.h"

#include "clients/assets/file.h"
#include "clients/assets/file_call.h"
#include "clients/assets/json_tree.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    manifest *plan;
    json_object *folders; // as spelled: resolved
    json_object *writers; // a resolved path: the first job that writes it
    json_object *names;   // of the files that matter, as a set
    sinew_arena *memory;
} file_index;

// Like path_resolve, which is slow enough to matter when it runs for every file of every job.
static const char *resolve_folder(file_index *files, const char *path) {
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

static const char *resolve(file_index *files, const char *path) {
    return FS(uv_fs_readlink, path) >= 0 ? path_resolve(path, files->memory, NULL)
                                         : resolve_folder(files, path);
}

static int64_t writer_of(file_index *files, const char *path) {
    const char *resolved = path ? resolve(files, path) : NULL;
    return resolved ? json_index(json_member(files->writers, resolved), UINT32_MAX) : -1;
}

static void blame(batch_job *job, const char *path, int64_t writer, const char *remedy) {
    sinew_error fault;
    sinew_fail(&fault, SINEW_CONFLICT, "%s is also written by job %lld; %s", path,
               (long long)writer, remedy);
    job_fail(job, EXIT_BAD_INPUT, fault.message);
}

static void claim_outputs(file_index *files, uint32_t index, const bake_options *options) {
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

static void check_input(file_index *files, uint32_t index, const char *path) {
    int64_t writer = writer_of(files, path);
    if (writer >= 0)
        blame(&files->plan->jobs[index], path, writer, "a batch cannot read what it writes");
}

static void check_inputs(file_index *files, uint32_t index, const bake_options *options) {
    check_input(files, index, options->input);
    check_input(files, index, options->physics);
    check_input(files, index, options->bone_map);
    for (uint32_t i = 0; i < options->anims.count; i++)
        check_input(files, index, options->anims.items[i]);
}

static void visit_jobs(file_index *files,
                       void (*visit)(file_index *, uint32_t, const bake_options *)) {
    for (uint32_t index = 0; index < files->plan->job_count; index++) {
        batch_job *job = &files->plan->jobs[index];
        if (job->state == JOB_FAILED || !job->settings) continue;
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

// After the last separator of either kind.
static const char *last_part(const char *path) {
    for (const char *slash; (slash = strpbrk(path, "/\\"));) path = slash + 1;
    return path;
}

static void note_name(const file_index *files, const char *path) {
    if (path) json_set(files->names, last_part(path), NULL);
}

// Paths with different names are different files, which spares most jobs a look at the disk.
static bool has_noted_name(const file_index *files, const char *path) {
    return path && json_object_object_get_ex(files->names, last_part(path), NULL);
}

static const char *resolve_portable(file_index *files, const char *portable) {
    const char *path = places_local(&files->plan->map, portable, files->memory, NULL);
    return path ? resolve_folder(files, path) : NULL;
}

static file_index survey_start(manifest *plan, sinew_arena *memory) {
    return (file_index){plan, json_object_new_object(), json_object_new_object(),
                        json_object_new_object(), memory};
}

static void survey_end(file_index *files) {
    json_object_put(files->folders);
    json_object_put(files->writers);
    json_object_put(files->names);
}

static bool is_output_of_another(file_index *files, const batch_job *job) {
    const char *input = job->from_pattern && json_object_object_length(files->writers)
                            ? resolve_portable(files, job->input)
                            : NULL;
    int64_t writer = input ? json_index(json_member(files->writers, input), UINT32_MAX) : -1;
    return writer >= 0 && strcmp(files->plan->jobs[writer].input, job->input) != 0;
}

// A pattern also matches what an earlier run wrote beside the inputs. Those are no jobs.
bool manifest_drop_own_outputs(manifest *plan, sinew_error *error) {
    bool *drop;
    if (!TAKE(&plan->memory, drop, plan->job_count, error)) return false;
    sinew_arena memory = {0};
    file_index files = survey_start(plan, &memory);
    for (uint32_t i = 0; i < plan->job_count; i++)
        if (plan->jobs[i].from_pattern) note_name(&files, plan->jobs[i].input);
    for (uint32_t i = 0; i < plan->job_count; i++) {
        const batch_job *job = &plan->jobs[i];
        if (job->state == JOB_FAILED || !has_noted_name(&files, job->output)) continue;
        const char *output = resolve_portable(&files, job->output);
        if (output) json_set_integer(files.writers, output, i);
    }
    for (uint32_t i = 0; i < plan->job_count; i++)
        drop[i] = is_output_of_another(&files, &plan->jobs[i]);
    survey_end(&files);
    sinew_arena_release(&memory);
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

static void note_files(file_index *files, uint32_t index, const bake_options *options) {
    if (!files->plan->jobs[index].selected) return;
    const char *paths[] = {options->output, options->report,  options->preview,
                           options->input,  options->physics, options->bone_map};
    size_t count = sizeof paths / sizeof *paths;
    for (size_t i = 0; i < count + options->anims.count; i++) {
        const char *path = i < count ? paths[i] : options->anims.items[i - count];
        note_name(files, path);
        if (path) note_name(files, resolve(files, path));
    }
}

// Those that may write a file of a selected job. One that does so through a link of another name
// is found only when all jobs are prepared.
static bool complete_rivals(file_index *files, sinew_error *error) {
    visit_jobs(files, note_files);
    for (batch_job *job = files->plan->jobs; job < files->plan->jobs + files->plan->job_count;
         job++)
        if ((has_noted_name(files, job->output) || has_noted_name(files, job->report) ||
             has_noted_name(files, job->preview)) &&
            !manifest_complete(files->plan, job, error))
            return false;
    return true;
}

static void protect_manifest(file_index *files) {
    files->memory = &files->plan->memory;
    int64_t writer = writer_of(files, files->plan->path);
    if (writer >= 0)
        job_fail(&files->plan->jobs[writer], EXIT_BAD_INPUT, "it would overwrite the manifest");
}

bool manifest_prepare(manifest *plan, bool all, sinew_error *error) {
    bool has_sketches = false, has_news = false;
    for (batch_job *job = plan->jobs; job < plan->jobs + plan->job_count; job++) {
        has_news |= !job->settings && (all || job->selected);
        if ((all || job->selected) && !manifest_complete(plan, job, error)) return false;
        has_sketches |= !job->settings;
    }
    if (!has_news) return true;
    file_index files = survey_start(plan, NULL);
    bool ok = !has_sketches || complete_rivals(&files, error);
    visit_jobs(&files, claim_outputs);
    visit_jobs(&files, check_inputs);
    protect_manifest(&files);
    survey_end(&files);
    return ok;
}
