// Linux and macOS.
#include "server/platform/platform.h"
#include "solver/base/minmax.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>
#include <uv.h>

#ifdef __APPLE__
#include <mach/mach.h>
#elif defined(__GLIBC__)
#include <malloc.h>
#endif

enum {
    PIPE_BYTES = 1 << 20,
    MMAP_THRESHOLD_BYTES = 32 << 20,
    MAX_TRIM_THRESHOLD_BYTES = 64 << 20,
    MACOS_MAX_DESCRIPTORS = 10240,
};

#if defined(__linux__) && defined(_OPENMP)
#include <omp.h>

// Told to bind threads, libgomp pins the first to one place as it loads, and every thread that
// the daemon starts would inherit that. Its places together are what the process was given.
static void unpin_from_first_place(void) {
    cpu_set_t all;
    if (sched_getaffinity(0, sizeof all, &all) != 0) return;
    for (int place = 0; place < omp_get_num_places(); place++) {
        int cpus[CPU_SETSIZE], count = omp_get_place_num_procs(place);
        if (count > CPU_SETSIZE) continue;
        omp_get_place_proc_ids(place, cpus);
        for (int i = 0; i < count; i++) CPU_SET(cpus[i], &all);
    }
    sched_setaffinity(0, sizeof all, &all);
}
#else
static void unpin_from_first_place(void) {}
#endif

static bool drop_thread_binding(void) {
    static const char *const names[] = {"OMP_PROC_BIND", "OMP_PLACES", "GOMP_CPU_AFFINITY",
                                        "KMP_AFFINITY"};
    bool was_set = false;
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) was_set |= getenv(names[i]) != NULL;
    if (was_set) unpin_from_first_place();
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) unsetenv(names[i]);
    return was_set;
}

// OpenMP's threads spin while they wait, unless the environment says otherwise.
static bool choose_passive_waiting(void) {
    if (getenv("OMP_WAIT_POLICY") || getenv("GOMP_SPINCOUNT") || getenv("KMP_BLOCKTIME"))
        return false;
    return setenv("OMP_WAIT_POLICY", "passive", 1) == 0;
}

void platform_configure_openmp(char **argv) {
    bool was_bound = drop_thread_binding();
    if (!choose_passive_waiting() && !was_bound) return;
    char path[PATH_MAX];
    if (uv_exepath(path, &(size_t){sizeof path}) == 0) execv(path, argv);
    execvp(argv[0], argv);
    fputs("sinewd: cannot restart; set OMP_WAIT_POLICY=passive, or idle threads will spin\n",
          stderr);
}

// Otherwise a client's socket could become standard error, and receive the log.
static void fill_standard_descriptors(void) {
    int descriptor;
    do descriptor = open("/dev/null", O_RDWR);
    while (descriptor >= 0 && descriptor <= STDERR_FILENO);
    if (descriptor >= 0) close(descriptor);
}

static size_t raise_descriptor_limit(void) {
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) != 0) return SIZE_MAX;
    struct rlimit raised = {files.rlim_max, files.rlim_max};
#ifdef __APPLE__
    raised.rlim_cur = MIN(raised.rlim_cur, (rlim_t)MACOS_MAX_DESCRIPTORS);
#endif
    return setrlimit(RLIMIT_NOFILE, &raised) == 0 ? raised.rlim_cur : files.rlim_cur;
}

size_t platform_prepare_process(size_t memory_budget, size_t io_threads) {
    fill_standard_descriptors();
    signal(SIGPIPE, SIG_IGN);
#ifdef __GLIBC__
    // Fresh pages cost more than the frames in them, so freed buffers stay with malloc for the
    // next. Memory that is free in one of its arenas is of no use to another, so there are few.
    mallopt(M_MMAP_THRESHOLD, MMAP_THRESHOLD_BYTES);
    mallopt(M_TRIM_THRESHOLD, (int)MIN(memory_budget / 8, (size_t)MAX_TRIM_THRESHOLD_BYTES));
    mallopt(M_ARENA_MAX, (int)(1 + io_threads / 4));
#else
    (void)memory_budget, (void)io_threads;
#endif
    return raise_descriptor_limit();
}

void platform_trim_heap(void) {
#ifdef __GLIBC__
    malloc_trim(0);
#endif
}

double platform_address_space(void) {
    struct rlimit space;
    return getrlimit(RLIMIT_AS, &space) == 0 ? (double)space.rlim_cur : INFINITY;
}

uint32_t platform_cores(void) {
#ifdef __linux__
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return (uint32_t)CPU_COUNT(&allowed);
#endif
    return (uint32_t)sysconf(_SC_NPROCESSORS_ONLN);
}

