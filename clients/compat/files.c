// Windows cannot back a FILE with memory, so a stream is a temporary file that stays in its cache.
#include "compat.h"
#include "protocol/list.h"
#include "sys/file.h"

#include <uv.h>

#undef fclose

typedef struct memory_stream {
    LIST_ENTRY(memory_stream) link;
    FILE *file;
    char **bytes;
    size_t *size;
} memory_stream;

static SRWLOCK lock = SRWLOCK_INIT;
static LIST_HEAD(, memory_stream) open_streams;

static FILE *open_temporary(void) {
    wchar_t folder[MAX_PATH + 1], path[MAX_PATH];
    if (!GetTempPathW(ARRAYSIZE(folder), folder) || !GetTempFileNameW(folder, L"snw", 0, path))
        return NULL;
    // Short-lived, and deleted when closed.
    return _wfopen(path, L"w+bTD");
}

FILE *open_memstream(char **bytes, size_t *size) {
    memory_stream *stream = malloc(sizeof *stream);
    FILE *file = stream ? open_temporary() : NULL;
    if (!file) {
        free(stream);
        return NULL;
    }
    *stream = (memory_stream){.file = file, .bytes = bytes, .size = size};
    AcquireSRWLockExclusive(&lock);
    LIST_INSERT_HEAD(&open_streams, stream, link);
    ReleaseSRWLockExclusive(&lock);
    return file;
}

static int read_back(const memory_stream *stream) {
    FILE *file = stream->file;
    int64_t end = fflush(file) == 0 && !ferror(file) ? _ftelli64(file) : -1;
    char *bytes = end >= 0 ? calloc((size_t)end + 1, 1) : NULL;
    rewind(file);
    *stream->bytes = bytes;
    *stream->size = bytes ? fread(bytes, 1, (size_t)end, file) : 0;
    return bytes && *stream->size == (size_t)end ? 0 : EOF;
}

int compat_fclose(FILE *file) {
    AcquireSRWLockExclusive(&lock);
    memory_stream *stream = LIST_FIRST(&open_streams);
    while (stream && stream->file != file) stream = LIST_NEXT(stream, link);
    if (stream) LIST_REMOVE(stream, link);
    ReleaseSRWLockExclusive(&lock);
    int status = stream ? read_back(stream) : 0;
    free(stream);
    return fclose(file) == 0 ? status : EOF;
}

ssize_t readlink(const char *path, char *target, size_t capacity) {
    uv_fs_t request;
    ssize_t size = -1;
    if (uv_fs_readlink(NULL, &request, path, NULL) == 0) {
        size = (ssize_t)strnlen(request.ptr, capacity);
        memcpy(target, request.ptr, (size_t)size);
    }
    uv_fs_req_cleanup(&request);
    return size;
}

int flock(int descriptor, int operation) {
    DWORD flags = operation == LOCK_EX ? LOCKFILE_EXCLUSIVE_LOCK : 0;
    return LockFileEx((HANDLE)_get_osfhandle(descriptor), flags, 0, 1, 0, &(OVERLAPPED){0}) ? 0
                                                                                            : -1;
}
