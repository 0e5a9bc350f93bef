#include "protocol/win32.h"

#include <aclapi.h>
#include <sddl.h>
#include <stdio.h>
#include <string.h>

enum { PIPE_BUFFER_BYTES = 1 << 20, NAME_SIZE = 256, MESSAGE_SIZE = 256, BUSY_WAIT_MS = 50 };

wchar_t *sinew_to_wide(const char *text, wchar_t *wide, int capacity) {
    if (!MultiByteToWideChar(CP_UTF8, 0, text, -1, wide, capacity)) wide[0] = 0;
    return wide;
}

const char *sinew_windows_error(DWORD code) {
    static _Thread_local char text[3 * MESSAGE_SIZE];
    wchar_t wide[MESSAGE_SIZE];
    DWORD flags =
        FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS | FORMAT_MESSAGE_MAX_WIDTH_MASK;
    DWORD size = FormatMessageW(flags, NULL, code, 0, wide, MESSAGE_SIZE, NULL);
    while (size > 0 && wcschr(L". \r\n", wide[size - 1])) wide[--size] = 0;
    if (size == 0 || !WideCharToMultiByte(CP_UTF8, 0, wide, -1, text, sizeof text, NULL, NULL))
        snprintf(text, sizeof text, "error %lu", code);
    return text;
}

static bool spell_sid(PSID sid, char text[SINEW_SID_TEXT_SIZE]) {
    char *spelled;
    if (!ConvertSidToStringSidA(sid, &spelled)) return false;
    snprintf(text, SINEW_SID_TEXT_SIZE, "%s", spelled);
    LocalFree(spelled);
    return true;
}

bool sinew_user_sid(char text[SINEW_SID_TEXT_SIZE]) {
    HANDLE token;
    if (!OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &token)) return false;
    struct {
        TOKEN_USER user;
        char sid[SECURITY_MAX_SID_SIZE];
    } answer;
    bool ok = GetTokenInformation(token, TokenUser, &answer, sizeof answer, &(DWORD){0});
    CloseHandle(token);
    return ok && spell_sid(answer.user.User.Sid, text);
}

static wchar_t *pipe_path(const char *name, wchar_t wide[NAME_SIZE]) {
    char path[NAME_SIZE];
    snprintf(path, sizeof path, "\\\\.\\pipe\\%s", name);
    return sinew_to_wide(path, wide, NAME_SIZE);
}

HANDLE sinew_pipe_create(const char *name, bool is_first) {
    char user[SINEW_SID_TEXT_SIZE], rights[3 * SINEW_SID_TEXT_SIZE];
    SECURITY_ATTRIBUTES security = {.nLength = sizeof security};
    wchar_t path[NAME_SIZE];
    pipe_path(name, path);
    // Wine ignores FILE_FLAG_FIRST_PIPE_INSTANCE.
    if (is_first && WaitNamedPipeW(path, 1)) {
        SetLastError(ERROR_ACCESS_DENIED);
        return INVALID_HANDLE_VALUE;
    }
    if (!sinew_user_sid(user)) return INVALID_HANDLE_VALUE;
    snprintf(rights, sizeof rights, "O:%sD:P(A;;GA;;;%s)", user, user);
    if (!ConvertStringSecurityDescriptorToSecurityDescriptorA(rights, SDDL_REVISION_1,
                                                              &security.lpSecurityDescriptor, NULL))
        return INVALID_HANDLE_VALUE;
    DWORD mode =
        PIPE_ACCESS_DUPLEX | FILE_FLAG_OVERLAPPED | (is_first ? FILE_FLAG_FIRST_PIPE_INSTANCE : 0);
    HANDLE end = CreateNamedPipeW(path, mode, PIPE_REJECT_REMOTE_CLIENTS, PIPE_UNLIMITED_INSTANCES,
                                  PIPE_BUFFER_BYTES, PIPE_BUFFER_BYTES, 0, &security);
    DWORD cause = GetLastError();
    LocalFree(security.lpSecurityDescriptor);
    SetLastError(cause);
    return end;
}

// Any user can take a pipe's name first, but cannot make another user its owner.
static bool is_own(HANDLE end) {
    PSID owner;
    PSECURITY_DESCRIPTOR security;
    if (GetSecurityInfo(end, SE_KERNEL_OBJECT, OWNER_SECURITY_INFORMATION, &owner, NULL, NULL, NULL,
                        &security))
        return false;
    char user[SINEW_SID_TEXT_SIZE], found[SINEW_SID_TEXT_SIZE];
    bool same = sinew_user_sid(user) && spell_sid(owner, found) && strcmp(user, found) == 0;
    LocalFree(security);
    return same;
}

HANDLE sinew_pipe_open(const char *name, DWORD timeout_ms) {
    wchar_t path[NAME_SIZE];
    pipe_path(name, path);
    DWORD flags = FILE_FLAG_OVERLAPPED | SECURITY_SQOS_PRESENT | SECURITY_IDENTIFICATION;
    for (ULONGLONG start = GetTickCount64();; WaitNamedPipeW(path, BUSY_WAIT_MS)) {
        HANDLE end =
            CreateFileW(path, GENERIC_READ | GENERIC_WRITE, 0, NULL, OPEN_EXISTING, flags, NULL);
        if (end != INVALID_HANDLE_VALUE) {
            if (is_own(end)) return end;
            CloseHandle(end);
            SetLastError(ERROR_INVALID_OWNER);
        }
        if (GetLastError() != ERROR_PIPE_BUSY || GetTickCount64() - start > timeout_ms)
            return INVALID_HANDLE_VALUE;
    }
}
