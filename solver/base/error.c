#include "sinew/error.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define CODE_NAME(code, name) name,
static const char *const code_names[] = {SINEW_CODES(CODE_NAME)};
enum { CODE_COUNT = sizeof code_names / sizeof *code_names };

static void drop_cut_character(char *text) {
    size_t end = strlen(text);
    while (end > 0 && ((unsigned char)text[end - 1] & 0xC0) == 0x80) end--;
    if (end > 0 && (unsigned char)text[end - 1] >= 0xC0) end--;
    text[end] = '\0';
}

bool sinew_fail(sinew_error *error, sinew_code code, const char *format, ...) {
    if (!error) return false;
    // Formatted apart, since an argument may be the message that this one replaces.
    char message[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    if (length >= (int)sizeof message) drop_cut_character(message);
    error->code = code;
    memcpy(error->message, message, strlen(message) + 1);
    return false;
}

const char *sinew_code_name(sinew_code code) {
    return code_names[(unsigned)code < CODE_COUNT ? code : SINEW_INTERNAL];
}

sinew_code sinew_code_from_name(const char *name) {
    for (unsigned code = 0; code < CODE_COUNT; code++)
        if (strcmp(name, code_names[code]) == 0) return (sinew_code)code;
    return SINEW_INTERNAL;
}

// Longer names are compared by their start, which bounds the work.
enum { COMPARED = 64 };

// Levenshtein's distance, blind to case.
static unsigned edit_distance(const char *a, size_t a_length, const char *b, size_t b_length) {
    unsigned row[COMPARED + 1];
    for (size_t j = 0; j <= b_length; j++) row[j] = (unsigned)j;
    for (size_t i = 0; i < a_length; i++) {
        unsigned diagonal = row[0]++;
        for (size_t j = 0; j < b_length; j++) {
            unsigned best =
                diagonal + (tolower((unsigned char)a[i]) != tolower((unsigned char)b[j]));
            if (row[j] + 1 < best) best = row[j] + 1;
            if (row[j + 1] + 1 < best) best = row[j + 1] + 1;
            diagonal = row[j + 1];
            row[j + 1] = best;
        }
    }
    return row[b_length];
}

void sinew_spelling_offer(sinew_spelling *spelling, const char *candidate) {
    size_t length = strnlen(spelling->wanted, COMPARED), own_length = strnlen(candidate, COMPARED);
    unsigned distance = edit_distance(spelling->wanted, length, candidate, own_length);
    // Exporters add prefixes and numbers, so a name may be all there, and yet far off.
    bool abridged = length >= 4 && length + distance == own_length;
    if (distance > 1 + length / 3 && !abridged) return;
    if (spelling->best && distance >= spelling->distance) return;
    spelling->best = candidate;
    spelling->distance = distance;
}

bool sinew_fail_unknown(sinew_error *error, const char *path, const char *noun,
                        const sinew_spelling *spelling) {
    if (!spelling->best)
        return sinew_fail(error, SINEW_INVALID_PARAMS, "%s: no %s is named '%s'", path, noun,
                          spelling->wanted);
    return sinew_fail(error, SINEW_INVALID_PARAMS, "%s: no %s is named '%s'; did you mean '%s'?",
                      path, noun, spelling->wanted, spelling->best);
}
