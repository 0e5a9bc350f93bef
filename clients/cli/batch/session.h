// A manifest with the daemon that serves it: what `batch` and `submit` have in common.
#ifndef SINEW_CLI_BATCH_SESSION_H
#define SINEW_CLI_BATCH_SESSION_H

#include "batch/progress.h"
#include "batch/record.h"
#include "sinew/client.h"

typedef struct {
    const char *manifest, *state;
    text_list path_map;
    const char *progress;
    const char *server, *token_file;
    bool force;
} session_options;

// The rows of those options, for a struct that starts with them.
#define SESSION_OPTION(key, type, field) \
    .name = key, .kind = type, .offset = offsetof(session_options, field)
#define SESSION_OPTION_ROWS                                                                      \
    {SESSION_OPTION("manifest", OPTION_TEXT, manifest), "MANIFEST", "The list of jobs, in JSON", \
     .positional = true, .required = true},                                                      \
        {SESSION_OPTION("path-map", OPTION_TEXTS, path_map), "FROM=TO",                          \
         "Read the manifest's folder FROM as TO"},                                               \
        {SESSION_OPTION("state", OPTION_TEXT, state), "FOLDER",                                  \
         "For records and the summary (default: MANIFEST as .batch)"},                           \
        {SESSION_OPTION("force", OPTION_FLAG, force), .help = "Bake unchanged jobs too"},        \
        {SESSION_OPTION("progress", OPTION_TEXT, progress), "STYLE",                             \
         "bar, plain, tractor, alfred, openjd, json or none", .choices = PROGRESS_STYLES},       \
        {SESSION_OPTION("server", OPTION_TEXT, server), "ADDRESS",                               \
         "Use a running daemon, not a private one"},                                             \
    {                                                                                            \
        SESSION_OPTION("token-file", OPTION_TEXT, token_file), "FILE",                           \
            "Its token (default: $SINEW_TOKEN_FILE)"                                             \
    }

// It points into itself, so do not copy it. Start from {0}.
typedef struct {
    const session_options *options;
    manifest plan;
    record_store store;
    sinew_client *client;
    sinew_client_options connection; // for further clients
} session;

// Sketches the manifest, with every job selected. Close the session whatever the outcome.
exit_code session_open(session *run, const session_options *options, bool read_only,
                       sinew_error *error);

// Fails unless records can be written.
bool session_check_state(session *run, sinew_error *error);

// `threads` is for a private daemon; 0 leaves it the choice.
bool session_connect(session *run, uint32_t threads, sinew_error *error);
void session_close(session *run);

// Bakes or checks the selected jobs on `workers` threads (0: enough to fill the cores), and sets
// their states. A job's failure is no failure of this function.
bool session_work(session *run, bool check_only, uint32_t workers, progress_bar *progress,
                  sinew_error *error);

typedef struct {
    uint32_t selected, in_state[JOB_FAILED + 1];
    exit_code worst;
} job_counts;

job_counts session_count(const session *run);

#endif
