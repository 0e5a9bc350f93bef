// Makes, changes and ends rigs.
#include "document.h"
#include "reply.h"
#include "session.h"

static uint32_t count_in(const sinew_value *map, const char *key) {
    int64_t count = 0;
    sinew_as_integer(sinew_get(map, key), &count);
    return (uint32_t)count;
}

static bool read_warnings(const sinew_value *list, sinew_rig_info *info, sinew_arena *memory) {
    info->warning_count = sinew_count(list);
    char **warnings = sinew_arena_take(memory, info->warning_count + 1, sizeof *warnings, NULL);
    if (!warnings) return false;
    info->warnings = (const char *const *)warnings;
    for (uint32_t i = 0; i < info->warning_count; i++) {
        sinew_bytes text = {0};
        sinew_as_bytes(sinew_item(list, i), &text);
        warnings[i] = sinew_arena_take(memory, text.size + 1, 1, NULL);
        if (!warnings[i]) return false;
        sinew_copy_text(sinew_item(list, i), warnings[i], text.size + 1);
    }
    return true;
}

static bool read_info(sinew_remote *rig, const sinew_value *result, uint64_t revision) {
    if (revision < rig->info_revision) return true;
    const sinew_value *listed = sinew_get(result, "outputs");
    sinew_arena memory = {0};
    sinew_rig_info info = rig->info;
    info.output_count = sinew_count(listed);
    uint32_t *outputs = sinew_arena_take(&memory, info.output_count + 1, sizeof *outputs, NULL);
    if (!outputs || !sinew_reply_indices(listed, info.bone_count, outputs) ||
        !read_warnings(sinew_get(result, "warnings"), &info, &memory)) {
        sinew_arena_release(&memory);
        return false;
    }
    info.outputs = outputs;
    double length = 0;
    sinew_as_number(sinew_get(result, "reference_length"), &length);
    info.reference_length = (float)length;
    const sinew_value *dummies = sinew_get(result, "dummies");
    info.dummies.inter_bone = count_in(dummies, "inter_bone");
    info.dummies.tip = count_in(dummies, "tip");
    info.dummies.bridge = count_in(dummies, "bridge");
    sinew_arena_release(&rig->self.memory);
    rig->self.memory = memory;
    rig->info = info;
    rig->info_revision = revision;
    return true;
}

static bool settle_update(sinew_queued_event *queued, bool is_polled) {
    const sinew_reply *reply = queued->event.reply;
    bool is_understood =
        !is_polled || !reply || read_info(queued->subject, &reply->unpacked.data, queued->mark);
    sinew_object_release(queued->subject);
    return is_understood;
}

// A submitted update is described when it is polled, after the steps that had the old outputs.
static bool take_change(sinew_client *client, const sinew_pending *pending,
                        const sinew_value *result, sinew_queued_event *queued,
                        sinew_error *outcome) {
    (void)client, (void)outcome;
    bool is_understood = sinew_object_take_change(pending, result);
    if (result && pending->kind && pending->mark > 0) {
        queued->settle = settle_update;
        queued->subject = pending->subject;
        queued->mark = pending->mark;
        return true;
    }
    is_understood &= !result || read_info(pending->subject, result, pending->mark);
    sinew_object_release(pending->subject);
    return is_understood;
}

static sinew_remote *post_create(sinew_client *client, const sinew_remote_def *def,
                                 sinew_pending pending, sinew_error *error) {
    sinew_object *world = def->world ? &def->world->self : NULL;
    if (world && world->client != client) {
        sinew_fail(error, SINEW_NOT_FOUND, "world: it is another client's");
        return NULL;
    }
    sinew_writer *params = sinew_session_begin(client, "rig.create", world, &pending, error);
    if (!params || !sinew_pack_rig(params, def, world ? world->id : 0, error)) return NULL;
    sinew_remote *rig = sinew_object_create(client, sizeof *rig, world, error);
    if (!rig) return NULL;
    rig->info.bone_count = def->bone_count;
    rig->info.pose_count = def->animated_count > 0 ? def->animated_count : def->bone_count;
    pending.take = take_change;
    if (sinew_object_post_change(&rig->self, pending, error)) return rig;
    sinew_remote_submit_destroy(rig);
    return NULL;
}

sinew_remote *sinew_remote_create(sinew_client *client, const sinew_remote_def *def,
                                  sinew_error *error) {
    sinew_waiter call = {0};
    sinew_remote *rig = post_create(client, def, SINEW_BLOCKING(&call), error);
    if (!rig || sinew_request_confirm(client, &call, error)) return rig;
    sinew_remote_submit_destroy(rig);
    return NULL;
}

sinew_remote *sinew_remote_submit_create(sinew_client *client, const sinew_remote_def *def,
                                         void *user, sinew_error *error) {
    return post_create(client, def, SINEW_SUBMITTED(user), error);
}

void sinew_remote_destroy(sinew_remote *rig) {
    if (rig) sinew_object_drop(&rig->self, true);
}

void sinew_remote_submit_destroy(sinew_remote *rig) {
    if (rig) sinew_object_drop(&rig->self, false);
}

const sinew_rig_info *sinew_remote_describe(const sinew_remote *rig) { return &rig->info; }

uint64_t sinew_remote_id(const sinew_remote *rig) { return (uint64_t)rig->self.id; }

// The document comes last, so that a caller's MessagePack that is cut short swallows no other key.
static bool post_update(sinew_remote *rig, const sinew_document *physics, sinew_pending pending,
                        sinew_error *error) {
    sinew_writer *params = sinew_session_begin_rig(rig, "rig.update", 1, &pending, error);
    if (!params) return false;
    sinew_pack_text(params, "physics");
    if (!sinew_pack_document(params, physics, error)) return false;
    pending.take = take_change;
    pending.mark = ++rig->revision;
    return sinew_object_post_change(&rig->self, pending, error);
}

bool sinew_remote_update(sinew_remote *rig, const sinew_document *physics, sinew_error *error) {
    sinew_waiter call = {0};
    return post_update(rig, physics, SINEW_BLOCKING(&call), error) &&
           sinew_request_confirm(rig->self.client, &call, error);
}

bool sinew_remote_submit_update(sinew_remote *rig, const sinew_document *physics, void *user,
                                sinew_error *error) {
    return post_update(rig, physics, SINEW_SUBMITTED(user), error);
}
