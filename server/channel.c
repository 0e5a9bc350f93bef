#include "server/channel.h"

#include "protocol/physics.h"
#include "server/connection.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { MAX_WAITING_FRAMES = 4096, COLLECTED_BYTES = 128 << 10 };

typedef struct subscription {
    LIST_ENTRY(subscription) in_channel, in_viewer;
    channel *source;
    connection *viewer;
    bool has_changed; // a rig.changed goes before the frames
    parcel_queue frames;
    uint32_t frame_count;
} subscription;

struct channel {
    server *owner;
    char name[MAX_RIG_NAME + 1];
    bool is_listed, is_closed;
    block *skeleton;       // the keys `bones` and `animated`, with their values
    block *outputs_notice; // NULL until it is announced
    block *closed_notice;
    uint32_t bone_count, output_count;
    _Atomic uint64_t frame;
    atomic_size_t subscriber_count;
    LIST_HEAD(, subscription) subscriptions;
};

struct directory {
    pthread_mutex_t lock;
    channel **listed; // by name
    size_t count, capacity;
};

bool channel_read_name(const sinew_value *value, char name[MAX_RIG_NAME + 1], sinew_error *error) {
    sinew_bytes text;
    if (sinew_copy_text(value, name, MAX_RIG_NAME + 1) && sinew_as_bytes(value, &text) &&
        text.size > 0 && text.size <= MAX_RIG_NAME && sinew_is_utf8(text))
        return true;
    return sinew_refuse(error, SINEW_AT_KEY(NULL, "name"), value, "1 to %d bytes of UTF-8",
                        MAX_RIG_NAME);
}

directory *directory_create(void) {
    directory *names = malloc(sizeof *names);
    if (names) *names = (directory){.lock = PTHREAD_MUTEX_INITIALIZER};
    return names;
}

void directory_destroy(directory *names) {
    if (names) free(names->listed);
    free(names);
}

static void lock(const server *owner) { pthread_mutex_lock(&owner->names->lock); }
static void unlock(const server *owner) { pthread_mutex_unlock(&owner->names->lock); }

