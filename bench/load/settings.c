#include "settings.h"

#include "protocol/options.h"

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
    "Options:";

static const char *const mode_names[] = {"load", "capacity", "live", "chaos"};

// Zero stands for an option that was not given.
typedef struct {
    size_t clients, characters, batch, in_flight, seed;
    double fps, seconds;
    const char *motion, *server, *token_file, *threads, *simd;
    text_list daemon_flags;
    bool root_only, json, help, version;
} arguments;

#define FIELD(name) offsetof(arguments, name)

// clang-format off
static const option rows[] = {
    {"clients", OPTION_COUNT, FIELD(clients), "N", "Connections (default 1; chaos 500)", .min = 1, .max = 10000},
    {"characters", OPTION_COUNT, FIELD(characters), "N", "Characters of each connection (load; default 20)", .min = 1, .max = 100000},
    {"fps", OPTION_NUMBER, FIELD(fps), "N", "Pace the frames (load: default flat out; capacity, live: 60)", .min = 1, .max = 10000},
    {"batch", OPTION_COUNT, FIELD(batch), "N", "Frames in a step (load: default 1; the bakes of live: 240)", .min = 1, .max = 100000},
    {"in-flight", OPTION_COUNT, FIELD(in_flight), "N", "Steps sent ahead when flat out (load; default 1, or 2 with --batch)", .min = 1, .max = 1000},
    {"motion", OPTION_TEXT, FIELD(motion), .help = "Default quality, or the VRM algorithm", .choices = "full|vrm"},
    {"root-only", OPTION_FLAG, FIELD(root_only), .help = "Send only the bone that moves, not the whole pose"},
    {"seconds", OPTION_NUMBER, FIELD(seconds), "N", "Length of the measurement, or of each trial (default 5; chaos 30)", .min = 0.1, .max = 86400},
    {"seed", OPTION_COUNT, FIELD(seed), "N", "Of the chaos (default 1)", .min = 1, .max = UINT32_MAX},
    {"json", OPTION_FLAG, FIELD(json), .help = "Print JSON in place of the table"},
    {"server", OPTION_TEXT, FIELD(server), "ADDRESS", .help = "Use a running daemon, not a private one"},
    {"token-file", OPTION_TEXT, FIELD(token_file), "FILE", .help = "Its token (default $SINEW_TOKEN_FILE)"},
    {"threads", OPTION_TEXT, FIELD(threads), "N", .help = "Passed to the private daemon"},
    {"simd", OPTION_TEXT, FIELD(simd), "NAME", .help = "Passed to the private daemon"},
    {"daemon-flag", OPTION_TEXTS, FIELD(daemon_flags), "WORD", .help = "Passed to the private daemon"},
    {"help", OPTION_FLAG, FIELD(help), .help = "Print this", .letter = 'h'},
    {"version", OPTION_FLAG, FIELD(version), .help = "Print the version"},
    {0},
};
// clang-format on
static const option_table table = {.rows = rows, .size = sizeof(arguments), .is_lenient = true};

// The first given flag that would do nothing in the mode, or NULL.
static const char *idle_flag(const arguments *given, bench_mode mode) {
    if (given->seed && mode != MODE_CHAOS) return "seed";
    if (given->characters && mode != MODE_LOAD) return "characters";
    if (given->in_flight && mode != MODE_LOAD) return "in-flight";
    if (given->batch && mode != MODE_LOAD && mode != MODE_LIVE) return "batch";
    if (given->clients && mode == MODE_LIVE) return "clients";
    if (mode != MODE_CHAOS) return NULL;
    return given->fps > 0     ? "fps"
           : given->motion    ? "motion"
           : given->root_only ? "root-only"
                              : NULL;
}

static bool pass_on(bench_settings *settings, const char *word, sinew_error *error) {
    int used = 0;
    while (settings->daemon_flags[used]) used++;
    if (used == MOST_DAEMON_FLAGS)
        return sinew_fail(error, SINEW_INVALID_PARAMS, "too many flags for the daemon");
    settings->daemon_flags[used] = word;
    return true;
}

static bool apply(bench_settings *settings, const arguments *given, sinew_error *error) {
    const char *idle = idle_flag(given, settings->mode);
    if (idle)
        return sinew_fail(error, SINEW_INVALID_PARAMS, "--%s does nothing in the mode %s", idle,
                          mode_names[settings->mode]);
    workload *work = &settings->work;
    if (given->clients) work->clients = (uint32_t)given->clients;
    if (given->characters) work->characters = (uint32_t)given->characters;
    if (given->batch) work->batch = (uint32_t)given->batch;
    if (given->fps > 0) work->fps = given->fps;
    if (given->motion)
        work->motion = strcmp(given->motion, "vrm") == 0 ? REFERENCE_VRM : REFERENCE_FULL;
    work->in_flight = (uint32_t)given->in_flight;
    work->root_only = given->root_only;
    if (given->seed) settings->seed = (uint32_t)given->seed;
    if (given->seconds > 0) settings->seconds = given->seconds;
    settings->json = given->json;
    if (given->server) settings->connection.address = given->server;
    if (given->token_file) settings->connection.token_file = given->token_file;
    if (given->threads &&
        !(pass_on(settings, "--threads", error) && pass_on(settings, given->threads, error)))
        return false;
    if (given->simd &&
        !(pass_on(settings, "--simd", error) && pass_on(settings, given->simd, error)))
        return false;
    for (uint32_t i = 0; i < given->daemon_flags.count; i++)
        if (!pass_on(settings, given->daemon_flags.items[i], error)) return false;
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

static void print_help(void) {
    puts(help);
    options_print_rows(&table);
    puts("\nExit codes: 0 done, 1 chaos found a fault, 2 usage, 3 refused by the daemon, 4 "
         "connection.");
}

bool settings_parse(bench_settings *settings, int count, char **words, sinew_error *error) {
    *settings = (bench_settings){0};
    int first = count > 1 && words[1][0] != '-' ? 2 : 1;
    if (first == 2 && !read_mode(settings, words[1], error)) return false;
    set_defaults(settings);
    sinew_arena memory = {0};
    const arguments *given =
        options_from_arguments(&table, count - first, words + first, &memory, error);
    if (given && given->help) print_help();
    if (given && given->version) puts("sinew-bench " SINEW_VERSION);
    if (given && (given->help || given->version)) exit(0);
    bool ok = given && apply(settings, given, error) && check_together(settings, error);
    sinew_arena_release(&memory);
    return ok;
}
