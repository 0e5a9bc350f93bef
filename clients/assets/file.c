#include "clients/assets/file.h"

#include "clients/assets/file_call.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { IO_BLOCK = 1 << 30, PERMISSIONS = 0777, NEW_FILE_MODE = 0666 };

struct staged_file {
    struct staged_file *next;
    const char *path;      // NULL for a scratch file
    const char *temporary; // NULL once there is nothing to rename
};

bool span_starts_with(byte_span span, const char *text) {
    return span.size >= strlen(text) && memcmp(span.data, text, strlen(text)) == 0;
}

bool span_equals(byte_span span, const char *text) {
    return span.size == strlen(text) && span_starts_with(span, text);
}

byte_span span_without_bom(byte_span text) {
    if (!span_starts_with(text, "\xEF\xBB\xBF")) return text;
    return (byte_span){(const char *)text.data + 3, text.size - 3};
}

static const char *describe(int cause) {
#ifdef _WIN32
    return uv_strerror(cause);
#else
    return strerror(-cause);
#endif
}

int64_t file_clock(void) {
    uv_timeval64_t now = {0};
    uv_gettimeofday(&now);
    return (now.tv_sec * 1000000 + now.tv_usec) * 1000;
}

bool file_exists(const char *path) { return file_status(path, &(uv_stat_t){0}) == 0; }

static bool fail_reading(const char *path, int cause, sinew_error *error) {
    bool missing = cause == UV_ENOENT || cause == UV_ENOTDIR || cause == UV_ENAMETOOLONG;
    return sinew_fail(error, missing ? SINEW_NOT_FOUND : SINEW_IO, "cannot read %s: %s", path,
                      describe(cause));
}

static uv_buf_t block_at(const char *data, size_t left) {
    return uv_buf_init((char *)data, (unsigned)(left < IO_BLOCK ? left : IO_BLOCK));
}

static bool read_open_file(uv_file file, const char *path, size_t limit, sinew_arena *memory,
                           byte_span *content, sinew_error *error) {
    uv_fs_t request;
    int result = uv_fs_fstat(NULL, &request, file, NULL);
    uv_stat_t status = request.statbuf;
    uv_fs_req_cleanup(&request);
    if (result < 0) return fail_reading(path, result, error);
    if (!S_ISREG(status.st_mode))
        return sinew_fail(error, SINEW_INVALID_PARAMS, "%s is %s", path,
                          S_ISDIR(status.st_mode) ? "a folder" : "not a regular file");
    if (status.st_size > limit)
        return sinew_fail(error, SINEW_LIMIT_EXCEEDED, "%s is larger than the limit of %zu MiB",
                          path, limit >> 20);
    size_t size = (size_t)status.st_size, done = 0;
    char *data;
    if (!TAKE(memory, data, size + 1, error)) return false;
    while (done < size) {
        uv_buf_t block = block_at(data + done, size - done);
        int got = FS(uv_fs_read, file, &block, 1, -1);
        if (got == 0) break;
        if (got < 0 && got != UV_EINTR) return fail_reading(path, got, error);
        if (got > 0) done += (size_t)got;
    }
    *content = (byte_span){data, done};
    return true;
}

bool file_read(const char *path, size_t limit, sinew_arena *memory, byte_span *content,
               sinew_error *error) {
    // Without UV_FS_O_NONBLOCK, opening a FIFO would wait for a writer.
    uv_file file = FS(uv_fs_open, path, UV_FS_O_RDONLY | UV_FS_O_NONBLOCK, 0);
    if (file < 0) return fail_reading(path, file, error);
    bool ok = read_open_file(file, path, limit, memory, content, error);
    FS(uv_fs_close, file);
    return ok;
}

static bool check_written(const char *path, int result, sinew_error *error) {
    return result >= 0 ||
           sinew_fail(error, SINEW_IO, "cannot write %s: %s", path, describe(result));
}

bool file_check_writable(const char *path, sinew_error *error) {
    sinew_arena memory = {0};
    char *folder = path_resolve(path, &memory, error), *slash;
    if (!folder) return false;
    uv_stat_t status;
    bool is_device = file_status(folder, &status) == 0 && !S_ISREG(status.st_mode);
    int result = is_device ? 0 : UV_ENOENT;
    while ((result == UV_ENOENT || result == UV_ENOTDIR) && (slash = strrchr(folder, '/'))) {
        slash[slash == folder && slash[1]] = '\0';
        result = file_status(folder, &status);
    }
    if (result == 0 && !is_device)
        result = S_ISDIR(status.st_mode) ? FS(uv_fs_access, folder, W_OK) : UV_ENOTDIR;
    if (result < 0) sinew_fail(error, SINEW_IO, "cannot write in %s: %s", folder, describe(result));
    sinew_arena_release(&memory);
    return result == 0;
}

