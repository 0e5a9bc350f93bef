#include "server/options.h"

#include "protocol/options.h"
#include "protocol/path.h"
#include "protocol/scanner.h"
#include "server/log.h"
#include "server/machine.h"

#include <stdio.h>
#include <string.h>

#define MIB ((size_t)1 << 20)
#define MAX_BYTES 0x1p62

enum { THREADS_TO_AN_IO_THREAD = 4, MAX_THREADS = 1024, MAX_SIMD_NAMES = 15 };

// The command line, before its texts are understood.
typedef struct {
    options chosen;
    text_list listen, allow_origin;
    const char *token_file, *simd, *log_level;
} arguments;

#define FIELD(name) offsetof(arguments, name)

// clang-format off
static const option rows[] = {
    {"listen", OPTION_TEXTS, FIELD(listen), "ADDRESS", .help = SINEW_LOCAL_FORM ", tcp:HOST:PORT or ws:HOST:PORT"},
    {"stdio", OPTION_FLAG, FIELD(chosen.stdio), .help = "Serve one client on standard input and output, and exit with it"},
    {"token-file", OPTION_TEXT, FIELD(token_file), "FILE", .help = "The token that TCP and WebSocket clients must present"},
    {"allow-origin", OPTION_TEXTS, FIELD(allow_origin), "ORIGIN", .help = "Let pages of this origin connect to ws:"},
    {"threads", OPTION_COUNT, FIELD(chosen.threads), "N", "Threads that simulate (the cores that this process may use)", .min = 1, .max = MAX_THREADS},
    {"io-threads", OPTION_COUNT, FIELD(chosen.io_threads), "N", "Threads that read and write (1 for every 4 that simulate)", .min = 1, .max = MAX_IO_THREADS},
    {"simd", OPTION_TEXT, FIELD(simd), "NAME", .help = "auto, scalar, sse2, avx2, avx512 or neon (auto)"},
    {"log-level", OPTION_TEXT, FIELD(log_level), "LEVEL", .help = "error, warning, info or debug (info; with --stdio alone, warning)"},
    {"max-message", OPTION_SIZE, FIELD(chosen.max_message), "SIZE", "Bytes in a request, or in a step's reply (64M)", .min = 4096, .max = 2048 * MIB},
    {"max-depth", OPTION_COUNT, FIELD(chosen.max_depth), "N", "Levels of nesting in a message (16)", .min = 8, .max = SINEW_MAX_DEPTH},
    {"max-bones", OPTION_COUNT, FIELD(chosen.max_bones), "N", "Bones in a rig (16384)", .min = 1, .max = 1 << 24},
    {"max-triangles", OPTION_COUNT, FIELD(chosen.max_triangles), "N", "Triangles in a rig (1000000)", .min = 1, .max = 1 << 28},
    {"max-connections", OPTION_COUNT, FIELD(chosen.max_connections), "N", "Connections at once (1024)", .min = 1, .max = 1 << 20},
    {"max-memory", OPTION_SIZE, FIELD(chosen.max_memory), "SIZE", "Rigs, queues and buffers together (half the machine's, at most 4G)", .min = MIB, .max = MAX_BYTES},
    {"max-backlog", OPTION_SIZE, FIELD(chosen.max_backlog), "SIZE", "Requests, and replies, that may wait on one connection (16M)", .min = 4096, .max = MAX_BYTES},
    {"hello-timeout", OPTION_COUNT, FIELD(chosen.hello_timeout), "SECONDS", "Time to present the token, and to open a WebSocket (5)", .min = 1, .max = 3600},
    {"drain-timeout", OPTION_COUNT, FIELD(chosen.drain_timeout), "SECONDS", "After SIGTERM, patience with a client that does not read (5)", .min = 1, .max = 3600},
    {"version", OPTION_FLAG, FIELD(chosen.wants_version), .help = "Print the version"},
    {"help", OPTION_FLAG, FIELD(chosen.wants_help), .help = "Print this", .letter = 'h'},
    {0},
};
// clang-format on

options options_default(void) {
    size_t memory = machine_memory("") / 2;
    uint32_t cores = machine_cores("");
    return (options){
        .log_level = LOG_INFO,
        .threads = cores < MAX_THREADS ? cores : MAX_THREADS,
        .io_threads = 1,
        .max_message = SINEW_DEFAULT_MESSAGE_BYTES,
        .max_depth = SINEW_DEFAULT_DEPTH,
        .max_bones = sinew_default_limits().bones,
        .max_triangles = sinew_default_limits().triangles,
        .max_connections = 1024,
        .max_memory = memory < 4096 * MIB ? memory : 4096 * MIB,
        .max_backlog = 16 * MIB,
        .hello_timeout = 5,
        .drain_timeout = 5,
    };
}

