#include "batch/summary.h"

#include "clients/assets/file.h"
#include "clients/assets/file_call.h"
#include "clients/assets/json_tree.h"

#include <ctype.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

enum { SUMMARY_VERSION = 1, SCORES = 3 };

// A run merges the records of so many jobs, and of so many for each of its own.
enum { ALWAYS_MERGED = 200, MERGED_PER_JOB = 20 };

// Entries are held as text, which takes a tenth of the memory of their trees.
typedef struct {
    double scores[SCORES]; // the first that differs decides
    uint32_t order;
    char json[];
} ranked_clip;

typedef struct {
    const record_store *store;
    progress_bar *progress;
    summary_totals *totals;
    text_list jobs, unfinished;
    text_list clips; // each item is a ranked_clip
    sinew_arena memory;
    sinew_error *error;
} summary_builder;

static const char *text_of(json_object *entry) {
    return json_object_to_json_string_ext(entry, JSON_C_TO_STRING_NOSLASHESCAPE);
}

// A relative URL, so that the link survives when the whole tree is moved or served.
static const char *link_to(const char *folder, const char *path, sinew_arena *memory) {
    size_t shared = 0, at = 0;
    for (; folder[at] && folder[at] == path[at]; at++)
        if (folder[at] == '/') shared = at;
    if (!folder[at] && path[at] == '/') shared = at;
    char *link = sinew_arena_take(memory, strlen(folder) + strlen(path) + 1, 3, NULL), *end = link;
    if (!link) return NULL;
    for (const char *up = folder + shared; *up; up++)
        if (*up == '/') end = stpcpy(end, "../");
    for (const unsigned char *down = (const unsigned char *)path + shared + 1; *down; down++)
        end += snprintf(end, 4, isalnum(*down) || strchr("/._-", *down) ? "%c" : "%%%02X", *down);
    return link;
}

static const char *preview_link(const manifest *plan, const batch_job *job, sinew_arena *memory) {
    if (!strstr(job->settings, "\"preview\"")) return NULL;
    job_options read = {0};
    const char *path = job_options_read(&read, plan, job->settings, NULL) && read.options->preview
                           ? path_resolve(read.options->preview, memory, NULL)
                           : NULL;
    job_options_release(&read);
    return path ? link_to(plan->state, path, memory) : NULL;
}

static double score(json_object *clip, const char *group, const char *key) {
    return json_number(json_member(json_member(clip, group), key), 0);
}

static bool add_clip(summary_builder *summary, json_object *clip) {
    const char *text = text_of(clip);
    ranked_clip *ranked =
        sinew_arena_take(&summary->memory, 1, sizeof *ranked + strlen(text) + 1, summary->error);
    if (!ranked) return false;
    *ranked =
        (ranked_clip){{score(clip, "penetration", "depth"), score(clip, "trembling", "degrees"),
                       score(clip, "loop", "seam_degrees")},
                      summary->totals->clips++};
    memcpy(ranked->json, text, strlen(text) + 1);
    return sinew_text_list_add(&summary->clips, (const char *)ranked, &summary->memory,
                               summary->error);
}

static bool add_clips(summary_builder *summary, uint32_t index, json_object *record) {
    const batch_job *job = &summary->store->plan->jobs[index];
    json_object *clips = json_member(record, "clips");
    sinew_arena memory = {0};
    const char *link = clips ? preview_link(summary->store->plan, job, &memory) : NULL;
    bool ok = true;
    for (uint32_t i = 0; ok && i < json_count(clips); i++) {
        json_object *clip = json_item(clips, i);
        if (!json_object_is_type(clip, json_type_object)) continue;
        json_set_integer(clip, "job", index);
        json_set_text(clip, "output", job->output);
        json_set_text(clip, "preview", link);
        ok = add_clip(summary, clip);
    }
    sinew_arena_release(&memory);
    return ok;
}

static void adopt_failure(const summary_builder *summary, uint32_t index, json_object *record) {
    batch_job *job = &summary->store->plan->jobs[index];
    if (!record || record_exit_code(record) == EXIT_DONE || job->state == JOB_FAILED) return;
    const char *fault = json_text(json_member(record, "error"));
    job_fail(job, record_exit_code(record), fault ? fault : "");
    if (summary->progress) progress_tell(summary->progress, index, job, NULL);
}

