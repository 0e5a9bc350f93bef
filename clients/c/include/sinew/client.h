// The client library: drives rigs in a sinewd. docs/c-client.md is its manual.
//
// A function that can fail returns NULL or false and fills `error`, which may be NULL. A refused
// request changes nothing. SINEW_IO means that the connection is lost, and without `reconnect`
// every later call fails alike. A client and its rigs serve one thread at a time; separate clients
// share nothing. The library copies what it keeps, except where it says otherwise, and raises no
// signal.
//
// Each call that waits for the daemon has a form with `submit` in its name, which does not. If that
// takes `user` and succeeds, one event with that `user` follows: see sinew_client_poll.
#ifndef SINEW_CLIENT_H
#define SINEW_CLIENT_H

#include "sinew/solver.h" // for its plain structs alone

#ifdef __cplusplus
extern "C" {
#endif

typedef struct sinew_client sinew_client;
typedef struct sinew_remote sinew_remote; // a rig in the daemon
typedef struct sinew_remote_world sinew_remote_world;
typedef struct sinew_reply sinew_reply; // any method's result

// Connections

typedef struct {
    // "unix:PATH" or on Windows "pipe:NAME", "tcp:HOST:PORT", or "default" for where sinewd listens
    // unless told otherwise. NULL starts a private daemon, which ends with the client.
    const char *address;
    const char *token;      // NULL: the content of `token_file`
    const char *token_file; // NULL: $SINEW_TOKEN_FILE, if that is set
    // The private daemon. NULL: $SINEWD, else the sinewd beside this program, else that on PATH.
    const char *daemon_path;
    const char *const *daemon_flags; // NULL, or a list that ends in NULL
    bool shared; // the private daemon also listens at sinew_client_address, for other threads
    // Seconds that the daemon may stay silent while it owes a reply (default 60). 0 waits for ever.
    double timeout;
    // After a loss, connects again or starts another private daemon, makes the worlds and rigs
    // anew, and restores each rig's last snapshot. Meanwhile a submitted call fails with SINEW_IO,
    // and a blocking one first waits for one attempt.
    bool reconnect;
    uint32_t snapshot_frames; // with `reconnect`: frames between snapshots (default 30). 0: none
} sinew_client_options;

sinew_client_options sinew_default_client_options(void);

// Connects and says hello. `options` may be NULL.
sinew_client *sinew_client_open(const sinew_client_options *options, sinew_error *error);

// SINEW_EVENT_CONNECTED tells when it can be used. This implies `reconnect`, so it keeps trying.
// Only the look-up of a host's name can block.
sinew_client *sinew_client_submit_open(const sinew_client_options *options, sinew_error *error);

// Also frees its worlds, rigs and subscriptions, and abandons the calls in flight. Accepts NULL.
// The first lets a private daemon exit, and the second kills it.
void sinew_client_close(sinew_client *client);
void sinew_client_submit_close(sinew_client *client);

// For a program that is told to end: from now on, each client of this process gives up on a daemon
// that is silent for a second. A signal handler may call it.
void sinew_client_stop_waiting(void);

// Where another client reaches the same daemon; NULL for a private one that is not shared.
const char *sinew_client_address(const sinew_client *client);

// The result of `hello`, or NULL before it. It lives until the client is closed, or reconnects.
sinew_reply *sinew_client_hello(sinew_client *client);

// Any method, such as "stats", "describe" or "rig.list". `params` is a JSON object, or NULL.
sinew_reply *sinew_client_call(sinew_client *client, const char *method, const char *params,
                               sinew_error *error);
bool sinew_client_submit_call(sinew_client *client, const char *method, const char *params,
                              void *user, sinew_error *error);

// These live as long as the reply. In JSON a `bin` is a list of bytes. NULL: out of memory.
const char *sinew_reply_json(sinew_reply *reply);
const void *sinew_reply_msgpack(const sinew_reply *reply, size_t *size);

// The number at a dotted path such as "limits.bones" or "rigs.0.frame", or else `fallback`.
double sinew_reply_number(const sinew_reply *reply, const char *path, double fallback);

// The string or `bin` at a path, or else NULL. It is neither terminated nor aligned.
const void *sinew_reply_bytes(const sinew_reply *reply, const char *path, size_t *size);

void sinew_reply_destroy(sinew_reply *reply); // accepts NULL

// Rigs

// Geometry for `colliders[collider]` of a JSON document. It travels as `bin`, and takes the place
// of that collider's `node`, `vertices`, `triangles`, `joints` and `weights`.
typedef struct {
    uint32_t collider;
    sinew_mesh_def mesh;
} sinew_document_mesh;

// A physics document: either JSON text, with any meshes, or one MessagePack map.
typedef struct {
    const char *json;
    uint32_t mesh_count;
    const sinew_document_mesh *meshes;
    const void *msgpack;
    size_t msgpack_size;
} sinew_document;

// Start from {0}.
typedef struct {
    const char *name; // NULL, or a name that others may subscribe to
    uint32_t bone_count;
    const sinew_bone_def *bones;
    uint32_t animated_count;   // 0: a pose holds every bone
    const uint32_t *animated;  // ascending indices
    sinew_document physics;    // the `tails` of a JSON document go to the bones
    sinew_remote_world *world; // NULL: none
} sinew_remote_def;

sinew_remote *sinew_remote_create(sinew_client *client, const sinew_remote_def *def,
                                  sinew_error *error);

// Until its event is polled, the rig has no outputs, and calls on it fail with SINEW_CONFLICT. If
// the event has an error, the rig can only be destroyed.
sinew_remote *sinew_remote_submit_create(sinew_client *client, const sinew_remote_def *def,
                                         void *user, sinew_error *error);

// The first waits for its calls in flight. With either, their events still come. Both accept NULL.
void sinew_remote_destroy(sinew_remote *rig);
void sinew_remote_submit_destroy(sinew_remote *rig);

// Valid until the rig is updated or destroyed. `bytes` is 0.
const sinew_rig_info *sinew_remote_describe(const sinew_remote *rig);

// The `rig` parameter, for sinew_client_call. Reconnecting changes it.
uint64_t sinew_remote_id(const sinew_remote *rig);

// The most frames that fit one step under the daemon's message limit, each with an origin and
// `measure`, and `mesh_bytes` of vertices.
uint32_t sinew_remote_max_frames(const sinew_remote *rig, size_t mesh_bytes);

// Each of these blocks, and takes effect after the steps already submitted.
bool sinew_remote_update(sinew_remote *rig, const sinew_document *physics, sinew_error *error);
bool sinew_remote_reset(sinew_remote *rig, sinew_error *error);
bool sinew_remote_kick(sinew_remote *rig, const float velocity[3], sinew_error *error); // or NULL
bool sinew_remote_kick_part(sinew_remote *rig, const sinew_kick *kick, sinew_error *error);
sinew_reply *sinew_remote_get(sinew_remote *rig, sinew_error *error); // {"physics": ...}
sinew_reply *sinew_remote_inspect(sinew_remote *rig, sinew_error *error);

// Release the snapshot with sinew_client_free, or free() if you share this library's C runtime.
void *sinew_remote_save(sinew_remote *rig, size_t *size, sinew_error *error);
void sinew_client_free(void *snapshot);
bool sinew_remote_restore(sinew_remote *rig, const void *snapshot, size_t size, sinew_error *error);

// An update's new `outputs` hold from when its event is polled. A step that is submitted before
// that, and so has room for another number of them, ends with SINEW_CONFLICT.
bool sinew_remote_submit_update(sinew_remote *rig, const sinew_document *physics, void *user,
                                sinew_error *error);
bool sinew_remote_submit_reset(sinew_remote *rig, void *user, sinew_error *error);
bool sinew_remote_submit_kick(sinew_remote *rig, const sinew_kick *kick, void *user,
                              sinew_error *error);
bool sinew_remote_submit_get(sinew_remote *rig, void *user, sinew_error *error);
bool sinew_remote_submit_inspect(sinew_remote *rig, void *user, sinew_error *error);
// The snapshot is sinew_reply_bytes(event.reply, "state", &size).
bool sinew_remote_submit_save(sinew_remote *rig, void *user, sinew_error *error);
bool sinew_remote_submit_restore(sinew_remote *rig, const void *snapshot, size_t size, void *user,
                                 sinew_error *error);

// Steps

// One or more frames. Start from {0}.
typedef struct {
    double dt; // seconds that each frame advances
    uint32_t frame_count;
    const sinew_transform *pose; // frame_count x pose_count
    uint32_t origin_count;       // 0, 1 or frame_count
    const double *origins;       // 3 numbers each
    uint32_t mesh_count;
    const sinew_mesh_frames *meshes;
    sinew_transform *transforms;    // receives frame_count x output_count
    sinew_penetration *penetration; // NULL, or receives one for each frame
    uint32_t *teleports;            // NULL, or receives how many frames had a chain that jumped

    // These take effect at the first frame. Pins and detail last until they are set again.
    sinew_jump teleport;
    bool sets_pins, sets_detail;
    uint32_t pin_count; // at most SINEW_MAX_PINS
    const sinew_pin *pins;
    float detail; // 1 is full, less is cheaper, and 0 returns the animation
} sinew_frames;

// Blocks until the results are in place.
bool sinew_remote_step(sinew_remote *rig, const sinew_frames *frames, sinew_error *error);

// Never blocks. The input is copied, but what receives the results must stay valid until the
// step's event is polled or the client is closed. Any number of steps may be in flight; those of
// one rig end in order.
bool sinew_remote_submit(sinew_remote *rig, const sinew_frames *frames, void *user,
                         sinew_error *error);

// Worlds

// A world's document has `colliders`, and may have `wind` and `forces`. An update replaces those of
// the three that it has. A submitted world can be used once its event is polled.
sinew_remote_world *sinew_remote_world_create(sinew_client *client, const sinew_document *scenery,
                                              sinew_error *error);
sinew_remote_world *sinew_remote_world_submit_create(sinew_client *client,
                                                     const sinew_document *scenery, void *user,
                                                     sinew_error *error);
bool sinew_remote_world_update(sinew_remote_world *world, const sinew_document *scenery,
                               sinew_error *error);
bool sinew_remote_world_submit_update(sinew_remote_world *world, const sinew_document *scenery,
                                      void *user, sinew_error *error);

// Both fail with SINEW_CONFLICT while it has rigs, and in no other way. They accept NULL.
bool sinew_remote_world_destroy(sinew_remote_world *world, sinew_error *error);
bool sinew_remote_world_submit_destroy(sinew_remote_world *world, sinew_error *error);

// The `world` parameter, for sinew_client_call. Reconnecting changes it.
uint64_t sinew_remote_world_id(const sinew_remote_world *world);

typedef struct {
    sinew_remote *rig;
    sinew_frames frames; // its `dt` is not read
} sinew_rig_frames;

// Advances these rigs of the world together, by equally many frames, or none of them. The submitted
// form gives one SINEW_EVENT_STEP, with the `frame` of the last rig.
bool sinew_remote_world_step(sinew_remote_world *world, double dt, const sinew_rig_frames *rigs,
                             uint32_t count, sinew_error *error);
bool sinew_remote_world_submit(sinew_remote_world *world, double dt, const sinew_rig_frames *rigs,
                               uint32_t count, void *user, sinew_error *error);

// Subscriptions

// Another connection's rig. It lives until it is unsubscribed, or the client is closed. Polling
// SINEW_EVENT_CHANGED replaces `outputs`.
typedef struct {
    const char *name;
    uint32_t bone_count, animated_count, output_count;
    const sinew_bone_def *bones;
    const uint32_t *animated, *outputs; // the bones of a frame's `pose`, and of its `transforms`
} sinew_subscription;

const sinew_subscription *sinew_client_subscribe(sinew_client *client, const char *name,
                                                 sinew_error *error);

// It has only its name until its event comes. Unsubscribe even if that has an error.
const sinew_subscription *sinew_client_submit_subscribe(sinew_client *client, const char *name,
                                                        void *user, sinew_error *error);

// Each frees it, and drops its queued events.
void sinew_client_unsubscribe(sinew_client *client, const sinew_subscription *subscription);
void sinew_client_submit_unsubscribe(sinew_client *client, const sinew_subscription *subscription);

// Events

typedef enum {
    SINEW_EVENT_NONE,    // the wait is over
    SINEW_EVENT_STEP,    // a submitted step has ended
    SINEW_EVENT_FRAME,   // a subscribed rig has moved
    SINEW_EVENT_CHANGED, // it has other outputs
    SINEW_EVENT_CLOSED,  // it is gone, or with `reconnect`, the connection was lost
    SINEW_EVENT_REPLY,   // any other submitted call has ended
    // With `reconnect`:
    SINEW_EVENT_LOST,      // there is no connection, for a cause that was not yet reported
    SINEW_EVENT_CONNECTED, // there is one again, with all worlds and rigs
} sinew_event_kind;

// Its pointers are valid until the next poll. Ignore kinds that you do not know.
typedef struct {
    sinew_event_kind kind;
    uint64_t frame;                           // STEP, FRAME: frames since creation or reset
    void *user;                               // STEP, REPLY: as submitted
    const sinew_error *error;                 // STEP, REPLY: NULL, or why it failed. LOST: why
    const sinew_subscription *subscription;   // FRAME, CHANGED, CLOSED
    const sinew_transform *transforms, *pose; // FRAME
    double origin[3];                         // FRAME
    sinew_reply *reply;                       // REPLY: the result, or NULL after an error
} sinew_event;

// Sends and receives what it can, and gives the oldest event. Waits at most `seconds` for one: 0
// never blocks, and a negative number sets no bound. Fails only if the connection is lost or the
// daemon has timed out, and only after the events that arrived before that. With `reconnect` it
// does not fail: the calls in flight end with SINEW_IO, and polling makes the next attempts.
bool sinew_client_poll(sinew_client *client, double seconds, sinew_event *event,
                       sinew_error *error);

// For an event loop. Poll until SINEW_EVENT_NONE, then wait for the descriptor to be readable, or
// writable too while there are unsent bytes. On Windows it is an event's HANDLE, which is set when
// there is something to read; with unsent bytes, poll again soon. It changes with each
// connection: between SINEW_EVENT_LOST and SINEW_EVENT_CONNECTED, poll on a timer.
int sinew_client_descriptor(const sinew_client *client);
size_t sinew_client_unsent(const sinew_client *client);

#ifdef __cplusplus
}
#endif
#endif
