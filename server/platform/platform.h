// What the daemon needs of the system, beyond libuv. posix.c and windows.c each define all of it,
// but for the clocks that clock.c reads through libuv.
#ifndef SINEWD_PLATFORM_H
#define SINEWD_PLATFORM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// The process

// First in main. OpenMP reads its settings before that, so this may run the program again.
void platform_configure_openmp(char **argv);

// Before any thread starts. Returns how many descriptors may be open.
size_t platform_prepare_process(size_t memory_budget, size_t io_threads);

// Gives the memory that malloc holds free back to the system.
void platform_trim_heap(void);

void platform_name_thread(const char *name);

// The cores that the process may be scheduled on, and its limit on address space in bytes.
uint32_t platform_cores(void);
double platform_address_space(void);

// To standard error. False if that has no room; only Windows may wait for it.
bool platform_write_log(const char *line, size_t size);

// Clocks, in nanoseconds

typedef uintptr_t thread_clock; // 0 is none

uint64_t platform_now_ns(void);
uint64_t platform_process_cpu_ns(void);
uint64_t platform_thread_cpu_ns(void);
thread_clock platform_thread_clock(void);
uint64_t
platform_read_thread_clock(thread_clock clock); // from any thread; 0 once its own has ended

// Descriptors. On Windows, a TCP socket is a SOCKET and a pipe is the C library's descriptor.

// libuv's code for the last failure of a socket, and the system's words for such a code.
int platform_socket_error(void);
const char *platform_error_text(int code);

long platform_peer_process(int local_descriptor); // 0 if it is not known
void platform_time_keepalive(int descriptor, int idle_seconds, int interval_seconds);
void platform_close(int descriptor, bool is_tcp);
size_t platform_unread_bytes(int descriptor, bool is_tcp);
// Of those written to a TCP socket; 0 where the system does not tell.
size_t platform_unacknowledged_bytes(int descriptor);
// Whether the peer has stopped reading too, once it has stopped writing.
bool platform_has_hung_up(int output, bool is_tcp, bool is_writing);

// Each returns -1 and sets errno on failure.
int platform_duplicate(int standard_stream);
int platform_pipe(int standard_stream, int ends[2]); // to stand in for that stream
// Asks for a larger buffer in the kernel, for fewer reads and writes.
void platform_widen_pipe(int descriptor);

#endif
