#include "server/net/local_listener.h"
#include "server/net/socket_listener.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

typedef union {
    struct sockaddr any;
    struct sockaddr_un local;
} socket_address;

// Removes a socket that a dead daemon left. Returns why the path cannot be used, or NULL.
static const char *clear_path(const socket_address *where) {
    struct stat file;
    if (lstat(where->local.sun_path, &file) != 0) return NULL;
    if (!S_ISSOCK(file.st_mode)) return "a file is there that is not a socket";
    int probe = socket(AF_UNIX, SOCK_STREAM, 0);
    fcntl(probe, F_SETFL, O_NONBLOCK);
    int failure = connect(probe, &where->any, sizeof where->local) == 0 ? 0 : errno;
    close(probe);
    if (failure == 0 || failure == EAGAIN) return "another daemon is listening there";
    if (failure != ECONNREFUSED) return strerror(failure);
    return unlink(where->local.sun_path) == 0 ? NULL : strerror(errno);
}

// The default's folder may be in /tmp, where another user could make it first.
static bool make_default_folder(const sinew_address *address, sinew_error *error) {
    sinew_address copy = *address;
    mkdir(dirname(copy.path), S_IRWXU);
    return sinew_address_default(&copy, error);
}

bool local_listener_add(listener **all, listener *prepared, uv_loop_t *loop, sinew_error *error) {
    const sinew_address *address = &prepared->address;
    if (prepared->owner->flags.uses_default_address && !make_default_folder(address, error))
        return false;
    socket_address where = {.local.sun_family = AF_UNIX};
    memcpy(where.local.sun_path, address->path, sizeof where.local.sun_path);
    const char *obstacle = clear_path(&where);
    if (obstacle) return listener_refuse(address, obstacle, error);
    socket_listener bound = {.base = *prepared, .descriptor = socket(AF_UNIX, SOCK_STREAM, 0)};
    // The file is private from its first moment.
    mode_t old_mask = umask(S_IXUSR | S_IRWXG | S_IRWXO);
    int failure = bind(bound.descriptor, &where.any, sizeof where.local) == 0 ? 0 : errno;
    umask(old_mask);
    if (failure) {
        close(bound.descriptor);
        return listener_refuse(address, strerror(failure), error);
    }
    struct stat file;
    if (lstat(address->path, &file) == 0) bound.inode = file.st_ino;
    return socket_listener_start(all, &bound, loop, error);
}
