// The POSIX functions that the command uses, and that neither Windows nor libuv has. On Windows,
// each of the command's sources includes this first.
#ifndef SINEW_COMPAT_H
#define SINEW_COMPAT_H

#include <io.h>
#include <limits.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// The manifest lifts Windows' limit of 260.
#undef PATH_MAX
#define PATH_MAX 4096
#define O_CLOEXEC _O_NOINHERIT

// strings.c

char *compat_stpcpy(char *to, const char *from);
char *compat_strndup(const char *text, size_t most);
char *strcasestr(const char *text, const char *part);
#define stpcpy compat_stpcpy
#define strndup compat_strndup

// files.c

ssize_t readlink(const char *path, char *target, size_t capacity);

// Unlike POSIX's, it fills `*bytes` and `*size` only when it is closed.
FILE *open_memstream(char **bytes, size_t *size);
int compat_fclose(FILE *stream);
#define fclose compat_fclose

// console.c. Ctrl-C is SIGINT, and Ctrl-Break or the closing of the console is SIGHUP.

#define SIGHUP SIGBREAK
#define SA_RESETHAND 1

struct sigaction {
    void (*sa_handler)(int number);
    int sa_flags;
};

int sigaction(int number, const struct sigaction *action, struct sigaction *before);
// Ends the process as Ctrl-C would. The C library's exit code, 3, would mean bad input.
_Noreturn void compat_raise(int number);
#define raise compat_raise

#endif
