// Clients that misbehave. Each connects properly, and then writes to the socket itself.
#include "chaos.h"
#include "protocol/message.h"
#include "timing.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <sys/socket.h>

enum { STALL_MS = 200, DEAF_STEPS = 4, FLOODING_STEPS = 64, NOISE_BYTES = 256, WORLD_RIGS = 3 };

// False if the daemon hangs up, or takes nothing for `patience_ms`.
static bool send_raw(participant *self, const char *bytes, size_t size, int patience_ms) {
    struct pollfd watch = {.fd = sinew_client_descriptor(self->client), .events = POLLOUT};
    while (size > 0) {
        if (poll(&watch, 1, patience_ms) <= 0) return false;
        ssize_t sent = send(watch.fd, bytes, size, MSG_DONTWAIT | MSG_NOSIGNAL);
        if (sent < 0 && errno == EAGAIN) continue;
        if (sent < 0) return false;
        bytes += sent;
        size -= (size_t)sent;
    }
    return true;
}

static sinew_remote *create(participant *self, const script *play) {
    sinew_error error;
    sinew_remote *rig = character_create(play->model, self->client, NULL, &error);
    if (!rig) chaos_note_failure(self, &error);
    return rig;
}

static void pack_step(sinew_writer *message, const sinew_remote *rig, const script *play,
                      uint32_t frames) {
    sinew_pack_map(message, 3);
    sinew_put_integer(message, "rig", (int64_t)sinew_remote_id(rig));
    sinew_put_double(message, "dt", 1.0 / REFERENCE_FPS);
    sinew_put_bin(message, "pose", play->poses,
                  (size_t)frames * play->model->pose_count * sizeof *play->poses);
}

static bool prepare_step(participant *self, sinew_writer *message, const script *play,
                         uint32_t frames) {
    const sinew_remote *rig = create(self, play);
    if (!rig) return false;
    sinew_pack_request(message, 1, "rig.step");
    pack_step(message, rig, play, frames);
    return !message->failed;
}

static void vanish_mid_message(participant *self, sinew_writer *message) {
    if (!prepare_step(self, message, &self->world->full, 1 + chaos_pick(self, 30))) return;
    send_raw(self, message->data, 1 + chaos_pick(self, (uint32_t)message->size - 1), STALL_MS);
    chaos_pause(self, 2);
}

static void vanish_mid_step(participant *self, sinew_writer *message) {
    if (!prepare_step(self, message, &self->world->full, 1 + chaos_pick(self, SCRIPT_FRAMES)))
        return;
    chaos_pause(self, 2);
    send_raw(self, message->data, message->size, STALL_MS);
    chaos_pause(self, 0.005);
}

// A rig of one chain, or 0.
static int64_t create_in_world(participant *self, int64_t world) {
    char params[512];
    sinew_error error;
    snprintf(params, sizeof params,
             "{\"world\": %" PRId64 ", \"bones\": [{\"name\": \"a\", \"parent\": -1, "
             "\"translation\": [0, 0, 0], \"rotation\": [0, 0, 0, 1], \"scale\": [1, 1, 1], "
             "\"tail\": [1, 0, 0]}], \"physics\": {\"chains\": [{\"start\": \"a\"}], "
             "\"colliders\": [{\"shape\": \"sphere\", \"radius\": 0.5, \"shared\": true}]}}",
             world);
    sinew_reply *reply = sinew_client_call(self->client, "rig.create", params, &error);
    if (!reply) return chaos_note_failure(self, &error);
    int64_t rig = (int64_t)sinew_reply_number(reply, "rig", 0);
    sinew_reply_destroy(reply);
    return rig;
}

static void pack_naming(sinew_writer *message, const char *method, const char *key, int64_t id) {
    sinew_pack_request(message, 1, method);
    sinew_pack_map(message, 1);
    sinew_put_integer(message, key, id);
}

static void pack_world_step(participant *self, sinew_writer *message, int64_t world,
                            const int64_t rigs[WORLD_RIGS]) {
    uint32_t frames = 1 + chaos_pick(self, SCRIPT_FRAMES);
    sinew_pack_request(message, 1, "world.step");
    sinew_pack_map(message, 3);
    sinew_put_integer(message, "world", world);
    sinew_put_double(message, "dt", 1.0 / REFERENCE_FPS);
    sinew_put_list(message, "rigs", WORLD_RIGS);
    for (int i = 0; i < WORLD_RIGS; i++) {
        sinew_pack_map(message, 3);
        sinew_put_integer(message, "rig", rigs[i]);
        sinew_put_double(message, "detail", chaos_pick(self, 3) / 2.0);
        sinew_put_bin(message, "pose", self->world->light.poses, frames * sizeof(sinew_transform));
    }
}