static bool read_choice(const char *flag, const char *text, const char *const *choices, int *out,
                        sinew_error *error) {
    if (!text) return true;
    for (*out = 0; choices[*out]; ++*out)
        if (strcmp(text, choices[*out]) == 0) return true;
    sinew_value value = {.type = MSGPACK_OBJECT_STR, .via.str = {(uint32_t)strlen(text), text}};
    return sinew_refuse_choice(error, SINEW_AT_KEY(NULL, flag), &value, choices);
}

static bool read_simd(const char *text, options *chosen, sinew_error *error) {
    const char *names[MAX_SIMD_NAMES + 1] = {0};
    for (int i = 0; i < MAX_SIMD_NAMES && sinew_simd_name((sinew_simd)i); i++)
        names[i] = sinew_simd_name((sinew_simd)i);
    int index = SINEW_SIMD_AUTO;
    if (!read_choice("--simd", text, names, &index, error)) return false;
    chosen->simd = (sinew_simd)index;
    return true;
}

static bool refuse_repeat(const char *flag, int most, sinew_error *error) {
    return sinew_fail(error, SINEW_INVALID_PARAMS, "%s: give it at most %d times", flag, most);
}

static bool read_addresses(const text_list *texts, options *chosen, sinew_error *error) {
    if (texts->count > MAX_ADDRESSES) return refuse_repeat("--listen", MAX_ADDRESSES, error);
    for (uint32_t i = 0; i < texts->count; i++)
        if (!sinew_address_parse(&chosen->addresses[chosen->address_count++], texts->items[i],
                                 error))
            return false;
    return true;
}

static bool read_origins(const text_list *texts, options *chosen, sinew_error *error) {
    if (texts->count > MAX_ORIGINS) return refuse_repeat("--allow-origin", MAX_ORIGINS, error);
    for (uint32_t i = 0; i < texts->count; i++) {
        const char *text = texts->items[i], *scheme_end = strstr(text, "://");
        const char *path = scheme_end ? strchr(scheme_end + 3, '/') : NULL;
        if (strcmp(text, "null") != 0 && (!scheme_end || (path && path[1]) || strchr(text, '*')))
            return sinew_fail(
                error, SINEW_INVALID_PARAMS,
                "--allow-origin: \"%s\" is no origin; write one such as http://localhost:8000",
                text);
        chosen->origins[chosen->origin_count++] = text;
    }
    return true;
}

static bool fill_in(options *chosen, sinew_error *error) {
    bool is_private = chosen->stdio && chosen->address_count == 0;
    size_t share = (chosen->threads + THREADS_TO_AN_IO_THREAD - 1) / THREADS_TO_AN_IO_THREAD;
    if (chosen->io_threads == 0) chosen->io_threads = is_private ? 1 : share;
    if (chosen->io_threads > MAX_IO_THREADS) chosen->io_threads = MAX_IO_THREADS;
    if (chosen->log_level < 0) chosen->log_level = is_private ? LOG_WARNING : LOG_INFO;
    if (chosen->stdio || chosen->address_count > 0 || chosen->wants_help || chosen->wants_version)
        return true;
    chosen->uses_default_address = true;
    return sinew_address_default(&chosen->addresses[chosen->address_count++], error);
}

bool options_parse(options *chosen, int argc, char **argv, sinew_error *error) {
    arguments defaults = {.chosen = options_default()};
    defaults.chosen.io_threads = 0;
    defaults.chosen.log_level = -1;
    option_table table = {rows, sizeof defaults, &defaults, .is_lenient = true};
    sinew_arena memory = {0};
    const arguments *given = options_from_arguments(&table, argc - 1, argv + 1, &memory, error);
    if (given) *chosen = given->chosen;
    bool ok =
        given && read_addresses(&given->listen, chosen, error) &&
        read_origins(&given->allow_origin, chosen, error) &&
        read_simd(given->simd, chosen, error) &&
        read_choice("--log-level", given->log_level, log_level_names, &chosen->log_level, error) &&
        (!given->token_file || sinew_token_read(given->token_file, chosen->token, error)) &&
        fill_in(chosen, error);
    sinew_arena_release(&memory);
    return ok;
}

void options_print_usage(void) {
    puts("usage: sinewd [--listen ADDRESS]... [--stdio] [FLAG]...\n\n"
         "Simulates bone chains for its clients. With no address, it listens on a socket that is\n"
         "private to the user. Any host but loopback needs --token-file.\n");
    options_print_rows(&(option_table){.rows = rows});
}