// Where the name is, or would go.
static size_t place_of(const directory *names, const char *name) {
    size_t low = 0;
    for (size_t high = names->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (strcmp(names->listed[middle]->name, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static channel *find_listed(const directory *names, const char *name) {
    size_t place = place_of(names, name);
    bool is_there = place < names->count && strcmp(names->listed[place]->name, name) == 0;
    return is_there ? names->listed[place] : NULL;
}

static bool list_channel(directory *names, channel *self, sinew_error *error) {
    if (find_listed(names, self->name))
        return sinew_fail(error, SINEW_CONFLICT, "name: a rig is called \"%s\" already",
                          self->name);
    if (names->count == names->capacity) {
        channel **listed = realloc(names->listed, (2 * names->count + 4) * sizeof(channel *));
        if (!listed) return out_of_memory(error);
        names->listed = listed;
        names->capacity = 2 * names->count + 4;
    }
    size_t place = place_of(names, self->name);
    memmove(names->listed + place + 1, names->listed + place,
            (names->count++ - place) * sizeof(channel *));
    names->listed[place] = self;
    self->is_listed = true;
    return true;
}

void directory_pack(directory *names, sinew_writer *writer) {
    pthread_mutex_lock(&names->lock);
    uint32_t announced = 0;
    for (size_t i = 0; i < names->count; i++) announced += names->listed[i]->outputs_notice != NULL;
    sinew_pack_list(writer, announced);
    for (size_t i = 0; i < names->count; i++) {
        const channel *each = names->listed[i];
        if (!each->outputs_notice) continue;
        sinew_pack_map(writer, 5);
        sinew_put_text(writer, "name", each->name);
        sinew_put_integer(writer, "bone_count", each->bone_count);
        sinew_put_integer(writer, "output_count", each->output_count);
        sinew_put_integer(writer, "frame", (int64_t)each->frame);
        sinew_put_integer(writer, "subscribers", (int64_t)each->subscriber_count);
    }
    pthread_mutex_unlock(&names->lock);
}

// A channel outlives its rig until each subscriber has been told.
static void free_if_unused(channel *self) {
    if (!self->is_closed || !LIST_EMPTY(&self->subscriptions)) return;
    block_release(self->skeleton);
    block_release(self->outputs_notice);
    block_release(self->closed_notice);
    budget_give(&self->owner->account, sizeof *self);
    free(self);
}

static void pack_notice(sinew_writer *writer, const char *method, const char *name, uint32_t keys) {
    sinew_pack_notification(writer, method);
    sinew_pack_map(writer, keys);
    sinew_put_text(writer, "name", name);
}

channel *channel_reserve(server *owner, const char *name, sinew_error *error) {
    channel *self = calloc(1, sizeof *self);
    if (!self) {
        out_of_memory(error);
        return NULL;
    }
    self->owner = owner;
    snprintf(self->name, sizeof self->name, "%s", name);
    budget_force(&owner->account, sizeof *self);
    sinew_writer notice = {0};
    pack_notice(&notice, "rig.closed", name, 1);
    self->closed_notice = block_adopt(&owner->account, &notice);
    lock(owner);
    bool is_listed =
        self->closed_notice ? list_channel(owner->names, self, error) : out_of_memory(error);
    unlock(owner);
    if (is_listed) return self;
    channel_close(self);
    return NULL;
}

const char *channel_name(const channel *self) { return self->name; }

bool channel_describe(channel *self, const sinew_rig_def *def, sinew_error *error) {
    sinew_writer skeleton = {0};
    sinew_pack_text(&skeleton, "bones");
    sinew_pack_bones(&skeleton, def->bones, def->bone_count);
    uint32_t count = def->animated ? def->animated_count : def->bone_count;
    sinew_put_list(&skeleton, "animated", count);
    for (uint32_t i = 0; i < count; i++)
        sinew_pack_integer(&skeleton, def->animated ? def->animated[i] : i);
    self->skeleton = block_adopt(&self->owner->account, &skeleton);
    return self->skeleton || out_of_memory(error);
}

block *channel_outputs_notice(const channel *self, const sinew_rig_info *info) {
    sinew_writer notice = {0};
    pack_notice(&notice, "rig.changed", self->name, 2);
    sinew_pack_text(&notice, "outputs");
    sinew_pack_indices(&notice, info->outputs, info->output_count);
    return block_adopt(&self->owner->account, &notice);
}

// rig.changed has the keys `name` and `outputs`, and the result of subscribing ends with the same.
static void pack_subscribed(const channel *self, sinew_writer *reply) {
    const block *notice = self->outputs_notice;
    size_t start = reply->size;
    pack_notice(reply, "rig.changed", self->name, 2);
    size_t outputs_at = reply->size - start;
    reply->size = start;
    sinew_pack_map(reply, 3);
    sinew_pack_raw(reply, self->skeleton->data, self->skeleton->size);
    if (!reply->failed) sinew_pack_raw(reply, notice->data + outputs_at, notice->size - outputs_at);
}

static parcel *take_frame(subscription *link) {
    parcel *first = STAILQ_FIRST(&link->frames);
    STAILQ_REMOVE_HEAD(&link->frames, link);
    link->frame_count--;
    return first;
}

static void drop_frames(subscription *link) {
    link->source->owner->figures.frames_dropped += link->frame_count;
    while (link->frame_count > 0) parcel_destroy(take_frame(link));
}

void channel_announce(channel *self, block *outputs_notice, const sinew_rig_info *info) {
    lock(self->owner);
    block *old = self->outputs_notice;
    self->outputs_notice = block_hold(outputs_notice);
    self->bone_count = info->bone_count;
    self->output_count = info->output_count;
    if (old && (old->size != outputs_notice->size ||
                memcmp(old->data, outputs_notice->data, old->size) != 0)) {
        subscription *link;
        LIST_FOREACH (link, &self->subscriptions, in_channel) {
            drop_frames(link);
            link->has_changed = true;
            reactor_alert(link->viewer);
        }
    }
    unlock(self->owner);
    block_release(old);
}

void channel_set_frame(channel *self, uint64_t frame) { self->frame = frame; }

static uint32_t frames_that_fit(const server *owner, size_t frame_bytes) {
    size_t room = MIN(budget_left(&owner->account) / 16, owner->flags.max_backlog);
    return (uint32_t)MIN(1 + room / frame_bytes, (size_t)MAX_WAITING_FRAMES);
}

uint32_t channel_frames_wanted(channel *self, uint32_t frame_count, size_t frame_bytes) {
    if (self->subscriber_count == 0) return 0;
    bool any_keeps_up = false;
    subscription *link;
    lock(self->owner);
    LIST_FOREACH (link, &self->subscriptions, in_channel) any_keeps_up |= !link->viewer->is_blocked;
    unlock(self->owner);
    size_t cost = frame_bytes + self->subscriber_count * sizeof(parcel);
    uint32_t fit = any_keeps_up ? frames_that_fit(self->owner, cost) : 1;
    return MIN(frame_count, fit);
}

static void offer(subscription *link, block *const *frames, uint32_t count) {
    server *owner = link->source->owner;
    bool is_behind = link->viewer->is_blocked;
    if (is_behind || link->frame_count + count > frames_that_fit(owner, frames[0]->capacity))
        drop_frames(link);
    for (uint32_t i = 0; i < count; i++) {
        parcel *message = is_behind && i + 1 < count ? NULL : parcel_create(frames[i]);
        if (!message) {
            owner->figures.frames_dropped++;
            continue;
        }
        STAILQ_INSERT_TAIL(&link->frames, message, link);
        link->frame_count++;
    }
    reactor_alert(link->viewer);
}

void channel_publish(channel *self, block *const *frames, uint32_t count, uint32_t skipped) {
    subscription *link;
    lock(self->owner);
    self->owner->figures.frames_dropped += (uint64_t)skipped * self->subscriber_count;
    if (count > 0)
        LIST_FOREACH (link, &self->subscriptions, in_channel) offer(link, frames, count);
    unlock(self->owner);
}

void channel_unlist(channel *self) {
    directory *names = self->owner->names;
    lock(self->owner);
    if (self->is_listed) {
        size_t place = place_of(names, self->name);
        memmove(names->listed + place, names->listed + place + 1,
                (--names->count - place) * sizeof(channel *));
    }
    self->is_listed = false;
    unlock(self->owner);
}

void channel_close(channel *self) {
    const server *owner = self->owner;
    subscription *link;
    channel_unlist(self);
    lock(owner);
    self->is_closed = true;
    LIST_FOREACH (link, &self->subscriptions, in_channel) reactor_alert(link->viewer);
    free_if_unused(self);
    unlock(owner);
}

// Subscriptions

static subscription *find_subscription(connection *viewer, const char *name) {
    subscription *link;
    LIST_FOREACH (link, &viewer->subscriptions, in_viewer)
        if (strcmp(link->source->name, name) == 0) break;
    return link;
}

static void end_subscription(subscription *link) {
    channel *source = link->source;
    drop_frames(link);
    LIST_REMOVE(link, in_channel);
    LIST_REMOVE(link, in_viewer);
    free(link);
    source->subscriber_count--;
    source->owner->figures.subscriptions--;
    budget_give(&source->owner->account, sizeof(subscription));
    free_if_unused(source);
}

static void say_closed(subscription *link) {
    connection_send(link->viewer, parcel_create(link->source->closed_notice));
    end_subscription(link);
}

static bool begin_subscription(connection *viewer, channel *source, sinew_error *error) {
    budget *account = &source->owner->account;
    if (!budget_take_to_keep(account, sizeof(subscription), error)) return false;
    subscription *link = malloc(sizeof *link);
    if (!link) {
        budget_give(account, sizeof(subscription));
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
static channel *look_up(connection *viewer, const char *name, sinew_writer *reply,
                        sinew_error *error) {
    budget *account = &viewer->owner->account;
    channel *source = find_listed(viewer->owner->names, name);
    subscription *link = find_subscription(viewer, name);
    // The end of an earlier rig of this name must come before the answer about the present one.
    if (link && link->source != source) say_closed(link);
    if (!source || !source->outputs_notice) {
        sinew_fail(error, SINEW_NOT_FOUND, "name: no rig is called \"%s\"", name);
        return NULL;
    }
    if (!budget_take(account, source->skeleton->size, error)) return NULL;
    pack_subscribed(source, reply);
    budget_give(account, source->skeleton->size);
    return !reply->failed || out_of_memory(error) ? source : NULL;
}

bool subscription_add(connection *viewer, const char *name, sinew_writer *reply,
                      sinew_error *error) {
    lock(viewer->owner);
    channel *source = look_up(viewer, name, reply, error);
    bool is_added =
        source && (find_subscription(viewer, name) || begin_subscription(viewer, source, error));
    unlock(viewer->owner);
    return is_added;
}

bool subscription_remove(connection *viewer, const char *name, sinew_writer *reply,
                         sinew_error *error) {
    lock(viewer->owner);
    bool is_found = look_up(viewer, name, reply, error) != NULL;
    subscription *link = is_found ? find_subscription(viewer, name) : NULL;
    if (link) end_subscription(link);
    unlock(viewer->owner);
    return is_found;
}

static void collect(subscription *link) {
    connection *viewer = link->viewer;
    if (link->has_changed) connection_send(viewer, parcel_create(link->source->outputs_notice));
    link->has_changed = false;
    // At least one frame of each rig, so that a busy one cannot hide the others.
    while (link->frame_count > 0) {
        connection_send(viewer, take_frame(link));
        if (viewer->outgoing.weight >= COLLECTED_BYTES) break;
    }
    if (link->source->is_closed && link->frame_count == 0) say_closed(link);
}

bool subscriptions_collect(connection *viewer) {
    if (LIST_EMPTY(&viewer->subscriptions)) return false;
    lock(viewer->owner);
    for (subscription *link = LIST_FIRST(&viewer->subscriptions), *next; link; link = next) {
        next = LIST_NEXT(link, in_viewer);
        collect(link);
    }
    unlock(viewer->owner);
    return viewer->outgoing.weight > 0;
}

void subscriptions_drop(connection *viewer) {
    if (LIST_EMPTY(&viewer->subscriptions)) return;
    lock(viewer->owner);
    for (subscription *link = LIST_FIRST(&viewer->subscriptions), *next; link; link = next) {
        next = LIST_NEXT(link, in_viewer);
        end_subscription(link);
    }
    unlock(viewer->owner);
}
