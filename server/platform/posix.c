#include "server/process.h"

#include "server/log.h"

#include <fcntl.h>
#include <limits.h>
#include <malloc.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

void process_wait_passively(char **argv) {
    if (getenv("OMP_WAIT_POLICY") || getenv("GOMP_SPINCOUNT") || getenv("KMP_BLOCKTIME")) return;
    if (setenv("OMP_WAIT_POLICY", "passive", 1) != 0) return;
    // By its real path, or the process would be listed as "exe".
    char path[PATH_MAX];
    if (realpath("/proc/self/exe", path)) execv(path, argv);
    execvp(argv[0], argv);
    log_line(LOG_WARNING, "cannot restart; set OMP_WAIT_POLICY=passive, or idle threads will spin");
}

// Otherwise a client's socket could become standard error, and receive the log.
static void fill_standard_descriptors(void) {
    int descriptor;
    do descriptor = open("/dev/null", O_RDWR);
    while (descriptor >= 0 && descriptor <= STDERR_FILENO);
    if (descriptor >= 0) close(descriptor);
}

static void fit_descriptors(options *flags) {
    size_t reserve = 24 + 2 * flags->address_count + 4 * flags->io_threads;
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) != 0) return;
    struct rlimit raised = {files.rlim_max, files.rlim_max};
    if (setrlimit(RLIMIT_NOFILE, &raised) == 0) files = raised;
    if (files.rlim_cur >= flags->max_connections + reserve) return;
    flags->max_connections = files.rlim_cur > reserve ? files.rlim_cur - reserve : 1;
    if (flags->address_count > 0)
        log_line(LOG_WARNING, "the limit on open files allows only %zu connections",
                 flags->max_connections);
}

// Fresh pages cost more than the frames in them, so freed buffers stay with malloc for the next.
// Memory that is free in one arena is of no use to another, so there are few.
static void tune_malloc(const options *flags) {
#ifdef __GLIBC__
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    mallopt(M_TRIM_THRESHOLD, (int)MIN(flags->max_memory / 8, (size_t)64 << 20));
    mallopt(M_ARENA_MAX, (int)(1 + flags->io_threads / 4));
#else
    (void)flags;
#endif
}

void process_prepare(options *flags) {
    fill_standard_descriptors();
    signal(SIGPIPE, SIG_IGN);
    fit_descriptors(flags);
    tune_malloc(flags);
    char workers[24];
    snprintf(workers, sizeof workers, "%zu", 6 + flags->threads / 2);
    setenv("UV_THREADPOOL_SIZE", workers, 0);
}
