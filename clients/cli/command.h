// A subcommand of `sinew`. main.c parses its options, prints its help and reports its error.
#ifndef SINEW_CLI_COMMAND_H
#define SINEW_CLI_COMMAND_H

#include "options.h"

typedef enum {
    EXIT_DONE,
    EXIT_FAULT,
    EXIT_USAGE,
    EXIT_BAD_INPUT,
    EXIT_IO, // worth a retry
    EXIT_GATE,
} exit_code;

typedef struct {
    const char *name;
    const char *summary; // one line
    const option_table *options;
    // `options` is the table's struct. A failure fills `error`, or leaves it empty if already told.
    exit_code (*run)(const void *options, sinew_error *error);
} command;

exit_code exit_code_of(const sinew_error *error);

// From this call on, SIGINT, SIGTERM and SIGHUP only make command_interrupted() true, so that the
// command can clean up. Once it returns, the process dies of that signal.
void command_catch_signals(void);
bool command_interrupted(void);
void command_raise_caught_signal(void);

#endif
