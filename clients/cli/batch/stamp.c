#include "batch/stamp.h"

#include "clients/assets/json_tree.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <nettle/base16.h>
#include <nettle/sha2.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { STATUS_TEXT_SIZE = 72, BLOCK_BYTES = 64 << 10, STAMP_TRIES = 8 };

static const char absent[] = "absent";

static void finish_digest(struct sha256_ctx *context, char digest[DIGEST_TEXT_SIZE]) {
    uint8_t bytes[SHA256_DIGEST_SIZE];
    sha256_digest(context, sizeof bytes, bytes);
    base16_encode_update(digest, sizeof bytes, bytes);
    digest[2 * sizeof bytes] = '\0';
}

void digest_of_text(const char *text, char digest[DIGEST_TEXT_SIZE]) {
    struct sha256_ctx context;
    sha256_init(&context);
    sha256_update(&context, strlen(text), (const uint8_t *)text);
    finish_digest(&context, digest);
}

static bool digest_of_file(const char *path, char digest[DIGEST_TEXT_SIZE]) {
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0) return false;
    struct sha256_ctx context;
    sha256_init(&context);
    uint8_t block[BLOCK_BYTES];
    ssize_t size;
    while ((size = read(file, block, sizeof block)) > 0 || (size < 0 && errno == EINTR))
        if (size > 0) sha256_update(&context, (size_t)size, block);
    close(file);
    finish_digest(&context, digest);
    return size == 0;
}

static int64_t nanoseconds(struct timespec time) {
    return (int64_t)((uint64_t)time.tv_sec * 1000000000u + (uint64_t)time.tv_nsec);
}

int64_t stamp_clock(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return nanoseconds(now);
}

// The change time gives away an edit that restored the modification time. Returns it, or 0.
static int64_t read_status(const char *path, char text[STATUS_TEXT_SIZE]) {
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode)) {
        memcpy(text, absent, sizeof absent);
        return 0;
    }
    snprintf(text, STATUS_TEXT_SIZE, "%" PRId64 " %" PRId64 " %" PRId64, (int64_t)status.st_size,
             nanoseconds(status.st_mtim), nanoseconds(status.st_ctim));
    return nanoseconds(status.st_ctim);
}

// False if the file changed while it was read.
static bool try_stamp(json_object *stamp, const char *path, int64_t since) {
    char status[STATUS_TEXT_SIZE], after[STATUS_TEXT_SIZE], digest[DIGEST_TEXT_SIZE];
    int64_t changed = read_status(path, status);
    // A time in the future is a file server's clock that runs ahead, and says nothing.
    if (changed >= since && changed <= stamp_clock()) return true;
    if (strcmp(status, absent) != 0) {
        if (!digest_of_file(path, digest)) return true;
        read_status(path, after);
        if (strcmp(status, after) != 0) return false;
        json_set_text(stamp, "sha256", digest);
    }
    json_set_text(stamp, "status", status);
    return true;
}

// Another worker on the same job may be putting its equal output in place just then.
void stamp_take(json_object *stamp, const char *path, int64_t since) {
    for (int tries = 0; tries < STAMP_TRIES; tries++)
        if (try_stamp(stamp, path, since)) return;
}

bool stamp_holds(json_object *stamp, const char *path, bool *renewed) {
    const char *old_status = json_text(json_member(stamp, "status"));
    const char *old_digest = json_text(json_member(stamp, "sha256"));
    char status[STATUS_TEXT_SIZE], digest[DIGEST_TEXT_SIZE];
    read_status(path, status);
    if (!old_status) return false;
    if (strcmp(status, old_status) == 0) return true;
    bool same_size = strncmp(status, old_status, strcspn(status, " ") + 1) == 0;
    if (!same_size || !old_digest || !digest_of_file(path, digest) ||
        strcmp(digest, old_digest) != 0)
        return false;
    json_set_text(stamp, "status", status);
    *renewed = true;
    return true;
}
