#include "clients/assets/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

struct staged_file {
    struct staged_file *next;
    const char *path;
    const char *temporary; // NULL once there is nothing to rename
};

static bool fail_reading(const char *path, sinew_error *error) {
    bool missing = errno == ENOENT || errno == ENOTDIR || errno == ENAMETOOLONG;
    return sinew_fail(error, missing ? SINEW_NOT_FOUND : SINEW_IO, "cannot read %s: %s", path,
                      strerror(errno));
}

static bool read_open_file(int file, const char *path, size_t limit, sinew_arena *memory,
                           byte_span *content, sinew_error *error) {
    struct stat status;
    if (fstat(file, &status) != 0) return fail_reading(path, error);
    if (!S_ISREG(status.st_mode))
        return sinew_fail(error, SINEW_INVALID_PARAMS, "%s is %s", path,
                          S_ISDIR(status.st_mode) ? "a folder" : "not a regular file");
    size_t size = (size_t)status.st_size;
    if (size > limit)
        return sinew_fail(error, SINEW_LIMIT_EXCEEDED, "%s is larger than the limit of %zu MiB",
                          path, limit >> 20);
    char *data = sinew_arena_take(memory, size + 1, 1, error);
    if (!data) return false;
    size_t done = 0;
    while (done < size) {
        ssize_t got = read(file, data + done, size - done);
        if (got == 0) break;
        if (got < 0 && errno != EINTR) return fail_reading(path, error);
        if (got > 0) done += (size_t)got;
    }
    *content = (byte_span){data, done};
    return true;
}

bool file_read(const char *path, size_t limit, sinew_arena *memory, byte_span *content,
               sinew_error *error) {
    // Without O_NONBLOCK, opening a FIFO would wait for a writer.
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0) return fail_reading(path, error);
    bool ok = read_open_file(file, path, limit, memory, content, error);
    close(file);
    return ok;
}

static bool fail_writing(const char *path, sinew_error *error) {
    return sinew_fail(error, SINEW_IO, "cannot write %s: %s", path, strerror(errno));
}

static bool write_span(int file, byte_span span) {
    for (size_t done = 0; done < span.size;) {
        ssize_t put = write(file, (const char *)span.data + done, span.size - done);
        if (put < 0 && errno != EINTR) return false;
        if (put > 0) done += (size_t)put;
    }
    return true;
}

static bool write_and_close(int file, const byte_span *parts, size_t part_count) {
    bool ok = true;
    for (size_t i = 0; ok && i < part_count; i++) ok = write_span(file, parts[i]);
    int cause = errno;
    if (close(file) != 0) return false;
    errno = cause;
    return ok;
}

// A failure shows when the file is opened.
static void make_folders(char *path) {
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0777);
        *slash = '/';
    }
}

static int open_temporary(struct staged_file *staged, sinew_arena *memory) {
    // Random, since workers on several machines may write one output at once.
    unsigned long long tag = 0;
    if (getrandom(&tag, sizeof tag, 0) != sizeof tag) return -1;
    int folder = (int)(path_file_name(staged->path) - staged->path);
    char *name =
        sinew_arena_format(memory, NULL, "%.*s.sinew-%016llx.tmp", folder, staged->path, tag);
    if (!name) return -1;
    int file = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file < 0 && errno == ENOENT) {
        make_folders(name);
        file = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    }
    if (file >= 0) staged->temporary = name;
    return file;
}

bool file_set_add(file_set *set, const char *path, const byte_span *parts, size_t part_count,
                  sinew_error *error) {
    struct staged_file *staged = sinew_arena_take(&set->memory, 1, sizeof *staged, error);
    // Resolved, so that a link to the output stays a link.
    if (!staged || !(staged->path = path_resolve(path, &set->memory, error))) return false;
    if (!sinew_text_list_add(&set->paths, staged->path, &set->memory, error)) return false;
    struct staged_file **last = &set->files;
    while (*last) last = &(*last)->next;
    *last = staged;

    struct stat status;
    bool exists = stat(path, &status) == 0;
    // A device or a pipe is written to, never replaced.
    int file = exists && !S_ISREG(status.st_mode) ? open(path, O_WRONLY | O_CLOEXEC)
                                                  : open_temporary(staged, &set->memory);
    if (file < 0) return fail_writing(path, error);
    if (exists && staged->temporary) fchmod(file, status.st_mode & 0777);
    return write_and_close(file, parts, part_count) || fail_writing(path, error);
}

bool file_set_commit(file_set *set, sinew_error *error) {
    for (struct staged_file *staged = set->files; staged; staged = staged->next) {
        if (staged->temporary && rename(staged->temporary, staged->path) != 0)
            return fail_writing(staged->path, error);
        staged->temporary = NULL;
    }
    return true;
}

void file_set_close(file_set *set) {
    for (struct staged_file *staged = set->files; staged; staged = staged->next)
        if (staged->temporary) unlink(staged->temporary);
    sinew_arena_release(&set->memory);
    *set = (file_set){0};
}

bool file_write(const char *path, const void *data, size_t size, sinew_error *error) {
    file_set set = {0};
    bool ok = file_set_add(&set, path, &(byte_span){data, size}, 1, error) &&
              file_set_commit(&set, error);
    file_set_close(&set);
    return ok;
}

bool path_same_file(const char *a, const char *b) {
    sinew_arena memory = {0};
    const char *first = path_resolve(a, &memory, NULL);
    const char *second = path_resolve(b, &memory, NULL);
    bool same = first && second && strcmp(first, second) == 0;
    sinew_arena_release(&memory);
    return same;
}

const char *path_file_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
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

// Follows one part of a path from `resolved`, where the root is the empty text.
static bool follow_part(char resolved[PATH_MAX], const char *part, size_t length) {
    if (length == 0 || (length == 1 && part[0] == '.')) return true;
    if (length == 2 && part[0] == '.' && part[1] == '.') {
        if (resolved[0]) *strrchr(resolved, '/') = '\0';
        return true;
    }
    char joined[PATH_MAX];
    if (snprintf(joined, sizeof joined, "%s/%.*s", resolved, (int)length, part) >= PATH_MAX)
        return false;
    if (!realpath(joined, resolved)) memcpy(resolved, joined, sizeof joined);
    if (strcmp(resolved, "/") == 0) resolved[0] = '\0';
    return true;
}

char *path_resolve(const char *path, sinew_arena *memory, sinew_error *error) {
    char resolved[PATH_MAX] = "";
    if (path[0] != '/' && !getcwd(resolved, sizeof resolved)) {
        sinew_fail(error, SINEW_IO, "cannot find the current folder: %s", strerror(errno));
        return NULL;
    }
    if (strcmp(resolved, "/") == 0) resolved[0] = '\0';
    for (const char *part = path; *part;) {
        size_t length = strcspn(part, "/");
        if (!follow_part(resolved, part, length)) {
            sinew_fail(error, SINEW_INVALID_PARAMS, "the path is too long: %s", path);
            return NULL;
        }
        part += length + (part[length] == '/');
    }
    return sinew_arena_format(memory, error, "%s", resolved[0] ? resolved : "/");
}

char *path_folder(const char *path, sinew_arena *memory, sinew_error *error) {
    char *folder =
        sinew_arena_format(memory, error, "%.*s", (int)(path_file_name(path) - path), path);
    return folder ? path_resolve(folder, memory, error) : NULL;
}
