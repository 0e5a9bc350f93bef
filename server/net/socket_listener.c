#include "server/net/socket_listener.h"

#include "server/log.h"

#include <stdlib.h>
#include <string.h>

enum { ACCEPT_PAUSE_MS = 20, MOST_WAITING = 4096, LOOPBACK_NETWORK = 127 };
enum { KEEPALIVE_IDLE_SECONDS = 60, KEEPALIVE_INTERVAL_SECONDS = 10 };

typedef union {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
    struct sockaddr_storage room;
} socket_address;

static void set_option(int descriptor, int level, int name, int value) {
    setsockopt(descriptor, level, name, (const void *)&value, sizeof value);
}

static uint16_t *port_of(socket_address *address) {
    return address->any.sa_family == AF_INET6 ? &address->v6.sin6_port : &address->v4.sin_port;
}

static void set_up_remote_peer(peer *client, socket_address *from, socklen_t size) {
    char host[INET6_ADDRSTRLEN] = "";
    getnameinfo(&from->any, size, host, sizeof host, NULL, 0, NI_NUMERICHOST);
    snprintf(client->name, sizeof client->name, "%s port %u", host, ntohs(*port_of(from)));
    set_option(client->input, IPPROTO_TCP, TCP_NODELAY, 1);
    // Without probes, a machine that was switched off would keep its rigs and their names for ever.
    set_option(client->input, SOL_SOCKET, SO_KEEPALIVE, 1);
    platform_time_keepalive(client->input, KEEPALIVE_IDLE_SECONDS, KEEPALIVE_INTERVAL_SECONDS);
}

static bool accept_one(const socket_listener *self) {
    socket_address from = {0};
    socklen_t size = sizeof from;
    int descriptor = (int)accept(self->descriptor, &from.any, &size);
    if (descriptor < 0) {
        int cause = platform_socket_error();
        if (cause == UV_EAGAIN || cause == UV_EINTR || cause == UV_ECONNABORTED) return false;
        log_line(LOG_WARNING, "cannot accept a connection: %s", platform_error_text(cause));
        uv_sleep(ACCEPT_PAUSE_MS); // the client stays queued, and would spin this loop
        return false;
    }
    peer client = {.input = descriptor,
                   .output = descriptor,
                   .transport = self->base.address.kind,
                   .is_loopback = self->is_loopback};
    if (peer_is_tcp(&client))
        set_up_remote_peer(&client, &from, size);
    else
        snprintf(client.name, sizeof client.name, "process %ld", platform_peer_process(descriptor));
    server_adopt(self->base.owner, &client);
    return true;
}

static void on_readable(uv_poll_t *poll, int status, int events) {
    (void)status, (void)events;
    accept_one(poll->data);
}

static void on_closed(uv_handle_t *poll) { free(poll->data); }

// By now the path may be another daemon's.
static void remove_own_file(const socket_listener *self) {
    uv_fs_t call;
    bool is_own = uv_fs_lstat(NULL, &call, self->base.address.path, NULL) == 0 &&
                  call.statbuf.st_ino == self->inode;
    uv_fs_req_cleanup(&call);
    if (is_own) remove(self->base.address.path);
}

static void stop(listener *base) {
    socket_listener *self = (socket_listener *)base;
    if (self->inode) remove_own_file(self);
    for (int waiting = 0; waiting < MOST_WAITING && accept_one(self);) waiting++;
    uv_close((uv_handle_t *)&self->poll, on_closed);
    platform_close(self->descriptor, true);
}

bool socket_listener_start(listener **all, const socket_listener *prepared, uv_loop_t *loop,
                           sinew_error *error) {
    socket_listener *self = malloc(sizeof *self);
    int status = !self                                     ? UV_ENOMEM
                 : listen(prepared->descriptor, SOMAXCONN) ? platform_socket_error()
                                                           : 0;
    if (self) *self = *prepared;
    // This also keeps `accept` from waiting.
    if (status == 0) status = uv_poll_init_socket(loop, &self->poll, self->descriptor);
    if (!self || status < 0) {
        platform_close(prepared->descriptor, true);
        free(self);
        return listener_refuse(&prepared->base.address, platform_error_text(status), error);
    }
    self->poll.data = self;
    uv_poll_start(&self->poll, UV_READABLE, on_readable);
    self->base.close = stop;
    self->base.next = *all;
    *all = &self->base;
    return true;
}

