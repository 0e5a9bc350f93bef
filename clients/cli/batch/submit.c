// sinew submit: runs what a manifest still lacks as a Slurm job array of `sinew batch --tasks`.
#include "batch/session.h"
#include "batch/slurm.h"
#include "batch/summary.h"
#include "clients/assets/file.h"
#include "clients/assets/file_call.h"
#include "terminal.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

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

// The "%4" of --array=%4, which lets four tasks run at a time; NULL for any other flag.
static const char *throttle_of(const char *flag) {
    static const char start[] = "--array=%";
    if (strncmp(flag, start, strlen(start)) != 0) return NULL;
    const char *digits = flag + strlen(start);
    size_t count = strspn(digits, "0123456789");
    return count > 0 && count < 10 && !digits[count] ? digits - 1 : NULL;
}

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
        if ((slurm_flag_is(flag, "array", 'a') && !throttle_of(flag)) ||
            slurm_flag_is(flag, "wrap", 0))
            return sinew_fail(error, SINEW_INVALID_PARAMS,
                              "--sbatch=%s would replace what Sinew submits. --chunk sizes the "
                              "tasks, and --sbatch=--array=%%N runs N at a time",
                              flag);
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
    char program[PATH_MAX];
    if (uv_exepath(program, &(size_t){sizeof program}) != 0) return false;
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

// The jobs to bake go out as one array, or as several where the site allows none so large.
typedef struct {
    session *run;
    const submit_options *options;
    progress_bar progress;
    uint32_t chunk;
    uint32_t next, left; // the first job that no array has yet, and how many are to bake from there
    const char *logs;
    char (*records)[STATUS_TEXT_SIZE]; // by job, as they were before
    uint32_t array_count;
    unsigned long *arrays;
    sinew_error *error;
} submission;

typedef struct {
    char range[48]; // for --array
    char *script;   // to be freed
    uint32_t end;   // of its jobs
} job_array;

static uint32_t tasks_left(const submission *s) { return (s->left + s->chunk - 1) / s->chunk; }

static bool write_script(const submission *s, uint32_t tasks, job_array *array) {
    const submit_options *options = s->options;
    const text_list *flags = &options->directives;
    const char *throttle = "";
    for (uint32_t i = 0; i < flags->count; i++)
        if (throttle_of(flags->items[i])) throttle = throttle_of(flags->items[i]);
    *array = (job_array){.end = s->next};
    snprintf(array->range, sizeof array->range, "0-%u%s", tasks - 1, throttle);
    size_t size;
    FILE *script = open_memstream(&array->script, &size);
    if (!script) return sinew_fail(s->error, SINEW_IO, "out of memory");
    fprintf(script, "#!/bin/sh\n#SBATCH --job-name=sinew\n#SBATCH --array=%s\n", array->range);
    fprintf(script, "#SBATCH --cpus-per-task=%.0f\n", options->cpus);
    if (options->partition) fprintf(script, "#SBATCH --partition=%s\n", options->partition);
    for (uint32_t i = 0; i < flags->count; i++)
        if (!throttle_of(flags->items[i])) slurm_print_directive(script, flags->items[i]);
    if (s->logs) slurm_print_redirection(script, s->logs);
    fputs("case $SLURM_ARRAY_TASK_ID in\n", script);
    for (uint32_t task = 0; task < tasks; task++) {
        fprintf(script, "%u) tasks=", task);
        print_tasks(script, &s->run->plan, &array->end, s->chunk);
        fputs(" ;;\n", script);
    }
    fputs("esac\n", script);
    bool ok = print_command(script, s->run, s->error);
    return (fclose(script) == 0 && ok) || sinew_fail(s->error, SINEW_IO, "cannot write the script");
}

// A submitted job's old record is removed, so a record means that it has ended.
static uint32_t count_ended(session *run) {
    uint32_t ended = 0;
    for (uint32_t i = 0; i < run->plan.job_count; i++) {
        batch_job *job = &run->plan.jobs[i];
        if (job->selected && record_status(&run->store, job, (char[STATUS_TEXT_SIZE]){0}))
            job->selected = false;
        ended += job->state == JOB_CHECKED && !job->selected;
    }
    return ended;
}

// Asks less often as time goes on, to spare the controller.
static bool await_arrays(submission *s) {
    double waited = 0;
    for (uint32_t failures = 0, ended = 0; ended < s->array_count;) {
        double pause = fmin(0.5 + waited / 30, 10);
        for (int tenths = 0; tenths < 10 * pause && !command_interrupted(); tenths++) uv_sleep(100);
        waited += pause;
        if (command_interrupted())
            return sinew_fail(s->error, SINEW_IO, "the tasks go on; `scancel %lu` stops them%s",
                              s->arrays[ended],
                              ended + 1 < s->array_count ? ", and likewise the later arrays" : "");
        bool active = false, answered = true;
        while (ended < s->array_count &&
               (answered = slurm_is_active(s->arrays[ended], &active, s->error)) && !active)
            ended++;
        failures = answered ? 0 : failures + 1;
        if (failures == MOST_FAILED_POLLS) return false;
        progress_advance(&s->progress, count_ended(s->run));
    }
    *s->error = (sinew_error){0};
    return true;
}

