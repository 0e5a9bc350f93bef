// What the daemon and its clients both need of Windows. Texts are UTF-8, whatever the code page.
#ifndef SINEW_PROTOCOL_WIN32_H
#define SINEW_PROTOCOL_WIN32_H

#include <stdbool.h>
#include <winsock2.h>

enum { SINEW_SID_TEXT_SIZE = 192, SINEW_WIDE_PATH_SIZE = 4096 };

// Returns `wide`, which is empty if the text does not fit.
wchar_t *sinew_to_wide(const char *text, wchar_t *wide, int capacity);

// The system's words for an error. They last until the thread's next call.
const char *sinew_windows_error(DWORD code);

bool sinew_user_sid(char text[SINEW_SID_TEXT_SIZE]);

// Each gives an overlapped end of the named pipe, or INVALID_HANDLE_VALUE and a last error.

// Only this user may connect, and only from this machine. The first fails if the name is taken.
HANDLE sinew_pipe_create(const char *name, bool is_first);
// Fails with ERROR_INVALID_OWNER if the pipe is another user's. A `timeout_ms` may be INFINITE.
HANDLE sinew_pipe_open(const char *name, DWORD timeout_ms);

#endif
