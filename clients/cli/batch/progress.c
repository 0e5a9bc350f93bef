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

static bool is_style(const meter *gauge, const char *style) {
    return strcmp(gauge->style, style) == 0;
}

meter meter_start(const char *style, uint32_t total) {
    if (!style) style = isatty(STDERR_FILENO) ? "bar" : "plain";
    return (meter){.style = style, .total = total, .percent = -1};
}

static void draw_bar(meter *gauge) {
    char bar[BAR_WIDTH + 1] = "";
    for (int i = 0; i < BAR_WIDTH; i++) bar[i] = i < gauge->percent * BAR_WIDTH / 100 ? '#' : '.';
    fprintf(stderr, "\r[%s] %3d%% of %u jobs", bar, gauge->percent, gauge->total);
    gauge->bar_drawn = true;
}

static void clear_bar(meter *gauge) {
    if (gauge->bar_drawn) fputs("\r\033[K", stderr);
    gauge->bar_drawn = false;
}

void meter_finish(meter *gauge) {
    clear_bar(gauge);
    if (gauge->repeats)
        fprintf(stderr, "%u more job%s failed in the same way\n", gauge->repeats,
                gauge->repeats == 1 ? "" : "s");
    gauge->repeats = 0;
}

void meter_advance(meter *gauge, double jobs) {
    int percent = gauge->total > 0 ? (int)(100 * jobs / gauge->total) : 100;
    bool moved = percent > gauge->percent;
    if (moved) gauge->percent = percent;
    if (is_style(gauge, "bar") && (moved || !gauge->bar_drawn)) draw_bar(gauge);
    for (size_t i = 0; moved && i < sizeof line_formats / sizeof *line_formats; i++) {
        if (!is_style(gauge, line_formats[i].style)) continue;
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
static void tell_failure(meter *gauge, uint32_t index, const batch_job *job) {
    const char *fault = job->fault ? job->fault : "out of memory";
    if (gauge->last_fault && strcmp(gauge->last_fault, fault) == 0) {
        gauge->repeats++;
        return;
    }
    meter_finish(gauge);
    gauge->last_fault = job->code == EXIT_IO ? fault : NULL;
    terminal_line(stderr, "job %u (%s) failed: %s", index, job->output, fault);
    if (is_style(gauge, "openjd")) terminal_line(stdout, "openjd_fail: job %u: %s", index, fault);
}

void meter_tell(meter *gauge, uint32_t index, const batch_job *job, json_object *warnings) {
    if (json_count(warnings) > 0) clear_bar(gauge);
    for (uint32_t i = 0; i < json_count(warnings); i++)
        terminal_line(stderr, "job %u (%s): warning: %s", index, job->output,
                      json_text(json_item(warnings, i)));
    if (job->state == JOB_FAILED) tell_failure(gauge, index, job);
    if (is_style(gauge, "json")) tell_in_json(index, job);
    fflush(stdout);
}

void meter_say(meter *gauge, const char *format, ...) {
    va_list values;
    va_start(values, format);
    char *line;
    int size = vasprintf(&line, format, values);
    va_end(values);
    if (size < 0) return;
    meter_finish(gauge);
    terminal_line(is_style(gauge, "json") ? stderr : stdout, "%s", line);
    fflush(stdout);
    free(line);
}
