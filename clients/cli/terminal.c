#include "terminal.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

void terminal_line(FILE *stream, const char *format, ...) {
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0) return;
    char *shown = malloc((size_t)length * 4 + 1);
    if (shown) {
        char *end = shown;
        for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
            if (at[0] == 0xC2 && at[1] >= 0x80 && at[1] < 0xA0) // the C1 controls
                end += snprintf(end, 5, "\\x%02x", *++at);
            else if (*at < 0x20 || *at == 0x7F)
                end += snprintf(end, 5, "\\x%02x", *at);
            else
                *end++ = (char)*at;
        }
        *end++ = '\n';
        fwrite(shown, 1, (size_t)(end - shown), stream);
    }
    free(shown);
    free(text);
}

char *terminal_shell_word(const char *word) {
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+.,/:@";
    if (word[0] && !word[strspn(word, plain)]) return strdup(word);
    char *quoted = malloc(strlen(word) * 4 + 3);
    if (!quoted) return NULL;
#ifdef _WIN32
    // cmd.exe knows only double quotes, which no path holds. PowerShell would expand $ and `.
    if (!strpbrk(word, "\"$`")) {
        stpcpy(stpcpy(stpcpy(quoted, "\""), word), "\"");
        return quoted;
    }
#endif
    char *end = stpcpy(quoted, "'");
    for (; *word; word++) {
        if (*word == '\'')
            end = stpcpy(end, "'\\''");
        else
            *end++ = *word;
    }
    stpcpy(end, "'");
    return quoted;
}

char *terminal_shell_path(const char *path) {
    char *dotted;
    if (asprintf(&dotted, "%s%s", path[0] == '-' ? "./" : "", path) < 0) return NULL;
    char *word = terminal_shell_word(dotted);
    free(dotted);
    return word;
}
