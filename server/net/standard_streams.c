#include "server/net/standard_streams.h"

#include "server/log.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PIPE_BYTES = 1 << 20, FIRST_FREE_DESCRIPTOR = 3 };

static int relay_pipe[2];

static bool write_fully(int descriptor, const char *bytes, ssize_t size) {
    while (size > 0) {
        ssize_t written = write(descriptor, bytes, (size_t)size);
        if (written < 0 && errno != EINTR) return false;
        if (written < 0) continue;
        bytes += written;
        size -= written;
    }
    return true;
}

static void *relay(void *unused) {
    static char bytes[1 << 16];
    for (ssize_t size; (size = read(STDIN_FILENO, bytes, sizeof bytes)) != 0;) {
        if (size < 0 && errno == EINTR) continue;
        if (size < 0) log_line(LOG_ERROR, "cannot read standard input: %s", strerror(errno));
        if (size < 0 || !write_fully(relay_pipe[1], bytes, size)) break;
    }
    close(relay_pipe[1]);
    return unused;
}

// A file cannot be polled, so a thread feeds it through a pipe. Writing to one never waits.
static int open_input(void) {
    struct stat input;
    if (fstat(STDIN_FILENO, &input) != 0) return -1;
    if (S_ISFIFO(input.st_mode) || S_ISSOCK(input.st_mode))
        return fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, FIRST_FREE_DESCRIPTOR);
    pthread_t thread;
    if (pipe2(relay_pipe, O_CLOEXEC) != 0) return -1;
    errno = pthread_create(&thread, NULL, relay, NULL);
    if (errno != 0) return -1;
    pthread_detach(thread);
    return relay_pipe[0];
}

// Fewer, larger reads and writes. Whichever of the two does not fit the descriptor fails
// harmlessly.
static void widen(int descriptor) {
    fcntl(descriptor, F_SETPIPE_SZ, PIPE_BYTES);
    setsockopt(descriptor, SOL_SOCKET, SO_SNDBUF, &(int){PIPE_BYTES}, sizeof(int));
}

bool standard_streams_serve(server *owner, uv_async_t *on_closed, sinew_error *error) {
    if (isatty(STDIN_FILENO) || isatty(STDOUT_FILENO))
        return sinew_fail(error, SINEW_INVALID_PARAMS,
                          "--stdio carries MessagePack, and needs pipes, a socket or files, not a "
                          "terminal");
    peer client = {.input = open_input(),
                   .transport = SINEW_ADDRESS_UNIX,
                   .name = "standard input",
                   .on_closed = on_closed};
    if (client.input >= 0)
        client.output = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, FIRST_FREE_DESCRIPTOR);
    if (client.input < 0 || client.output < 0)
        return sinew_fail(error, SINEW_IO, "cannot use standard input and output: %s",
                          strerror(errno));
    widen(client.input);
    widen(client.output);
    return server_adopt(owner, &client) || out_of_memory(error);
}