// On Linux a line fits in PIPE_BUF, so a pipe that has any room takes it whole.
bool platform_write_log(const char *line, size_t size) {
    struct pollfd output = {.fd = STDERR_FILENO, .events = POLLOUT};
    return poll(&output, 1, 0) == 1 && write(STDERR_FILENO, line, size) >= 0;
}

static uint64_t read_clock(clockid_t clock) {
    struct timespec used = {0};
    clock_gettime(clock, &used);
    return (uint64_t)used.tv_sec * 1000000000 + (uint64_t)used.tv_nsec;
}

uint64_t platform_thread_cpu_ns(void) { return read_clock(CLOCK_THREAD_CPUTIME_ID); }

#ifdef __APPLE__
void platform_name_thread(const char *name) { pthread_setname_np(name); }

thread_clock platform_thread_clock(void) { return pthread_mach_thread_np(pthread_self()); }

uint64_t platform_read_thread_clock(thread_clock clock) {
    thread_extended_info_data_t info = {0};
    mach_msg_type_number_t count = THREAD_EXTENDED_INFO_COUNT;
    thread_info((thread_t)clock, THREAD_EXTENDED_INFO, (thread_info_t)&info, &count);
    return info.pth_user_time + info.pth_system_time;
}
#else
void platform_name_thread(const char *name) { pthread_setname_np(pthread_self(), name); }

thread_clock platform_thread_clock(void) {
    clockid_t clock;
    return pthread_getcpuclockid(pthread_self(), &clock) == 0 ? (thread_clock)clock : 0;
}

uint64_t platform_read_thread_clock(thread_clock clock) {
    return clock ? read_clock((clockid_t)clock) : 0;
}
#endif

int platform_socket_error(void) { return -errno; }
const char *platform_error_text(int code) { return strerror(-code); }

long platform_peer_process(int local_descriptor) {
#ifdef __APPLE__
    pid_t process = 0;
    getsockopt(local_descriptor, SOL_LOCAL, LOCAL_PEERPID, &process, &(socklen_t){sizeof process});
    return process;
#else
    struct ucred who = {0};
    getsockopt(local_descriptor, SOL_SOCKET, SO_PEERCRED, &who, &(socklen_t){sizeof who});
    return who.pid;
#endif
}

void platform_time_keepalive(int descriptor, int idle_seconds, int interval_seconds) {
#ifdef __APPLE__
    setsockopt(descriptor, IPPROTO_TCP, TCP_KEEPALIVE, &idle_seconds, sizeof(int));
#else
    setsockopt(descriptor, IPPROTO_TCP, TCP_KEEPIDLE, &idle_seconds, sizeof(int));
#endif
    setsockopt(descriptor, IPPROTO_TCP, TCP_KEEPINTVL, &interval_seconds, sizeof(int));
}

void platform_close(int descriptor, bool is_tcp) {
    (void)is_tcp;
    close(descriptor);
}

size_t platform_unread_bytes(int descriptor, bool is_tcp) {
    (void)is_tcp;
    int bytes = 0;
    return ioctl(descriptor, FIONREAD, &bytes) == 0 && bytes > 0 ? (size_t)bytes : 0;
}

size_t platform_unacknowledged_bytes(int descriptor) {
    int bytes = 0;
#ifdef __APPLE__
    getsockopt(descriptor, SOL_SOCKET, SO_NWRITE, &bytes, &(socklen_t){sizeof bytes});
#else
    ioctl(descriptor, TIOCOUTQ, &bytes);
#endif
    return bytes > 0 ? (size_t)bytes : 0;
}

bool platform_has_hung_up(int output, bool is_tcp, bool is_writing) {
    (void)is_tcp, (void)is_writing;
    struct pollfd watch = {.fd = output, .events = POLLOUT};
    return poll(&watch, 1, 0) == 1 && watch.revents & ~POLLOUT;
}

int platform_duplicate(int standard_stream) {
    return fcntl(standard_stream, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
}

int platform_pipe(int standard_stream, int ends[2]) {
    (void)standard_stream;
    return pipe(ends);
}

// Whichever of the two does not fit the descriptor fails harmlessly.
void platform_widen_pipe(int descriptor) {
#ifdef F_SETPIPE_SZ
    fcntl(descriptor, F_SETPIPE_SZ, PIPE_BYTES);
#endif
    setsockopt(descriptor, SOL_SOCKET, SO_SNDBUF, &(int){PIPE_BYTES}, sizeof(int));
}
