#include "events.h"

#include "transport.h"

#include <stdlib.h>

static size_t event_count(const sinew_client *client) {
    return sinew_queue_size(&client->events) / sizeof(sinew_queued_event);
}

static void discard(sinew_queued_event queued) {
    if (queued.settle) queued.settle(&queued, false);
    sinew_reply_destroy(queued.event.reply);
    free(queued.memory);
}

bool sinew_events_push(sinew_client *client, const sinew_queued_event *queued) {
    if (!sinew_queue_push(&client->events, queued, sizeof *queued)) {
        sinew_client_lose(client, "the client ran out of memory", NULL);
        discard(*queued);
        return false;
    }
    client->event_bytes += queued->bytes;
    return true;
}

void sinew_events_push_error(sinew_client *client, sinew_queued_event queued,
                             const sinew_error *error) {
    static const sinew_error no_memory = {SINEW_LIMIT_EXCEEDED, "the client ran out of memory"};
    sinew_error *copy = queued.memory = malloc(sizeof *copy);
    if (copy) *copy = *error;
    queued.event.error = copy ? copy : &no_memory;
    sinew_events_push(client, &queued);
}

void sinew_events_drop(sinew_client *client, const sinew_subscription *subscription) {
    size_t count = event_count(client), kept = 0;
    if (count == 0) return;
    sinew_queued_event *events = sinew_queue_at(&client->events, 0);
    for (size_t i = 0; i < count; i++) {
        if (subscription && events[i].event.subscription != subscription) {
            events[kept++] = events[i];
            continue;
        }
        client->event_bytes -= events[i].bytes;
        discard(events[i]);
    }
    client->events.end = client->events.start + kept * sizeof *events;
}

bool sinew_events_take(sinew_client *client, sinew_event *event) {
    free(client->polled);
    sinew_reply_destroy(client->polled_reply);
    client->polled = client->polled_reply = NULL;
    if (event_count(client) == 0) return false;
    sinew_queued_event queued = *(sinew_queued_event *)sinew_queue_at(&client->events, 0);
    sinew_queue_drop(&client->events, sizeof queued);
    client->event_bytes -= queued.bytes;
    bool fits = !queued.settle || queued.settle(&queued, true);
    client->polled = queued.memory;
    client->polled_reply = queued.event.reply;
    if (!fits) return sinew_client_distrust(client, "an event of the wrong size", NULL);
    *event = queued.event;
    return true;
}
