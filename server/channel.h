// Named rigs and their subscribers. An owner and a viewer may live on different reactors, so all of
// this is under the directory's lock, and a viewer's reactor collects what an owner's left for it.
#ifndef SINEWD_CHANNEL_H
#define SINEWD_CHANNEL_H

#include "server/block.h"
#include "server/server.h"

enum { MAX_RIG_NAME = 255 };

// Checks a param that names a rig.
bool channel_read_name(const sinew_value *value, char name[MAX_RIG_NAME + 1], sinew_error *error);

directory *directory_create(void);
void directory_destroy(directory *names); // accepts NULL

// The list that rig.list gives.
void directory_pack(directory *names, sinew_writer *writer);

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

// The viewer's side. The first two pack their result.
bool subscription_add(connection *viewer, const char *name, sinew_writer *reply,
                      sinew_error *error);
bool subscription_remove(connection *viewer, const char *name, sinew_writer *reply,
                         sinew_error *error);

// Moves some waiting notifications to the viewer's outbox. False if there were none.
bool subscriptions_collect(connection *viewer);

void subscriptions_drop(connection *viewer);

#endif
