// What the daemon gets from its system, as a page has it: one thread, one client and no log.
#include "clients/web/wasm/system.h"

#include "server/log.h"
#include "server/machine.h"
#include "server/platform/lock.h"
#include "server/platform/platform.h"
#include "server/token.h"

#include <stdlib.h>
#include <time.h>
#include <unistd.h>

PAGE_IMPORT(milliseconds) double page_milliseconds(void);

bool system_clock_runs;

uint64_t platform_now_ns(void) {
    return system_clock_runs ? (uint64_t)(page_milliseconds() * 1e6) : 0;
}

// For the solver, in place of the C library's.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int clock_gettime(clockid_t clock, struct timespec *now) {
    (void)clock;
    uint64_t nanoseconds = platform_now_ns();
    *now = (struct timespec){(time_t)(nanoseconds / 1000000000), (long)(nanoseconds % 1000000000)};
    return 0;
}

uint64_t platform_process_cpu_ns(void) { return 0; }
uint64_t platform_thread_cpu_ns(void) { return 0; }

uint64_t platform_read_thread_clock(thread_clock clock) {
    (void)clock;
    return 0;
}

size_t machine_resident_bytes(void) { return (uintptr_t)sbrk(0); }

lock *lock_create(void) { return malloc(1); }
void lock_destroy(lock *self) { free(self); }
void lock_take(lock *self) { (void)self; }
void lock_release(lock *self) { (void)self; }

void log_line(log_level level, const char *format, ...) { (void)level, (void)format; }

bool token_matches(const sinew_value *offer, const char *token) {
    (void)offer, (void)token;
    return false;
}
