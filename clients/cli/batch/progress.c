#include "batch/progress.h"

#include "clients/assets/json_tree.h"
#include "terminal.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { BAR_WIDTH = 30 };

static const struct {
    const char *style, *before, *after;
} line_formats[] = {
    {"plain", "Progress: ", "%"},
    {"tractor", "TR_PROGRESS ", "%"},
    {"alfred", "ALF_PROGRESS ", "%"},
    {"openjd", "openjd_progress: ", ""},
    {"json", "{\"event\":\"progress\",\"percent\":", "}"},
};

static bool is_style(const progress_bar *progress, const char *style) {
    return strcmp(progress->style, style) == 0;
}

progress_bar progress_start(const char *style, uint32_t total) {
    if (!style) style = isatty(STDERR_FILENO) ? "bar" : "plain";
    return (progress_bar){.style = style, .total = total, .percent = -1};
}

static void draw_bar(progress_bar *progress) {
    char bar[BAR_WIDTH + 1] = "";
    for (int i = 0; i < BAR_WIDTH; i++)
        bar[i] = i < progress->percent * BAR_WIDTH / 100 ? '#' : '.';
    fprintf(stderr, "\r[%s] %3d%% of %u jobs", bar, progress->percent, progress->total);
    progress->bar_drawn = true;
}

static void clear_bar(progress_bar *progress) {
    if (progress->bar_drawn) fputs("\r\033[K", stderr);
    progress->bar_drawn = false;
}

void progress_finish(progress_bar *progress) {
    clear_bar(progress);
    if (progress->repeats)
        fprintf(stderr, "%u more job%s failed in the same way\n", progress->repeats,
                progress->repeats == 1 ? "" : "s");
    progress->repeats = 0;
}

void progress_advance(progress_bar *progress, double jobs) {
    int percent = progress->total > 0 ? (int)(100 * jobs / progress->total) : 100;
    bool moved = percent > progress->percent;
    if (moved) progress->percent = percent;
    if (is_style(progress, "bar") && (moved || !progress->bar_drawn)) draw_bar(progress);
    for (size_t i = 0; moved && i < sizeof line_formats / sizeof *line_formats; i++) {
        if (!is_style(progress, line_formats[i].style)) continue;
        printf("%s%d%s\n", line_formats[i].before, percent, line_formats[i].after);
        fflush(stdout);
    }
}

static void tell_in_json(uint32_t index, const batch_job *job) {
    static const char *const states[] = {[JOB_PENDING] = "pending",
                                         [JOB_BAKED] = "baked",
                                         [JOB_UNCHANGED] = "skipped",
                                         [JOB_CHECKED] = "checked",
                                         [JOB_FAILED] = "failed"};
    json_object *event = json_object_new_object();
    json_set_text(event, "event", "job");
    json_set_integer(event, "job", index);
    json_set_text(event, "output", job->output);
    json_set_text(event, "status", states[job->state]);
    json_set_integer(event, "exit_code", job->code);
    if (job->fault) json_set_text(event, "error", job->fault);
    char *line = strdup(json_object_to_json_string_ext(event, JSON_C_TO_STRING_NOSLASHESCAPE));
    if (line) {
        json_mask_broken_characters(line, strlen(line));
        puts(line);
    }
    free(line);
    json_object_put(event);
}

// A folder that cannot be written fails every job that writes there, and is named once.
static void tell_failure(progress_bar *progress, uint32_t index, const batch_job *job) {
    const char *fault = job->fault ? job->fault : "out of memory";
    if (progress->last_fault && strcmp(progress->last_fault, fault) == 0) {
        progress->repeats++;
        return;
    }
    progress_finish(progress);
    progress->last_fault = job->code == EXIT_IO ? fault : NULL;
    terminal_line(stderr, "job %u (%s) failed: %s", index, job->output, fault);
    if (is_style(progress, "openjd"))
        terminal_line(stdout, "openjd_fail: job %u: %s", index, fault);
}

void progress_tell(progress_bar *progress, uint32_t index, const batch_job *job,
                   json_object *warnings) {
    if (json_count(warnings) > 0) clear_bar(progress);
    for (uint32_t i = 0; i < json_count(warnings); i++)
        terminal_line(stderr, "job %u (%s): warning: %s", index, job->output,
                      json_text(json_item(warnings, i)));
    if (job->state == JOB_FAILED) tell_failure(progress, index, job);
    if (is_style(progress, "json")) tell_in_json(index, job);
    fflush(stdout);
}

void progress_say(progress_bar *progress, const char *format, ...) {
    va_list values;
    va_start(values, format);
    char *line;
    int size = vasprintf(&line, format, values);
    va_end(values);
    if (size < 0) return;
    progress_finish(progress);
    terminal_line(is_style(progress, "json") ? stderr : stdout, "%s", line);
    fflush(stdout);
    free(line);
}
