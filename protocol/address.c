#include "protocol/address.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef _WIN32
#include "protocol/win32.h"
#else
#include <sys/stat.h>
#include <unistd.h>
#endif

static const char *const schemes[] = {SINEW_LOCAL_SCHEME, "tcp:", "ws:"};

static bool set_path(sinew_address *address, const char *path, const char *suffix,
                     sinew_error *error) {
    size_t length = strlen(path) + strlen(suffix);
    if (length == 0)
        return sinew_fail(error, SINEW_INVALID_PARAMS,
                          SINEW_LOCAL_SCHEME " needs a path or name after it");
    if (length >= sizeof address->path)
        return sinew_fail(error, SINEW_INVALID_PARAMS,
                          "a socket's path may have %zu bytes, and this one has %zu: %s%s",
                          sizeof address->path - 1, length, path, suffix);
    *address = (sinew_address){.kind = SINEW_ADDRESS_LOCAL};
    (void)snprintf(address->path, sizeof address->path, "%s%s", path, suffix);
    return true;
}

static bool parse_port(const char *text, uint16_t *port) {
    size_t digits = strspn(text, "0123456789");
    if (digits == 0 || text[digits] != '\0') return false;
    unsigned long number = strtoul(text, NULL, 10);
    *port = (uint16_t)number;
    return number <= UINT16_MAX;
}

static bool parse_host_and_port(sinew_address *address, const char *text, const char *whole,
                                sinew_error *error) {
    const char *colon = strrchr(text, ':');
    if (!colon || !parse_port(colon + 1, &address->port))
        return sinew_fail(error, SINEW_INVALID_PARAMS,
                          "the address %s needs a host and a port from 0 to 65535, as in "
                          "%s127.0.0.1:7411",
                          whole, schemes[address->kind]);
    size_t length = (size_t)(colon - text);
    if (length >= 2 && text[0] == '[' && text[length - 1] == ']') {
        text++;
        length -= 2;
    }
    if (length == 0 || length >= sizeof address->host || memchr(text, '/', length))
        return sinew_fail(error, SINEW_INVALID_PARAMS,
                          "the address %s needs a host, as in %s127.0.0.1:%u", whole,
                          schemes[address->kind], address->port);
    memcpy(address->host, text, length);
    address->host[length] = '\0';
    return true;
}

bool sinew_address_parse(sinew_address *address, const char *text, sinew_error *error) {
    for (int kind = SINEW_ADDRESS_LOCAL; kind <= SINEW_ADDRESS_WS; kind++) {
        size_t length = strlen(schemes[kind]);
        if (strncmp(text, schemes[kind], length) != 0) continue;
        if (kind == SINEW_ADDRESS_LOCAL) return set_path(address, text + length, "", error);
        *address = (sinew_address){.kind = (sinew_address_kind)kind};
        return parse_host_and_port(address, text + length, text, error);
    }
    return sinew_fail(
        error, SINEW_INVALID_PARAMS,
        "\"%s\" is no address; write " SINEW_LOCAL_FORM ", tcp:HOST:PORT or ws:HOST:PORT", text);
}

void sinew_address_format(const sinew_address *address, char text[SINEW_ADDRESS_TEXT_SIZE]) {
    const char *scheme = schemes[address->kind];
    const char *host = address->host;
    if (address->kind == SINEW_ADDRESS_LOCAL)
        (void)snprintf(text, SINEW_ADDRESS_TEXT_SIZE, "%s%s", scheme, address->path);
    else if (strchr(host, ':'))
        (void)snprintf(text, SINEW_ADDRESS_TEXT_SIZE, "%s[%s]:%u", scheme, host, address->port);
    else
        (void)snprintf(text, SINEW_ADDRESS_TEXT_SIZE, "%s%s:%u", scheme, host, address->port);
}

#ifdef _WIN32
bool sinew_address_default(sinew_address *address, sinew_error *error) {
    char user[SINEW_SID_TEXT_SIZE];
    if (!sinew_user_sid(user)) return sinew_fail(error, SINEW_IO, "cannot tell who the user is");
    return set_path(address, "sinew-", user, error);
}
#else
bool sinew_address_default(sinew_address *address, sinew_error *error) {
    const char *runtime = getenv("XDG_RUNTIME_DIR");
    if (runtime && runtime[0] == '/') return set_path(address, runtime, "/sinew.sock", error);
    char folder[32];
    (void)snprintf(folder, sizeof folder, "/tmp/sinew-%u", (unsigned)geteuid());
    struct stat status;
    if (lstat(folder, &status) == 0 &&
        (!S_ISDIR(status.st_mode) || status.st_uid != geteuid() || (status.st_mode & 077) != 0))
        return sinew_fail(error, SINEW_IO,
                          "%s is not a private folder of this user; remove it, or give an address",
                          folder);
    return set_path(address, folder, "/sinew.sock", error);
}
#endif
