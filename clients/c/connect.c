#include "connect.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/un.h>
#include <unistd.h>

static int connect_to(const struct sockaddr *peer, socklen_t size, double timeout) {
    int descriptor = socket(peer->sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (descriptor < 0) return -1;
    if (timeout > 0 && timeout < INT32_MAX) {
        int64_t microseconds = (int64_t)(timeout * 1e6) + 1;
        struct timeval bound = {microseconds / 1000000, microseconds % 1000000};
        setsockopt(descriptor, SOL_SOCKET, SO_SNDTIMEO, &bound, sizeof bound);
    }
    int status = connect(descriptor, peer, size);
    while (status < 0 && errno == EINTR) status = connect(descriptor, peer, size);
    if (status == 0 || errno == EISCONN) return descriptor;
    int cause = errno == EINPROGRESS || errno == EALREADY || errno == EAGAIN ? ETIMEDOUT : errno;
    close(descriptor);
    errno = cause;
    return -1;
}

static int connect_unix(const sinew_address *address, double timeout, const char **cause) {
    struct sockaddr_un peer = {.sun_family = AF_UNIX};
    _Static_assert(sizeof address->path <= sizeof peer.sun_path, "the path must fit");
    memcpy(peer.sun_path, address->path, strlen(address->path));
    int descriptor = connect_to((struct sockaddr *)&peer, sizeof peer, timeout);
    if (descriptor < 0) *cause = strerror(errno);
    return descriptor;
}

static int connect_tcp(const sinew_address *address, double timeout, const char **cause) {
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
    for (struct addrinfo *peer = peers; peer && descriptor < 0; peer = peer->ai_next)
        descriptor = connect_to(peer->ai_addr, peer->ai_addrlen, timeout);
    if (descriptor < 0)
        *cause = strerror(errno);
    else
        setsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    freeaddrinfo(peers);
    return descriptor;
}

int sinew_connect(const sinew_address *address, double timeout, sinew_error *error) {
    char text[SINEW_ADDRESS_TEXT_SIZE];
    sinew_address_format(address, text);
    if (address->kind == SINEW_ADDRESS_WS) {
        sinew_fail(error, SINEW_INVALID_PARAMS, "%s is for browsers: use a unix: or tcp: address",
                   text);
        return -1;
    }
    const char *cause = "";
    int descriptor = address->kind == SINEW_ADDRESS_UNIX ? connect_unix(address, timeout, &cause)
                                                         : connect_tcp(address, timeout, &cause);
    if (descriptor < 0) sinew_fail(error, SINEW_IO, "cannot connect to %s: %s", text, cause);
    return descriptor;
}
