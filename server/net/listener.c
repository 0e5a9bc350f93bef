#include "server/net/listener.h"

#include "server/log.h"

#include <errno.h>
#include <libgen.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

enum { ACCEPT_PAUSE_US = 20000, KEEPALIVE_IDLE_SECONDS = 60, KEEPALIVE_INTERVAL_SECONDS = 10 };

// Sockets are accepted by hand, since each goes to another thread's loop.
struct listener {
    listener *next;
    server *owner;
    sinew_address address;
    bool is_loopback;
    int descriptor;
    ino_t inode; // of a Unix socket's file
    uv_poll_t poll;
};

typedef union {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
    struct sockaddr_un local;
} socket_address;

static void set_option(int descriptor, int level, int name, int value) {
    setsockopt(descriptor, level, name, &value, sizeof value);
}

static in_port_t *port_of(socket_address *address) {
    return address->any.sa_family == AF_INET6 ? &address->v6.sin6_port : &address->v4.sin_port;
}

static void name_local_peer(peer *client) {
    struct ucred who = {0};
    getsockopt(client->input, SOL_SOCKET, SO_PEERCRED, &who, &(socklen_t){sizeof who});
    snprintf(client->name, sizeof client->name, "process %d", (int)who.pid);
}

static void set_up_remote_peer(peer *client, socket_address *from, socklen_t size) {
    char host[INET6_ADDRSTRLEN] = "";
    getnameinfo(&from->any, size, host, sizeof host, NULL, 0, NI_NUMERICHOST);
    snprintf(client->name, sizeof client->name, "%s port %u", host, ntohs(*port_of(from)));
    set_option(client->input, IPPROTO_TCP, TCP_NODELAY, 1);
    // Without probes, a machine that was switched off would keep its rigs and their names for ever.
    set_option(client->input, SOL_SOCKET, SO_KEEPALIVE, 1);
    set_option(client->input, IPPROTO_TCP, TCP_KEEPIDLE, KEEPALIVE_IDLE_SECONDS);
    set_option(client->input, IPPROTO_TCP, TCP_KEEPINTVL, KEEPALIVE_INTERVAL_SECONDS);
}

