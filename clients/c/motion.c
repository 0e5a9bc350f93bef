#include "motion.h"

#include "session.h"
#include "transport.h"

#include <stdlib.h>
#include <string.h>

static void keep_snapshot(sinew_object *rig, sinew_bytes state, uint64_t moves) {
    rig->snapshot.size = 0;
    rig->snapshot.failed = false;
    if (state.size > 0) sinew_pack_raw(&rig->snapshot, state.data, state.size);
    rig->moves_saved = moves;
}

// After a save, the snapshot is in the result. After a restore it is the one that was sent, and
// after a reset there is none.
static bool take_state(sinew_client *client, const sinew_pending *pending,
                       const sinew_value *result, sinew_queued_event *queued,
                       sinew_error *outcome) {
    (void)queued, (void)outcome;
    sinew_bytes state = {pending->memory, pending->size};
    sinew_as_bytes(sinew_get(result, "state"), &state);
    if (result && client->options.reconnect) keep_snapshot(pending->subject, state, pending->mark);
    sinew_object_release(pending->subject);
    return true;
}

static bool post_state(sinew_remote *rig, sinew_pending pending, sinew_error *error) {
    pending.take = take_state;
    pending.mark = rig->self.moves;
    return sinew_object_post(&rig->self, pending, error);
}

static bool post_save(sinew_remote *rig, sinew_pending pending, sinew_error *error) {
    return sinew_session_begin_rig(rig, "rig.save", 0, &pending, error) &&
           post_state(rig, pending, error);
}

// Rigs take turns by their ids, so that a crowd's snapshots do not all fall in one frame.
void sinew_remote_save_if_due(sinew_remote *rig, uint32_t frame_count) {
    const sinew_client *client = rig->self.client;
    uint32_t period = client->options.snapshot_frames;
    if (!client->options.reconnect || period == 0 || !sinew_client_alive(client, NULL)) return;
    uint64_t place = ((uint64_t)rig->self.id + rig->frames_sent) % period;
    rig->frames_sent += frame_count;
    if (place + frame_count >= period) post_save(rig, (sinew_pending){0}, NULL);
}

void *sinew_remote_save(sinew_remote *rig, size_t *size, sinew_error *error) {
    sinew_waiter call = {0};
    if (!post_save(rig, SINEW_BLOCKING(&call), error)) return NULL;
    sinew_reply *reply = sinew_request_await(rig->self.client, &call, error);
    if (!reply) return NULL;
    const void *state = sinew_reply_bytes(reply, "state", size);
    void *snapshot = *size > 0 ? malloc(*size) : NULL;
    if (snapshot)
        memcpy(snapshot, state, *size);
    else if (*size > 0)
        sinew_out_of_memory(error);
    else
        sinew_client_distrust(rig->self.client, "an empty snapshot", error);
    sinew_reply_destroy(reply);
    return snapshot;
}

bool sinew_remote_submit_save(sinew_remote *rig, void *user, sinew_error *error) {
    return post_save(rig, SINEW_SUBMITTED(user), error);
}

// Pins and detail are then as the new state has them.
static void forget_controls(sinew_remote *rig) {
    rig->has_pins = rig->has_detail = rig->has_origin = false;
}

static bool post_restore(sinew_remote *rig, sinew_bytes state, sinew_pending pending,
                         sinew_error *error) {
    sinew_writer *params = sinew_session_begin_rig(rig, "rig.restore", 1, &pending, error);
    if (!params) return false;
    sinew_put_bin(params, "state", state.data, state.size);
    if (rig->self.client->options.reconnect)
        sinew_request_keep(rig->self.client, &pending, state.data, state.size);
    forget_controls(rig);
    return post_state(rig, pending, error);
}

bool sinew_remote_restore(sinew_remote *rig, const void *snapshot, size_t size,
                          sinew_error *error) {
    sinew_waiter call = {0};
    return post_restore(rig, (sinew_bytes){snapshot, size}, SINEW_BLOCKING(&call), error) &&
           sinew_request_confirm(rig->self.client, &call, error);
}

