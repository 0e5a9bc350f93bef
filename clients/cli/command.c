#include "command.h"

#include "sinew/client.h"

#include <signal.h>
#include <stdatomic.h>

static atomic_int caught_signal;

exit_code exit_code_of(const sinew_error *error) {
    switch (error->code) {
    case SINEW_OK: return EXIT_DONE;
    case SINEW_INVALID_PARAMS:
    case SINEW_NOT_FOUND:
    case SINEW_CONFLICT:
    case SINEW_LIMIT_EXCEEDED: return EXIT_BAD_INPUT;
    case SINEW_UNAUTHORIZED:
    case SINEW_IO: return EXIT_IO;
    default: return EXIT_FAULT;
    }
}

static void note_signal(int number) {
    atomic_store(&caught_signal, number);
    sinew_client_stop_waiting();
}

void command_catch_signals(void) {
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        struct sigaction before;
        // Under nohup a signal is ignored, and must stay so.
        if (sigaction(numbers[i], NULL, &before) == 0 && before.sa_handler == SIG_IGN) continue;
        // A second Ctrl-C ends the process at once.
        int flags = numbers[i] == SIGINT ? (int)SA_RESETHAND : 0;
        sigaction(numbers[i], &(struct sigaction){.sa_handler = note_signal, .sa_flags = flags},
                  NULL);
    }
}

bool command_interrupted(void) { return atomic_load(&caught_signal) != 0; }

void command_raise_caught_signal(void) {
    int number = atomic_load(&caught_signal);
    if (!number) return;
    sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    raise(number);
}
