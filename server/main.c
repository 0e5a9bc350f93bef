// sinewd. The main thread accepts clients and waits for a signal; daemon.h says who does the rest.
#include "server/daemon.h"
#include "server/log.h"
#include "server/net/listener.h"
#include "server/net/standard_streams.h"
#include "server/platform/platform.h"
#include "server/scheduler.h"

#include <signal.h>
#include <stdlib.h>

enum { EXIT_FAULT = 1, EXIT_USAGE = 2, EXIT_IO = 4 };
enum { RESERVED_DESCRIPTORS = 24, MIN_WORKERS = 6 };

typedef struct {
    uv_loop_t loop;
    uv_signal_t terminate, interrupt;
    uv_async_t client_gone;
    uv_work_t first_work;
    listener *listeners;
} main_loop;

static int exit_code(const sinew_error *error) {
    if (error->code == SINEW_IO) return EXIT_IO;
    return error->code == SINEW_INVALID_PARAMS ? EXIT_USAGE : EXIT_FAULT;
}

static void on_signal(uv_signal_t *handle, int number) {
    log_line(LOG_INFO, "stopping on %s", number == SIGTERM ? "SIGTERM" : "SIGINT");
    uv_stop(handle->loop);
}

static void on_client_gone(uv_async_t *handle) { uv_stop(handle->loop); }

static void do_nothing(uv_work_t *work) { (void)work; }

static bool open_main_loop(main_loop *self, sinew_error *error) {
    if (uv_loop_init(&self->loop) || uv_signal_init(&self->loop, &self->terminate) ||
        uv_signal_init(&self->loop, &self->interrupt) ||
        uv_async_init(&self->loop, &self->client_gone, on_client_gone))
        return sinew_fail(error, SINEW_INTERNAL, "cannot start an event loop");
    uv_signal_start(&self->terminate, on_signal, SIGTERM);
    uv_signal_start(&self->interrupt, on_signal, SIGINT);
    // libuv aborts if it cannot start its workers, so that must not wait until memory is short.
    uv_queue_work(&self->loop, &self->first_work, do_nothing, NULL);
    return true;
}

static bool start_listening(main_loop *self, server *owner, sinew_error *error) {
    const options *flags = &owner->flags;
    for (size_t i = 0; i < flags->address_count; i++)
        if (!listeners_add(&self->listeners, &flags->addresses[i], owner, &self->loop, error))
            return false;
    return !flags->stdio || standard_streams_serve(owner, &self->client_gone, error);
}

// The signal handlers stay to the end, so that a second SIGTERM cannot cut the drain short.
static bool serve(const options *flags, sinew_error *error) {
    static main_loop self;
    server *owner = open_main_loop(&self, error) ? server_start(flags, error) : NULL;
    if (!owner) return false;
    log_line(LOG_INFO, "version %s, %zu threads, %s, a budget of %zu MiB", SINEW_VERSION,
             flags->threads, sinew_simd_name(scheduler_simd(owner->simulation)),
             flags->max_memory >> 20);
    bool is_open = start_listening(&self, owner, error);
    if (is_open) uv_run(&self.loop, UV_RUN_DEFAULT);
    listeners_close(self.listeners);
    server_stop(owner);
    uv_run(&self.loop, UV_RUN_NOWAIT);
    return is_open;
}

static void prepare_process(options *flags) {
    size_t descriptors = platform_prepare_process(flags->max_memory, flags->io_threads);
    size_t reserve = RESERVED_DESCRIPTORS + 2 * flags->address_count + 4 * flags->io_threads;
    if (descriptors < flags->max_connections + reserve) {
        flags->max_connections = descriptors > reserve ? descriptors - reserve : 1;
        if (flags->address_count > 0)
            log_line(LOG_WARNING, "the limit on open files allows only %zu connections",
                     flags->max_connections);
    }
    if (getenv("UV_THREADPOOL_SIZE")) return;
    // libuv reads it from the C library's copy, which on Windows only putenv changes.
    static char setting[48];
    snprintf(setting, sizeof setting, "UV_THREADPOOL_SIZE=%zu", MIN_WORKERS + flags->threads / 2);
    putenv(setting);
}

int main(int argc, char **argv) {
    platform_configure_openmp(argv);
    static options flags;
    sinew_error error;
    if (!options_parse(&flags, argc, argv, &error)) {
        fprintf(stderr, "sinewd: %s\n", error.message);
        return exit_code(&error);
    }
    if (flags.wants_help) options_print_usage();
    if (flags.wants_version) puts("sinewd " SINEW_VERSION);
    if (flags.wants_help || flags.wants_version) return 0;
    log_set_level((log_level)flags.log_level);
    prepare_process(&flags);
    if (serve(&flags, &error)) return 0;
    log_line(LOG_ERROR, "%s", error.message);
    return exit_code(&error);
}
