// sinew submit: runs what a manifest still lacks as a Slurm job array of `sinew batch --tasks`.
#include "batch/session.h"
#include "batch/slurm.h"
#include "batch/summary.h"
#include "clients/assets/file.h"
#include "terminal.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    USUAL_CHUNK = 10,
    MOST_TASKS = 1000, // Slurm's MaxArraySize, unless a site has changed it
    MOST_FAILED_POLLS = 10,
};

typedef struct {
    session_options session;
    double chunk, cpus;
    const char *partition;
    text_list directives;
    bool wait, dry_run;
} submit_options;

#define FIELD(key, type, field) .name = key, .kind = type, .offset = offsetof(submit_options, field)

static const option rows[] = {
    SESSION_OPTION_ROWS,
    {FIELD("chunk", OPTION_NUMBER, chunk), "N", "Jobs in a task (default: 10)", .whole = true,
     .min = 1, .max = 1e6},
    {FIELD("cpus", OPTION_NUMBER, cpus), "N", "CPUs of a task (default: 1)", .whole = true,
     .min = 1, .max = 1024},
    {FIELD("partition", OPTION_TEXT, partition), "NAME", "Slurm's partition"},
    {FIELD("sbatch", OPTION_TEXTS, directives), "FLAG", "For sbatch, as in --sbatch=--time=30"},
    {FIELD("wait", OPTION_FLAG, wait), .help = "Show progress, and end with the summary"},
    {FIELD("dry-run", OPTION_FLAG, dry_run), .help = "Print the script, and submit nothing"},
    {0},
};

static bool check_flags(const submit_options *options, sinew_error *error) {
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.,-";
    if (options->partition && options->partition[strspn(options->partition, plain)])
        return sinew_fail(error, SINEW_INVALID_PARAMS,
                          "--partition takes letters, digits and _.,- only, not %s",
                          options->partition);
    for (uint32_t i = 0; i < options->directives.count; i++) {
        const char *flag = options->directives.items[i];
        if (flag[0] != '-' || strpbrk(flag, "\r\n"))
            return sinew_fail(error, SINEW_INVALID_PARAMS,
                              "--sbatch takes one of sbatch's flags, on one line, not %s", flag);
    }
    if (options->dry_run && options->wait)
        return sinew_fail(error, SINEW_INVALID_PARAMS, "--dry-run leaves nothing to --wait for");
    return options->dry_run || slurm_is_installed() ||
           sinew_fail(error, SINEW_INVALID_PARAMS,
                      "Slurm is not installed here: sbatch is not on PATH. `sinew batch` bakes a "
                      "manifest on this machine, and with --tasks under any farm manager");
}

static uint32_t chunk_for(const submit_options *options, uint32_t jobs) {
    if (options->chunk > 0) return (uint32_t)options->chunk;
    return (uint32_t)fmax(USUAL_CHUNK, ceil((double)jobs / MOST_TASKS));
}

// Prints the next `count` jobs that are to be baked, as --tasks takes them.
static void print_tasks(FILE *script, const manifest *plan, uint32_t *next, uint32_t count) {
    for (const char *separator = ""; count > 0 && *next < plan->job_count;) {
        uint32_t first = *next;
        for (; count > 0 && *next < plan->job_count && plan->jobs[*next].state == JOB_CHECKED;
             count--)
            ++*next;
        if (*next == first) {
            ++*next;
            continue;
        }
        fprintf(script, "%s%u-%u", separator, first, *next - 1);
        separator = ",";
    }
}

static bool print_word(FILE *script, const char *flag, const char *value) {
    char *word = value ? terminal_shell_word(value) : NULL;
    if (word) fprintf(script, " %s%s", flag, word);
    free(word);
    return word != NULL;
}

static bool print_command(FILE *script, session *run, sinew_error *error) {
    const session_options *options = run->options;
    manifest *plan = &run->plan;
    const char *program = path_resolve("/proc/self/exe", &plan->memory, error);
    fputs("exec", script);
    bool ok = print_word(script, "", program) && fputs(" batch", script) >= 0 &&
              print_word(script, "", plan->path);
    fputs(" --tasks \"$tasks\" --progress plain", script);
    if (options->force) fputs(" --force", script);
    if (options->state) ok &= print_word(script, "--state=", plan->state);
    if (options->server) ok &= print_word(script, "--server=", options->server);
    if (options->token_file)
        ok &= print_word(script,
                         "--token-file=", path_resolve(options->token_file, &plan->memory, error));
    for (uint32_t i = 0; i < plan->map.from.count; i++)
        ok &= print_word(script, "--path-map=",
                         sinew_arena_format(&plan->memory, error, "%s/=%s/",
                                            plan->map.from.items[i], plan->map.to.items[i]));
    fputc('\n', script);
    return ok;
}

