#include "settings.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char help[] =
    "Usage: sinew-bench [MODE] [OPTION]...\n"
    "Loads a daemon with reference characters (320 simulated bones each).\n"
    "\n"
    "Modes:\n"
    "  load      Throughput, latency and missed frames (the default)\n"
    "  capacity  Searches for the most characters that miss no frame\n"
    "  live      One paced character's round trip, beside bakes that fill all cores\n"
    "  chaos     Clients that misbehave, beside honest ones whose every reply is checked\n"
    "\n"
    "Options:\n"
    "  --clients N         Connections (default 1; chaos 500)\n"
    "  --characters N      Characters of each connection (load; default 20)\n"
    "  --fps N             Pace the frames (load: default flat out; capacity, live: 60)\n"
    "  --batch N           Frames in a step (load: default 1; the bakes of live: 240)\n"
    "  --in-flight N       Steps that a character sends ahead when flat out (load; default 1,\n"
    "                      or 2 with --batch)\n"
    "  --motion full|vrm   Default quality, or the VRM algorithm\n"
    "  --root-only         Send only the bone that moves, not the whole pose\n"
    "  --seconds N         Length of the measurement, or of each trial (default 5; chaos 30)\n"
    "  --seed N            Of the chaos (default 1)\n"
    "  --json              Print JSON in place of the table\n"
    "  --server ADDRESS    Use a running daemon, not a private one\n"
    "  --token-file FILE   Its token (default $SINEW_TOKEN_FILE)\n"
    "  --threads N, --simd NAME, --daemon-flag WORD\n"
    "                      Passed to the private daemon; the last may repeat\n"
    "  --help, --version\n"
    "\n"
    "Exit codes: 0 done, 1 chaos found a fault, 2 usage, 3 refused by the daemon, 4 connection.\n";

static const char *const mode_names[] = {"load", "capacity", "live", "chaos"};

static const struct option flags[] = {
    {"clients", required_argument, NULL, 'c'},     {"characters", required_argument, NULL, 'n'},
    {"fps", required_argument, NULL, 'f'},         {"batch", required_argument, NULL, 'b'},
    {"in-flight", required_argument, NULL, 'i'},   {"motion", required_argument, NULL, 'm'},
    {"root-only", no_argument, NULL, 'r'},         {"seconds", required_argument, NULL, 's'},
    {"seed", required_argument, NULL, 'e'},        {"json", no_argument, NULL, 'j'},
    {"server", required_argument, NULL, 'a'},      {"token-file", required_argument, NULL, 'k'},
    {"threads", required_argument, NULL, 't'},     {"simd", required_argument, NULL, 'w'},
    {"daemon-flag", required_argument, NULL, 'd'}, {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, 'v'},           {0},
};

// For each mode, the letters of the flags that would do nothing there.
static const char *const idle_flags[] = {"e", "nbie", "cnie", "nfbimr"};

static bool read_number(const char *name, double min, double max, double *value,
                        sinew_error *error) {
    char *end;
    *value = strtod(optarg, &end);
    return (end != optarg && !*end && *value >= min && *value <= max) ||
           sinew_fail(error, SINEW_INVALID_PARAMS, "--%s: \"%s\" is not a number from %g to %.0f",
                      name, optarg, min, max);
}

static bool read_count(const char *name, double max, uint32_t *count, sinew_error *error) {
    double value;
    if (!read_number(name, 1, max, &value, error)) return false;
    *count = (uint32_t)value;
    return *count == value ||
           sinew_fail(error, SINEW_INVALID_PARAMS, "--%s: %s is not a whole number", name, optarg);
}

static bool pass_on(bench_settings *settings, const char *word, sinew_error *error) {
    int used = 0;
    while (settings->daemon_flags[used]) used++;
    if (used == MOST_DAEMON_FLAGS)
        return sinew_fail(error, SINEW_INVALID_PARAMS, "too many flags for the daemon");
    settings->daemon_flags[used] = word;
    return true;
}

static bool read_motion(workload *work, sinew_error *error) {
    work->motion = strcmp(optarg, "vrm") == 0 ? REFERENCE_VRM : REFERENCE_FULL;
    return work->motion == REFERENCE_VRM || strcmp(optarg, "full") == 0 ||
           sinew_fail(error, SINEW_INVALID_PARAMS, "--motion: \"%s\" is not full or vrm", optarg);
}

