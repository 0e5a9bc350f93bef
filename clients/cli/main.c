#include "command.h"
#include "terminal.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>

// Each name stands for a `const command NAME_command`, in the order of the help.
#ifdef _WIN32
#define SLURM_COMMANDS(X)
#else
#define SLURM_COMMANDS(X) X(submit)
#endif
#define COMMANDS(X) X(bake) X(batch) X(init) X(inspect) X(sample) X(status) SLURM_COMMANDS(X)

#define DECLARE_COMMAND(name) extern const command name##_command;
COMMANDS(DECLARE_COMMAND)
#define COMMAND_ADDRESS(name) &name##_command,
static const command *const commands[] = {COMMANDS(COMMAND_ADDRESS) NULL};

static void print_overview(FILE *stream) {
    fputs(
        "Usage: sinew COMMAND [OPTION]...\n\nBone physics for hair, tails, skirts and jiggle.\n\n",
        stream);
    for (const command *const *each = commands; *each; each++)
        fprintf(stream, "  %-9s %s\n", (*each)->name, (*each)->summary);
    fputs("\n`sinew COMMAND --help` lists a command's options.\n"
          "Exit codes: 0 done, 1 internal fault, 2 usage, 3 bad input, 4 I/O or connection,\n"
          "5 quality gate.\n",
          stream);
}

static const command *find_command(const char *name) {
    sinew_spelling spelling = {.wanted = name};
    for (const command *const *each = commands; *each; each++) {
        if (strcmp((*each)->name, name) == 0) return *each;
        sinew_spelling_offer(&spelling, (*each)->name);
    }
    if (spelling.best)
        terminal_line(stderr, "sinew: unknown command %s; did you mean %s?", name, spelling.best);
    else
        terminal_line(stderr, "sinew: unknown command %s; see sinew --help", name);
    return NULL;
}

static bool is_help(const char *argument) {
    return strcmp(argument, "--help") == 0 || strcmp(argument, "-h") == 0;
}

static bool asks_for_help(int count, char **arguments) {
    for (int i = 0; i < count && strcmp(arguments[i], "--") != 0; i++)
        if (is_help(arguments[i])) return true;
    return false;
}

static exit_code run_command(const command *chosen, int count, char **arguments) {
    sinew_arena memory = {0};
    sinew_error error = {0};
    void *options = options_from_arguments(chosen->options, count, arguments, &memory, &error);
    exit_code code = options ? chosen->run(options, &error) : EXIT_USAGE;
    if (code != EXIT_DONE && error.message[0])
        terminal_line(stderr, "sinew %s: %s", chosen->name, error.message);
    if (!options) fprintf(stderr, "See `sinew %s --help`.\n", chosen->name);
    sinew_arena_release(&memory);
    return code;
}

static exit_code dispatch(int count, char **arguments) {
    if (count == 0) {
        print_overview(stderr);
        return EXIT_USAGE;
    }
    if (strcmp(arguments[0], "--version") == 0) {
        puts("sinew " SINEW_VERSION);
        return EXIT_DONE;
    }
    bool help = is_help(arguments[0]) || strcmp(arguments[0], "help") == 0;
    if (help && count == 1) {
        print_overview(stdout);
        return EXIT_DONE;
    }
    const command *chosen = find_command(arguments[help ? 1 : 0]);
    if (!chosen) return EXIT_USAGE;
    if (help || asks_for_help(count - 1, arguments + 1)) {
        options_print_help(chosen->options, chosen->name, chosen->summary);
        return EXIT_DONE;
    }
    return run_command(chosen, count - 1, arguments + 1);
}

int main(int argc, char **argv) {
#ifdef SIGXFSZ
    // A file size limit then shows as a failed write, which is cleaned up.
    signal(SIGXFSZ, SIG_IGN);
#endif
    exit_code code = dispatch(argc - 1, argv + 1);
    if ((fflush(stdout) != 0 || ferror(stdout)) && code == EXIT_DONE) {
        perror("sinew: cannot write to standard output");
        code = EXIT_IO;
    }
    command_raise_caught_signal();
    return (int)code;
}
