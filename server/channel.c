#include "server/channel.h"

#include "protocol/message.h"
#include "protocol/path.h"
#include "protocol/physics.h"
#include "server/directory.h"

#include "solver/base/minmax.h"
#include <assert.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_WAITING_FRAMES = 4096, FRAME_BUDGET_SHARE = 16 };

packet *subscription_take_frame(subscription *link) {
    assert(link->frame_count > 0);
    packet *first = STAILQ_FIRST(&link->frames);
    STAILQ_REMOVE_HEAD(&link->frames, link);
    link->frame_count--;
    return first;
}

void subscription_drop_frames(subscription *link) {
    link->source->owner->figures.frames_dropped += link->frame_count;
    while (link->frame_count > 0) packet_destroy(subscription_take_frame(link));
}

// A viewer that is behind, or that would have more than `most` frames waiting, skips.
static void subscription_offer(subscription *link, block *const *frames, uint32_t count,
                               uint32_t most) {
    server *owner = link->source->owner;
    bool is_behind = link->viewer->is_blocked;
    if (is_behind || link->frame_count + count > most) subscription_drop_frames(link);
    for (uint32_t i = 0; i < count; i++) {
        packet *message = is_behind && i + 1 < count ? NULL : packet_create(frames[i]);
        if (!message) {
            owner->figures.frames_dropped++;
            continue;
        }
        STAILQ_INSERT_TAIL(&link->frames, message, link);
        link->frame_count++;
    }
    link->viewer->host->notify(link->viewer);
}

void channel_pack_list(directory *names, sinew_writer *writer) {
    directory_lock(names);
    const channel *each;
    uint32_t announced = 0;
    for (size_t i = 0; (each = directory_at(names, i)); i++)
        announced += each->outputs_notice != NULL;
    sinew_pack_list(writer, announced);
    for (size_t i = 0; (each = directory_at(names, i)); i++) {
        if (!each->outputs_notice) continue;
        sinew_pack_map(writer, 5);
        sinew_put_text(writer, "name", each->name);
        sinew_put_integer(writer, "bone_count", each->bone_count);
        sinew_put_integer(writer, "output_count", each->output_count);
        sinew_put_integer(writer, "frame", (int64_t)each->frame);
        sinew_put_integer(writer, "subscribers", (int64_t)each->subscriber_count);
    }
    directory_unlock(names);
}

bool channel_read_name(const sinew_value *value, char name[MAX_RIG_NAME + 1], sinew_error *error) {
    sinew_bytes text;
    if (sinew_copy_text(value, name, MAX_RIG_NAME + 1) && sinew_as_bytes(value, &text) &&
        text.size > 0 && text.size <= MAX_RIG_NAME && sinew_is_utf8(text))
        return true;
    return sinew_refuse(error, SINEW_AT_KEY(NULL, "name"), value, "1 to %d bytes of UTF-8",
                        MAX_RIG_NAME);
}

void channel_free_if_unused(channel *self) {
    if (!self->is_closed || !LIST_EMPTY(&self->subscriptions)) return;
    block_release(self->skeleton);
    block_release(self->outputs_notice);
    block_release(self->closed_notice);
    budget_release(&self->owner->account, sizeof *self);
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
    directory_lock(owner->names);
    bool is_listed = self->closed_notice ? directory_add(owner->names, self->name, self, error)
                                         : out_of_memory(error);
    self->is_listed = is_listed;
    directory_unlock(owner->names);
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
void channel_pack_description(const channel *self, sinew_writer *reply) {
    const block *notice = self->outputs_notice;
    size_t start = reply->size;
    pack_notice(reply, "rig.changed", self->name, 2);
    size_t outputs_at = reply->size - start;
    reply->size = start;
    sinew_pack_map(reply, 3);
    sinew_pack_raw(reply, self->skeleton->data, self->skeleton->size);
    if (!reply->failed) sinew_pack_raw(reply, notice->data + outputs_at, notice->size - outputs_at);
}

void channel_announce(channel *self, block *outputs_notice, const sinew_rig_info *info) {
    directory_lock(self->owner->names);
    block *old = self->outputs_notice;
    self->outputs_notice = block_hold(outputs_notice);
    self->bone_count = info->bone_count;
    self->output_count = info->output_count;
    if (old && (old->size != outputs_notice->size ||
                memcmp(old->data, outputs_notice->data, old->size) != 0)) {
        subscription *link;
        LIST_FOREACH (link, &self->subscriptions, in_channel) {
            subscription_drop_frames(link);
            link->has_changed = true;
            link->viewer->host->notify(link->viewer);
        }
    }
    directory_unlock(self->owner->names);
    block_release(old);
}

void channel_set_frame(channel *self, uint64_t frame) { self->frame = frame; }

static uint32_t frames_that_fit(const server *owner, size_t frame_bytes) {
    size_t room = MIN(budget_left(&owner->account) / FRAME_BUDGET_SHARE, owner->flags.max_backlog);
    return (uint32_t)MIN(1 + room / frame_bytes, (size_t)MAX_WAITING_FRAMES);
}

uint32_t channel_frames_wanted(channel *self, uint32_t frame_count, size_t frame_bytes) {
    if (self->subscriber_count == 0) return 0;
    bool any_keeps_up = false;
    subscription *link;
    directory_lock(self->owner->names);
    LIST_FOREACH (link, &self->subscriptions, in_channel) any_keeps_up |= !link->viewer->is_blocked;
    directory_unlock(self->owner->names);
    size_t cost = frame_bytes + self->subscriber_count * sizeof(packet);
    uint32_t fit = any_keeps_up ? frames_that_fit(self->owner, cost) : 1;
    return MIN(frame_count, fit);
}

void channel_publish(channel *self, block *const *frames, uint32_t count, uint32_t skipped) {
    self->owner->figures.frames_dropped += (uint64_t)skipped * self->subscriber_count;
    if (count == 0) return;
    uint32_t most = frames_that_fit(self->owner, frames[0]->capacity);
    subscription *link;
    directory_lock(self->owner->names);
    LIST_FOREACH (link, &self->subscriptions, in_channel)
        subscription_offer(link, frames, count, most);
    directory_unlock(self->owner->names);
}

void channel_unlist(channel *self) {
    directory_lock(self->owner->names);
    if (self->is_listed) directory_remove(self->owner->names, self->name);
    self->is_listed = false;
    directory_unlock(self->owner->names);
}

void channel_close(channel *self) {
    const server *owner = self->owner;
    subscription *link;
    channel_unlist(self);
    directory_lock(owner->names);
    self->is_closed = true;
    LIST_FOREACH (link, &self->subscriptions, in_channel) link->viewer->host->notify(link->viewer);
    channel_free_if_unused(self);
    directory_unlock(owner->names);
}
