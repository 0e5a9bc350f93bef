#include "state.h"

#include <math.h>
#include <stdlib.h>

static size_t event_count(const sinew_client *client) {
    return sinew_queue_size(&client->events) / sizeof(sinew_queued_event);
}

bool sinew_events_push(sinew_client *client, const sinew_queued_event *queued) {
    if (!sinew_queue_push(&client->events, queued, sizeof *queued)) {
        free(queued->memory);
        sinew_client_lose(client, "the client ran out of memory", NULL);
        return false;
    }
    client->event_bytes += queued->bytes;
    return true;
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
        free(events[i].memory);
    }
    client->events.end = client->events.start + kept * sizeof *events;
}

static bool deliver(sinew_client *client, sinew_event *event, sinew_error *error) {
    sinew_queued_event queued = *(sinew_queued_event *)sinew_queue_at(&client->events, 0);
    sinew_queue_drop(&client->events, sizeof queued);
    client->event_bytes -= queued.bytes;
    bool fits = !queued.event.subscription || sinew_feed_deliver(&queued);
    client->polled = queued.memory;
    if (!fits) return sinew_client_distrust(client, "a notification of the wrong size", error);
    *event = queued.event;
    return true;
}

bool sinew_client_poll(sinew_client *client, double seconds, sinew_event *event,
                       sinew_error *error) {
    *event = (sinew_event){.kind = SINEW_EVENT_NONE};
    free(client->polled);
    client->polled = NULL;
    if (event_count(client) > 0) sinew_client_send(client, "", 0);

    double deadline = seconds < 0 ? INFINITY : sinew_client_clock() + seconds;
    while (event_count(client) == 0) {
        if (!sinew_client_alive(client, error)) return false;
        double left = deadline - sinew_client_clock();
        if (!sinew_client_pump(client, left > 0 ? left : 0) && !(left > 0))
            return sinew_client_alive(client, error);
    }
    return deliver(client, event, error);
}