static bool accept_one(const listener *self) {
    socket_address from = {0};
    socklen_t size = sizeof from;
    int descriptor = accept4(self->descriptor, &from.any, &size, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (descriptor < 0) {
        if (errno == EAGAIN || errno == EINTR || errno == ECONNABORTED) return false;
        log_line(LOG_WARNING, "cannot accept a connection: %s", strerror(errno));
        usleep(ACCEPT_PAUSE_US); // the client stays queued, and would spin this loop
        return false;
    }
    peer client = {.input = descriptor,
                   .output = descriptor,
                   .transport = self->address.kind,
                   .is_loopback = self->is_loopback};
    if (client.transport == SINEW_ADDRESS_UNIX)
        name_local_peer(&client);
    else
        set_up_remote_peer(&client, &from, size);
    server_adopt(self->owner, &client);
    return true;
}

static void on_readable(uv_poll_t *poll, int status, int events) {
    (void)status, (void)events;
    accept_one(poll->data);
}

static bool refuse_address(const sinew_address *address, const char *cause, sinew_error *error) {
    char text[SINEW_ADDRESS_TEXT_SIZE];
    sinew_address_format(address, text);
    return sinew_fail(error, SINEW_IO, "cannot listen on %s: %s", text, cause);
}

// Takes a bound socket over.
static bool start(listener **all, const listener *prepared, uv_loop_t *loop, sinew_error *error) {
    listener *self = listen(prepared->descriptor, SOMAXCONN) == 0 ? malloc(sizeof *self) : NULL;
    if (self) *self = *prepared;
    int status = self ? uv_poll_init_socket(loop, &self->poll, self->descriptor) : -errno;
    if (!self || status < 0) {
        close(prepared->descriptor);
        free(self);
        return refuse_address(&prepared->address, strerror(-status), error);
    }
    self->poll.data = self;
    uv_poll_start(&self->poll, UV_READABLE, on_readable);
    self->next = *all;
    *all = self;
    return true;
}

static int open_socket(int family) {
    return socket(family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
}

// Removes a socket that a dead daemon left. Returns why the path cannot be used, or NULL.
static const char *clear_path(const socket_address *where) {
    struct stat file;
    if (lstat(where->local.sun_path, &file) != 0) return NULL;
    if (!S_ISSOCK(file.st_mode)) return "a file is there that is not a socket";
    int probe = open_socket(AF_UNIX);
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

static bool add_unix(listener **all, listener *prepared, uv_loop_t *loop, sinew_error *error) {
    const sinew_address *address = &prepared->address;
    if (prepared->owner->flags.uses_default_address && !make_default_folder(address, error))
        return false;
    socket_address where = {.local.sun_family = AF_UNIX};
    memcpy(where.local.sun_path, address->path, sizeof where.local.sun_path);
    const char *obstacle = clear_path(&where);
    if (obstacle) return refuse_address(address, obstacle, error);
    prepared->descriptor = open_socket(AF_UNIX);
    // The file is private from its first moment.
    mode_t old_mask = umask(S_IXUSR | S_IRWXG | S_IRWXO);
    int failure = bind(prepared->descriptor, &where.any, sizeof where.local) == 0 ? 0 : errno;
    umask(old_mask);
    if (failure) {
        close(prepared->descriptor);
        return refuse_address(address, strerror(failure), error);
    }
    struct stat file;
    if (lstat(address->path, &file) == 0) prepared->inode = file.st_ino;
    return start(all, prepared, loop, error);
}

static socket_address address_in(const struct addrinfo *found) {
    socket_address where = {0};
    memcpy(&where, found->ai_addr, found->ai_addrlen);
    return where;
}

static bool is_loopback(const struct addrinfo *found) {
    socket_address where = address_in(found);
    if (found->ai_family == AF_INET6) return IN6_IS_ADDR_LOOPBACK(&where.v6.sin6_addr);
    return ntohl(where.v4.sin_addr.s_addr) >> 24 == IN_LOOPBACKNET;
}

// Returns 0 or an errno. A port of 0 becomes the one that the system picked.
static int bind_tcp(listener *prepared, const struct addrinfo *found) {
    socket_address where = address_in(found);
    *port_of(&where) = htons(prepared->address.port);
    prepared->descriptor = open_socket(found->ai_family);
    if (prepared->descriptor < 0) return errno;
    set_option(prepared->descriptor, SOL_SOCKET, SO_REUSEADDR, 1);
    if (found->ai_family == AF_INET6)
        set_option(prepared->descriptor, IPPROTO_IPV6, IPV6_V6ONLY, 1);
    if (bind(prepared->descriptor, &where.any, found->ai_addrlen) != 0) {
        int failure = errno;
        close(prepared->descriptor);
        return failure;
    }
    getsockname(prepared->descriptor, &where.any, &(socklen_t){sizeof where});
    prepared->address.port = ntohs(*port_of(&where));
    prepared->is_loopback = is_loopback(found);
    return 0;
}

static bool is_repeat(const struct addrinfo *first, const struct addrinfo *found) {
    for (; first != found; first = first->ai_next)
        if (first->ai_addrlen == found->ai_addrlen &&
            memcmp(first->ai_addr, found->ai_addr, found->ai_addrlen) == 0)
            return true;
    return false;
}

static bool add_resolved(listener **all, listener *prepared, const struct addrinfo *first,
                         uv_loop_t *loop, sinew_error *error) {
    for (const struct addrinfo *found = first; found; found = found->ai_next)
        if (!is_loopback(found) && !prepared->owner->flags.token[0])
            return sinew_fail(error, SINEW_INVALID_PARAMS,
                              "%s is not loopback, so listening there needs --token-file",
                              prepared->address.host);
    const listener *before = *all;
    int failure = 0;
    for (const struct addrinfo *found = first; found; found = found->ai_next) {
        if (is_repeat(first, found)) continue;
        failure = bind_tcp(prepared, found);
        // A name such as localhost may have an address of a family that is switched off.
        if (failure == EADDRNOTAVAIL || failure == EAFNOSUPPORT) continue;
        if (failure) return refuse_address(&prepared->address, strerror(failure), error);
        if (!start(all, prepared, loop, error)) return false;
    }
    return *all != before || refuse_address(&prepared->address, strerror(failure), error);
}

static bool add_tcp(listener **all, listener *prepared, uv_loop_t *loop, sinew_error *error) {
    struct addrinfo *found;
    int status = getaddrinfo(prepared->address.host, NULL,
                             &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (status != 0) return refuse_address(&prepared->address, gai_strerror(status), error);
    bool is_added = add_resolved(all, prepared, found, loop, error);
    freeaddrinfo(found);
    return is_added;
}

bool listeners_add(listener **all, const sinew_address *address, server *owner, uv_loop_t *loop,
                   sinew_error *error) {
    listener prepared = {.owner = owner, .address = *address};
    bool is_unix = address->kind == SINEW_ADDRESS_UNIX;
    if (!(is_unix ? add_unix : add_tcp)(all, &prepared, loop, error)) return false;
    char text[SINEW_ADDRESS_TEXT_SIZE];
    sinew_address_format(&prepared.address, text);
    log_line(LOG_INFO, "listening on %s", text);
    return true;
}

static void on_closed(uv_handle_t *poll) { free(poll->data); }

void listeners_close(listener *all) {
    for (listener *self = all; self; self = self->next) {
        // By now the path may be another daemon's.
        struct stat file;
        if (self->inode && lstat(self->address.path, &file) == 0 && file.st_ino == self->inode)
            unlink(self->address.path);
        for (int waiting = 0; waiting < SOMAXCONN && accept_one(self);) waiting++;
        uv_close((uv_handle_t *)&self->poll, on_closed);
        close(self->descriptor);
    }
}
