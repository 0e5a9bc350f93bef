// Pipes and sockets alike are overlapped handles. One read is always under way, and at most one
// write, each with a buffer of its own.
#include "link.h"
#include "protocol/win32.h"
#include "solver/base/minmax.h"

#include <bcrypt.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ws2tcpip.h>

enum {
    BUFFER_BYTES = 1 << 20,
    EXIT_PATIENCE_MS = 5000,
    COMMAND_LINE_SIZE = 32768,
    MOST_ADDRESSES = 16
};

typedef struct {
    HANDLE handle;
    OVERLAPPED call;
    bool is_under_way;
    DWORD failure, start, end; // of the buffer, for reading
    char buffer[BUFFER_BYTES];
} direction;

struct sinew_link {
    direction in, out;
    bool is_socket, is_connecting;
    HANDLE daemon, job; // NULL unless it is private
};

static void *fail(DWORD code, const char **cause) {
    *cause = sinew_windows_error(code);
    return NULL;
}

static void note_start(direction *way, BOOL is_done) {
    way->is_under_way = is_done || GetLastError() == ERROR_IO_PENDING;
    if (way->is_under_way) return;
    way->failure = GetLastError();
    SetEvent(way->call.hEvent);
}

static void start_read(direction *in) {
    in->start = in->end = 0;
    note_start(in, ReadFile(in->handle, in->buffer, BUFFER_BYTES, NULL, &in->call));
}

// True once nothing is under way.
static bool collect(direction *way) {
    if (way->is_under_way && !GetOverlappedResult(way->handle, &way->call, &way->end, FALSE)) {
        if (GetLastError() == ERROR_IO_INCOMPLETE) return false;
        way->failure = GetLastError();
    }
    way->is_under_way = false;
    return true;
}

static void cancel(direction *way) {
    if (way->is_under_way) {
        CancelIoEx(way->handle, &way->call);
        GetOverlappedResult(way->handle, &way->call, &way->end, TRUE);
    }
    way->is_under_way = false;
    way->failure = ERROR_BROKEN_PIPE;
}

static void close_handles(HANDLE input, HANDLE output, bool is_socket) {
    if (is_socket) {
        closesocket((SOCKET)input);
        return;
    }
    if (output != input) CloseHandle(output);
    CloseHandle(input);
}

// Takes the handles over.
static sinew_link *new_link(HANDLE input, HANDLE output, bool is_socket, const char **cause) {
    sinew_link *link = calloc(1, sizeof *link);
    HANDLE read = link ? CreateEventW(NULL, TRUE, FALSE, NULL) : NULL;
    HANDLE written = read ? CreateEventW(NULL, TRUE, TRUE, NULL) : NULL;
    if (!written) {
        if (read) CloseHandle(read);
        free(link);
        close_handles(input, output, is_socket);
        return fail(ERROR_NOT_ENOUGH_MEMORY, cause);
    }
    link->in.handle = input;
    link->in.call.hEvent = read;
    link->out.handle = output;
    link->out.call.hEvent = written;
    link->is_socket = link->is_connecting = is_socket;
    if (!is_socket) start_read(&link->in);
    return link;
}

// Returns 0, or Winsock's error.
static int await_connection(SOCKET stream, DWORD timeout_ms) {
    fd_set connected = {1, {stream}}, refused = connected;
    struct timeval bound = {(long)(timeout_ms / 1000), (long)(timeout_ms % 1000 * 1000)};
    if (select(0, NULL, &connected, &refused, timeout_ms == INFINITE ? NULL : &bound) <= 0)
        return WSAEWOULDBLOCK;
    int status = 0;
    getsockopt(stream, SOL_SOCKET, SO_ERROR, (char *)&status, &(int){sizeof status});
    return status;
}

// True once a socket is connected, or has failed to be.
static bool is_settled(sinew_link *link, DWORD timeout_ms) {
    if (!link->is_connecting) return true;
    SOCKET stream = (SOCKET)link->in.handle;
    int status = await_connection(stream, timeout_ms);
    if (status == WSAEWOULDBLOCK) return false;
    link->is_connecting = false;
    link->in.failure = link->out.failure = (DWORD)status;
    ioctlsocket(stream, FIONBIO, &(u_long){0});
    setsockopt(stream, IPPROTO_TCP, TCP_NODELAY, (const char *)&(int){1}, sizeof(int));
    if (status == 0) start_read(&link->in);
    return true;
}