// The caller frees it.
static char *write_script(session *run, const submit_options *options, uint32_t jobs,
                          sinew_error *error) {
    uint32_t chunk = chunk_for(options, jobs), tasks = (jobs + chunk - 1) / chunk;
    char *text = NULL;
    size_t size;
    FILE *script = open_memstream(&text, &size);
    if (!script) return NULL;
    fprintf(script, "#!/bin/sh\n#SBATCH --job-name=sinew\n#SBATCH --array=0-%u\n", tasks - 1);
    fprintf(script, "#SBATCH --cpus-per-task=%.0f\n", options->cpus);
    if (options->partition) fprintf(script, "#SBATCH --partition=%s\n", options->partition);
    for (uint32_t i = 0; i < options->directives.count; i++)
        fprintf(script, "#SBATCH %s\n", options->directives.items[i]);
    fputs("case $SLURM_ARRAY_TASK_ID in\n", script);
    for (uint32_t task = 0, next = 0; task < tasks; task++) {
        fprintf(script, "%u) tasks=", task);
        print_tasks(script, &run->plan, &next, chunk);
        fputs(" ;;\n", script);
    }
    fputs("esac\n", script);
    bool ok = print_command(script, run, error);
    if (fclose(script) == 0 && ok) return text;
    free(text);
    return NULL;
}

static void pause_for(double seconds) {
    nanosleep(&(struct timespec){(time_t)seconds, (long)(fmod(seconds, 1) * 1e9)}, NULL);
}

// A submitted job's old record was removed, so a record means that it has ended.
static uint32_t count_ended(session *run) {
    uint32_t ended = 0;
    for (uint32_t i = 0; i < run->plan.job_count; i++) {
        batch_job *job = &run->plan.jobs[i];
        if (job->selected && record_exists(&run->book, job)) job->selected = false;
        ended += job->state == JOB_CHECKED && !job->selected;
    }
    return ended;
}

// Asks less often as time goes on, to spare the controller.
static bool await_array(session *run, unsigned long id, meter *gauge, sinew_error *error) {
    bool active = true;
    double waited = 0;
    for (int failures = 0; active;) {
        double pause = fmin(0.5 + waited / 30, 10);
        pause_for(pause);
        waited += pause;
        if (command_interrupted())
            return sinew_fail(error, SINEW_IO, "the tasks go on; `scancel %lu` stops them", id);
        failures = slurm_is_active(id, &active, error) ? 0 : failures + 1;
        if (failures == MOST_FAILED_POLLS) return false;
        meter_advance(gauge, count_ended(run));
    }
    *error = (sinew_error){0};
    return true;
}

static bool launch(session *run, const submit_options *options, const char *script, meter *gauge,
                   sinew_error *error) {
    manifest *plan = &run->plan;
    const char *logs = sinew_arena_format(&plan->memory, error, "%s/logs", plan->state);
    const char *copy =
        logs ? sinew_arena_format(&plan->memory, error, "%s/submitted.sh", logs) : NULL;
    if (!copy || !file_write(copy, script, strlen(script), error)) return false;
    for (uint32_t i = 0; i < plan->job_count; i++) {
        plan->jobs[i].selected = plan->jobs[i].state == JOB_CHECKED;
        if (plan->jobs[i].selected) record_remove(&run->book, &plan->jobs[i]);
    }
    unsigned long id;
    if (!slurm_submit(script, logs, &id, error)) return false;
    meter_say(gauge, "Submitted %u jobs as Slurm array %lu. Logs: %s", gauge->total, id, logs);
    bool ok = !options->wait || await_array(run, id, gauge, error);
    meter_end(gauge);
    return ok;
}

static exit_code submit_missing(session *run, const submit_options *options, sinew_error *error) {
    meter silent = meter_start("none", run->plan.job_count);
    run->book.read_only = options->dry_run;
    if (!session_connect(run, 0, error) || !session_work(run, true, 0, &silent, error))
        return exit_code_of(error);
    job_census census = session_count(run);
    uint32_t missing = census.in_state[JOB_CHECKED];
    fprintf(stderr, "%u to bake, %u unchanged, %u bad\n", missing, census.in_state[JOB_UNCHANGED],
            census.in_state[JOB_FAILED]);

    meter gauge = meter_start(options->session.progress, missing);
    if (missing > 0) {
        char *script = write_script(run, options, missing, error);
        if (!script) sinew_fail(error, SINEW_IO, "cannot write the script");
        bool ok = script && (options->dry_run ? fputs(script, stdout) >= 0
                                              : launch(run, options, script, &gauge, error));
        free(script);
        if (!ok) return EXIT_IO;
    }
    if (options->dry_run || (missing > 0 && !options->wait)) return census.worst;
    return summary_conclude(&run->book, &gauge, error);
}

static exit_code run_submit(const void *values, sinew_error *error) {
    const submit_options *options = values;
    if (!check_flags(options, error)) return EXIT_USAGE;
    session run = {0};
    exit_code code = session_open(&run, &options->session, error);
    command_catch_signals();
    if (code == EXIT_DONE) code = submit_missing(&run, options, error);
    session_close(&run);
    return code;
}

const command submit_command = {"submit", "Bake the jobs of a manifest on a Slurm cluster",
                                &(option_table){.rows = rows,
                                                .size = sizeof(submit_options),
                                                .defaults = &(submit_options){.cpus = 1}},
                                run_submit};