bool sinew_remote_submit_restore(sinew_remote *rig, const void *snapshot, size_t size, void *user,
                                 sinew_error *error) {
    return post_restore(rig, (sinew_bytes){snapshot, size}, SINEW_SUBMITTED(user), error);
}

static bool post_reset(sinew_remote *rig, sinew_pending pending, sinew_error *error) {
    if (!sinew_session_begin_rig(rig, "rig.reset", 0, &pending, error)) return false;
    forget_controls(rig);
    return post_state(rig, pending, error);
}

bool sinew_remote_reset(sinew_remote *rig, sinew_error *error) {
    sinew_waiter call = {0};
    return post_reset(rig, SINEW_BLOCKING(&call), error) &&
           sinew_request_confirm(rig->self.client, &call, error);
}

bool sinew_remote_submit_reset(sinew_remote *rig, void *user, sinew_error *error) {
    return post_reset(rig, SINEW_SUBMITTED(user), error);
}

static bool post_kick(sinew_remote *rig, const sinew_kick *kick, sinew_pending pending,
                      sinew_error *error) {
    bool is_local = kick->radius != 0;
    uint32_t keys = (kick->velocity != NULL) + (kick->chains.names != NULL) + 2 * is_local;
    sinew_writer *params = sinew_session_begin_rig(rig, "rig.kick", keys, &pending, error);
    if (!params) return false;
    if (kick->velocity) sinew_put_floats(params, "velocity", kick->velocity, 3);
    if (kick->chains.names) {
        sinew_put_list(params, "chains", kick->chains.count);
        for (uint32_t i = 0; i < kick->chains.count; i++)
            sinew_pack_text(params, kick->chains.names[i]);
    }
    if (is_local) {
        sinew_put_double(params, "radius", kick->radius);
        sinew_pack_text(params, "point");
        sinew_pack_doubles(params, kick->point, 3);
    }
    return sinew_request_post(rig->self.client, pending, error);
}

bool sinew_remote_kick_part(sinew_remote *rig, const sinew_kick *kick, sinew_error *error) {
    sinew_waiter call = {0};
    return post_kick(rig, kick, SINEW_BLOCKING(&call), error) &&
           sinew_request_confirm(rig->self.client, &call, error);
}

bool sinew_remote_kick(sinew_remote *rig, const float velocity[3], sinew_error *error) {
    return sinew_remote_kick_part(rig, &(sinew_kick){.velocity = velocity}, error);
}

bool sinew_remote_submit_kick(sinew_remote *rig, const sinew_kick *kick, void *user,
                              sinew_error *error) {
    return post_kick(rig, kick, SINEW_SUBMITTED(user), error);
}

static bool post_question(sinew_remote *rig, const char *method, sinew_pending pending,
                          sinew_error *error) {
    return sinew_session_begin_rig(rig, method, 0, &pending, error) &&
           sinew_request_post(rig->self.client, pending, error);
}

static sinew_reply *ask(sinew_remote *rig, const char *method, sinew_error *error) {
    sinew_waiter call = {0};
    return post_question(rig, method, SINEW_BLOCKING(&call), error)
               ? sinew_request_await(rig->self.client, &call, error)
               : NULL;
}

sinew_reply *sinew_remote_get(sinew_remote *rig, sinew_error *error) {
    return ask(rig, "rig.get", error);
}

sinew_reply *sinew_remote_inspect(sinew_remote *rig, sinew_error *error) {
    return ask(rig, "rig.inspect", error);
}

bool sinew_remote_submit_get(sinew_remote *rig, void *user, sinew_error *error) {
    return post_question(rig, "rig.get", SINEW_SUBMITTED(user), error);
}

bool sinew_remote_submit_inspect(sinew_remote *rig, void *user, sinew_error *error) {
    return post_question(rig, "rig.inspect", SINEW_SUBMITTED(user), error);
}
