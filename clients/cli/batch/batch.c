// sinew batch: bakes the jobs of a manifest on this machine.
#include "batch/session.h"
#include "batch/summary.h"
#include "terminal.h"

#include <ctype.h>
#include <stdlib.h>

typedef struct {
    session_options session;
    const char *tasks;
    bool check, list, summarize;
    double threads, workers;
} batch_options;

#define FIELD(key, type, field) .name = key, .kind = type, .offset = offsetof(batch_options, field)

static const option rows[] = {
    SESSION_OPTION_ROWS,
    {FIELD("tasks", OPTION_TEXT, tasks), "A-B", "Only these jobs, from 0 and inclusive: 0-9,14"},
    {FIELD("check", OPTION_FLAG, check), .help = "Try files, bones and settings, and bake nothing"},
    {FIELD("list", OPTION_FLAG, list), .help = "Print each job's number, input and output"},
    {FIELD("summarize", OPTION_FLAG, summarize), .help = "Only merge the workers' results"},
    {FIELD("threads", OPTION_NUMBER, threads), "N", "Of the private daemon (default: all cores)",
     .whole = true, .min = 1, .max = 1024},
    {FIELD("workers", OPTION_NUMBER, workers), "N", "Jobs at once (default: threads + 2)",
     .whole = true, .min = 1, .max = 1000},
    {0},
};

static bool read_number(const char **text, unsigned long *number) {
    if (!isdigit((unsigned char)**text)) return false;
    char *end;
    *number = strtoul(*text, &end, 10);
    *text = end;
    return true;
}

static bool read_range(const char **text, unsigned long *first, unsigned long *last) {
    if (!read_number(text, first)) return false;
    *last = *first;
    if (**text == '-') {
        ++*text;
        if (!read_number(text, last)) return false;
    }
    return *first <= *last && (**text == ',' || **text == '\0');
}

// A range may reach past the end, as a farm manager's last chunk does, but not start there.
static bool select_tasks(manifest *plan, const char *tasks, sinew_error *error) {
    for (uint32_t i = 0; i < plan->job_count; i++) plan->jobs[i].selected = false;
    for (const char *at = tasks;; at++) {
        unsigned long first, last;
        if (!read_range(&at, &first, &last))
            return sinew_fail(error, SINEW_INVALID_PARAMS,
                              "--tasks takes numbers and rising ranges, such as 0-9,14, not %s",
                              tasks);
        if (first >= plan->job_count)
            return sinew_fail(error, SINEW_INVALID_PARAMS,
                              "--tasks: there is no job %lu; the manifest has %u, counted from 0",
                              first, plan->job_count);
        for (unsigned long i = first; i <= last && i < plan->job_count; i++)
            plan->jobs[i].selected = true;
        if (!*at) return true;
    }
}

static exit_code list_jobs(const session *run) {
    progress_bar silent = progress_start("none", 0);
    for (uint32_t i = 0; i < run->plan.job_count; i++) {
        const batch_job *job = &run->plan.jobs[i];
        if (!job->selected) continue;
        terminal_line(stdout, "%u %s -> %s", i, job->input, job->output);
        progress_tell(&silent, i, job, NULL);
    }
    progress_finish(&silent);
    return session_count(run).worst;
}

static exit_code check_jobs(session *run, const batch_options *options, sinew_error *error) {
    const char *style = options->session.progress;
    progress_bar progress = progress_start(style, session_count(run).selected);
    if (!session_work(run, true, (uint32_t)options->workers, &progress, error))
        return exit_code_of(error);
    job_counts counts = session_count(run);
    progress_say(&progress, "%u to bake, %u unchanged, %u bad", counts.in_state[JOB_CHECKED],
                 counts.in_state[JOB_UNCHANGED], counts.in_state[JOB_FAILED]);
    return counts.worst;
}

static exit_code bake_jobs(session *run, const batch_options *options, sinew_error *error) {
    progress_bar progress = progress_start(options->session.progress, session_count(run).selected);
    bool ended = session_work(run, false, (uint32_t)options->workers, &progress, error);
    job_counts counts = session_count(run);
    if (ended)
        progress_say(&progress, "%u baked, %u skipped, %u failed", counts.in_state[JOB_BAKED],
                     counts.in_state[JOB_UNCHANGED], counts.in_state[JOB_FAILED]);
    // Also after a run that broke off, or the summary of the one before would stand.
    if (!summary_update(&run->store, &progress, ended ? error : &(sinew_error){0}) || !ended)
        return worse_exit_code(counts.worst, exit_code_of(error));
    return counts.worst;
}

static bool check_flags(const batch_options *options, sinew_error *error) {
    if (options->check + options->list + options->summarize > 1)
        return sinew_fail(error, SINEW_INVALID_PARAMS,
                          "give one of --check, --list and --summarize");
    if (options->summarize && options->tasks)
        return sinew_fail(error, SINEW_INVALID_PARAMS, "--summarize covers all jobs; drop --tasks");
    return !(options->threads > 0 && options->session.server) ||
           sinew_fail(error, SINEW_INVALID_PARAMS,
                      "with --server, give the daemon --threads where you start it");
}

static exit_code run_session(session *run, const batch_options *options, sinew_error *error) {
    if (options->tasks && !select_tasks(&run->plan, options->tasks, error)) return EXIT_USAGE;
    if (!manifest_prepare(&run->plan, false, error)) return exit_code_of(error);
    if (options->list) return list_jobs(run);
    if (!session_check_state(run, error)) return exit_code_of(error);
    command_catch_signals();
    if (!session_connect(run, (uint32_t)options->threads, error)) return exit_code_of(error);
    if (options->summarize) {
        progress_bar progress = progress_start(options->session.progress, 0);
        return summary_conclude(&run->store, &progress, error);
    }
    return (options->check ? check_jobs : bake_jobs)(run, options, error);
}

static exit_code run_batch(const void *values, sinew_error *error) {
    const batch_options *options = values;
    if (!check_flags(options, error)) return EXIT_USAGE;
    session run = {0};
    exit_code code = session_open(&run, &options->session, options->check || options->list, error);
    if (code == EXIT_DONE) code = run_session(&run, options, error);
    session_close(&run);
    return code;
}

const command batch_command = {"batch", "Bake the jobs of a manifest, and skip what is unchanged",
                               &(option_table){.rows = rows, .size = sizeof(batch_options)},
                               run_batch};