// Only once Slurm has the jobs, and sparing a record that one of its tasks has written already.
static void hand_over(submission *s, const job_array *array, unsigned long id) {
    uint32_t count = 0;
    for (; s->next < array->end; s->next++) {
        const batch_job *job = &s->run->plan.jobs[s->next];
        char status[STATUS_TEXT_SIZE];
        count += job->selected;
        if (job->selected && record_status(&s->run->store, job, status) &&
            strcmp(status, s->records[s->next]) == 0)
            record_remove(&s->run->store, job);
    }
    s->left -= count;
    s->arrays[s->array_count++] = id;
    progress_say(&s->progress, "Submitted %u jobs as Slurm array %lu%s%s", count, id,
                 s->logs ? ". Logs: " : "", s->logs ? s->logs : "");
}

static bool submit_array(submission *s, uint32_t tasks) {
    manifest *plan = &s->run->plan;
    const char *copy =
        s->array_count
            ? sinew_arena_format(&plan->memory, s->error, "%s/logs/submitted.%u.sh", plan->state,
                                 s->array_count + 1)
            : sinew_arena_format(&plan->memory, s->error, "%s/logs/submitted.sh", plan->state);
    job_array array = {0};
    file_set files = {0};
    unsigned long id;
    bool ok =
        copy && write_script(s, tasks, &array) &&
        file_set_add(&files, copy, &(byte_span){array.script, strlen(array.script)}, 1, s->error) &&
        slurm_submit(array.script, array.range, s->logs, &id, s->error);
    if (ok) hand_over(s, &array, id);
    ok = ok && file_set_commit(&files, s->error);
    file_set_close(&files);
    free(array.script);
    return ok;
}

static bool launch(submission *s) {
    manifest *plan = &s->run->plan;
    if (!(s->logs = sinew_arena_format(&plan->memory, s->error, "%s/logs", plan->state)) ||
        !TAKE(&plan->memory, s->records, plan->job_count, s->error) ||
        !TAKE(&plan->memory, s->arrays, tasks_left(s), s->error))
        return false;
    for (uint32_t i = 0; i < s->options->directives.count; i++)
        if (slurm_flag_is(s->options->directives.items[i], "output", 'o')) s->logs = NULL;
    for (uint32_t i = 0; i < plan->job_count; i++) {
        plan->jobs[i].selected = plan->jobs[i].state == JOB_CHECKED;
        if (plan->jobs[i].selected) record_status(&s->run->store, &plan->jobs[i], s->records[i]);
    }
    // Sites limit arrays by several settings, so sbatch's own answer is the test.
    for (uint32_t most = tasks_left(s); s->left > 0;) {
        if (most > tasks_left(s)) most = tasks_left(s);
        if (submit_array(s, most)) continue;
        if (s->error->code != SINEW_LIMIT_EXCEEDED || most == 1)
            return s->array_count &&
                   sinew_fail(s->error, SINEW_IO,
                              "%s; submit again for the other %u jobs once these have run",
                              s->error->message, s->left);
        most = most > MOST_TASKS ? MOST_TASKS : (most + 1) / 2;
    }
    *s->error = (sinew_error){0};
    bool ok = !s->options->wait || await_arrays(s);
    progress_finish(&s->progress);
    return ok;
}

static bool print_script(const submission *s) {
    job_array array;
    bool ok = write_script(s, tasks_left(s), &array) && fputs(array.script, stdout) >= 0;
    free(array.script);
    return ok;
}

static exit_code submit_missing(session *run, const submit_options *options, sinew_error *error) {
    progress_bar silent = progress_start("none", run->plan.job_count);
    if (!manifest_prepare(&run->plan, true, error) ||
        (!options->dry_run && !session_check_state(run, error)) ||
        !session_connect(run, 0, error) || !session_work(run, true, 0, &silent, error))
        return exit_code_of(error);
    job_counts counts = session_count(run);
    uint32_t missing = counts.in_state[JOB_CHECKED];
    fprintf(stderr, "%u to bake, %u unchanged, %u bad\n", missing, counts.in_state[JOB_UNCHANGED],
            counts.in_state[JOB_FAILED]);

    submission s = {run,
                    options,
                    progress_start(options->session.progress, missing),
                    chunk_for(options, missing),
                    .left = missing,
                    .error = error};
    if (missing > 0 && !(options->dry_run ? print_script(&s) : launch(&s))) return EXIT_IO;
    if (options->dry_run || (missing > 0 && !options->wait)) return counts.worst;
    return summary_conclude(&run->store, &s.progress, error);
}

static exit_code run_submit(const void *values, sinew_error *error) {
    const submit_options *options = values;
    if (!check_flags(options, error)) return EXIT_USAGE;
    session run = {0};
    exit_code code = session_open(&run, &options->session, options->dry_run, error);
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