// With a `timeout_ms` of 0 it leaves the socket connecting.
static sinew_link *connect_tcp(const sinew_address *address, DWORD timeout_ms, uint32_t attempt,
                               const char **cause) {
    wchar_t host[sizeof address->host], port[8];
    _ultow(address->port, port, 10);
    ADDRINFOW *peers;
    int status = WSAStartup(MAKEWORD(2, 2), &(WSADATA){0});
    if (status == 0)
        status = GetAddrInfoW(sinew_to_wide(address->host, host, ARRAYSIZE(host)), port,
                              &(ADDRINFOW){.ai_socktype = SOCK_STREAM}, &peers);
    if (status != 0) return fail(status, cause);
    SOCKET stream = INVALID_SOCKET;
    const ADDRINFOW *peer = peers;
    for (uint32_t i = 0; i < attempt % MOST_ADDRESSES; i++)
        peer = peer->ai_next ? peer->ai_next : peers;
    for (; peer; peer = peer->ai_next) {
        stream = WSASocketW(peer->ai_family, SOCK_STREAM, 0, NULL, 0,
                            WSA_FLAG_OVERLAPPED | WSA_FLAG_NO_HANDLE_INHERIT);
        ioctlsocket(stream, FIONBIO, &(u_long){1});
        status = connect(stream, peer->ai_addr, (int)peer->ai_addrlen) ? WSAGetLastError() : 0;
        if (status == WSAEWOULDBLOCK)
            status = timeout_ms ? await_connection(stream, timeout_ms) : 0;
        if (status == 0) break;
        closesocket(stream);
    }
    FreeAddrInfoW(peers);
    if (status != 0) return fail(status == WSAEWOULDBLOCK ? WSAETIMEDOUT : status, cause);
    return new_link((HANDLE)stream, (HANDLE)stream, true, cause);
}

static sinew_link *open_link(const sinew_address *address, DWORD timeout_ms, uint32_t attempt,
                             const char **cause) {
    if (address->kind != SINEW_ADDRESS_LOCAL)
        return connect_tcp(address, timeout_ms, attempt, cause);
    HANDLE end = sinew_pipe_open(address->path, timeout_ms);
    if (end != INVALID_HANDLE_VALUE) return new_link(end, end, false, cause);
    *cause = GetLastError() == ERROR_INVALID_OWNER ? "the pipe is another user's"
                                                   : sinew_windows_error(GetLastError());
    return NULL;
}

sinew_link *sinew_link_connect(const sinew_address *address, double timeout, const char **cause) {
    bool is_bounded = timeout > 0 && timeout < INT32_MAX / 1000;
    return open_link(address, is_bounded ? (DWORD)ceil(timeout * 1000) : INFINITE, 0, cause);
}

sinew_link *sinew_link_dial(const sinew_address *address, uint32_t attempt, const char **cause) {
    return open_link(address, 0, attempt, cause);
}

// Quoted as the C library of the new process takes them apart. False if they are too long.
static bool join_words(const char *const *words, char line[COMMAND_LINE_SIZE]) {
    char *end = line;
    for (; *words; words++) {
        if ((size_t)(end - line) + 2 * strlen(*words) + 4 > COMMAND_LINE_SIZE) return false;
        *end++ = '"';
        for (const char *at = *words; *at; *end++ = *at++) {
            char after_backslashes = at[strspn(at, "\\")];
            if (after_backslashes == '"' || after_backslashes == '\0') *end++ = '\\';
        }
        *end++ = '"';
        *end++ = ' ';
    }
    end[-1] = '\0';
    return true;
}

// A bare name is sought on PATH alone, where Windows would try the current folder first.
static bool find_program(const char *name, wchar_t found[SINEW_WIDE_PATH_SIZE]) {
    wchar_t wide[SINEW_WIDE_PATH_SIZE];
    const wchar_t *folders = strpbrk(name, "/\\") ? L"." : _wgetenv(L"PATH");
    DWORD size = folders ? SearchPathW(folders, sinew_to_wide(name, wide, ARRAYSIZE(wide)), L".exe",
                                       SINEW_WIDE_PATH_SIZE, found, NULL)
                         : 0;
    return size > 0 && size < SINEW_WIDE_PATH_SIZE;
}

