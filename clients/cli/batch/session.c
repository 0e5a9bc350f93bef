#include "batch/session.h"

#include <stdio.h>

exit_code session_open(session *run, const session_options *options, bool read_only,
                       sinew_error *error) {
    run->options = options;
    run->store.plan = &run->plan;
    run->plan.read_only = read_only;
    exit_code code =
        manifest_load(&run->plan, options->manifest, options->state, options->path_map, error);
    for (uint32_t i = 0; i < run->plan.job_count; i++) run->plan.jobs[i].selected = true;
    return code;
}

bool session_check_state(session *run, sinew_error *error) {
    const char *path =
        sinew_arena_format(&run->plan.memory, error, "%s/jobs/lock", run->plan.state);
    return path && (file_check_writable(path, error) ||
                    sinew_fail(error, error->code,
                               "%s; --state names another folder for the records", error->message));
}

bool session_connect(session *run, uint32_t threads, sinew_error *error) {
    run->connection = sinew_default_client_options();
    run->connection.address = run->options->server;
    run->connection.token_file = run->options->token_file;

    char count[16];
    snprintf(count, sizeof count, "%u", threads);
    const char *const flags[] = {"--threads", count, NULL};
    sinew_client_options first = run->connection;
    first.shared = true;
    first.daemon_flags = threads > 0 ? flags : NULL;
    run->client = sinew_client_open(&first, error);
    if (!run->client) return false;
    run->connection.address = sinew_client_address(run->client);
    run->store.solver_revision =
        (int)sinew_reply_number(sinew_client_hello(run->client), "solver_revision", 0);
    return true;
}

void session_close(session *run) {
    sinew_client_close(run->client);
    manifest_release(&run->plan);
}

job_counts session_count(const session *run) {
    job_counts counts = {0};
    for (uint32_t i = 0; i < run->plan.job_count; i++) {
        const batch_job *job = &run->plan.jobs[i];
        if (!job->selected) continue;
        counts.selected++;
        counts.in_state[job->state]++;
        counts.worst = worse_exit_code(counts.worst, job->code);
    }
    return counts;
}
