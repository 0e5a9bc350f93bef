// What a named rig tells its subscribers.
#ifndef SINEWD_CHANNEL_H
#define SINEWD_CHANNEL_H

#include "server/session.h"

enum { MAX_RIG_NAME = 255 };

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

// One viewer's interest in one channel. The owner's thread leaves notifications here, and the
// viewer's collects them.
typedef struct subscription {
    LIST_ENTRY(subscription) in_channel, in_viewer;
    channel *source;
    session *viewer;
    bool has_changed; // a rig.changed goes before the frames
    packet_queue frames;
    uint32_t frame_count;
} subscription;

// The list that rig.list gives.
void channel_pack_list(directory *names, sinew_writer *writer);

// Checks a param that names a rig.
bool channel_read_name(const sinew_value *value, char name[MAX_RIG_NAME + 1], sinew_error *error);

// The owner's side, in the order of a channel's life.

// Takes the name, or fails with SINEW_CONFLICT. Nobody can subscribe yet.
channel *channel_reserve(server *owner, const char *name, sinew_error *error);

const char *channel_name(const channel *self);

// Records the bones. Unlike the rest, a worker may call these two.
bool channel_describe(channel *self, const sinew_rig_def *def, sinew_error *error);
block *channel_outputs_notice(const channel *self, const sinew_rig_info *info);

// Opens it to subscribers. Later calls tell them if the outputs have changed.
void channel_announce(channel *self, block *outputs_notice, const sinew_rig_info *info);

// For rig.list.
void channel_set_frame(channel *self, uint64_t frame);

// How many of a step's last frames are worth encoding: none without subscribers, one if all are
// behind, and otherwise as many as there is room for.
uint32_t channel_frames_wanted(channel *self, uint32_t frame_count, size_t frame_bytes);

// Offers each subscriber these notifications; `skipped` earlier frames were not encoded.
void channel_publish(channel *self, block *const *frames, uint32_t count, uint32_t skipped);

// Frees the name, while the last frames may still come.
void channel_unlist(channel *self);

void channel_close(channel *self);

// For subscriptions, under the directory's lock.
void channel_pack_description(const channel *self, sinew_writer *reply);
// A channel outlives its rig until each subscriber has been told.
void channel_free_if_unused(channel *self);
packet *subscription_take_frame(subscription *link);
void subscription_drop_frames(subscription *link);

#endif
