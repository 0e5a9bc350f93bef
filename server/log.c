#include "server/log.h"

#include "protocol/value.h"
#include "server/platform/platform.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <uv.h>

// Clients cause warnings at will, and must not be able to fill a disk with them.
enum { WARNINGS_A_SECOND = 20, ESCAPE_SIZE = 4, TEXT_BYTES = 1536, LINE_BYTES = 4096 };

const char *const log_level_names[] = {"error", "warning", "info", "debug", NULL};

static log_level threshold = LOG_INFO;
static uv_once_t lock_once = UV_ONCE_INIT;
static uv_mutex_t lock;
static time_t counted_second;
static unsigned counted_warnings;
static unsigned long lines_left_out;

static void create_lock(void) { uv_mutex_init(&lock); }

void log_set_level(log_level level) { threshold = level; }

// The size of the first character, or 0 if a terminal or a log reader could act on it.
static size_t printable_size(const char *text) {
    const unsigned char *bytes = (const unsigned char *)text;
    size_t size = sinew_character_size((sinew_bytes){text, strnlen(text, 4)});
    bool is_control = bytes[0] < ' ' || bytes[0] == 0x7f || (bytes[0] == 0xc2 && bytes[1] < 0xa0);
    bool is_separator = !strncmp(text, "\u2028", 3) || !strncmp(text, "\u2029", 3);
    return is_control || is_separator ? 0 : size;
}

static size_t append_escaped(char *line, size_t used, size_t capacity, const char *text) {
    while (*text && used + ESCAPE_SIZE < capacity) {
        size_t size = printable_size(text);
        if (size > 0)
            memcpy(line + used, text, size);
        else
            snprintf(line + used, ESCAPE_SIZE + 1, "\\x%02x", (unsigned char)*text);
        used += size > 0 ? size : ESCAPE_SIZE;
        text += size > 0 ? size : 1;
    }
    return used;
}

static bool write_line(time_t now, log_level level, const char *text) {
    char line[LINE_BYTES];
    size_t used = strftime(line, sizeof line, "%Y-%m-%dT%H:%M:%SZ", gmtime(&now));
    used +=
        (size_t)snprintf(line + used, sizeof line - used, " sinewd %s: ", log_level_names[level]);
    used = append_escaped(line, used, sizeof line, text);
    line[used++] = '\n';
    return platform_write_log(line, used);
}

static bool is_flood(time_t now, log_level level) {
    if (now != counted_second) counted_warnings = 0;
    counted_second = now;
    return level == LOG_WARNING && threshold < LOG_DEBUG && ++counted_warnings > WARNINGS_A_SECOND;
}

static void report_gap(time_t now) {
    char text[64];
    snprintf(text, sizeof text, "%lu lines were left out", lines_left_out);
    if (write_line(now, LOG_WARNING, text)) lines_left_out = 0;
}

void log_line(log_level level, const char *format, ...) {
    if (level > threshold) return;
    char text[TEXT_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    time_t now = time(NULL);
    uv_once(&lock_once, create_lock);
    uv_mutex_lock(&lock);
    bool is_wanted = !is_flood(now, level);
    if (is_wanted && lines_left_out > 0) report_gap(now);
    if (!is_wanted || !write_line(now, level, text)) lines_left_out++;
    uv_mutex_unlock(&lock);
}
