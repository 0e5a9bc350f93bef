// The other end of a local connection, for a test to play a daemon with.
#ifndef SINEW_TESTS_CLIENT_PEER_H
#define SINEW_TESTS_CLIENT_PEER_H

#include "clients/c/link.h"

#include <stdlib.h>
#include <string.h>

static char peer_address[SINEW_ADDRESS_TEXT_SIZE];
static const char *const peer_place = peer_address + sizeof SINEW_LOCAL_SCHEME - 1;

#ifdef _WIN32
#include "protocol/win32.h"

static HANDLE peer_end;
static OVERLAPPED peer_call;

static DWORD peer_finish(BOOL is_done) {
    DWORD size = 0;
    if (is_done || GetLastError() == ERROR_IO_PENDING)
        GetOverlappedResult(peer_end, &peer_call, &size, TRUE);
    return size;
}

static bool peer_listen(void) {
    return sinew_invent_address(peer_address) &&
           (peer_end = sinew_pipe_create(peer_place, true)) != INVALID_HANDLE_VALUE;
}

static void peer_accept(void) { peer_finish(ConnectNamedPipe(peer_end, &peer_call)); }

static bool peer_hear(void) {
    static char request[4096];
    return peer_finish(ReadFile(peer_end, request, sizeof request, NULL, &peer_call)) > 0;
}

static void peer_say(const char *bytes, size_t size) {
    if (peer_finish(WriteFile(peer_end, bytes, (DWORD)size, NULL, &peer_call)) != size) abort();
}

static void peer_close(void) {
    if (peer_end) CloseHandle(peer_end);
    peer_end = NULL;
}

// A pipe cannot be closed by half.
static void peer_stop_talking(void) { peer_close(); }
#else
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static int peer_listener, peer_end;

static bool peer_listen(void) {
    struct sockaddr_un name = {.sun_family = AF_UNIX};
    if (!sinew_invent_address(peer_address)) return false;
    memcpy(name.sun_path, peer_place, strlen(peer_place));
    peer_listener = socket(AF_UNIX, SOCK_STREAM, 0);
    return peer_listener >= 0 && bind(peer_listener, (struct sockaddr *)&name, sizeof name) == 0 &&
           listen(peer_listener, 1) == 0;
}

static void peer_accept(void) {
    peer_end = accept(peer_listener, NULL, NULL);
    close(peer_listener);
    unlink(peer_place);
}

static bool peer_hear(void) { return read(peer_end, (char[4096]){0}, 4096) > 0; }

static void peer_say(const char *bytes, size_t size) {
    if (write(peer_end, bytes, size) != (ssize_t)size) abort();
}

static void peer_close(void) { close(peer_end); }
static void peer_stop_talking(void) { shutdown(peer_end, SHUT_WR); }
#endif

#endif
