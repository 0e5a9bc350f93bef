#include "bake/garments.h"
#include "bake/page.h"
#include "bake/report.h"
#include "clients/assets/json_file.h"
#include "clients/assets/vrm/constraint.h"
#include "clients/assets/vrm/vrm.h"
#include "preview/preview.h"

#include <time.h>

double bake_clock(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static bool spares_inputs(bake_job *job) {
    const text_list *files = &job->asset->files;
    json_object *others = job->result->files_read;
    for (uint32_t i = 0; i < files->count + json_count(others); i++) {
        const char *path =
            i < files->count ? files->items[i] : json_text(json_item(others, i - files->count));
        job->misused = !bake_spares(job->options, path, i == 0, job->error);
        if (job->misused) return false;
    }
    return true;
}

static bool can_write(const bake_job *job) {
    const char *paths[] = {job->options->output, job->options->report, job->options->preview};
    for (size_t i = 0; i < sizeof paths / sizeof *paths; i++)
        if (paths[i] && !file_check_writable(paths[i], job->error)) return false;
    return true;
}

bool bake_connect(bake_job *job) {
    sinew_client_options options = sinew_default_client_options();
    options.address = job->options->server;
    options.token_file = job->options->token_file;
    job->client = job->host->client ? job->host->client : sinew_client_open(&options, job->error);
    return job->client != NULL;
}

// Skinning costs about as much as simulating, so it waits until someone will look.
static bool open_meter(bake_job *job) {
    const bake_options *options = job->options;
    bool has_gate = options->max_cut >= 0;
    if (!has_gate && !options->report && !options->preview) return true;
    if (!bake_open_meter(job, has_gate)) return false;
    if (has_gate && job->meter->garment_count == 0)
        json_append_text(job->asset->warnings,
                         "--max-cut checks nothing: no chain moves the skin of a garment");
    return true;
}

static void drop_springs(const bake_job *job) {
    // A spring that never left its pose has no track, but is baked all the same.
    for (uint32_t i = 0; job->uses_springs && i < job->output_count; i++)
        job->baked[job->outputs[i]] = true;
    vrm_drop_springs(job->target, job->baked);
}

static bool write_files(bake_job *job, bool passed) {
    const bake_options *options = job->options;
    file_set files = {.observe = job->host->observe, .context = job->host->context};
    if (options->drop_springs) drop_springs(job);
    bool ok = !passed || asset_save(job->target, options->output, &files, job->error);
    job->result->report = bake_report(job, passed);
    ok = ok && bake_page_save(job, &files) &&
         (!options->report ||
          json_add_file(&files, options->report, job->result->report, job->error));
    if (ok && job->host->progress && !job->host->progress(job->host->context, 1))
        ok = sinew_fail(job->error, SINEW_IO, "interrupted");
    ok = ok && file_set_commit(&files, job->error);
    for (uint32_t i = 0; ok && i < files.paths.count; i++)
        json_append_text(job->result->files_written, "%s", files.paths.items[i]);
    file_set_close(&files);
    return ok;
}

static exit_code run_stages(bake_job *job) {
    if (!bake_check_options(job->options, job->error)) return EXIT_USAGE;
    if (!bake_read_input(job) || !bake_build_physics(job) || !spares_inputs(job) ||
        !can_write(job) || !bake_connect(job) || !bake_open_rig(job) || !open_meter(job) ||
        !bake_page_open(job) || !bake_stream_clips(job))
        return job->misused ? EXIT_USAGE : exit_code_of(job->error);
    vrm_warn_of_simulated_sources(job->asset, job->output_of);
    if (job->host->check_only) return EXIT_DONE;
    bool passed = bake_passes_gate(job);
    if (!write_files(job, passed)) return exit_code_of(job->error);
    return passed ? EXIT_DONE : EXIT_GATE;
}

exit_code bake_run(const bake_options *options, const bake_host *host, bake_result *result,
                   sinew_error *error) {
    *result = (bake_result){
        .files_read = json_object_new_array(),
        .files_written = json_object_new_array(),
        .warnings = json_object_new_array(),
        .read_at = file_clock(),
    };
    bake_job job = {
        .options = options,
        .host = host,
        .result = result,
        .error = error,
        .started = bake_clock(),
        .clip_reports = json_object_new_array(),
    };
    exit_code code = run_stages(&job);
    if (code == EXIT_DONE) *error = (sinew_error){0};

    for (uint32_t i = 0; job.asset && i < job.asset->files.count; i++)
        json_append_text(result->files_read, "%s", job.asset->files.items[i]);
    if (host->client)
        bake_close_rigs(&job);
    else
        sinew_client_close(job.client);
    preview_destroy(job.page);
    json_object_put(job.clip_reports);
    json_object_put(job.physics);
    bake_close_input(&job);
    sinew_arena_release(&job.memory);
    return code;
}

void bake_result_release(bake_result *result) {
    json_object_put(result->report);
    json_object_put(result->files_read);
    json_object_put(result->files_written);
    json_object_put(result->warnings);
    *result = (bake_result){0};
}
