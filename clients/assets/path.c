#include "clients/assets/file.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <uv.h>

enum { PATH_BYTES = 4096 };

#ifdef _WIN32
#define SEPARATORS "/\\"
#else
#define SEPARATORS "/"
#endif

bool path_same_file(const char *a, const char *b) {
    sinew_arena memory = {0};
    const char *first = path_resolve(a, &memory, NULL);
    const char *second = path_resolve(b, &memory, NULL);
    bool same = first && second && strcmp(first, second) == 0;
    sinew_arena_release(&memory);
    return same;
}

const char *path_file_name(const char *path) {
    for (const char *slash; (slash = strpbrk(path, SEPARATORS));) path = slash + 1;
    return path;
}

// The length of a Windows drive's name, such as "C:".
static size_t drive_size(const char *path) {
    return sizeof SEPARATORS > 2 && isalpha((unsigned char)path[0]) && path[1] == ':' ? 2 : 0;
}

// That of a drive, or of a Windows file server's name with the two slashes before it.
static size_t root_size(const char *path) {
    bool is_server = sizeof SEPARATORS > 2 && strspn(path, SEPARATORS) == 2;
    return is_server ? 2 + strcspn(path + 2, SEPARATORS) : drive_size(path);
}

bool path_is_absolute(const char *path) { return strspn(path, SEPARATORS) || drive_size(path); }

bool path_has_extension(const char *path, const char *extension) {
    const char *own = path_extension(path);
    for (; *own && tolower((unsigned char)*own) == *extension; own++) extension++;
    return !*own && !*extension;
}

const char *path_extension(const char *path) {
    const char *name = path_file_name(path);
    const char *dot = strrchr(name, '.');
    return dot && dot != name ? dot : name + strlen(name);
}

char *path_with_extension(const char *path, const char *extension, sinew_arena *memory,
                          sinew_error *error) {
    return sinew_arena_format(memory, error, "%.*s%s", (int)(path_extension(path) - path), path,
                              extension);
}

// With forward slashes, and none at the end.
static void normalize(char *path) {
    for (char *at = path; (at = strpbrk(at, SEPARATORS)); at++) *at = at[1] ? '/' : '\0';
}

// Follows one part of a path from `resolved`, where the root is the empty text.
static bool follow_part(char resolved[PATH_BYTES], const char *part, size_t length) {
    if (length == 0 || (length == 1 && part[0] == '.')) return true;
    if (length == 2 && part[0] == '.' && part[1] == '.') {
        if (strchr(resolved, '/')) *strrchr(resolved, '/') = '\0';
        return true;
    }
    char joined[PATH_BYTES];
    if (snprintf(joined, sizeof joined, "%s/%.*s", resolved, (int)length, part) >= PATH_BYTES)
        return false;
    uv_fs_t request;
    bool exists = uv_fs_realpath(NULL, &request, joined, NULL) == 0;
    snprintf(resolved, PATH_BYTES, "%s", exists ? (const char *)request.ptr : joined);
    uv_fs_req_cleanup(&request);
    normalize(resolved);
    return true;
}

char *path_resolve(const char *path, sinew_arena *memory, sinew_error *error) {
    char resolved[PATH_BYTES] = "";
    int status = path_is_absolute(path) ? 0 : uv_cwd(resolved, &(size_t){sizeof resolved});
    if (status < 0) {
        sinew_fail(error, SINEW_IO, "cannot find the current folder: %s", uv_strerror(status));
        return NULL;
    }
    size_t root = root_size(path);
    if (root > 0) snprintf(resolved, sizeof resolved, "%.*s", (int)root, path);
    normalize(resolved);
    for (const char *part = path + root; *part;) {
        size_t length = strcspn(part, SEPARATORS);
        if (!follow_part(resolved, part, length)) {
            sinew_fail(error, SINEW_INVALID_PARAMS, "the path is too long: %s", path);
            return NULL;
        }
        part += length + (part[length] != '\0');
    }
    return sinew_arena_format(memory, error, "%s", resolved[0] ? resolved : "/");
}

char *path_folder(const char *path, sinew_arena *memory, sinew_error *error) {
    char *folder =
        sinew_arena_format(memory, error, "%.*s", (int)(path_file_name(path) - path), path);
    return folder ? path_resolve(folder, memory, error) : NULL;
}
