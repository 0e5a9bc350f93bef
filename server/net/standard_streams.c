#include "server/net/standard_streams.h"

#include "server/log.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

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

// libuv cannot poll a file, so a thread copies between it and a pipe.
typedef struct {
    uv_thread_t thread;
    int from, to;
    char bytes[1 << 16];
} relay;

static void run_relay(void *context) {
    relay *self = context;
    for (ssize_t size; (size = read(self->from, self->bytes, sizeof self->bytes)) != 0;) {
        if (size < 0 && errno == EINTR) continue;
        if (size < 0) log_line(LOG_ERROR, "cannot read standard input: %s", strerror(errno));
        if (size < 0 || !write_fully(self->to, self->bytes, size)) break;
    }
    close(self->from == STDIN_FILENO ? self->to : self->from);
}

// Gives the pipe's other end.
static int start_relay(relay *self, int standard_stream) {
    int ends[2];
    if (platform_pipe(standard_stream, ends) != 0) return -1;
    bool is_input = standard_stream == STDIN_FILENO;
    self->from = is_input ? standard_stream : ends[0];
    self->to = is_input ? ends[1] : standard_stream;
    errno = EAGAIN;
    return uv_thread_create(&self->thread, run_relay, self) == 0 ? ends[!is_input] : -1;
}

static int open_input(void) {
    static relay input; // it ends with the process
    return uv_guess_handle(STDIN_FILENO) == UV_FILE ? start_relay(&input, STDIN_FILENO)
                                                    : platform_duplicate(STDIN_FILENO);
}

// Elsewhere a file takes writes as a pipe does.
#ifdef _WIN32
static relay output;

static void finish_output(void) { uv_thread_join(&output.thread); }

static int open_output(void) {
    if (uv_guess_handle(STDOUT_FILENO) != UV_FILE) return platform_duplicate(STDOUT_FILENO);
    int end = start_relay(&output, STDOUT_FILENO);
    if (end >= 0) atexit(finish_output);
    return end;
}
#else
static int open_output(void) { return platform_duplicate(STDOUT_FILENO); }
#endif

bool standard_streams_serve(server *owner, uv_async_t *on_closed, sinew_error *error) {
    if (uv_guess_handle(STDIN_FILENO) == UV_TTY || uv_guess_handle(STDOUT_FILENO) == UV_TTY)
        return sinew_fail(error, SINEW_INVALID_PARAMS,
                          "--stdio carries MessagePack, and needs pipes, a socket or files, not a "
                          "terminal");
    peer client = {.input = open_input(),
                   .transport = SINEW_ADDRESS_LOCAL,
                   .name = "standard input",
                   .on_closed = on_closed};
    if (client.input >= 0) client.output = open_output();
    if (client.input < 0 || client.output < 0)
        return sinew_fail(error, SINEW_IO, "cannot use standard input and output: %s",
                          strerror(errno));
    platform_widen_pipe(client.input);
    platform_widen_pipe(client.output);
    return server_adopt(owner, &client) || out_of_memory(error);
}
