#include "compat.h"

char *compat_stpcpy(char *to, const char *from) {
    size_t length = strlen(from);
    return (char *)memcpy(to, from, length + 1) + length;
}

char *compat_strndup(const char *text, size_t most) {
    size_t length = strnlen(text, most);
    char *copy = calloc(length + 1, 1);
    return copy ? memcpy(copy, text, length) : NULL;
}

char *strcasestr(const char *text, const char *part) {
    size_t length = strlen(part);
    for (; _strnicmp(text, part, length) != 0; text++)
        if (!*text) return NULL;
    return (char *)text;
}
