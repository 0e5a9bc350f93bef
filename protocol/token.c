#include "protocol/token.h"

#include "protocol/value.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

#ifdef _WIN32
#include "protocol/win32.h"
#endif

static sinew_bytes trimmed(sinew_bytes text) {
    static const char mark[] = "\xef\xbb\xbf";
    size_t start = text.size >= strlen(mark) && !memcmp(text.data, mark, strlen(mark)) ? 3 : 0;
    size_t end = text.size;
    while (start < end && isspace((unsigned char)text.data[start])) start++;
    while (start < end && isspace((unsigned char)text.data[end - 1])) end--;
    return (sinew_bytes){text.data + start, end - start};
}

bool sinew_token_read(const char *path, char token[SINEW_TOKEN_SIZE], sinew_error *error) {
    char content[2 * SINEW_TOKEN_SIZE];
#ifdef _WIN32
    wchar_t wide[SINEW_WIDE_PATH_SIZE];
    FILE *file = _wfopen(sinew_to_wide(path, wide, SINEW_WIDE_PATH_SIZE), L"rb");
#else
    FILE *file = fopen(path, "rbe");
#endif
    size_t size = file ? fread(content, 1, sizeof content, file) : 0;
    int failure = !file || ferror(file) ? errno : 0;
    if (file) (void)fclose(file);
    if (failure)
        return sinew_fail(error, SINEW_IO, "cannot read the token file %s: %s", path,
                          strerror(failure));
    sinew_bytes text = trimmed((sinew_bytes){content, size});
    if (text.size == 0 || text.size >= SINEW_TOKEN_SIZE || size == sizeof content ||
        !sinew_is_utf8(text))
        return sinew_fail(error, SINEW_INVALID_PARAMS,
                          "the token file %s must hold 1 to %d bytes of UTF-8 text", path,
                          SINEW_TOKEN_SIZE - 1);
    memcpy(token, text.data, text.size);
    token[text.size] = '\0';
    return true;
}
