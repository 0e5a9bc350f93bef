#include "batch/stamp.h"

#include "clients/assets/file_call.h"
#include "clients/assets/json_tree.h"

#include <inttypes.h>
#include <nettle/base16.h>
#include <nettle/sha2.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

enum { BLOCK_BYTES = 64 << 10, STAMP_TRIES = 8, REMEMBERED = 16 };

static const char absent[] = "absent";

static void finish_digest(struct sha256_ctx *context, char digest[DIGEST_TEXT_SIZE]) {
    uint8_t bytes[SHA256_DIGEST_SIZE];
    sha256_digest(context, sizeof bytes, bytes);
    base16_encode_update(digest, sizeof bytes, bytes);
    digest[2 * sizeof bytes] = '\0';
}

void digest_of_parts(const byte_span *parts, size_t count, char digest[DIGEST_TEXT_SIZE]) {
    struct sha256_ctx context;
    sha256_init(&context);
    for (const byte_span *part = parts; part < parts + count; part++)
        if (part->size) sha256_update(&context, part->size, part->data);
    finish_digest(&context, digest);
}

void digest_of_text(const char *text, char digest[DIGEST_TEXT_SIZE]) {
    digest_of_parts(&(byte_span){text, strlen(text)}, 1, digest);
}

static bool digest_of_file(const char *path, char digest[DIGEST_TEXT_SIZE]) {
    uv_file file = FS(uv_fs_open, path, UV_FS_O_RDONLY | UV_FS_O_NONBLOCK, 0);
    if (file < 0) return false;
    struct sha256_ctx context;
    sha256_init(&context);
    char block[BLOCK_BYTES];
    uv_buf_t buffer = uv_buf_init(block, sizeof block);
    int size;
    while ((size = FS(uv_fs_read, file, &buffer, 1, -1)) > 0 || size == UV_EINTR)
        if (size > 0) sha256_update(&context, (size_t)size, (const uint8_t *)block);
    FS(uv_fs_close, file);
    finish_digest(&context, digest);
    return size == 0;
}

static int64_t nanoseconds(uv_timespec_t time) {
    return (int64_t)((uint64_t)time.tv_sec * 1000000000u + (uint64_t)time.tv_nsec);
}

// The change time gives away an edit that restored the modification time, and the inode a file
// that was replaced within one tick of the clock.
int64_t stamp_status(const char *path, char text[STATUS_TEXT_SIZE]) {
    uv_stat_t status;
    if (file_status(path, &status) != 0 || !S_ISREG(status.st_mode)) {
        memcpy(text, absent, sizeof absent);
        return 0;
    }
    snprintf(text, STATUS_TEXT_SIZE, "%" PRIu64 " %" PRId64 " %" PRId64 " %" PRIu64, status.st_size,
             nanoseconds(status.st_mtim), nanoseconds(status.st_ctim), status.st_ino);
    return nanoseconds(status.st_ctim);
}

typedef struct {
    char status[STATUS_TEXT_SIZE], digest[DIGEST_TEXT_SIZE];
} known_file;

// The last used comes first. Hundreds of jobs may read one large file.
static _Thread_local known_file known[REMEMBERED];

// The digest of the file that has this status. False if it changed while it was read.
static bool find_digest(const char *path, const char *status, char digest[DIGEST_TEXT_SIZE]) {
    size_t at = 0;
    while (at + 1 < REMEMBERED && strcmp(known[at].status, status) != 0) at++;
    known_file file = known[at];
    if (strcmp(file.status, status) != 0) {
        if (!digest_of_file(path, file.digest)) return false;
        stamp_status(path, file.status);
        if (strcmp(file.status, status) != 0) return false;
    }
    memmove(known + 1, known, at * sizeof *known);
    known[0] = file;
    memcpy(digest, file.digest, DIGEST_TEXT_SIZE);
    return true;
}

void stamp_input(json_object *stamp, const char *path, int64_t since) {
    char status[STATUS_TEXT_SIZE], digest[DIGEST_TEXT_SIZE];
    int64_t changed = stamp_status(path, status);
    // A time in the future is a file server's clock that runs ahead, and says nothing.
    if (changed >= since && changed <= file_clock()) return;
    if (strcmp(status, absent) != 0) {
        if (!find_digest(path, status, digest)) return;
        json_set_text(stamp, "sha256", digest);
    }
    json_set_text(stamp, "status", status);
}

bool stamp_output(json_object *stamp, const char *path, size_t size, const char *digest) {
    char status[STATUS_TEXT_SIZE], found[DIGEST_TEXT_SIZE] = "";
    // Another worker on the same job may be putting its equal output in place just then.
    for (int tries = 0; tries < STAMP_TRIES; tries++)
        if (stamp_status(path, status) == 0 || find_digest(path, status, found)) break;
    bool is_ours = strcmp(found, digest) == 0;
    if (!is_ours) snprintf(status, sizeof status, "%zu replaced", size);
    json_set_text(stamp, "sha256", digest);
    json_set_text(stamp, "status", status);
    return is_ours;
}

bool stamp_holds(json_object *stamp, const char *path, bool *renewed) {
    const char *old_status = json_text(json_member(stamp, "status"));
    const char *old_digest = json_text(json_member(stamp, "sha256"));
    char status[STATUS_TEXT_SIZE], digest[DIGEST_TEXT_SIZE];
    stamp_status(path, status);
    if (!old_status) return false;
    if (strcmp(status, old_status) == 0) return true;
    bool same_size = strncmp(status, old_status, strcspn(status, " ") + 1) == 0;
    if (!same_size || !old_digest || !find_digest(path, status, digest) ||
        strcmp(digest, old_digest) != 0)
        return false;
    json_set_text(stamp, "status", status);
    *renewed = true;
    return true;
}
