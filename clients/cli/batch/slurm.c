#include "batch/slurm.h"

#include "clients/assets/file.h"
#include "clients/assets/file_call.h"

#include "terminal.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { STREAMS = 3 };

typedef struct {
    int failure; // libuv's, if the program did not start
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

// Without the variables SQUEUE_*, with which people filter the queue and which would hide our
// tasks.
static char **plain_environment(sinew_arena *memory) {
    uv_env_item_t *items;
    int count;
    char **lines;
    if (uv_os_environ(&items, &count) != 0) return NULL;
    bool ok = TAKE(memory, lines, (size_t)count + 1, NULL);
    for (int i = 0, kept = 0; ok && i < count; i++)
        if (strncmp(items[i].name, "SQUEUE_", strlen("SQUEUE_")) != 0)
            ok = (lines[kept++] = sinew_arena_format(memory, NULL, "%s=%s", items[i].name,
                                                     items[i].value)) != NULL;
    uv_os_free_environ(items, count);
    return ok ? lines : NULL;
}

static void note_exit(uv_process_t *process, int64_t status, int signal) {
    ((outcome *)process->data)->succeeded = status == 0 && signal == 0;
}

static void spawn_and_wait(const char *const *words, char **environment, FILE *const *streams,
                           outcome *result) {
    uv_stdio_container_t stdio[STREAMS];
    for (int i = 0; i < STREAMS; i++)
        stdio[i] = (uv_stdio_container_t){UV_INHERIT_FD, .data.fd = fileno(streams[i])};
    uv_process_options_t options = {
        note_exit, words[0], (char **)words, environment, .stdio_count = STREAMS, .stdio = stdio};
    uv_loop_t loop;
    uv_process_t process = {.data = result};
    if ((result->failure = uv_loop_init(&loop)) != 0) return;
    result->failure = uv_spawn(&loop, &process, &options);
    uv_run(&loop, UV_RUN_DEFAULT);
    uv_close((uv_handle_t *)&process, NULL);
    uv_run(&loop, UV_RUN_DEFAULT);
    uv_loop_close(&loop);
    read_start(streams[STDOUT_FILENO], result->output, sizeof result->output);
    read_start(streams[STDERR_FILENO], result->complaint, sizeof result->complaint);
}

// Files in place of pipes, so that no size of input or output can block it. `environment` NULL:
// ours.
static outcome run(const char *const *words, char **environment, const char *input) {
    FILE *const streams[STREAMS] = {tmpfile(), tmpfile(), tmpfile()};
    outcome result = {0};
    if (streams[0] && streams[1] && streams[2] && fputs(input, streams[0]) >= 0 &&
        fseek(streams[0], 0, SEEK_SET) == 0)
        spawn_and_wait(words, environment, streams, &result);
    else
        result.failure = uv_translate_sys_error(errno);
    for (int i = 0; i < STREAMS; i++)
        if (streams[i]) fclose(streams[i]);
    return result;
}

static bool blame(const char *program, const outcome *result, sinew_error *error) {
    bool too_large = strstr(result->complaint, "Invalid job array specification") != NULL;
    return sinew_fail(error, too_large ? SINEW_LIMIT_EXCEEDED : SINEW_IO, "%s failed: %s", program,
                      result->failure ? uv_strerror(result->failure) : result->complaint);
}

bool slurm_is_installed(void) {
    for (const char *folder = getenv("PATH"); folder && *folder;) {
        int length = (int)strcspn(folder, ":");
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%.*s/sbatch", length, folder);
        if (FS(uv_fs_access, path, X_OK) == 0) return true;
        folder += length + (folder[length] == ':');
    }
    return false;
}

bool slurm_flag_is(const char *flag, const char *name, char letter) {
    enum { SHORTEST_ABBREVIATION = 2 };
    if (flag[1] != '-') return letter && flag[1] == letter;
    size_t size = strcspn(flag + 2, "= \t");
    return size >= SHORTEST_ABBREVIATION && strncmp(flag + 2, name, size) == 0;
}

void slurm_print_directive(FILE *script, const char *flag) {
    size_t name = flag[1] == '-' ? strcspn(flag, "= \t") : strnlen(flag, 2);
    name += flag[name] == '=' ? 1 : strspn(flag + name, " \t");
    const char *value = flag + name;
    size_t size = strlen(value);
    bool is_quoted =
        size >= 2 && strchr("\"'", value[0]) && strchr(value + 1, value[0]) == value + size - 1;
    if (is_quoted || !strpbrk(value, " \t#\"'\\")) {
        fprintf(script, "#SBATCH %s\n", flag);
        return;
    }
    fprintf(script, "#SBATCH %.*s\"", (int)name, flag);
    for (; *value; value++) fprintf(script, strchr("\"\\", *value) ? "\\%c" : "%c", *value);
    fputs("\"\n", script);
}

// In Slurm's file names % starts a placeholder, and a backslash cannot be written at all.
static bool can_name(const char *folder) {
    return !strchr(folder, '\\') && strlen(folder) < PATH_MAX;
}

void slurm_print_redirection(FILE *script, const char *log_folder) {
    char *word = can_name(log_folder) ? NULL : terminal_shell_word(log_folder);
    if (word)
        fprintf(script, "exec >>%s/\"${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID.log\" 2>&1\n",
                word);
    free(word);
}

static void write_output_flag(const char *folder, char *flag) {
    char *end = stpcpy(flag, "--output=");
    for (; *folder; *end++ = *folder++)
        if (*folder == '%') *end++ = '%';
    stpcpy(end, "/%A_%a.log");
}

bool slurm_submit(const char *script, const char *array, const char *log_folder, unsigned long *id,
                  sinew_error *error) {
    char range[64], output[2 * PATH_MAX + 32] = "--output=/dev/null";
    // Flags here outrank the variables SBATCH_*, which the script's own do not.
    snprintf(range, sizeof range, "--array=%s", array);
    if (log_folder && can_name(log_folder)) write_output_flag(log_folder, output);
    const char *const words[] = {"sbatch", "--parsable", range, log_folder ? output : NULL, NULL};
    outcome result = run(words, NULL, script);
    if (!result.succeeded) return blame("sbatch", &result, error);
    *id = strtoul(result.output, NULL, 10);
    return *id > 0 || sinew_fail(error, SINEW_IO, "sbatch gave no job id: %s", result.output);
}

bool slurm_is_active(unsigned long id, bool *active, sinew_error *error) {
    char flag[48];
    snprintf(flag, sizeof flag, "--jobs=%lu", id);
    sinew_arena memory = {0};
    outcome result = run((const char *const[]){"squeue", "--noheader", "--format=%i", flag, NULL},
                         plain_environment(&memory), "");
    sinew_arena_release(&memory);
    // Slurm forgets a job some minutes after its end.
    if (!result.succeeded && !strstr(result.complaint, "Invalid job id"))
        return blame("squeue", &result, error);
    *active = result.succeeded && result.output[0];
    return true;
}
