#include "compat.h"

#include <fcntl.h>
#include <windows.h>

static UINT code_page_before;

// The console is the shell's, and outlives this process.
static void restore_console(void) {
    (void)fflush(NULL);
    SetConsoleOutputCP(code_page_before);
}

// Output is the same bytes as on other systems: UTF-8, line feeds and a terminal's escapes.
__attribute__((constructor)) static void prepare_console(void) {
    code_page_before = GetConsoleOutputCP();
    SetConsoleOutputCP(CP_UTF8);
    (void)atexit(restore_console);
    for (int stream = 1; stream <= 2; stream++) {
        HANDLE handle = (HANDLE)_get_osfhandle(stream);
        DWORD mode;
        if (GetConsoleMode(handle, &mode))
            SetConsoleMode(handle, mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
        _setmode(stream, _O_BINARY);
    }
}

// Windows resets every handler when it calls it.
int sigaction(int number, const struct sigaction *action, struct sigaction *before) {
    void (*old)(int) = signal(number, action ? action->sa_handler : SIG_DFL);
    if (!action) (void)signal(number, old);
    if (before) *before = (struct sigaction){.sa_handler = old};
    return old == SIG_ERR ? -1 : 0;
}

void compat_raise(int number) {
    (void)number;
    exit((int)STATUS_CONTROL_C_EXIT);
}
