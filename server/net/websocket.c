// The server's side of RFC 6455, for binary messages. Frames are unmasked in place as their bytes
// arrive, so none is ever held whole.
#include "server/net/websocket.h"

#include "server/net/handshake.h"
#include "solver/base/minmax.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MAX_KEPT_HANDSHAKE = 8 << 10, MAX_COOKIE_BYTES = 1 << 20 };

// The first two bytes of a frame.
enum { FINAL_FRAME = 0x80, RESERVED_BITS = 0x70, OPCODE_BITS = 0x0f, CONTROL_BIT = 0x08 };
enum { MASKED = 0x80, LENGTH_BITS = 0x7f, LENGTH_IN_2_BYTES = 126, LENGTH_IN_8_BYTES = 127 };

enum { CONTINUATION = 0, TEXT = 1, BINARY = 2, CLOSE = 8, PING = 9, PONG = 10 };
enum { NORMAL_CLOSURE = 1000, GOING_AWAY = 1001, PROTOCOL_ERROR = 1002, UNSUPPORTED_DATA = 1003 };
enum { MASK_BYTES = 4, MAX_HEADER = 2 + 8 + MASK_BYTES, MAX_CONTROL_PAYLOAD = 125 };

struct websocket {
    const options *flags;
    bool is_loopback;
    outbox *answers;
    budget *account;
    bool is_upgraded, has_sent_close;

    // During websocket_unwrap. The payload is written behind what is read.
    const char *unread, *end;
    char *payload;

    uint8_t header[MAX_HEADER];
    size_t header_size;
    uint64_t length, position; // of the frame's payload
    bool is_in_message;        // its next frame must be a continuation
    char control[MAX_CONTROL_PAYLOAD];

    size_t request_size, line_start, cookie_bytes;
    bool is_in_cookie;
    char request[MAX_KEPT_HANDSHAKE + 1];
};

websocket *websocket_create(const options *flags, bool is_loopback, outbox *answers,
                            budget *account) {
    websocket *socket = malloc(sizeof *socket);
    if (!socket) return NULL;
    *socket = (websocket){
        .flags = flags, .is_loopback = is_loopback, .answers = answers, .account = account};
    budget_force(account, sizeof *socket);
    return socket;
}

void websocket_destroy(websocket *socket) {
    if (!socket) return;
    budget_release(socket->account, sizeof *socket);
    free(socket);
}

bool websocket_is_open(const websocket *socket) {
    return socket->is_upgraded && !socket->has_sent_close;
}

static bool answer(websocket *socket, const void *bytes, size_t size) {
    sinew_writer writer = {0};
    sinew_writer_reserve(&writer, size);
    sinew_pack_raw(&writer, bytes, size);
    block *body = block_adopt(socket->account, &writer);
    packet *message = packet_create(body);
    block_release(body);
    if (message) outbox_add(socket->answers, message);
    return message != NULL;
}

// The handshake

// Whether the request has ended, or can no longer become a good one.
static bool is_request_over(const websocket *socket) {
    size_t size = socket->request_size;
    if (size <= 4) return memcmp(socket->request, "GET ", size) != 0;
    return memcmp(socket->request + size - 4, "\r\n\r\n", 4) == 0;
}

// A browser sends every cookie of the host, whatever the port. They are of no use here.
static bool keep_request_byte(websocket *socket, char byte) {
    static const char cookie[] = "Cookie:";
    if (socket->is_in_cookie) {
        socket->is_in_cookie = byte != '\n';
        return ++socket->cookie_bytes <= MAX_COOKIE_BYTES;
    }
    if (socket->request_size == MAX_KEPT_HANDSHAKE) return false;
    socket->request[socket->request_size++] = byte;
    if (byte == '\n') socket->line_start = socket->request_size;
    socket->is_in_cookie =
        socket->request_size - socket->line_start == strlen(cookie) &&
        strncasecmp(socket->request + socket->line_start, cookie, strlen(cookie)) == 0;
    if (socket->is_in_cookie) socket->request_size = socket->line_start;
    return true;
}

static bool read_handshake(websocket *socket, sinew_error *error) {
    bool fits = true;
    while (fits && !is_request_over(socket)) {
        if (socket->unread == socket->end) return true;
        fits = keep_request_byte(socket, *socket->unread++);
    }
    socket->request[socket->request_size] = '\0';
    char response[HANDSHAKE_RESPONSE_SIZE];
    bool is_accepted = fits ? handshake_answer(socket->request, socket->flags, socket->is_loopback,
                                               response, error)
                            : handshake_refuse_size(response, error);
    if (!answer(socket, response, strlen(response))) return out_of_memory(error);
    socket->is_upgraded = is_accepted;
    return is_accepted;
}

// Frames

static bool send_control(websocket *socket, int opcode, const void *payload, size_t size) {
    uint8_t frame[2 + MAX_CONTROL_PAYLOAD] = {(uint8_t)(FINAL_FRAME | opcode), (uint8_t)size};
    memcpy(frame + 2, payload, size);
    return socket->has_sent_close || answer(socket, frame, 2 + size);
}

static void send_close(websocket *socket, int code) {
    send_control(socket, CLOSE, (uint8_t[]){(uint8_t)(code >> 8), (uint8_t)code}, 2);
    socket->has_sent_close = true;
}