static bool take_flag(bench_settings *settings, const struct option *flag, sinew_error *error) {
    workload *work = &settings->work;
    switch (flag->val) {
    case 'c': return read_count(flag->name, 10000, &work->clients, error);
    case 'n': return read_count(flag->name, 100000, &work->characters, error);
    case 'b': return read_count(flag->name, 100000, &work->batch, error);
    case 'i': return read_count(flag->name, 1000, &work->in_flight, error);
    case 'e': return read_count(flag->name, UINT32_MAX, &settings->seed, error);
    case 'f': return read_number(flag->name, 1, 10000, &work->fps, error);
    case 's': return read_number(flag->name, 0.1, 86400, &settings->seconds, error);
    case 'm': return read_motion(work, error);
    case 't': return pass_on(settings, "--threads", error) && pass_on(settings, optarg, error);
    case 'w': return pass_on(settings, "--simd", error) && pass_on(settings, optarg, error);
    case 'd': return pass_on(settings, optarg, error);
    case 'r': work->root_only = true; break;
    case 'j': settings->json = true; break;
    case 'a': settings->connection.address = optarg; break;
    case 'k': settings->connection.token_file = optarg; break;
    case 'v': puts("sinew-bench " SINEW_VERSION); exit(0);
    default: fputs(help, stdout); exit(0);
    }
    return true;
}

static bool read_mode(bench_settings *settings, const char *word, sinew_error *error) {
    for (settings->mode = MODE_LOAD; settings->mode <= MODE_CHAOS; settings->mode++)
        if (strcmp(word, mode_names[settings->mode]) == 0) return true;
    return sinew_fail(error, SINEW_INVALID_PARAMS, "unknown mode: %s", word);
}

static void set_defaults(bench_settings *settings) {
    bench_mode mode = settings->mode;
    settings->connection = sinew_default_client_options();
    settings->connection.daemon_flags = settings->daemon_flags;
    settings->connection.shared = true;
    settings->seconds = mode == MODE_CHAOS ? 30 : 5;
    settings->seed = 1;
    // Chaos draws a warning for each of its many misdeeds.
    settings->daemon_flags[0] = mode == MODE_CHAOS ? "--log-level=error" : "--log-level=warning";
    settings->work = (workload){.clients = mode == MODE_CHAOS ? 500 : 1,
                                .characters = 20,
                                .batch = mode == MODE_LIVE ? 240 : 1,
                                .fps = mode == MODE_LOAD ? 0 : REFERENCE_FPS};
}

static bool check_together(bench_settings *settings, sinew_error *error) {
    workload *work = &settings->work;
    if (settings->connection.address && settings->daemon_flags[1])
        return sinew_fail(error, SINEW_INVALID_PARAMS,
                          "with --server, give the daemon its flags where you start it");
    if (work->fps > 0 && work->in_flight > 0)
        return sinew_fail(error, SINEW_INVALID_PARAMS, "--in-flight does nothing with --fps");
    if (work->in_flight == 0) work->in_flight = work->batch > 1 && work->fps == 0 ? 2 : 1;
    return true;
}

bool settings_parse(bench_settings *settings, int count, char **arguments, sinew_error *error) {
    *settings = (bench_settings){0};
    if (count > 1 && arguments[1][0] != '-') {
        if (!read_mode(settings, arguments[1], error)) return false;
        optind = 2;
    }
    set_defaults(settings);
    while (optind < count) {
        const char *word = arguments[optind];
        int index = -1, letter = getopt_long(count, arguments, "+:h", flags, &index);
        if (letter == 'h') return take_flag(settings, &(struct option){.val = 'h'}, error);
        if (letter == ':') return sinew_fail(error, SINEW_INVALID_PARAMS, "%s needs a value", word);
        if (letter == '?' || index < 0)
            return sinew_fail(error, SINEW_INVALID_PARAMS, "unknown option: %s", word);
        if (strchr(idle_flags[settings->mode], letter))
            return sinew_fail(error, SINEW_INVALID_PARAMS, "--%s does nothing in the mode %s",
                              flags[index].name, mode_names[settings->mode]);
        if (!take_flag(settings, &flags[index], error)) return false;
    }
    return check_together(settings, error);
}
