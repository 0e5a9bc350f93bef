#include "server/net/handshake.h"

#include <nettle/base64.h>
#include <nettle/sha1.h>
#include <string.h>
#include <strings.h>
#include <uv.h>

enum { HOST, ORIGIN, UPGRADE, KEY, VERSION, HEADER_COUNT };
enum { KEY_LENGTH = 24 };

static const char *const header_names[HEADER_COUNT] = {
    "Host", "Origin", "Upgrade", "Sec-WebSocket-Key", "Sec-WebSocket-Version"};

// Returns the text before `separator`. `*rest` becomes what follows, or NULL.
static char *cut_at(char **rest, char separator) {
    char *start = *rest;
    if (start && (*rest = strchr(start, separator))) *(*rest)++ = '\0';
    return start;
}

static char *trimmed(char *text) {
    text += strspn(text, " \t");
    for (size_t end = strlen(text); end > 0 && strchr(" \t\r", text[end - 1]);) text[--end] = '\0';
    return text;
}

// False if the request is no GET, or if it repeats a header that matters.
static bool read_headers(char *request, const char *values[HEADER_COUNT]) {
    if (strncmp(cut_at(&request, '\n'), "GET ", 4) != 0) return false;
    for (char *line; (line = cut_at(&request, '\n'));) {
        const char *name = cut_at(&line, ':');
        for (size_t i = 0; line && i < HEADER_COUNT; i++) {
            if (strcasecmp(name, header_names[i]) != 0) continue;
            if (values[i]) return false;
            values[i] = trimmed(line);
        }
    }
    return true;
}

static bool is_upgrade(const char *const values[HEADER_COUNT]) {
    return values[HOST] && values[UPGRADE] && strcasecmp(values[UPGRADE], "websocket") == 0 &&
           values[KEY] && strlen(values[KEY]) == KEY_LENGTH && values[VERSION] &&
           strcmp(values[VERSION], "13") == 0;
}

// Any other name could be a hostile site's, made to resolve to this machine. The port is free,
// since a tunnel changes it.
static bool names_loopback(const char *host) {
    size_t length = host[0] == '[' ? strcspn(host, "]") + 1 : strcspn(host, ":");
    char name[32];
    snprintf(name, sizeof name, "%.*s", (int)length, host);
    const char *port = host + strlen(name);
    if (port[0] && (port[0] != ':' || port[1 + strspn(port + 1, "0123456789")])) return false;
    uint8_t address[4];
    if (uv_inet_pton(AF_INET, name, address) == 0) return address[0] == 127;
    return strcasecmp(name, "localhost") == 0 || strcmp(name, "[::1]") == 0;
}

static bool is_allowed_origin(const char *origin, const char *host, const options *flags) {
    size_t length = strlen(origin);
    for (size_t i = 0; i < flags->origin_count; i++) {
        const char *allowed = flags->origins[i];
        if (strncasecmp(allowed, origin, length) != 0) continue;
        if (allowed[length] == '\0' || strcmp(allowed + length, "/") == 0) return true;
    }
    // Some libraries send the daemon's own address, where no page can come from.
    return strncasecmp(origin, "http://", 7) == 0 && strcasecmp(origin + 7, host) == 0;
}

static void write_acceptance(const char *key, char response[HANDSHAKE_RESPONSE_SIZE]) {
    static const char guid[] = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11";
    uint8_t digest[SHA1_DIGEST_SIZE];
    struct sha1_ctx hash;
    sha1_init(&hash);
    sha1_update(&hash, strlen(key), (const uint8_t *)key);
    sha1_update(&hash, strlen(guid), (const uint8_t *)guid);
    sha1_digest(&hash, sizeof digest, digest);
    char proof[BASE64_ENCODE_RAW_LENGTH(SHA1_DIGEST_SIZE) + 1] = "";
    base64_encode_raw(proof, sizeof digest, digest);
    snprintf(response, HANDSHAKE_RESPONSE_SIZE,
             "HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
             "Sec-WebSocket-Accept: %s\r\n\r\n",
             proof);
}

static void write_refusal(const char *status, const char *body,
                          char response[HANDSHAKE_RESPONSE_SIZE]) {
    snprintf(response, HANDSHAKE_RESPONSE_SIZE,
             "HTTP/1.1 %s\r\nConnection: close\r\nSec-WebSocket-Version: 13\r\n"
             "Content-Type: text/plain\r\nContent-Length: %zu\r\n\r\n%s",
             status, strlen(body), body);
}

bool handshake_refuse_size(char response[HANDSHAKE_RESPONSE_SIZE], sinew_error *error) {
    write_refusal("431 Request Header Fields Too Large", "The headers are too long.\n", response);
    return sinew_fail(error, SINEW_LIMIT_EXCEEDED, "a WebSocket handshake is too long");
}

bool handshake_answer(char *request, const options *flags, bool is_loopback,
                      char response[HANDSHAKE_RESPONSE_SIZE], sinew_error *error) {
    const char *values[HEADER_COUNT] = {0};
    if (!read_headers(request, values) || !is_upgrade(values)) {
        write_refusal("400 Bad Request", "sinewd speaks only WebSocket here.\n", response);
        return sinew_fail(error, SINEW_INVALID_PARAMS, "the bytes are no WebSocket handshake");
    }
    if (is_loopback && !names_loopback(values[HOST])) {
        write_refusal("403 Forbidden", "The Host header must name loopback.\n", response);
        return sinew_fail(error, SINEW_UNAUTHORIZED, "the host \"%s\" is not loopback",
                          values[HOST]);
    }
    if (values[ORIGIN] && !is_allowed_origin(values[ORIGIN], values[HOST], flags)) {
        write_refusal("403 Forbidden", "This origin needs sinewd --allow-origin.\n", response);
        return sinew_fail(error, SINEW_UNAUTHORIZED, "the origin \"%s\" needs --allow-origin",
                          values[ORIGIN]);
    }
    write_acceptance(values[KEY], response);
    return true;
}