static int write_and_close(uv_file file, const byte_span *parts, size_t part_count) {
    int result = 0;
    for (const byte_span *part = parts; result >= 0 && part < parts + part_count; part++) {
        for (size_t done = 0; result >= 0 && done < part->size;) {
            uv_buf_t block = block_at((const char *)part->data + done, part->size - done);
            result = FS(uv_fs_write, file, &block, 1, -1);
            if (result > 0) done += (size_t)result;
        }
    }
    int closed = FS(uv_fs_close, file);
    return result < 0 ? result : closed;
}

// Gives the first failure, which is the cause of the later ones.
static int make_folders(char *path) {
    int failure = 0;
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        int result = file_exists(path) ? 0 : FS(uv_fs_mkdir, path, PERMISSIONS);
        if (failure == 0 && result != UV_EEXIST) failure = result;
        *slash = '/';
    }
    return failure;
}

static uv_file open_temporary(struct staged_file *staged, const char *beside, sinew_arena *memory) {
    // Random, since workers on several machines may write one output at once.
    unsigned long long tag = 0;
    int result = uv_random(NULL, NULL, &tag, sizeof tag, 0, NULL);
    if (result < 0) return result;
    int folder = (int)(path_file_name(beside) - beside);
    char *name = sinew_arena_format(memory, NULL, "%.*s.sinew-%016llx.tmp", folder, beside, tag);
    if (!name) return UV_ENOMEM;
    int flags = UV_FS_O_WRONLY | UV_FS_O_CREAT | UV_FS_O_EXCL;
    uv_file file = FS(uv_fs_open, name, flags, NEW_FILE_MODE);
    if (file == UV_ENOENT) {
        result = make_folders(name);
        file = FS(uv_fs_open, name, flags, NEW_FILE_MODE);
    }
    if (file >= 0) staged->temporary = name;
    return file < 0 && result < 0 ? result : file;
}

static struct staged_file *add_entry(file_set *set, sinew_error *error) {
    struct staged_file **last = &set->files;
    while (*last) last = &(*last)->next;
    return TAKE(&set->memory, *last, 1, error) ? *last : NULL;
}

static bool list_path(file_set *set, const char *path, sinew_error *error) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < set->paths.count; i++)
        if (strcmp(set->paths.items[i], path) != 0) set->paths.items[kept++] = set->paths.items[i];
    set->paths.count = kept;
    return sinew_text_list_add(&set->paths, path, &set->memory, error);
}

bool file_set_add(file_set *set, const char *path, const byte_span *parts, size_t part_count,
                  sinew_error *error) {
    struct staged_file *staged = add_entry(set, error);
    // Resolved, so that a link to the output stays a link.
    if (!staged || !(staged->path = path_resolve(path, &set->memory, error)) ||
        !list_path(set, staged->path, error))
        return false;
    if (set->observe) set->observe(set->context, staged->path, parts, part_count);
    uv_stat_t status;
    bool exists = file_status(path, &status) == 0;
    // A device or a pipe is written to, never replaced.
    uv_file file = exists && !S_ISREG(status.st_mode)
                       ? FS(uv_fs_open, path, UV_FS_O_WRONLY, 0)
                       : open_temporary(staged, staged->path, &set->memory);
    if (file >= 0 && exists && staged->temporary)
        FS(uv_fs_fchmod, file, (int)(status.st_mode & PERMISSIONS));
    return check_written(path, file < 0 ? file : write_and_close(file, parts, part_count), error);
}

const char *file_set_add_scratch(file_set *set, const char *path, const byte_span *parts,
                                 size_t part_count, sinew_error *error) {
    struct staged_file *staged = add_entry(set, error);
    if (!staged) return NULL;
    uv_file file = open_temporary(staged, path, &set->memory);
    int result = file < 0 ? file : write_and_close(file, parts, part_count);
    return check_written(path, result, error) ? staged->temporary : NULL;
}

bool file_set_commit(file_set *set, sinew_error *error) {
    bool begun = false;
    for (struct staged_file *staged = set->files; staged; staged = staged->next) {
        if (!staged->path || !staged->temporary) continue;
        if (!check_written(staged->path, FS(uv_fs_rename, staged->temporary, staged->path),
                           error)) {
            // A file that is in place already may name a scratch file, which must then stay.
            for (struct staged_file *each = set->files; begun && each; each = each->next)
                if (!each->path) each->temporary = NULL;
            return false;
        }
        staged->temporary = NULL;
        begun = true;
    }
    return true;
}

void file_set_close(file_set *set) {
    for (struct staged_file *staged = set->files; staged; staged = staged->next)
        if (staged->temporary) FS(uv_fs_unlink, staged->temporary);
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
