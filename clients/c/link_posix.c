// Linux and macOS.
#include "link.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#ifdef __APPLE__
#include <crt_externs.h>
#include <mach-o/dyld.h>
#define environ (*_NSGetEnviron())
#define SOCK_CLOEXEC 0
#endif

enum { EXIT_PATIENCE_MS = 5000, LONGEST_FOLDER = 72, MOST_ADDRESSES = 16 };

struct sinew_link {
    int socket;
    pid_t daemon; // 0 unless it is private
};

// macOS has no flags for these when a socket is made.
static int prepared(int descriptor) {
#ifdef __APPLE__
    fcntl(descriptor, F_SETFD, FD_CLOEXEC);
    setsockopt(descriptor, SOL_SOCKET, SO_NOSIGPIPE, &(int){1}, sizeof(int));
#endif
    return descriptor;
}

static sinew_link *new_link(int socket, pid_t daemon, const char **cause) {
    sinew_link *link = malloc(sizeof *link);
    if (link) {
        *link = (sinew_link){socket, daemon};
        fcntl(socket, F_SETFL, O_NONBLOCK);
        return link;
    }
    close(socket);
    while (daemon && waitpid(daemon, NULL, 0) < 0 && errno == EINTR) continue;
    *cause = "out of memory";
    return NULL;
}

typedef struct {
    bool waits;
    double timeout;   // if it waits
    uint32_t attempt; // if not
} manner;