// Steps a world, destroys it and its rigs in any order, and leaves before the answers.
static void abandon_world(participant *self, sinew_writer *message) {
    sinew_error error;
    sinew_reply *reply = sinew_client_call(self->client, "world.create",
                                           "{\"colliders\": [{\"shape\": \"plane\"}]}", &error);
    if (!reply) {
        chaos_note_failure(self, &error);
        return;
    }
    int64_t world = (int64_t)sinew_reply_number(reply, "world", 0), rigs[WORLD_RIGS];
    sinew_reply_destroy(reply);
    for (int i = 0; i < WORLD_RIGS; i++)
        if (!(rigs[i] = create_in_world(self, world))) return;
    for (uint32_t left = chaos_pick(self, 16); left > 0; left--) {
        int64_t rig = rigs[chaos_pick(self, WORLD_RIGS)];
        switch (chaos_pick(self, 8)) {
        case 0: pack_naming(message, "rig.destroy", "rig", rig); break;
        case 1: pack_naming(message, "rig.kick", "rig", rig); break;
        case 2: pack_naming(message, "world.update", "world", world); break;
        case 3: pack_naming(message, "world.destroy", "world", world); break;
        default: pack_world_step(self, message, world, rigs);
        }
    }
    send_raw(self, message->data, message->size, STALL_MS);
    chaos_pause(self, 0.005);
}

// Now and then it asks for more than the daemon will keep for one connection.
static void never_read(participant *self, sinew_writer *message) {
    bool flood = chaos_pick(self, 50) == 0;
    if (!prepare_step(self, message, &self->world->light, flood ? SCRIPT_FRAMES : 20)) return;
    for (int left = flood ? FLOODING_STEPS : DEAF_STEPS; left > 0; left--)
        if (!send_raw(self, message->data, message->size, STALL_MS)) break;
    chaos_pause(self, 8);
}

static void watch_without_reading(participant *self, sinew_writer *message) {
    char name[32];
    chaos_stage_name(chaos_pick(self, STAGES), name);
    sinew_pack_request(message, 1, "rig.subscribe");
    sinew_pack_map(message, 1);
    sinew_put_text(message, "name", name);
    send_raw(self, message->data, message->size, STALL_MS);
    chaos_pause(self, 8);
}

// Slow, but within the protocol: the frame after the one that dripped in must be right.
static void drip(participant *self, sinew_writer *message) {
    const script *play = &self->world->light;
    sinew_remote *rig = create(self, play);
    if (!rig) return;
    sinew_pack_notification(message, "rig.step");
    pack_step(message, rig, play, 1);
    for (size_t i = 0; i < message->size; i++) {
        if (!send_raw(self, message->data + i, 1, STALL_MS)) return;
        chaos_pause(self, 0.02);
    }
    sinew_transform transforms[REFERENCE_SIMULATED];
    const sinew_frames second = script_frames(play, 1, 1, transforms);
    sinew_error error;
    sinew_event event;
    if (!sinew_remote_submit(rig, &second, NULL, &error) ||
        !sinew_client_poll(self->client, -1, &event, &error))
        chaos_note_failure(self, &error);
    else if (event.error)
        chaos_note_failure(self, event.error);
    else if (event.frame == 2) // or else the first was refused, which a notification is not told
        chaos_check(self, play, 1, 1, transforms);
}

static void talk_nonsense(participant *self, sinew_writer *message) {
    chaos_pause(self, 2);
    if (chaos_pick(self, 2)) sinew_pack_request(message, 1, "rig.create");
    if (chaos_pick(self, 4) == 0) sinew_pack_bin_header(message, UINT32_MAX);
    for (int i = 0; i < NOISE_BYTES; i++)
        sinew_pack_raw(message, &(uint8_t){(uint8_t)chaos_pick(self, 256)}, 1);
    send_raw(self, message->data, message->size, STALL_MS);
    chaos_pause(self, 0.02);
}

void play_rogue(participant *self) {
    static void (*const misdeeds[])(participant *, sinew_writer *) = {
        vanish_mid_message, vanish_mid_step, never_read, watch_without_reading, drip,
        talk_nonsense,      abandon_world};
    sinew_writer message = {0};
    misdeeds[chaos_pick(self, sizeof misdeeds / sizeof *misdeeds)](self, &message);
    sinew_writer_release(&message);
    self->world->rogue_acts++;
}