static bool add_entry(summary_builder *summary, uint32_t index, json_object *record) {
    const batch_job *job = &summary->store->plan->jobs[index];
    summary_totals *totals = summary->totals;
    bool failed = job->state == JOB_FAILED;
    ++*(failed ? &totals->failed : record ? &totals->done : &totals->pending);
    totals->worst = worse_exit_code(totals->worst, job->code);

    json_object *entry = json_object_new_object();
    json_set_integer(entry, "job", index);
    json_set_text(entry, "input", job->input);
    json_set_text(entry, "output", job->output);
    json_set_text(entry, "status", failed ? "failed" : record ? "done" : "pending");
    if (failed || record) json_set_integer(entry, "exit_code", job->code);
    if (failed) json_set_text(entry, "error", job->fault);
    if (record) {
        json_set(entry, "warnings", json_object_get(json_member(record, "warnings")));
        json_set(entry, "seconds", json_object_get(json_member(record, "seconds")));
    }
    const char *text = sinew_arena_format(&summary->memory, summary->error, "%s", text_of(entry));
    json_object_put(entry);
    return text && sinew_text_list_add(&summary->jobs, text, &summary->memory, summary->error) &&
           ((record && !failed) ||
            sinew_text_list_add(&summary->unfinished, text, &summary->memory, summary->error));
}

static bool add_job(summary_builder *summary, uint32_t index) {
    const batch_job *job = &summary->store->plan->jobs[index];
    bool just_seen = (job->state == JOB_BAKED && !job->overwritten) || job->state == JOB_UNCHANGED;
    json_object *record = record_read(summary->store, job, !just_seen, NULL);
    adopt_failure(summary, index, record);
    // A job that is refused for taking another's output would find the other's record.
    bool is_its_own = job->state != JOB_FAILED || record_exit_code(record) == job->code;
    bool ok = add_entry(summary, index, is_its_own ? record : NULL) &&
              add_clips(summary, index, is_its_own ? record : NULL);
    json_object_put(record);
    return ok;
}

static int worst_first(const void *left, const void *right) {
    const ranked_clip *a = *(const void *const *)left, *b = *(const void *const *)right;
    for (int i = 0; i < SCORES; i++)
        if (a->scores[i] != b->scores[i]) return a->scores[i] > b->scores[i] ? -1 : 1;
    return a->order < b->order ? -1 : 1;
}

static const char *clip_text(const summary_builder *summary, uint32_t rank) {
    return ((const ranked_clip *)(const void *)summary->clips.items[rank])->json;
}

static void print_json(const summary_builder *summary, FILE *file) {
    const summary_totals *totals = summary->totals;
    fprintf(file,
            "{\"version\":%d,\n\"totals\":{\"jobs\":%u,\"done\":%u,\"failed\":%u,\"pending\":%u,"
            "\"clips\":%u},\n\"clips\":[",
            SUMMARY_VERSION, totals->jobs, totals->done, totals->failed, totals->pending,
            totals->clips);
    for (uint32_t i = 0; i < summary->clips.count; i++)
        fprintf(file, "%s\n%s", i > 0 ? "," : "", clip_text(summary, i));
    fputs("],\n\"jobs\":[", file);
    for (uint32_t i = 0; i < summary->jobs.count; i++)
        fprintf(file, "%s\n%s", i > 0 ? "," : "", summary->jobs.items[i]);
    fputs("]}\n", file);
}

static void print_page(const summary_builder *summary, FILE *page) {
    summary_page_begin(page, path_file_name(summary->store->plan->path), summary->totals);
    for (uint32_t i = 0; i < summary->unfinished.count; i++) {
        json_object *job = json_tokener_parse(summary->unfinished.items[i]);
        summary_page_job(page, job);
        json_object_put(job);
    }
    summary_page_begin_clips(page, summary->totals);
    for (uint32_t i = 0; i < summary->clips.count; i++) {
        json_object *clip = json_tokener_parse(clip_text(summary, i));
        summary_page_clip(page, i + 1, clip);
        json_object_put(clip);
    }
    summary_page_end(page);
}

static bool stage(summary_builder *summary, file_set *files, const char *name,
                  void (*print)(const summary_builder *, FILE *)) {
    const char *path = sinew_arena_format(&summary->memory, summary->error, "%s/%s",
                                          summary->store->plan->state, name);
    char *text = NULL;
    size_t size = 0;
    FILE *stream = path ? open_memstream(&text, &size) : NULL;
    if (stream) print(summary, stream);
    bool printed = stream && fclose(stream) == 0;
    if (printed) json_mask_broken_characters(text, size);
    bool ok = printed ? file_set_add(files, path, &(byte_span){text, size}, 1, summary->error)
                      : sinew_fail(summary->error, SINEW_IO, "out of memory");
    free(text);
    return ok;
}

