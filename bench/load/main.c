#include "modes.h"

#include <stdio.h>
#include <sys/resource.h>

enum { EXIT_FAULT = 1, EXIT_USAGE, EXIT_REFUSED, EXIT_CONNECTION };

static bool (*const modes[])(bench *, sinew_error *) = {
    [MODE_LOAD] = measure_load,
    [MODE_CAPACITY] = measure_capacity,
    [MODE_LIVE] = measure_live,
    [MODE_CHAOS] = measure_chaos,
};

static void allow_many_connections(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
}

static void describe_setup(bench *run) {
    const sinew_reply *hello = sinew_client_hello(run->control);
    size_t size;
    const char *simd = sinew_reply_bytes(hello, "simd", &size);
    char name[16];
    snprintf(name, sizeof name, "%.*s", (int)size, simd ? simd : "");
    figures_add_text(&run->results, "simd", "Vector instructions", name);
    figures_add(&run->results, "threads", "Threads", 0, sinew_reply_number(hello, "threads", 0));
    if (run->settings->mode != MODE_CHAOS)
        figures_add_text(&run->results, "motion", "Motion",
                         run->settings->work.motion == REFERENCE_VRM ? "vrm" : "full");
    figures_add(&run->results, "seconds", "Seconds", 1, run->settings->seconds);
}

static bool measure(const bench_settings *settings, sinew_error *error) {
    bench run = {.settings = settings, .connection = settings->connection};
    run.control = sinew_client_open(&settings->connection, error);
    if (!run.control) return false;
    run.connection.address = sinew_client_address(run.control);
    describe_setup(&run);
    int setup_rows = run.results.count;
    bool measured = modes[settings->mode](&run, error);
    if (run.results.count > setup_rows) figures_print(&run.results, settings->json);
    sinew_client_close(run.control);
    return measured;
}

int main(int count, char **arguments) {
    bench_settings settings;
    sinew_error error;
    if (!settings_parse(&settings, count, arguments, &error)) {
        fprintf(stderr, "sinew-bench: %s\nSee sinew-bench --help.\n", error.message);
        return EXIT_USAGE;
    }
    allow_many_connections();
    if (measure(&settings, &error)) return 0;
    fprintf(stderr, "sinew-bench: %s\n", error.message);
    if (error.code == SINEW_INTERNAL) return EXIT_FAULT;
    return error.code == SINEW_IO || error.code == SINEW_UNAUTHORIZED ? EXIT_CONNECTION
                                                                      : EXIT_REFUSED;
}
