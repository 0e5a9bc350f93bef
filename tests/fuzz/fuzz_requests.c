// A whole session with a real daemon: requests are decoded, rigs compiled and stepped. Bytes that
// start like HTTP go to a WebSocket.
#include "protocol/message.h"
#include "tests/server/embedded.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static void check_transforms(const sinew_value *result) {
    sinew_bytes transforms = {0};
    sinew_as_bytes(sinew_get(result, "transforms"), &transforms);
    for (size_t at = 0; at < transforms.size; at += sizeof(float)) {
        float number;
        memcpy(&number, transforms.data + at, sizeof number);
        if (!isfinite(number)) abort();
    }
}

static void check_reply(const sinew_message *reply) {
    sinew_error error;
    sinew_bytes text;
    if (!sinew_message_succeeded(reply, &error) &&
        (error.code == SINEW_INTERNAL ||
         !sinew_as_bytes(sinew_get(reply->error, "message"), &text) || !sinew_is_utf8(text)))
        abort();
    const sinew_value *rigs = sinew_get(reply->body, "rigs");
    check_transforms(reply->body);
    for (uint32_t i = 0; i < sinew_count(rigs); i++) check_transforms(sinew_item(rigs, i));
}

// The last may be cut short, by a connection that was closed for bad bytes.
static void check_replies(const char *replies, size_t size) {
    sinew_scanner scanner;
    for (size_t at = 0; at < size; at += scanner.size) {
        sinew_scanner_start(&scanner, SIZE_MAX, SINEW_DEFAULT_DEPTH);
        sinew_scan_status status = sinew_scan(&scanner, replies + at, size - at, NULL);
        if (status == SINEW_SCAN_MORE) return;
        sinew_message reply;
        if (status == SINEW_SCAN_BAD ||
            !sinew_message_unpack(&reply, replies + at, scanner.size, scanner.items, NULL))
            abort();
        check_reply(&reply);
        sinew_message_release(&reply);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    static server *daemon;
    static char replies[1 << 20];
    if (!daemon) daemon = embedded_start();
    bool is_http = size > 0 && bytes[0] == 'G';
    size_t received = embedded_talk(daemon, is_http ? SINEW_ADDRESS_WS : SINEW_ADDRESS_LOCAL, bytes,
                                    size, replies, sizeof replies);
    if (!is_http) check_replies(replies, received);
    if (daemon->figures.rigs + daemon->figures.worlds + daemon->figures.subscriptions +
            daemon->figures.queued >
        0)
        abort();
    return 0;
}