// It inherits `streams` alone. A console of its own, with no window, keeps Ctrl-C from it.
static bool create_process(const wchar_t *program, wchar_t *line, HANDLE streams[3],
                           PROCESS_INFORMATION *made) {
    STARTUPINFOEXW startup = {.StartupInfo = {.cb = sizeof startup,
                                              .dwFlags = STARTF_USESTDHANDLES,
                                              .hStdInput = streams[0],
                                              .hStdOutput = streams[1],
                                              .hStdError = streams[2]}};
    SIZE_T size = 0;
    InitializeProcThreadAttributeList(NULL, 1, 0, &size);
    startup.lpAttributeList = malloc(size);
    bool has_list = startup.lpAttributeList &&
                    InitializeProcThreadAttributeList(startup.lpAttributeList, 1, 0, &size);
    DWORD flags = CREATE_NO_WINDOW | CREATE_SUSPENDED | EXTENDED_STARTUPINFO_PRESENT;
    bool ok =
        has_list &&
        UpdateProcThreadAttribute(startup.lpAttributeList, 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST,
                                  streams, (streams[2] ? 3 : 2) * sizeof *streams, NULL, NULL) &&
        CreateProcessW(program, line, NULL, NULL, TRUE, flags, NULL, NULL, &startup.StartupInfo,
                       made);
    if (has_list) DeleteProcThreadAttributeList(startup.lpAttributeList);
    free(startup.lpAttributeList);
    return ok;
}

// The job's one handle closes when this process ends, however it ends.
static void tie_to_this_process(sinew_link *link) {
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits = {.BasicLimitInformation.LimitFlags =
                                                       JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE};
    link->job = CreateJobObjectW(NULL, NULL);
    SetInformationJobObject(link->job, JobObjectExtendedLimitInformation, &limits, sizeof limits);
    AssignProcessToJobObject(link->job, link->daemon);
}

static bool open_pipe_pair(HANDLE *own, HANDLE *theirs) {
    char address[SINEW_ADDRESS_TEXT_SIZE];
    const char *name = address + strlen(SINEW_LOCAL_SCHEME);
    return sinew_invent_address(address) &&
           (*own = sinew_pipe_create(name, true)) != INVALID_HANDLE_VALUE &&
           (*theirs = sinew_pipe_open(name, 0)) != INVALID_HANDLE_VALUE &&
           SetHandleInformation(*theirs, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT);
}

// A pipe for each direction, since a pipe cannot be closed by half.
sinew_link *sinew_link_spawn(const char *const *words, const char **cause) {
    char line[COMMAND_LINE_SIZE];
    wchar_t program[SINEW_WIDE_PATH_SIZE], wide_line[COMMAND_LINE_SIZE];
    if (!find_program(words[0], program)) return NULL;
    if (!join_words(words, line)) return fail(ERROR_FILENAME_EXCED_RANGE, cause);
    HANDLE input = NULL, output = NULL, streams[3] = {0}, self = GetCurrentProcess();
    DuplicateHandle(self, GetStdHandle(STD_ERROR_HANDLE), self, &streams[2], 0, TRUE,
                    DUPLICATE_SAME_ACCESS);
    PROCESS_INFORMATION made = {0};
    bool ok =
        open_pipe_pair(&output, &streams[0]) && open_pipe_pair(&input, &streams[1]) &&
        create_process(program, sinew_to_wide(line, wide_line, COMMAND_LINE_SIZE), streams, &made);
    DWORD code = GetLastError();
    for (int i = 0; i < 3; i++) CloseHandle(streams[i]);
    if (!ok) {
        close_handles(input, output, false);
        return fail(code, cause);
    }
    sinew_link *link = new_link(input, output, false, cause);
    if (link) {
        link->daemon = made.hProcess;
        tie_to_this_process(link);
    } else {
        CloseHandle(made.hProcess);
    }
    ResumeThread(made.hThread);
    CloseHandle(made.hThread);
    return link;
}

static ptrdiff_t failure_of(const direction *way, const char **cause) {
    fail(way->failure, cause);
    switch (way->failure) {
    case ERROR_BROKEN_PIPE:
    case ERROR_NO_DATA:
    case ERROR_PIPE_NOT_CONNECTED:
    case ERROR_HANDLE_EOF:
    case ERROR_NETNAME_DELETED:
    case ERROR_CONNECTION_ABORTED: return SINEW_LINK_CLOSED;
    default: return SINEW_LINK_FAILED;
    }
}

