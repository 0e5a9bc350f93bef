// A named pipe has an instance for each client. A thread keeps one waiting, and hands it over.
#include "protocol/win32.h"
#include "server/log.h"
#include "server/net/local_listener.h"

#include <io.h>
#include <stdlib.h>

enum { RETRY_MS = 20 };

typedef struct {
    listener base;
    HANDLE waiting, connected, should_stop;
    uv_thread_t thread;
} pipe_listener;

// False when it is time to stop.
static bool await_client(const pipe_listener *self) {
    OVERLAPPED call = {.hEvent = self->connected};
    // A client that came first, or has left already, ends this at once.
    if (ConnectNamedPipe(self->waiting, &call) || GetLastError() != ERROR_IO_PENDING)
        return WaitForSingleObject(self->should_stop, 0) == WAIT_TIMEOUT;
    if (WaitForMultipleObjects(2, (HANDLE[]){self->connected, self->should_stop}, FALSE,
                               INFINITE) == WAIT_OBJECT_0)
        return true;
    CancelIoEx(self->waiting, &call);
    GetOverlappedResult(self->waiting, &call, &(DWORD){0}, TRUE);
    return false;
}

static void hand_over(const pipe_listener *self, HANDLE instance) {
    int descriptor = _open_osfhandle((intptr_t)instance, 0);
    if (descriptor < 0) {
        CloseHandle(instance);
        return;
    }
    peer client = {.input = descriptor, .output = descriptor, .transport = SINEW_ADDRESS_LOCAL};
    snprintf(client.name, sizeof client.name, "process %ld", platform_peer_process(descriptor));
    server_adopt(self->base.owner, &client);
}

static void run(void *context) {
    pipe_listener *self = context;
    while (await_client(self)) {
        // The next is made first, so that the name is never free for another program to take.
        HANDLE next;
        while ((next = sinew_pipe_create(self->base.address.path, false)) == INVALID_HANDLE_VALUE) {
            log_line(LOG_WARNING, "cannot accept a connection: %s",
                     sinew_windows_error(GetLastError()));
            if (WaitForSingleObject(self->should_stop, RETRY_MS) != WAIT_TIMEOUT) return;
        }
        hand_over(self, self->waiting);
        self->waiting = next;
    }
}

static void destroy(pipe_listener *self) {
    CloseHandle(self->waiting);
    CloseHandle(self->connected);
    CloseHandle(self->should_stop);
    free(self);
}

static void stop(listener *base) {
    pipe_listener *self = (pipe_listener *)base;
    SetEvent(self->should_stop);
    uv_thread_join(&self->thread);
    destroy(self);
}

bool local_listener_add(listener **all, listener *prepared, uv_loop_t *loop, sinew_error *error) {
    (void)loop;
    HANDLE first = sinew_pipe_create(prepared->address.path, true);
    if (first == INVALID_HANDLE_VALUE)
        return listener_refuse(&prepared->address,
                               GetLastError() == ERROR_ACCESS_DENIED
                                   ? "another daemon is listening there"
                                   : sinew_windows_error(GetLastError()),
                               error);
    pipe_listener *self = malloc(sizeof *self);
    if (!self) {
        CloseHandle(first);
        return out_of_memory(error);
    }
    *self = (pipe_listener){.base = *prepared,
                            .waiting = first,
                            .connected = CreateEventW(NULL, TRUE, FALSE, NULL),
                            .should_stop = CreateEventW(NULL, TRUE, FALSE, NULL)};
    if (!self->connected || !self->should_stop || uv_thread_create(&self->thread, run, self) != 0) {
        destroy(self);
        return out_of_memory(error);
    }
    self->base.close = stop;
    self->base.next = *all;
    *all = &self->base;
    return true;
}