// Workers that end together take turns, so that the last summary written has seen every record.
// Where the file system has no locks, `--summarize` gives the same.
static int lock_folder(const record_store *store) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/jobs/lock", store->plan->state);
    int lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (lock >= 0) flock(lock, LOCK_EX);
    return lock;
}

// `progress` may be NULL, or is told of the failures that other workers recorded.
static bool write_summary(const record_store *store, progress_bar *progress, summary_totals *totals,
                          sinew_error *error) {
    if (!manifest_prepare(store->plan, true, error)) return false;
    *totals = (summary_totals){.jobs = store->plan->job_count};
    summary_builder summary = {store, progress, totals, .error = error};
    bool ok = true;
    for (uint32_t i = 0; ok && i < totals->jobs; i++) ok = add_job(&summary, i);
    if (summary.clips.count > 0)
        qsort((void *)summary.clips.items, summary.clips.count, sizeof *summary.clips.items,
              worst_first);
    file_set files = {0};
    ok = ok && stage(&summary, &files, "summary.json", print_json) &&
         stage(&summary, &files, "summary.html", print_page) && file_set_commit(&files, error);
    file_set_close(&files);
    sinew_arena_release(&summary.memory);
    return ok;
}

// Looks at the jobs in a scattered order, so that it soon meets one that is pending, whichever
// end of the manifest the farm began with.
static bool others_are_pending(const record_store *store, sinew_error *error) {
    const uint64_t stride = 2654435761; // a prime, so each is met once
    manifest *plan = store->plan;
    for (uint64_t i = 1; i <= plan->job_count; i++) {
        batch_job *job = &plan->jobs[i * stride % plan->job_count];
        if (job->state != JOB_PENDING) continue;
        batch_job probe = *job;
        bool is_sound = manifest_complete(plan, &probe, error) && probe.state != JOB_FAILED;
        json_object *record = is_sound ? record_read(store, &probe, true, NULL) : NULL;
        bool has_ended = !is_sound || record;
        json_object_put(record);
        free(probe.fault);
        if (has_ended) continue;
        // A job that is in conflict with another never gets a record.
        job->selected = true;
        return manifest_prepare(plan, false, error) && job->state != JOB_FAILED;
    }
    return false;
}

bool summary_update(const record_store *store, progress_bar *progress, sinew_error *error) {
    const manifest *plan = store->plan;
    uint64_t selected = 0, unchanged = 0;
    for (uint32_t i = 0; i < plan->job_count; i++) {
        selected += plan->jobs[i].selected;
        unchanged += plan->jobs[i].state == JOB_UNCHANGED;
    }
    char json[PATH_MAX], page[PATH_MAX];
    snprintf(json, sizeof json, "%s/summary.json", plan->state);
    snprintf(page, sizeof page, "%s/summary.html", plan->state);
    int lock = lock_folder(store);
    bool ok = true, is_small = plan->job_count <= ALWAYS_MERGED + MERGED_PER_JOB * selected;
    bool stands = !is_small && unchanged == selected && file_exists(page);
    if (!stands && (is_small || !others_are_pending(store, error)))
        ok = stands = write_summary(store, NULL, &(summary_totals){0}, error);
    if (stands) {
        progress_say(progress, "Summary: %s", page);
    } else if (ok) {
        FS(uv_fs_unlink, json);
        FS(uv_fs_unlink, page);
        progress_say(progress, "The last task writes the summary; --summarize does so now");
    }
    if (lock >= 0) close(lock);
    return ok;
}

exit_code summary_conclude(const record_store *store, progress_bar *progress, sinew_error *error) {
    summary_totals totals;
    int lock = lock_folder(store);
    bool ok = write_summary(store, progress, &totals, error);
    if (lock >= 0) close(lock);
    if (!ok) return exit_code_of(error);
    progress_say(progress, "%u done, %u failed, %u not baked yet", totals.done, totals.failed,
                 totals.pending);
    progress_say(progress, "Summary: %s/summary.html", store->plan->state);
    return worse_exit_code(totals.worst, totals.pending > 0 ? EXIT_IO : EXIT_DONE);
}
