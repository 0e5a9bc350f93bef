#include "server/options.h"

#include "protocol/path.h"
#include "protocol/scanner.h"
#include "server/log.h"
#include "server/machine.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define MIB ((size_t)1 << 20)

enum { THREADS_TO_AN_IO_THREAD = 4, MAX_THREADS = 1024 };

typedef struct flag flag;
struct flag {
    const char *name;
    const char *value; // what the help calls its value; NULL if it takes none
    bool (*read)(const flag *self, const char *text, options *chosen, sinew_error *error);
    const char *help;
    size_t offset, min, max;
};

static bool read_switch(const flag *self, const char *text, options *chosen, sinew_error *error) {
    (void)text, (void)error;
    *(bool *)((char *)chosen + self->offset) = true;
    return true;
}

// K, M and G, with or without B or iB, are powers of 1,024. 0 for any other suffix.
static double size_unit(const char *suffix) {
    static const char units[] = "KMG";
    if (!suffix[0]) return 1;
    const char *unit = strchr(units, toupper((unsigned char)suffix[0]));
    if (!unit || (suffix[1] && strcasecmp(suffix + 1, "B") && strcasecmp(suffix + 1, "iB")))
        return 0;
    return (double)(1 << 10 * (unit - units + 1));
}

static bool read_number(const flag *self, const char *text, options *chosen, sinew_error *error) {
    bool is_size = strcmp(self->value, "SIZE") == 0;
    char *suffix;
    double number = strtod(text, &suffix);
    number *= is_size ? size_unit(suffix) : !suffix[0];
    if (!(number >= (double)self->min && number <= (double)self->max) ||
        (!is_size && number != (double)(size_t)number))
        return sinew_fail(error, SINEW_INVALID_PARAMS,
                          "%s: \"%s\" is not allowed; expected %s from %zu to %zu", self->name,
                          text, is_size ? "bytes (or K, M, G)" : "a whole number", self->min,
                          self->max);
    *(size_t *)((char *)chosen + self->offset) = (size_t)number;
    return true;
}

static bool read_choice(const flag *self, const char *text, const char *const *choices, int *out,
                        sinew_error *error) {
    for (*out = 0; choices[*out]; ++*out)
        if (strcmp(text, choices[*out]) == 0) return true;
    sinew_value value = {.type = MSGPACK_OBJECT_STR, .via.str = {(uint32_t)strlen(text), text}};
    return sinew_refuse_choice(error, SINEW_AT_KEY(NULL, self->name), &value, choices);
}

static bool read_simd(const flag *self, const char *text, options *chosen, sinew_error *error) {
    const char *names[16] = {0};
    for (int i = 0; i < 15 && sinew_simd_name((sinew_simd)i); i++)
        names[i] = sinew_simd_name((sinew_simd)i);
    int index;
    if (!read_choice(self, text, names, &index, error)) return false;
    chosen->simd = (sinew_simd)index;
    return true;
}

static bool read_level(const flag *self, const char *text, options *chosen, sinew_error *error) {
    return read_choice(self, text, log_level_names, &chosen->log_level, error);
}

static bool refuse_repeat(const flag *self, int most, sinew_error *error) {
    return sinew_fail(error, SINEW_INVALID_PARAMS, "%s: give it at most %d times", self->name,
                      most);
}

static bool read_address(const flag *self, const char *text, options *chosen, sinew_error *error) {
    if (chosen->address_count == MAX_ADDRESSES) return refuse_repeat(self, MAX_ADDRESSES, error);
    return sinew_address_parse(&chosen->addresses[chosen->address_count++], text, error);
}

static bool read_origin(const flag *self, const char *text, options *chosen, sinew_error *error) {
    if (chosen->origin_count == MAX_ORIGINS) return refuse_repeat(self, MAX_ORIGINS, error);
    const char *scheme_end = strstr(text, "://");
    const char *path = scheme_end ? strchr(scheme_end + 3, '/') : NULL;
    if (strcmp(text, "null") != 0 && (!scheme_end || (path && path[1]) || strchr(text, '*')))
        return sinew_fail(error, SINEW_INVALID_PARAMS,
                          "%s: \"%s\" is no origin; write one such as http://localhost:8000",
                          self->name, text);
    chosen->origins[chosen->origin_count++] = text;
    return true;
}

static bool read_token(const flag *self, const char *text, options *chosen, sinew_error *error) {
    (void)self;
    return sinew_token_read(text, chosen->token, error);
}

#define FIELD(name) .offset = offsetof(options, name)
#define NUMBER(name, low, high) FIELD(name), .min = (low), .max = (high)

