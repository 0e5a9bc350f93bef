#include "protocol/win32.h"

#include "server/platform/platform.h"

#include <errno.h>
#include <fcntl.h>
#include <io.h>
#include <malloc.h>
#include <math.h>
#include <mstcpip.h>
#include <stdio.h>
#include <uv.h>
#include <winternl.h>

// The C library has this many descriptors, and each client on a pipe takes one.
enum { MAX_DESCRIPTORS = 2048, PIPE_BYTES = 1 << 20, PIPE_IS_CLOSING = 4, NS_A_TICK = 100 };

// libgomp binds no threads here, and its idle ones wait on a semaphore at once.
void platform_configure_openmp(char **argv) { (void)argv; }

size_t platform_prepare_process(size_t memory_budget, size_t io_threads) {
    (void)memory_budget, (void)io_threads;
    _setmode(_fileno(stdin), _O_BINARY);
    _setmode(_fileno(stdout), _O_BINARY);
    return MAX_DESCRIPTORS;
}

void platform_trim_heap(void) { _heapmin(); }
void platform_name_thread(const char *name) { (void)name; }
uint32_t platform_cores(void) {
    DWORD_PTR allowed, all;
    // With more than one group of processors, there is no mask.
    if (GetProcessAffinityMask(GetCurrentProcess(), &allowed, &all) && allowed)
        return (uint32_t)__builtin_popcountll(allowed);
    return GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
}
double platform_address_space(void) { return INFINITY; }

bool platform_write_log(const char *line, size_t size) {
    DWORD written;
    return WriteFile(GetStdHandle(STD_ERROR_HANDLE), line, (DWORD)size, &written, NULL);
}

static uint64_t ticks(FILETIME time) {
    return (uint64_t)time.dwHighDateTime << 32 | time.dwLowDateTime;
}

static uint64_t cpu_ns(HANDLE thread) {
    FILETIME began, ended, kernel, user;
    return GetThreadTimes(thread, &began, &ended, &kernel, &user)
               ? NS_A_TICK * (ticks(kernel) + ticks(user))
               : 0;
}

uint64_t platform_thread_cpu_ns(void) { return cpu_ns(GetCurrentThread()); }

// The handle lasts as long as the process.
thread_clock platform_thread_clock(void) {
    return (thread_clock)OpenThread(THREAD_QUERY_LIMITED_INFORMATION, FALSE, GetCurrentThreadId());
}

uint64_t platform_read_thread_clock(thread_clock clock) {
    return clock ? cpu_ns((HANDLE)clock) : 0;
}

static HANDLE handle_of(int descriptor) { return (HANDLE)_get_osfhandle(descriptor); }

int platform_socket_error(void) { return uv_translate_sys_error(WSAGetLastError()); }
const char *platform_error_text(int code) { return uv_strerror(code); }

long platform_peer_process(int local_descriptor) {
    ULONG process = 0;
    GetNamedPipeClientProcessId(handle_of(local_descriptor), &process);
    return (long)process;
}

void platform_time_keepalive(int descriptor, int idle_seconds, int interval_seconds) {
    struct tcp_keepalive times = {1, 1000 * idle_seconds, 1000 * interval_seconds};
    WSAIoctl(descriptor, SIO_KEEPALIVE_VALS, &times, sizeof times, NULL, 0, &(DWORD){0}, NULL,
             NULL);
}

void platform_close(int descriptor, bool is_tcp) {
    if (is_tcp)
        closesocket(descriptor);
    else
        _close(descriptor);
}

// A pipe that is not overlapped does one thing at a time, so asking it would wait for libuv's read.
// So would asking whether it is overlapped; only standard input can be such a pipe.
static int standard_input = -1;
static bool is_standard(int descriptor) { return descriptor == standard_input; }

size_t platform_unread_bytes(int descriptor, bool is_tcp) {
    u_long bytes = 0;
    if (is_tcp)
        ioctlsocket(descriptor, FIONREAD, &bytes);
    else if (!is_standard(descriptor))
        PeekNamedPipe(handle_of(descriptor), NULL, 0, NULL, &bytes, NULL);
    return bytes;
}

size_t platform_unacknowledged_bytes(int descriptor) {
    (void)descriptor;
    return 0;
}

// A write that is under way fails by itself when the peer has gone.
bool platform_has_hung_up(int output, bool is_tcp, bool is_writing) {
    if (is_tcp || is_writing) return false;
    FILE_PIPE_LOCAL_INFORMATION state = {0};
    NtQueryInformationFile(handle_of(output), &(IO_STATUS_BLOCK){0}, &state, sizeof state,
                           FilePipeLocalInformation);
    return state.NamedPipeState == PIPE_IS_CLOSING;
}

int platform_duplicate(int standard_stream) {
    int copy = _dup(standard_stream);
    if (standard_stream == _fileno(stdin)) standard_input = copy;
    return copy;
}

int platform_pipe(int standard_stream, int ends[2]) {
    if (_pipe(ends, PIPE_BYTES, _O_BINARY | _O_NOINHERIT) != 0) return -1;
    if (standard_stream == _fileno(stdin)) standard_input = ends[0];
    return 0;
}

void platform_widen_pipe(int descriptor) { (void)descriptor; }
