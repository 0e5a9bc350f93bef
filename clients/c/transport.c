#include "transport.h"

#include <math.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

enum { READ_BYTES = 256 << 10, LONGEST_WAIT_SECONDS = 1 };

static atomic_bool stops_waiting;

void sinew_client_stop_waiting(void) { atomic_store(&stops_waiting, true); }

void sinew_client_lose(sinew_client *client, const char *cause, const char *detail) {
    if (client->failure.code != SINEW_OK) return;
    sinew_fail(&client->failure, SINEW_IO, "%s%s%s", cause, detail ? ": " : "",
               detail ? detail : "");
    if (client->link) sinew_link_shut_down(client->link);
    sinew_queue_release(&client->unsent);
}

bool sinew_client_alive(const sinew_client *client, sinew_error *error) {
    if (error && client->failure.code != SINEW_OK) *error = client->failure;
    return client->failure.code == SINEW_OK;
}

// A dialled socket tells only when it is used that it could not connect.
static void lose_link(sinew_client *client, const char *what, const char *cause) {
    char dialled[32 + SINEW_ADDRESS_TEXT_SIZE];
    snprintf(dialled, sizeof dialled, "cannot connect to %s", client->address);
    bool is_dialling = client->phase == SINEW_PHASE_GREETING && client->options.address;
    sinew_client_lose(client, is_dialling ? dialled : what, cause);
}

// Returns how many of the bytes need not be kept.
static size_t send_some(sinew_client *client, const char *bytes, size_t size) {
    const char *cause;
    ptrdiff_t sent = sinew_link_send(client->link, bytes, size, &cause);
    if (sent >= 0) return (size_t)sent;
    // A daemon that hangs up may have said why, so it is left to reading to find the end.
    if (sent == SINEW_LINK_FAILED) lose_link(client, "cannot write to the daemon", cause);
    return size;
}

static bool flush(sinew_client *client) {
    size_t size = sinew_queue_size(&client->unsent);
    size_t sent = size > 0 ? send_some(client, sinew_queue_at(&client->unsent, 0), size) : 0;
    if (sinew_client_alive(client, NULL)) sinew_queue_drop(&client->unsent, sent);
    return sent > 0;
}

void sinew_client_send(sinew_client *client, const char *bytes, size_t size) {
    if (flush(client)) client->last_heard = sinew_client_clock();
    bool direct = size > 0 && sinew_queue_size(&client->unsent) == 0;
    size_t sent = direct ? send_some(client, bytes, size) : 0;
    if (!sinew_queue_push(&client->unsent, bytes + sent, size - sent))
        sinew_client_lose(client, "the client ran out of memory", NULL);
}

bool sinew_client_distrust(sinew_client *client, const char *what, sinew_error *error) {
    sinew_client_lose(client, "the daemon sent a malformed message", what);
    return sinew_client_alive(client, error);
}

static void take_message(sinew_client *client, const void *bytes, sinew_message_taker *take) {
    sinew_message message;
    sinew_error error;
    if (!sinew_message_unpack(&message, bytes, client->scanner.size, client->scanner.items, &error))
        sinew_client_lose(client, "cannot read the daemon's message", error.message);
    else
        take(client, &message);
    sinew_message_release(&message);
}

static void take_messages(sinew_client *client, sinew_message_taker *take) {
    sinew_queue *received = &client->received;
    sinew_scanner *scanner = &client->scanner;
    while (sinew_client_alive(client, NULL) && sinew_queue_size(received) > scanner->size) {
        sinew_error error;
        sinew_scan_status status = sinew_scan(scanner, sinew_queue_at(received, scanner->size),
                                              sinew_queue_size(received) - scanner->size, &error);
        if (status == SINEW_SCAN_BAD)
            sinew_client_lose(client, "the other end is no sinewd", error.message);
        if (status != SINEW_SCAN_WHOLE) return;
        take_message(client, sinew_queue_at(received, 0), take);
        sinew_queue_drop(received, scanner->size);
        sinew_scanner_start(scanner, scanner->max_size, scanner->max_depth);
    }
}

static bool receive(sinew_client *client, sinew_message_taker *take) {
    sinew_queue *received = &client->received;
    if (!sinew_queue_reserve(received, READ_BYTES)) {
        sinew_client_lose(client, "the client ran out of memory", NULL);
        return false;
    }
    const char *cause;
    ptrdiff_t size =
        sinew_link_receive(client->link, received->data + received->end, READ_BYTES, &cause);
    if (size > 0) {
        received->end += (size_t)size;
        take_messages(client, take);
    } else if (size == SINEW_LINK_CLOSED) {
        sinew_client_lose(client, "the daemon closed the connection", NULL);
    } else if (size == SINEW_LINK_FAILED) {
        lose_link(client, "cannot read from the daemon", cause);
    }
    return size > 0;
}

static double patience(const sinew_client *client) {
    return atomic_load(&stops_waiting) ? LONGEST_WAIT_SECONDS : client->options.timeout;
}

static double seconds_until_timeout(const sinew_client *client) {
    if (patience(client) <= 0 || sinew_queue_size(&client->pending) == 0) return INFINITY;
    return client->last_heard + patience(client) - sinew_client_clock();
}

static void wait_for_socket(const sinew_client *client, double seconds) {
    seconds = fmin(fmin(seconds, seconds_until_timeout(client)), LONGEST_WAIT_SECONDS);
    if (seconds <= 0) return;
    sinew_link_wait(client->link, seconds, sinew_queue_size(&client->unsent) > 0);
}

// Reading while writing is what keeps a large batch from deadlocking: the daemon stops reading
// from a client that does not take its replies.
bool sinew_client_exchange(sinew_client *client, double seconds, sinew_message_taker *take) {
    if (!sinew_client_alive(client, NULL)) return false;
    wait_for_socket(client, seconds);
    bool moved = flush(client);
    moved |= receive(client, take);
    if (moved) {
        client->last_heard = sinew_client_clock();
    } else if (seconds_until_timeout(client) <= 0) {
        char cause[64];
        snprintf(cause, sizeof cause, "the daemon gave no answer for %g seconds", patience(client));
        sinew_client_lose(client, cause, NULL);
    }
    return moved;
}

int sinew_client_descriptor(const sinew_client *client) {
    return client->link ? sinew_link_descriptor(client->link) : -1;
}

size_t sinew_client_unsent(const sinew_client *client) { return sinew_queue_size(&client->unsent); }
