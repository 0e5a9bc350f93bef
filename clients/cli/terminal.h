// Printing text that came from a file.
#ifndef SINEW_CLI_TERMINAL_H
#define SINEW_CLI_TERMINAL_H

#include <stdio.h>

// Prints one line and its newline. Control characters show as escapes, so that a bone's name can
// neither forge a line nor drive the terminal.
void terminal_line(FILE *stream, const char *format, ...) __attribute__((format(printf, 2, 3)));

// `word` as a shell reads it back, quoted if need be. The caller frees it; NULL without memory.
char *terminal_shell_word(const char *word);
// The same for a path, which must not read as a flag.
char *terminal_shell_path(const char *path);

#endif