// clang-format off
static const flag flags[] = {
    {"--listen", "ADDRESS", read_address, .help = "unix:PATH, tcp:HOST:PORT or ws:HOST:PORT; may repeat"},
    {"--stdio", NULL, read_switch, "Serve one client on standard input and output, and exit with it", FIELD(stdio)},
    {"--token-file", "FILE", read_token, .help = "The token that TCP and WebSocket clients must present"},
    {"--allow-origin", "ORIGIN", read_origin, .help = "Let pages of this origin connect to ws:; may repeat"},
    {"--threads", "N", read_number, "Threads that simulate (the cores that this process may use)", NUMBER(threads, 1, MAX_THREADS)},
    {"--io-threads", "N", read_number, "Threads that read and write (1 for every 4 that simulate)", NUMBER(io_threads, 1, MAX_IO_THREADS)},
    {"--simd", "NAME", read_simd, .help = "auto, scalar, sse2, avx2 or neon (auto)"},
    {"--log-level", "LEVEL", read_level, .help = "error, warning, info or debug (info; with --stdio alone, warning)"},
    {"--max-message", "SIZE", read_number, "Bytes in a request, or in a step's reply (64M)", NUMBER(max_message, 4096, 2048 * MIB)},
    {"--max-depth", "N", read_number, "Levels of nesting in a message (16)", NUMBER(max_depth, 8, SINEW_MAX_DEPTH)},
    {"--max-bones", "N", read_number, "Bones in a rig (16384)", NUMBER(max_bones, 1, 1 << 24)},
    {"--max-triangles", "N", read_number, "Triangles in a rig (1000000)", NUMBER(max_triangles, 1, 1 << 28)},
    {"--max-connections", "N", read_number, "Connections at once (1024)", NUMBER(max_connections, 1, 1 << 20)},
    {"--max-memory", "SIZE", read_number, "Rigs, queues and buffers together (half the machine's, at most 4G)", NUMBER(max_memory, MIB, SIZE_MAX / 4)},
    {"--max-backlog", "SIZE", read_number, "Requests, and replies, that may wait on one connection (16M)", NUMBER(max_backlog, 4096, SIZE_MAX / 4)},
    {"--hello-timeout", "SECONDS", read_number, "Time to present the token, and to open a WebSocket (5)", NUMBER(hello_timeout, 1, 3600)},
    {"--drain-timeout", "SECONDS", read_number, "After SIGTERM, patience with a client that does not read (5)", NUMBER(drain_timeout, 1, 3600)},
    {"--version", NULL, read_switch, "Print the version", FIELD(wants_version)},
    {"--help", NULL, read_switch, "Print this", FIELD(wants_help)},
};
// clang-format on
enum { FLAG_COUNT = sizeof flags / sizeof *flags };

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

static const flag *find_flag(const char *word, sinew_error *error) {
    char name[64];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(word, "="), word);
    const char *wanted = strcmp(name, "-h") == 0 ? "--help" : name;
    sinew_spelling spelling = {.wanted = wanted};
    for (const flag *each = flags; each < flags + FLAG_COUNT; each++) {
        if (strcmp(wanted, each->name) == 0) return each;
        sinew_spelling_offer(&spelling, each->name);
    }
    sinew_fail(error, SINEW_INVALID_PARAMS, "%s: unknown flag; try %s", name,
               spelling.best ? spelling.best : "--help");
    return NULL;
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
    *chosen = options_default();
    chosen->io_threads = 0;
    chosen->log_level = -1;
    for (int i = 1; i < argc; i++) {
        const flag *found = find_flag(argv[i], error);
        if (!found) return false;
        const char *equals = strchr(argv[i], '=');
        const char *text = equals ? equals + 1 : found->value ? argv[++i] : NULL;
        if (!text != !found->value)
            return sinew_fail(error, SINEW_INVALID_PARAMS, "%s takes %s", found->name,
                              found->value ? found->value : "no value");
        if (!found->read(found, text, chosen, error)) return false;
    }
    return fill_in(chosen, error);
}

void options_print_help(FILE *out) {
    fputs("usage: sinewd [--listen ADDRESS]... [--stdio] [FLAG]...\n\n"
          "Simulates bone chains for its clients. With no address, it listens on a private socket\n"
          "in the user's runtime folder. Any host but loopback needs --token-file.\n\n",
          out);
    for (const flag *each = flags; each < flags + FLAG_COUNT; each++)
        fprintf(out, "  %s %-*s %s\n", each->name, 23 - (int)strlen(each->name),
                each->value ? each->value : "", each->help);
}
