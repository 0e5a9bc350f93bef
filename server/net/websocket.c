#include "server/net/websocket.h"

#include "server/net/handshake.h"

#include <stdlib.h>
#include <string.h>
#include <wslay/wslay.h>

enum { MAX_HANDSHAKE = 8192, WSLAY_CONTEXT_BYTES = 8192 };
enum { FINAL_FRAME = 0x80, LENGTH_IN_2_BYTES = 126, LENGTH_IN_8_BYTES = 127 };

struct websocket {
    const options *flags;
    bool is_loopback;
    outbox *answers;
    budget *account;
    wslay_event_context_ptr frames; // NULL until the handshake is done

    // During websocket_unwrap. wslay copies what it reads, so the payload can overwrite it.
    const char *unread, *end;
    char *payload;
    bool in_binary_frame, saw_text;

    size_t request_size;
    char request[MAX_HANDSHAKE + 1];
};

websocket *websocket_create(const options *flags, bool is_loopback, outbox *answers,
                            budget *account) {
    websocket *socket = malloc(sizeof *socket);
    if (!socket) return NULL;
    *socket = (websocket){
        .flags = flags, .is_loopback = is_loopback, .answers = answers, .account = account};
    budget_force(account, sizeof *socket + WSLAY_CONTEXT_BYTES);
    return socket;
}

void websocket_destroy(websocket *socket) {
    if (!socket) return;
    if (socket->frames) wslay_event_context_free(socket->frames);
    budget_release(socket->account, sizeof *socket + WSLAY_CONTEXT_BYTES);
    free(socket);
}

bool websocket_is_open(const websocket *socket) {
    return socket->frames && !wslay_event_get_close_sent(socket->frames);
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

static ssize_t on_read(wslay_event_context_ptr frames, uint8_t *out, size_t capacity, int flags,
                       void *context) {
    (void)flags;
    websocket *socket = context;
    size_t size = (size_t)(socket->end - socket->unread);
    if (size == 0) {
        wslay_event_set_error(frames, WSLAY_ERR_WOULDBLOCK);
        return -1;
    }
    if (size > capacity) size = capacity;
    memcpy(out, socket->unread, size);
    socket->unread += size;
    return (ssize_t)size;
}

static ssize_t on_write(wslay_event_context_ptr frames, const uint8_t *bytes, size_t size,
                        int flags, void *context) {
    (void)flags;
    if (answer(context, bytes, size)) return (ssize_t)size;
    wslay_event_set_error(frames, WSLAY_ERR_CALLBACK_FAILURE);
    return -1;
}

static void on_frame_start(wslay_event_context_ptr frames,
                           const struct wslay_event_on_frame_recv_start_arg *frame, void *context) {
    websocket *socket = context;
    if (frame->opcode == WSLAY_TEXT_FRAME) {
        socket->saw_text = true;
        wslay_event_queue_close(frames, WSLAY_CODE_UNSUPPORTED_DATA, NULL, 0);
        wslay_event_shutdown_read(frames);
    }
    socket->in_binary_frame = !socket->saw_text && !wslay_is_ctrl_frame(frame->opcode);
}

static void on_frame_chunk(wslay_event_context_ptr frames,
                           const struct wslay_event_on_frame_recv_chunk_arg *chunk, void *context) {
    (void)frames;
    websocket *socket = context;
    if (!socket->in_binary_frame || chunk->data_length == 0) return;
    memcpy(socket->payload, chunk->data, chunk->data_length);
    socket->payload += chunk->data_length;
}

static bool start_frames(websocket *socket, sinew_error *error) {
    static const struct wslay_event_callbacks callbacks = {
        .recv_callback = on_read,
        .send_callback = on_write,
        .on_frame_recv_start_callback = on_frame_start,
        .on_frame_recv_chunk_callback = on_frame_chunk,
    };
    if (wslay_event_context_server_init(&socket->frames, &callbacks, socket) != 0) {
        socket->frames = NULL;
        return out_of_memory(error);
    }
    wslay_event_config_set_no_buffering(socket->frames, 1);
    wslay_event_config_set_max_recv_msg_length(socket->frames, UINT64_MAX);
    return true;
}

// Whether the request has ended, or can no longer become a good one.
static bool is_request_over(const websocket *socket) {
    size_t size = socket->request_size;
    if (size <= 4) return memcmp(socket->request, "GET ", size) != 0;
    return memcmp(socket->request + size - 4, "\r\n\r\n", 4) == 0;
}

static bool read_handshake(websocket *socket, sinew_error *error) {
    while (!is_request_over(socket)) {
        if (socket->unread == socket->end) return true;
        if (socket->request_size == MAX_HANDSHAKE)
            return sinew_fail(error, SINEW_LIMIT_EXCEEDED, "a handshake is longer than %d bytes",
                              MAX_HANDSHAKE);
        socket->request[socket->request_size++] = *socket->unread++;
    }
    char response[HANDSHAKE_RESPONSE_SIZE];
    bool is_accepted =
        handshake_answer(socket->request, socket->flags, socket->is_loopback, response, error);
    if (!answer(socket, response, strlen(response))) return out_of_memory(error);
    return is_accepted && start_frames(socket, error);
}

static bool read_frames(websocket *socket, sinew_error *error) {
    bool failed = wslay_event_recv(socket->frames) != 0 || wslay_event_send(socket->frames) != 0;
    if (socket->saw_text)
        return sinew_fail(error, SINEW_INVALID_PARAMS, "a WebSocket frame is text, not binary");
    if (wslay_event_get_close_received(socket->frames)) return false;
    if (failed || !wslay_event_get_read_enabled(socket->frames))
        return sinew_fail(error, SINEW_INVALID_PARAMS, "a WebSocket frame is malformed");
    return true;
}

bool websocket_unwrap(websocket *socket, char *bytes, size_t *size, sinew_error *error) {
    socket->unread = socket->payload = bytes;
    socket->end = bytes + *size;
    bool goes_on = socket->frames || read_handshake(socket, error);
    if (goes_on && socket->frames) goes_on = read_frames(socket, error);
    *size = (size_t)(socket->payload - bytes);
    return goes_on;
}

// wslay's queue would copy each message; a header is all that a server's frame needs.
void websocket_wrap(packet *message) {
    uint64_t size = message->body->size;
    unsigned length_bytes = size < LENGTH_IN_2_BYTES ? 0 : size <= UINT16_MAX ? 2 : 8;
    uint8_t marker = length_bytes == 2 ? LENGTH_IN_2_BYTES : LENGTH_IN_8_BYTES;
    message->header[0] = FINAL_FRAME | WSLAY_BINARY_FRAME;
    message->header[1] = length_bytes == 0 ? (uint8_t)size : marker;
    for (unsigned i = 0; i < length_bytes; i++)
        message->header[2 + i] = (uint8_t)(size >> 8 * (length_bytes - 1 - i));
    message->header_size = (uint8_t)(2 + length_bytes);
}

void websocket_close(websocket *socket) {
    if (!websocket_is_open(socket)) return;
    wslay_event_queue_close(socket->frames, WSLAY_CODE_GOING_AWAY, NULL, 0);
    wslay_event_send(socket->frames);
}
