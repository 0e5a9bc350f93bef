#include "private_daemon.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef _WIN32
#define DAEMON "sinewd.exe"
#else
#define DAEMON "sinewd"
#endif

static bool exists_in(const char *folder, const char *name, char path[SINEW_LINK_PATH_SIZE]) {
    return snprintf(path, SINEW_LINK_PATH_SIZE, "%s/%s", folder, name) < SINEW_LINK_PATH_SIZE &&
           sinew_file_exists(path);
}

static const char *find_daemon(char path[SINEW_LINK_PATH_SIZE]) {
    const char *chosen = getenv("SINEWD");
    if (chosen && *chosen) return chosen;
    char folder[SINEW_LINK_PATH_SIZE] = "";
    char *slash = sinew_own_program(folder) ? strrchr(folder, '/') : NULL;
    if (!slash) return DAEMON;
    *slash = '\0';
    if (exists_in(folder, DAEMON, path)) return path;
    if (exists_in(folder, "../../build.ninja", path) &&
        exists_in(folder, "../../server/" DAEMON, path))
        return path;
    return DAEMON;
}

static sinew_link *spawn(const char *path, const char *const *flags, const char *address,
                         const char **cause) {
    const char *const own[] = {path, "--stdio", "--log-level", "warning", "--listen", address};
    size_t own_count = sizeof own / sizeof *own - (*address ? 0 : 2), count = 0;
    while (flags && flags[count]) count++;
    const char **words = calloc(own_count + count + 1, sizeof *words);
    if (!words) {
        *cause = "out of memory";
        return NULL;
    }
    memcpy((void *)words, (const void *)own, own_count * sizeof *own);
    for (size_t i = 0; i < count; i++) words[own_count + i] = flags[i];
    sinew_link *link = sinew_link_spawn(words, cause);
    free((void *)words);
    return link;
}

sinew_link *sinew_start_daemon(const sinew_client_options *options,
                               char address[SINEW_ADDRESS_TEXT_SIZE], sinew_error *error) {
    char found[SINEW_LINK_PATH_SIZE];
    const char *path = options->daemon_path ? options->daemon_path : find_daemon(found);
    const char *cause = NULL;
    sinew_link *link = NULL;
    if (options->shared && !*address && !sinew_invent_address(address))
        cause = "there are no random numbers for its address";
    else
        link = spawn(path, options->daemon_flags, address, &cause);
    if (!link)
        sinew_fail(
            error, SINEW_IO, "cannot start %s: %s", path,
            cause ? cause
                  : "No such file or directory; put sinewd on PATH, or set SINEWD to its path");
    return link;
}