static socket_address address_in(const struct addrinfo *found) {
    socket_address where = {0};
    memcpy(&where, found->ai_addr, found->ai_addrlen);
    return where;
}

static bool is_loopback(const struct addrinfo *found) {
    socket_address where = address_in(found);
    if (found->ai_family == AF_INET6) return IN6_IS_ADDR_LOOPBACK(&where.v6.sin6_addr);
    return ntohl(where.v4.sin_addr.s_addr) >> 24 == LOOPBACK_NETWORK;
}

// Returns 0 or libuv's error.
static int bind_tcp(socket_listener *prepared, const struct addrinfo *found) {
    socket_address where = address_in(found);
    *port_of(&where) = htons(prepared->base.address.port);
    prepared->descriptor = (int)socket(found->ai_family, SOCK_STREAM, 0);
    if (prepared->descriptor < 0) return platform_socket_error();
#ifdef _WIN32
    // There, SO_REUSEADDR would let another program take the port over.
    set_option(prepared->descriptor, SOL_SOCKET, SO_EXCLUSIVEADDRUSE, 1);
#else
    set_option(prepared->descriptor, SOL_SOCKET, SO_REUSEADDR, 1);
#endif
    if (found->ai_family == AF_INET6)
        set_option(prepared->descriptor, IPPROTO_IPV6, IPV6_V6ONLY, 1);
    if (bind(prepared->descriptor, &where.any, (socklen_t)found->ai_addrlen) != 0) {
        int failure = platform_socket_error();
        platform_close(prepared->descriptor, true);
        return failure;
    }
    getsockname(prepared->descriptor, &where.any, &(socklen_t){sizeof where});
    prepared->base.address.port = ntohs(*port_of(&where));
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

static bool add_resolved(listener **all, socket_listener *prepared, const struct addrinfo *first,
                         uv_loop_t *loop, sinew_error *error) {
    for (const struct addrinfo *found = first; found; found = found->ai_next)
        if (!is_loopback(found) && !prepared->base.owner->flags.token[0])
            return sinew_fail(error, SINEW_INVALID_PARAMS,
                              "%s is not loopback, so listening there needs --token-file",
                              prepared->base.address.host);
    const listener *before = *all;
    int failure = 0;
    for (const struct addrinfo *found = first; found; found = found->ai_next) {
        if (is_repeat(first, found)) continue;
        failure = bind_tcp(prepared, found);
        // A name such as localhost may have an address of a family that is switched off.
        if (failure == UV_EADDRNOTAVAIL || failure == UV_EAFNOSUPPORT) continue;
        if (failure)
            return listener_refuse(&prepared->base.address, platform_error_text(failure), error);
        if (!socket_listener_start(all, prepared, loop, error)) return false;
    }
    return *all != before ||
           listener_refuse(&prepared->base.address, platform_error_text(failure), error);
}

bool tcp_listener_add(listener **all, listener *prepared, uv_loop_t *loop, sinew_error *error) {
    uv_getaddrinfo_t lookup;
    int status = uv_getaddrinfo(loop, &lookup, NULL, prepared->address.host, NULL,
                                &(struct addrinfo){.ai_socktype = SOCK_STREAM});
    if (status != 0) return listener_refuse(&prepared->address, uv_strerror(status), error);
    socket_listener each = {.base = *prepared};
    bool is_added = add_resolved(all, &each, lookup.addrinfo, loop, error);
    prepared->address.port = each.base.address.port;
    uv_freeaddrinfo(lookup.addrinfo);
    return is_added;
}