ptrdiff_t sinew_link_send(sinew_link *link, const void *bytes, size_t size, const char **cause) {
    direction *out = &link->out;
    if (!is_settled(link, 0) || !collect(out)) return 0;
    size = MIN(size, BUFFER_BYTES);
    if (!out->failure) {
        memcpy(out->buffer, bytes, size);
        note_start(out, WriteFile(out->handle, out->buffer, (DWORD)size, NULL, &out->call));
    }
    return out->failure ? failure_of(out, cause) : (ptrdiff_t)size;
}

ptrdiff_t sinew_link_receive(sinew_link *link, void *bytes, size_t capacity, const char **cause) {
    direction *in = &link->in;
    if (!is_settled(link, 0) || !collect(in)) return 0;
    // The thread that began the read has ended, and the client has moved on to this one.
    if (in->failure == ERROR_OPERATION_ABORTED)
        in->failure = 0;
    else if (in->failure)
        return failure_of(in, cause);
    else if (in->end == 0 && link->is_socket)
        return SINEW_LINK_CLOSED;
    size_t size = MIN(capacity, in->end - in->start);
    memcpy(bytes, in->buffer + in->start, size);
    in->start += (DWORD)size;
    if (in->start == in->end) start_read(in);
    return (ptrdiff_t)size;
}

void sinew_link_wait(sinew_link *link, double seconds, bool wants_room) {
    if (!is_settled(link, (DWORD)ceil(seconds * 1000))) return;
    HANDLE events[] = {link->in.call.hEvent, link->out.call.hEvent};
    WaitForMultipleObjects(wants_room ? 2 : 1, events, FALSE, (DWORD)ceil(seconds * 1000));
}

// A handle has 32 significant bits.
int sinew_link_descriptor(const sinew_link *link) { return HandleToLong(link->in.call.hEvent); }

void sinew_link_shut_down(sinew_link *link) {
    if (!link->in.handle) return;
    link->is_connecting = false;
    cancel(&link->in);
    cancel(&link->out);
    close_handles(link->in.handle, link->out.handle, link->is_socket);
    link->in.handle = link->out.handle = NULL;
    SetEvent(link->in.call.hEvent);
}

void sinew_link_close(sinew_link *link, const char *shared_address, bool gently) {
    (void)shared_address; // a pipe's name goes with its last handle
    if (!link) return;
    // Before its pipes close, or it might first tell its other clients that it is leaving.
    if (link->daemon && !gently) TerminateProcess(link->daemon, 1);
    sinew_link_shut_down(link);
    if (link->daemon) {
        if (gently && WaitForSingleObject(link->daemon, EXIT_PATIENCE_MS) == WAIT_TIMEOUT)
            TerminateProcess(link->daemon, 1);
        WaitForSingleObject(link->daemon, EXIT_PATIENCE_MS);
        CloseHandle(link->daemon);
        CloseHandle(link->job);
    }
    CloseHandle(link->in.call.hEvent);
    CloseHandle(link->out.call.hEvent);
    free(link);
}

double sinew_client_clock(void) {
    LARGE_INTEGER count, rate;
    QueryPerformanceCounter(&count);
    QueryPerformanceFrequency(&rate);
    return (double)count.QuadPart / (double)rate.QuadPart;
}

void sinew_client_sleep(double seconds) { Sleep((DWORD)ceil(seconds * 1000)); }

bool sinew_own_program(char path[SINEW_LINK_PATH_SIZE]) {
    wchar_t wide[SINEW_WIDE_PATH_SIZE];
    if (!GetModuleFileNameW(NULL, wide, ARRAYSIZE(wide)) ||
        !WideCharToMultiByte(CP_UTF8, 0, wide, -1, path, SINEW_LINK_PATH_SIZE, NULL, NULL))
        return false;
    while ((path = strchr(path, '\\'))) *path = '/';
    return true;
}

bool sinew_file_exists(const char *path) {
    wchar_t wide[SINEW_WIDE_PATH_SIZE];
    return GetFileAttributesW(sinew_to_wide(path, wide, ARRAYSIZE(wide))) !=
           INVALID_FILE_ATTRIBUTES;
}

bool sinew_invent_address(char address[SINEW_ADDRESS_TEXT_SIZE]) {
    uint64_t secret;
    if (BCryptGenRandom(NULL, (UCHAR *)&secret, sizeof secret, BCRYPT_USE_SYSTEM_PREFERRED_RNG) !=
        0)
        return false;
    snprintf(address, SINEW_ADDRESS_TEXT_SIZE, SINEW_LOCAL_SCHEME "sinew-%016" PRIx64, secret);
    return true;
}
