#include "server/subscription.h"

#include "server/directory.h"

#include <stdlib.h>
#include <string.h>

enum { COLLECTED_BYTES = 128 << 10 };

static subscription *find_subscription(session *viewer, const char *name) {
    subscription *link;
    LIST_FOREACH (link, &viewer->subscriptions, in_viewer)
        if (strcmp(link->source->name, name) == 0) break;
    return link;
}

static void end_subscription(subscription *link) {
    channel *source = link->source;
    subscription_drop_frames(link);
    LIST_REMOVE(link, in_channel);
    LIST_REMOVE(link, in_viewer);
    free(link);
    source->subscriber_count--;
    source->owner->figures.subscriptions--;
    budget_release(&source->owner->account, sizeof(subscription));
    channel_free_if_unused(source);
}

static void send_closed_notice(subscription *link) {
    link->viewer->host->send(link->viewer, packet_create(link->source->closed_notice));
    end_subscription(link);
}

static bool begin_subscription(session *viewer, channel *source, sinew_error *error) {
    budget *account = &source->owner->account;
    if (!budget_take_to_keep(account, sizeof(subscription), error)) return false;
    subscription *link = malloc(sizeof *link);
    if (!link) {
        budget_release(account, sizeof(subscription));
        return out_of_memory(error);
    }
    *link = (subscription){.source = source, .viewer = viewer};
    STAILQ_INIT(&link->frames);
    LIST_INSERT_HEAD(&source->subscriptions, link, in_channel);
    LIST_INSERT_HEAD(&viewer->subscriptions, link, in_viewer);
    source->subscriber_count++;
    source->owner->figures.subscriptions++;
    return true;
}

// Finds the rig, and packs the result that subscribing and unsubscribing share.
static channel *look_up(session *viewer, const char *name, sinew_writer *reply,
                        sinew_error *error) {
    budget *account = &viewer->owner->account;
    channel *source = directory_find(viewer->owner->names, name);
    subscription *link = find_subscription(viewer, name);
    // The end of an earlier rig of this name must come before the answer about the present one.
    if (link && link->source != source) send_closed_notice(link);
    if (!source || !source->outputs_notice) {
        sinew_fail(error, SINEW_NOT_FOUND, "name: no rig is called \"%s\"", name);
        return NULL;
    }
    if (!budget_take(account, source->skeleton->size, error)) return NULL;
    channel_pack_description(source, reply);
    budget_release(account, source->skeleton->size);
    return !reply->failed || out_of_memory(error) ? source : NULL;
}

bool subscription_add(session *viewer, const char *name, sinew_writer *reply, sinew_error *error) {
    directory_lock(viewer->owner->names);
    channel *source = look_up(viewer, name, reply, error);
    bool is_added =
        source && (find_subscription(viewer, name) || begin_subscription(viewer, source, error));
    directory_unlock(viewer->owner->names);
    return is_added;
}

bool subscription_remove(session *viewer, const char *name, sinew_writer *reply,
                         sinew_error *error) {
    directory_lock(viewer->owner->names);
    bool is_found = look_up(viewer, name, reply, error) != NULL;
    subscription *link = is_found ? find_subscription(viewer, name) : NULL;
    if (link) end_subscription(link);
    directory_unlock(viewer->owner->names);
    return is_found;
}

static void collect(subscription *link) {
    session *viewer = link->viewer;
    if (link->has_changed) viewer->host->send(viewer, packet_create(link->source->outputs_notice));
    link->has_changed = false;
    // At least one frame of each rig, so that a busy one cannot hide the others.
    while (link->frame_count > 0) {
        viewer->host->send(viewer, subscription_take_frame(link));
        if (viewer->host->unsent_bytes(viewer) >= COLLECTED_BYTES) break;
    }
    if (link->source->is_closed && link->frame_count == 0) send_closed_notice(link);
}

bool subscriptions_collect(session *viewer) {
    if (LIST_EMPTY(&viewer->subscriptions)) return false;
    directory_lock(viewer->owner->names);
    for (subscription *link = LIST_FIRST(&viewer->subscriptions), *next; link; link = next) {
        next = LIST_NEXT(link, in_viewer);
        collect(link);
    }
    directory_unlock(viewer->owner->names);
    return viewer->host->unsent_bytes(viewer) > 0;
}

void subscriptions_drop(session *viewer) {
    if (LIST_EMPTY(&viewer->subscriptions)) return;
    directory_lock(viewer->owner->names);
    for (subscription *link = LIST_FIRST(&viewer->subscriptions), *next; link; link = next) {
        next = LIST_NEXT(link, in_viewer);
        end_subscription(link);
    }
    directory_unlock(viewer->owner->names);
}