static bool refuse_frame(websocket *socket, int code, sinew_error *error) {
    send_close(socket, code);
    return sinew_fail(error, SINEW_INVALID_PARAMS, "a WebSocket frame is %s",
                      code == UNSUPPORTED_DATA ? "text, not binary" : "malformed");
}

static size_t length_bytes_in(const uint8_t *header) {
    int marker = header[1] & LENGTH_BITS;
    return marker == LENGTH_IN_8_BYTES ? 8 : marker == LENGTH_IN_2_BYTES ? 2 : 0;
}

static bool has_header(const websocket *socket) {
    return socket->header_size == 2 + length_bytes_in(socket->header) + MASK_BYTES;
}

static bool check_frame_start(websocket *socket, sinew_error *error) {
    const uint8_t *header = socket->header;
    int opcode = header[0] & OPCODE_BITS;
    if (header[0] & RESERVED_BITS || !(header[1] & MASKED))
        return refuse_frame(socket, PROTOCOL_ERROR, error);
    if (opcode == TEXT) return refuse_frame(socket, UNSUPPORTED_DATA, error);
    bool is_good = opcode & CONTROL_BIT
                       ? opcode <= PONG && header[0] & FINAL_FRAME && length_bytes_in(header) == 0
                       : opcode == (socket->is_in_message ? CONTINUATION : BINARY);
    if (!(opcode & CONTROL_BIT)) socket->is_in_message = !(header[0] & FINAL_FRAME);
    return is_good || refuse_frame(socket, PROTOCOL_ERROR, error);
}

static bool read_header_byte(websocket *socket, sinew_error *error) {
    socket->header[socket->header_size++] = (uint8_t)*socket->unread++;
    if (socket->header_size == 2) return check_frame_start(socket, error);
    if (!has_header(socket)) return true;
    size_t count = length_bytes_in(socket->header);
    socket->position = 0;
    socket->length = count ? 0 : socket->header[1] & LENGTH_BITS;
    for (size_t i = 0; i < count; i++) socket->length = socket->length << 8 | socket->header[2 + i];
    return socket->length <= INT64_MAX || refuse_frame(socket, PROTOCOL_ERROR, error);
}

// Returns how many bytes it wrote. `out` may overlap the input, if it starts no later.
static size_t unmask(websocket *socket, char *out) {
    size_t size =
        (size_t)MIN(socket->length - socket->position, (uint64_t)(socket->end - socket->unread));
    const uint8_t *key = socket->header + socket->header_size - MASK_BYTES;
    uint8_t mask[sizeof(uint64_t)];
    for (size_t i = 0; i < sizeof mask; i++) mask[i] = key[(socket->position + i) % MASK_BYTES];
    uint64_t word, wide_mask;
    memcpy(&wide_mask, mask, sizeof mask);
    size_t done = 0;
    for (; done + sizeof word <= size; done += sizeof word) {
        memcpy(&word, socket->unread + done, sizeof word);
        word ^= wide_mask;
        memcpy(out + done, &word, sizeof word);
    }
    for (; done < size; done++) out[done] = (char)(socket->unread[done] ^ mask[done % MASK_BYTES]);
    socket->unread += size;
    socket->position += size;
    return size;
}

static bool end_frame(websocket *socket, sinew_error *error) {
    socket->header_size = 0;
    switch (socket->header[0] & OPCODE_BITS) {
    case PING:
        return send_control(socket, PONG, socket->control, (size_t)socket->length) ||
               out_of_memory(error);
    case CLOSE:
        send_close(socket, socket->length == 1 ? PROTOCOL_ERROR : NORMAL_CLOSURE);
        return false;
    default: return true;
    }
}

static bool read_frames(websocket *socket, sinew_error *error) {
    while (socket->unread < socket->end) {
        if (!has_header(socket)) {
            if (!read_header_byte(socket, error)) return false;
        } else if (socket->header[0] & CONTROL_BIT) {
            unmask(socket, socket->control + socket->position);
        } else {
            socket->payload += unmask(socket, socket->payload);
        }
        if (has_header(socket) && socket->position == socket->length && !end_frame(socket, error))
            return false;
    }
    return true;
}

bool websocket_unwrap(websocket *socket, char *bytes, size_t *size, sinew_error *error) {
    socket->unread = socket->payload = bytes;
    socket->end = bytes + *size;
    bool goes_on = socket->is_upgraded || read_handshake(socket, error);
    if (goes_on && socket->is_upgraded) goes_on = read_frames(socket, error);
    *size = (size_t)(socket->payload - bytes);
    return goes_on;
}

void websocket_wrap(packet *message) {
    uint64_t size = message->body->size;
    unsigned length_bytes = size < LENGTH_IN_2_BYTES ? 0 : size <= UINT16_MAX ? 2 : 8;
    uint8_t marker = length_bytes == 2 ? LENGTH_IN_2_BYTES : LENGTH_IN_8_BYTES;
    message->header[0] = FINAL_FRAME | BINARY;
    message->header[1] = length_bytes == 0 ? (uint8_t)size : marker;
    for (unsigned i = 0; i < length_bytes; i++)
        message->header[2 + i] = (uint8_t)(size >> 8 * (length_bytes - 1 - i));
    message->header_size = (uint8_t)(2 + length_bytes);
}

void websocket_close(websocket *socket) {
    if (websocket_is_open(socket)) send_close(socket, GOING_AWAY);
}
