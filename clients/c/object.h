// Worlds and rigs: their ids, their lifetimes, and what brings them back after a loss.
#ifndef SINEW_CLIENT_OBJECT_H
#define SINEW_CLIENT_OBJECT_H

#include "request.h"

typedef struct sinew_object {
    sinew_client *client;
    struct sinew_object *older, *newer;
    bool is_world, is_dropped;
    int64_t id;                 // 0 while the daemon does not have it
    uint32_t holds;             // by the caller, its requests and their events, and its rigs
    struct sinew_object *world; // of a rig
    uint32_t rig_count;         // of a world: those that the caller has not destroyed
    sinew_arena memory;         // of a rig's `info`

    // Kept only with `reconnect`.
    sinew_writer recipe, snapshot;
    uint64_t moves, moves_saved; // steps that were asked for; those that the snapshot holds
    bool has_resumed;            // and has not been stepped since
} sinew_object;

struct sinew_remote_world {
    sinew_object self;
};

struct sinew_remote {
    sinew_object self;
    sinew_rig_info info;
    uint64_t revision, info_revision; // updates that were sent; the one that `info` is of
    uint64_t frames_sent;

    // What lasts from step to step, and may be newer than the snapshot.
    uint32_t pin_count;
    sinew_pin pins[SINEW_MAX_PINS];
    bool has_pins, has_detail, has_origin;
    float detail;
    double origin[3];
};

// `size` is that of the struct that starts with it.
void *sinew_object_create(sinew_client *client, size_t size, sinew_object *world,
                          sinew_error *error);

// "rig" or "world".
const char *sinew_object_noun(const sinew_object *object);

// Posts a request that holds the object. Its `take` must release it.
bool sinew_object_post(sinew_object *object, sinew_pending pending, sinew_error *error);
void sinew_object_release(sinew_object *object);

// The same for a create, or with a `mark` above 0 an update. Its `take` must call the second.
bool sinew_object_post_change(sinew_object *object, sinew_pending pending, sinew_error *error);
bool sinew_object_take_change(const sinew_pending *pending, const sinew_value *result);

// Lets go of the caller's hold, and ends it in the daemon.
void sinew_object_drop(sinew_object *object, bool blocks);

void sinew_objects_free(sinew_client *client);

#endif