static int connect_to(const struct sockaddr *peer, socklen_t size, manner how) {
    int descriptor = prepared(socket(peer->sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
    if (descriptor < 0) return -1;
    if (!how.waits) fcntl(descriptor, F_SETFL, O_NONBLOCK);
    double timeout = how.timeout;
    if (timeout > 0 && timeout < INT32_MAX) {
        int64_t microseconds = (int64_t)(timeout * 1e6) + 1;
        struct timeval bound = {microseconds / 1000000, (suseconds_t)(microseconds % 1000000)};
        setsockopt(descriptor, SOL_SOCKET, SO_SNDTIMEO, &bound, sizeof bound);
    }
    int status = connect(descriptor, peer, size);
    while (status < 0 && errno == EINTR) status = connect(descriptor, peer, size);
    if (status == 0 || errno == EISCONN || (errno == EINPROGRESS && !how.waits)) return descriptor;
    int cause = errno == EINPROGRESS || errno == EALREADY || errno == EAGAIN ? ETIMEDOUT : errno;
    close(descriptor);
    errno = cause;
    return -1;
}

static int connect_unix(const sinew_address *address, manner how, const char **cause) {
    struct sockaddr_un peer = {.sun_family = AF_UNIX};
    _Static_assert(sizeof address->path <= sizeof peer.sun_path, "the path must fit");
    memcpy(peer.sun_path, address->path, strlen(address->path));
    int descriptor = connect_to((struct sockaddr *)&peer, sizeof peer, how);
    if (descriptor < 0) *cause = strerror(errno);
    return descriptor;
}

static int connect_tcp(const sinew_address *address, manner how, const char **cause) {
    char port[8];
    snprintf(port, sizeof port, "%u", address->port);
    const struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    struct addrinfo *peers;
    int status = getaddrinfo(address->host, port, &hints, &peers);
    if (status != 0) {
        *cause = gai_strerror(status);
        return -1;
    }
    int descriptor = -1;
    struct addrinfo *peer = peers;
    for (uint32_t i = 0; i < how.attempt % MOST_ADDRESSES; i++)
        peer = peer->ai_next ? peer->ai_next : peers;
    for (; peer && descriptor < 0; peer = peer->ai_next)
        descriptor = connect_to(peer->ai_addr, peer->ai_addrlen, how);
    if (descriptor < 0)
        *cause = strerror(errno);
    else
        setsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    freeaddrinfo(peers);
    return descriptor;
}

static sinew_link *open_link(const sinew_address *address, manner how, const char **cause) {
    int socket =
        (address->kind == SINEW_ADDRESS_LOCAL ? connect_unix : connect_tcp)(address, how, cause);
    return socket < 0 ? NULL : new_link(socket, 0, cause);
}

sinew_link *sinew_link_connect(const sinew_address *address, double timeout, const char **cause) {
    return open_link(address, (manner){.waits = true, .timeout = timeout}, cause);
}

sinew_link *sinew_link_dial(const sinew_address *address, uint32_t attempt, const char **cause) {
    return open_link(address, (manner){.attempt = attempt}, cause);
}

// The daemon inherits none of the host's signal handling. In a group of its own it misses the
// terminal's Ctrl-C too, and so ends only when its client lets go.
static void isolate(posix_spawnattr_t *attributes) {
    sigset_t signals;
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(attributes, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(attributes, &signals);
    posix_spawnattr_setflags(attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
                                             POSIX_SPAWN_SETPGROUP);
}

// Returns 0, or an errno.
static int spawn(const char *const *words, int stream, pid_t *process) {
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_t actions;
    posix_spawnattr_init(&attributes);
    posix_spawn_file_actions_init(&actions);
    isolate(&attributes);
    int status = posix_spawn_file_actions_adddup2(&actions, stream, STDIN_FILENO);
    if (status == 0) status = posix_spawn_file_actions_adddup2(&actions, stream, STDOUT_FILENO);
    if (status == 0)
        status =
            posix_spawnp(process, words[0], &actions, &attributes, (char *const *)words, environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return status;
}

// A socket, unlike a pipe, can be written to without the risk of SIGPIPE.
sinew_link *sinew_link_spawn(const char *const *words, const char **cause) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        *cause = strerror(errno);
        return NULL;
    }
    pid_t process = 0;
    int own = prepared(ends[0]), status = spawn(words, prepared(ends[1]), &process);
    close(ends[1]);
    if (status == 0) return new_link(own, process, cause);
    close(own);
    if (status != ENOENT) *cause = strerror(status);
    return NULL;
}

static ptrdiff_t failure(const char **cause) {
    // ENOTCONN is how macOS tells that a dialled socket is still connecting.
    if (errno == EAGAIN || errno == EINTR || errno == ENOTCONN) return 0;
    *cause = strerror(errno);
    return errno == EPIPE || errno == ECONNRESET ? SINEW_LINK_CLOSED : SINEW_LINK_FAILED;
}

ptrdiff_t sinew_link_send(sinew_link *link, const void *bytes, size_t size, const char **cause) {
    ssize_t sent = send(link->socket, bytes, size, MSG_NOSIGNAL);
    return sent >= 0 ? sent : failure(cause);
}

ptrdiff_t sinew_link_receive(sinew_link *link, void *bytes, size_t capacity, const char **cause) {
    ssize_t size = recv(link->socket, bytes, capacity, 0);
    return size > 0 ? size : size == 0 ? SINEW_LINK_CLOSED : failure(cause);
}

void sinew_link_wait(sinew_link *link, double seconds, bool wants_room) {
    struct pollfd watch = {.fd = link->socket, .events = wants_room ? POLLIN | POLLOUT : POLLIN};
#ifdef __APPLE__
    poll(&watch, 1, (int)ceil(seconds * 1000));
#else
    ppoll(&watch, 1, &(struct timespec){(time_t)seconds, (long)(fmod(seconds, 1) * 1e9)}, NULL);
#endif
}

int sinew_link_descriptor(const sinew_link *link) { return link->socket; }

void sinew_link_shut_down(sinew_link *link) { shutdown(link->socket, SHUT_RDWR); }

// Reads to the end of the stream, which comes when the daemon has let go of it.
static bool hangs_up(sinew_link *link) {
    shutdown(link->socket, SHUT_WR);
    char unwanted[4096];
    double deadline = sinew_client_clock() + EXIT_PATIENCE_MS * 1e-3;
    for (double left; (left = deadline - sinew_client_clock()) > 0;) {
        sinew_link_wait(link, left, false);
        if (sinew_link_receive(link, unwanted, sizeof unwanted, &(const char *){0}) < 0)
            return true;
    }
    return false;
}

void sinew_link_close(sinew_link *link, const char *shared_address, bool gently) {
    if (!link) return;
    // A host that collects all its children may have done so, and the id may be another's by now.
    if (link->daemon > 0 && waitpid(link->daemon, NULL, WNOHANG) == 0) {
        if (!gently || !hangs_up(link)) kill(link->daemon, SIGKILL);
        while (waitpid(link->daemon, NULL, 0) < 0 && errno == EINTR) continue;
    }
    if (link->daemon > 0 && *shared_address) unlink(shared_address + strlen(SINEW_LOCAL_SCHEME));
    close(link->socket);
    free(link);
}

double sinew_client_clock(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

void sinew_client_sleep(double seconds) { poll(NULL, 0, (int)ceil(seconds * 1000)); }

bool sinew_own_program(char path[SINEW_LINK_PATH_SIZE]) {
#ifdef __APPLE__
    char given[SINEW_LINK_PATH_SIZE];
    return _NSGetExecutablePath(given, &(uint32_t){sizeof given}) == 0 && realpath(given, path);
#else
    return realpath("/proc/self/exe", path) != NULL;
#endif
}

bool sinew_file_exists(const char *path) { return access(path, F_OK) == 0; }

// A name that nobody can guess needs no folder of its own, which a killed client would leave
// behind.
bool sinew_invent_address(char address[SINEW_ADDRESS_TEXT_SIZE]) {
    uint64_t secret;
    if (getentropy(&secret, sizeof secret) != 0) return false;
    const char *folder = getenv("TMPDIR");
    if (!folder || *folder != '/' || strlen(folder) > LONGEST_FOLDER || access(folder, W_OK) != 0)
        folder = "/tmp";
    snprintf(address, SINEW_ADDRESS_TEXT_SIZE, "unix:%s/sinew-%016" PRIx64, folder, secret);
    return true;
}
