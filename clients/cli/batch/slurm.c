#include "batch/slurm.h"

#include <errno.h>
#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct {
    int spawn_errno;
    bool succeeded;
    char output[256], complaint[768]; // the starts of the two streams
} outcome;

static void read_start(FILE *file, char *text, size_t capacity) {
    rewind(file);
    size_t size = fread(text, 1, capacity - 1, file);
    while (size > 0 && text[size - 1] == '\n') size--;
    text[size] = '\0';
    for (char *at = text; (at = strchr(at, '\n'));) *at = ' ';
}

static void spawn_and_wait(const char *const *words, FILE *const streams[3], outcome *result) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int i = 0; i < 3; i++) posix_spawn_file_actions_adddup2(&actions, fileno(streams[i]), i);
    pid_t child;
    result->spawn_errno =
        posix_spawnp(&child, words[0], &actions, NULL, (char *const *)words, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (result->spawn_errno) return;
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
    result->succeeded = status == 0;
    read_start(streams[STDOUT_FILENO], result->output, sizeof result->output);
    read_start(streams[STDERR_FILENO], result->complaint, sizeof result->complaint);
}

// Files in place of pipes, so that no size of input or output can block it.
static outcome run(const char *const *words, const char *input) {
    FILE *const streams[3] = {tmpfile(), tmpfile(), tmpfile()};
    outcome result = {0};
    if (streams[0] && streams[1] && streams[2] && fputs(input, streams[0]) >= 0 &&
        fseek(streams[0], 0, SEEK_SET) == 0)
        spawn_and_wait(words, streams, &result);
    else
        result.spawn_errno = errno;
    for (int i = 0; i < 3; i++)
        if (streams[i]) fclose(streams[i]);
    return result;
}

static bool blame(const char *program, const outcome *result, sinew_error *error) {
    return sinew_fail(error, SINEW_IO, "%s failed: %s", program,
                      result->spawn_errno ? strerror(result->spawn_errno) : result->complaint);
}

bool slurm_is_installed(void) {
    for (const char *folder = getenv("PATH"); folder && *folder;) {
        int length = (int)strcspn(folder, ":");
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%.*s/sbatch", length, folder);
        if (access(path, X_OK) == 0) return true;
        folder += length + (folder[length] == ':');
    }
    return false;
}

// In Slurm's file names % starts a placeholder. A backslash cannot be written at all, and then the
// logs go where Slurm puts them.
static bool output_flag(const char *folder, char *flag, size_t capacity) {
    if (strchr(folder, '\\') || 2 * strlen(folder) + 32 > capacity) return false;
    char *end = stpcpy(flag, "--output=");
    for (; *folder; *end++ = *folder++)
        if (*folder == '%') *end++ = '%';
    stpcpy(end, "/%A_%a.log");
    return true;
}

bool slurm_submit(const char *script, const char *log_folder, unsigned long *id,
                  sinew_error *error) {
    char flag[2 * PATH_MAX];
    const char *const words[] = {"sbatch", "--parsable",
                                 output_flag(log_folder, flag, sizeof flag) ? flag : NULL, NULL};
    outcome result = run(words, script);
    if (!result.succeeded) return blame("sbatch", &result, error);
    *id = strtoul(result.output, NULL, 10);
    return *id > 0 || sinew_fail(error, SINEW_IO, "sbatch gave no job id: %s", result.output);
}

bool slurm_is_active(unsigned long id, bool *active, sinew_error *error) {
    char flag[48];
    snprintf(flag, sizeof flag, "--jobs=%lu", id);
    outcome result =
        run((const char *const[]){"squeue", "--noheader", "--format=%i", flag, NULL}, "");
    // Slurm forgets a job some minutes after its end.
    if (!result.succeeded && !strstr(result.complaint, "Invalid job id"))
        return blame("squeue", &result, error);
    *active = result.succeeded && result.output[0];
    return true;
}
