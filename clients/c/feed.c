#include "feed.h"

#include "events.h"
#include "protocol/physics.h"
#include "reply.h"
#include "transport.h"

#include <stdlib.h>
#include <string.h>

// Past this, a caller that does not poll skips to each rig's newest frame, as in the daemon.
enum { MOST_QUEUED_BYTES = 32 << 20 };

static sinew_feed *find_open_feed(const sinew_client *client, sinew_bytes name) {
    for (sinew_feed *feed = LIST_FIRST(&client->feeds); feed; feed = LIST_NEXT(feed, link))
        if (!feed->closed && strlen(feed->view.name) == name.size &&
            memcmp(feed->view.name, name.data, name.size) == 0)
            return feed;
    return NULL;
}

void sinew_feed_release(sinew_feed *feed) {
    if (--feed->holds > 0) return;
    LIST_REMOVE(feed, link);
    sinew_arena_release(&feed->memory);
    free(feed->outputs);
    free((char *)feed->view.name);
    free(feed);
}

static uint32_t *copy_indices(const sinew_value *list, uint32_t bound) {
    uint32_t *indices = calloc((size_t)sinew_count(list) + 1, sizeof *indices);
    if (indices && sinew_reply_indices(list, bound, indices)) return indices;
    free(indices);
    return NULL;
}

bool sinew_feed_start(sinew_feed *feed, const sinew_value *result) {
    sinew_rig_def def = sinew_default_rig();
    def.limits.bones = UINT32_MAX;
    if (!sinew_decode_skeleton(sinew_get(result, "bones"), sinew_get(result, "animated"), &def,
                               &feed->memory, NULL))
        return false;
    const sinew_value *outputs = sinew_get(result, "outputs");
    feed->outputs = copy_indices(outputs, def.bone_count);
    feed->view = (sinew_subscription){.name = feed->view.name,
                                      .bone_count = def.bone_count,
                                      .animated_count = def.animated_count,
                                      .output_count = sinew_count(outputs),
                                      .bones = def.bones,
                                      .animated = def.animated,
                                      .outputs = feed->outputs};
    return feed->outputs != NULL;
}

sinew_feed *sinew_feed_create(sinew_client *client, const char *name, sinew_error *error) {
    if (find_open_feed(client, (sinew_bytes){name, strlen(name)})) {
        sinew_fail(error, SINEW_CONFLICT, "this client subscribes to \"%s\" already", name);
        return NULL;
    }
    sinew_feed *feed = calloc(1, sizeof *feed);
    if (feed) feed->view.name = strdup(name);
    if (!feed || !feed->view.name) {
        free(feed);
        sinew_out_of_memory(error);
        return NULL;
    }
    feed->holds = 1;
    LIST_INSERT_HEAD(&client->feeds, feed, link);
    return feed;
}

static bool deliver_frame(sinew_feed *feed, const sinew_received_frame *received,
                          sinew_event *event) {
    if (feed->newest == received) feed->newest = NULL;
    event->frame = received->number;
    event->transforms = received->transforms;
    event->pose = received->transforms + received->output_count;
    memcpy(event->origin, received->origin, sizeof event->origin);
    return received->output_count == feed->view.output_count &&
           received->pose_count == feed->view.animated_count;
}

static bool deliver_change(sinew_feed *feed, sinew_queued_event *queued) {
    uint32_t *outputs = queued->memory, count = (uint32_t)(queued->bytes / sizeof *outputs);
    for (uint32_t i = 0; i < count; i++)
        if (outputs[i] >= feed->view.bone_count) return false;
    queued->memory = feed->outputs;
    feed->view.outputs = feed->outputs = outputs;
    feed->view.output_count = count;
    return true;
}

static bool deliver(sinew_queued_event *queued, bool is_polled) {
    if (!is_polled) return true;
    sinew_feed *feed = (sinew_feed *)queued->event.subscription;
    if (queued->event.kind == SINEW_EVENT_FRAME)
        return deliver_frame(feed, queued->memory, &queued->event);
    return queued->event.kind != SINEW_EVENT_CHANGED || deliver_change(feed, queued);
}

