#include "server/net/standard_streams.h"

#include "server/log.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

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

static void relay(void *unused) {
    (void)unused;
    static char bytes[1 << 16];
    for (ssize_t size; (size = read(STDIN_FILENO, bytes, sizeof bytes)) != 0;) {
        if (size < 0 && errno == EINTR) continue;
        if (size < 0) log_line(LOG_ERROR, "cannot read standard input: %s", strerror(errno));
        if (size < 0 || !write_fully(relay_pipe[1], bytes, size)) break;
    }
    close(relay_pipe[1]);
}

// A file cannot be polled, so a thread feeds it through a pipe.
static int open_input(void) {
    if (uv_guess_handle(STDIN_FILENO) != UV_FILE) return platform_duplicate(STDIN_FILENO);
    static uv_thread_t thread; // it ends with the process
    if (platform_pipe(relay_pipe) != 0) return -1;
    errno = EAGAIN;
    return uv_thread_create(&thread, relay, NULL) == 0 ? relay_pipe[0] : -1;
}

bool standard_streams_serve(server *owner, uv_async_t *on_closed, sinew_error *error) {
    if (uv_guess_handle(STDIN_FILENO) == UV_TTY || uv_guess_handle(STDOUT_FILENO) == UV_TTY)
        return sinew_fail(error, SINEW_INVALID_PARAMS,
                          "--stdio carries MessagePack, and needs pipes, a socket or files, not a "
                          "terminal");
    peer client = {.input = open_input(),
                   .transport = SINEW_ADDRESS_LOCAL,
                   .name = "standard input",
                   .on_closed = on_closed};
    if (client.input >= 0) client.output = platform_duplicate(STDOUT_FILENO);
    if (client.input < 0 || client.output < 0)
        return sinew_fail(error, SINEW_IO, "cannot use standard input and output: %s",
                          strerror(errno));
    platform_widen_pipe(client.input);
    platform_widen_pipe(client.output);
    return server_adopt(owner, &client) || out_of_memory(error);
}
