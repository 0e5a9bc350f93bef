#include "connect.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { EXIT_PATIENCE_MS = 5000, LONGEST_FOLDER = 72 };

static bool exists_in(const char *folder, const char *name, int mode, char path[PATH_MAX]) {
    return snprintf(path, PATH_MAX, "%s/%s", folder, name) < PATH_MAX && access(path, mode) == 0;
}

static const char *find_daemon(char path[PATH_MAX]) {
    const char *chosen = getenv("SINEWD");
    if (chosen && *chosen) return chosen;
    char folder[PATH_MAX] = "";
    char *slash =
        readlink("/proc/self/exe", folder, PATH_MAX - 1) > 0 ? strrchr(folder, '/') : NULL;
    if (!slash) return "sinewd";
    *slash = '\0';
    if (exists_in(folder, "sinewd", X_OK, path)) return path;
    if (exists_in(folder, "../../build.ninja", F_OK, path) &&
        exists_in(folder, "../../server/sinewd", X_OK, path))
        return path;
    return "sinewd";
}

// The daemon inherits none of the host's signal handling. In a group of its own it misses the
// terminal's Ctrl-C too, and so ends only when its client lets go.
static void isolate(posix_spawnattr_t *attributes) {
    sigset_t signals;
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(attributes, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(attributes, &signals);
    posix_spawnattr_setflags(attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
                                             POSIX_SPAWN_SETPGROUP);
}

// Returns 0, or an errno.
static int spawn(const char *path, const char *const *flags, const char *address, int stream,
                 pid_t *process) {
    const char *const own[] = {path, "--stdio", "--log-level", "warning", "--listen", address};
    size_t own_count = sizeof own / sizeof *own - (*address ? 0 : 2), count = 0;
    while (flags && flags[count]) count++;
    const char **words = calloc(own_count + count + 1, sizeof *words);
    if (!words) return ENOMEM;
    memcpy((void *)words, (const void *)own, own_count * sizeof *own);
    for (size_t i = 0; i < count; i++) words[own_count + i] = flags[i];

    posix_spawnattr_t attributes;
    posix_spawn_file_actions_t actions;
    posix_spawnattr_init(&attributes);
    posix_spawn_file_actions_init(&actions);
    isolate(&attributes);
    int status = posix_spawn_file_actions_adddup2(&actions, stream, STDIN_FILENO);
    if (status == 0) status = posix_spawn_file_actions_adddup2(&actions, stream, STDOUT_FILENO);
    if (status == 0)
        status = posix_spawnp(process, path, &actions, &attributes, (char *const *)words, environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    free((void *)words);
    return status;
}

// A name that nobody can guess needs no folder of its own, which a killed client would leave
// behind.
static bool invent_address(char address[SINEW_ADDRESS_TEXT_SIZE]) {
    uint64_t secret;
    if (getentropy(&secret, sizeof secret) != 0) return false;
    const char *folder = getenv("TMPDIR");
    if (!folder || *folder != '/' || strlen(folder) > LONGEST_FOLDER || access(folder, W_OK) != 0)
        folder = "/tmp";
    snprintf(address, SINEW_ADDRESS_TEXT_SIZE, "unix:%s/sinew-%016" PRIx64, folder, secret);
    return true;
}

int sinew_start_daemon(const sinew_client_options *options, pid_t *process,
                       char address[SINEW_ADDRESS_TEXT_SIZE], sinew_error *error) {
    char found[PATH_MAX];
    const char *path = options->daemon_path ? options->daemon_path : find_daemon(found);
    // A socket, unlike a pipe, can be written to without the risk of SIGPIPE.
    int ends[2];
    bool ready = (!options->shared || invent_address(address)) &&
                 socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0;
    int status = errno;
    if (ready) {
        status = spawn(path, options->daemon_flags, address, ends[1], process);
        close(ends[1]);
        if (status == 0) return ends[0];
        close(ends[0]);
    }
    sinew_fail(error, SINEW_IO, "cannot start %s: %s%s", path, strerror(status),
               status == ENOENT ? "; put sinewd on PATH, or set SINEWD to its path" : "");
    return -1;
}

static bool hangs_up(int socket) {
    shutdown(socket, SHUT_WR);
    // With no events asked for, only the closing of the other end is reported.
    struct pollfd watch = {.fd = socket};
    int ready = poll(&watch, 1, EXIT_PATIENCE_MS);
    while (ready < 0 && errno == EINTR) ready = poll(&watch, 1, EXIT_PATIENCE_MS);
    return ready > 0;
}

void sinew_stop_daemon(pid_t process, int socket, const char *address, bool gently) {
    // A host that collects all its children may have done so, and the id may be another's by now.
    if (waitpid(process, NULL, WNOHANG) == 0) {
        if (!gently || !hangs_up(socket)) kill(process, SIGKILL);
        while (waitpid(process, NULL, 0) < 0 && errno == EINTR) continue;
    }
    if (*address) unlink(address + strlen("unix:"));
}