static bool push(sinew_client *client, sinew_feed *feed, sinew_event_kind kind, void *memory,
                 size_t bytes) {
    feed->newest = NULL;
    sinew_event event = {.kind = kind, .subscription = &feed->view};
    return sinew_events_push(
        client,
        &(sinew_queued_event){.event = event, .memory = memory, .bytes = bytes, .settle = deliver});
}

static sinew_received_frame *room_for_frame(sinew_client *client, sinew_feed *feed, size_t count) {
    if (client->event_bytes > MOST_QUEUED_BYTES && feed->newest &&
        (size_t)feed->newest->output_count + feed->newest->pose_count == count)
        return feed->newest;
    size_t bytes = sizeof(sinew_received_frame) + count * sizeof(sinew_transform);
    sinew_received_frame *received = malloc(bytes);
    if (!received) sinew_client_lose(client, "the client ran out of memory", NULL);
    if (!received || !push(client, feed, SINEW_EVENT_FRAME, received, bytes)) return NULL;
    feed->newest = received;
    return received;
}

static bool take_frame(sinew_client *client, sinew_feed *feed, const sinew_value *params) {
    sinew_bytes transforms, pose;
    int64_t number;
    if (!sinew_as_bytes(sinew_get(params, "transforms"), &transforms) ||
        !sinew_as_bytes(sinew_get(params, "pose"), &pose) ||
        !sinew_as_integer(sinew_get(params, "frame"), &number))
        return false;
    const size_t each = sizeof(sinew_transform);
    uint32_t output_count = transforms.size / each, pose_count = pose.size / each;
    sinew_received_frame *received =
        room_for_frame(client, feed, (size_t)output_count + pose_count);
    if (!received) return false;
    *received = (sinew_received_frame){
        .number = (uint64_t)number, .output_count = output_count, .pose_count = pose_count};
    for (uint32_t axis = 0; axis < 3; axis++)
        sinew_as_number(sinew_item(sinew_get(params, "origin"), axis), &received->origin[axis]);
    if (output_count > 0) memcpy(received->transforms, transforms.data, output_count * each);
    if (pose_count > 0) memcpy(received->transforms + output_count, pose.data, pose_count * each);
    return true;
}

static bool take_change(sinew_client *client, sinew_feed *feed, const sinew_value *params) {
    const sinew_value *list = sinew_get(params, "outputs");
    uint32_t *outputs = copy_indices(list, UINT32_MAX);
    return outputs &&
           push(client, feed, SINEW_EVENT_CHANGED, outputs, sinew_count(list) * sizeof *outputs);
}

static bool is_method(const sinew_message *message, const char *method) {
    return message->method.size == strlen(method) &&
           memcmp(message->method.data, method, message->method.size) == 0;
}

void sinew_take_notification(sinew_client *client, const sinew_message *notification) {
    sinew_bytes name;
    if (!sinew_as_bytes(sinew_get(notification->body, "name"), &name)) return;
    sinew_feed *feed = find_open_feed(client, name);
    if (!feed || !feed->outputs) return;
    bool understood = true;
    if (is_method(notification, "rig.frame")) {
        understood = take_frame(client, feed, notification->body);
    } else if (is_method(notification, "rig.changed")) {
        understood = take_change(client, feed, notification->body);
    } else if (is_method(notification, "rig.closed")) {
        feed->closed = true;
        push(client, feed, SINEW_EVENT_CLOSED, NULL, 0);
    }
    if (!understood) sinew_client_distrust(client, "a notification", NULL);
}

void sinew_feeds_close(sinew_client *client) {
    for (sinew_feed *feed = LIST_FIRST(&client->feeds); feed; feed = LIST_NEXT(feed, link)) {
        if (!feed->closed) push(client, feed, SINEW_EVENT_CLOSED, NULL, 0);
        feed->closed = true;
    }
}
