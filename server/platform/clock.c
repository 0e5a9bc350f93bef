#include "server/platform/platform.h"

#include <uv.h>

uint64_t platform_now_ns(void) { return uv_hrtime(); }

static uint64_t nanoseconds(uv_timeval_t time) {
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_usec * 1000;
}

uint64_t platform_process_cpu_ns(void) {
    uv_rusage_t usage = {0};
    uv_getrusage(&usage);
    return nanoseconds(usage.ru_utime) + nanoseconds(usage.ru_stime);
}
