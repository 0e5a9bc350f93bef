#include "protocol/physics.h"
#include "state.h"

#include <stdlib.h>
#include <string.h>

static sinew_writer *begin(sinew_remote *rig, const char *method, uint32_t more_keys) {
    sinew_writer *params = sinew_request_begin(rig->client, method);
    sinew_pack_map(params, 1 + more_keys);
    sinew_put_integer(params, "rig", rig->id);
    return params;
}

static uint32_t count_at(const sinew_reply *reply, const char *path) {
    int64_t count = 0;
    sinew_as_integer(sinew_reply_at(reply, path), &count);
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

static bool read_info(sinew_remote *rig, const sinew_reply *reply) {
    const sinew_value *listed = sinew_reply_at(reply, "outputs");
    sinew_arena memory = {0};
    sinew_rig_info info = rig->info;
    info.output_count = sinew_count(listed);
    uint32_t *outputs = sinew_arena_take(&memory, info.output_count + 1, sizeof *outputs, NULL);
    if (!outputs || !sinew_reply_indices(listed, info.bone_count, outputs) ||
        !read_warnings(sinew_reply_at(reply, "warnings"), &info, &memory) ||
        !sinew_as_integer(sinew_reply_at(reply, "rig"), &rig->id)) {
        sinew_arena_release(&memory);
        return false;
    }
    info.outputs = outputs;
    info.reference_length = (float)sinew_reply_number(reply, "reference_length", 0);
    info.dummies.inter_bone = count_at(reply, "dummies.inter_bone");
    info.dummies.tip = count_at(reply, "dummies.tip");
    info.dummies.bridge = count_at(reply, "dummies.bridge");
    sinew_arena_release(&rig->memory);
    rig->memory = memory;
    rig->info = info;
    return true;
}

// The document comes last, so that a caller's MessagePack that is cut short swallows no other key.
static bool finish_with_physics(sinew_remote *rig, sinew_writer *params,
                                const sinew_document *physics, sinew_error *error) {
    sinew_pack_text(params, "physics");
    if (!sinew_pack_document(params, physics, error)) return false;
    sinew_reply *reply = sinew_request_finish(rig->client, error);
    if (!reply) return false;
    bool understood = read_info(rig, reply);
    sinew_reply_destroy(reply);
    return understood || sinew_client_distrust(rig->client, "a rig's description", error);
}

static bool has_names(const sinew_remote_def *def, sinew_error *error) {
    for (uint32_t i = 0; i < def->bone_count; i++)
        if (!def->bones[i].name)
            return sinew_fail(error, SINEW_INVALID_PARAMS, "bones[%u].name: is NULL", i);
    return true;
}

sinew_remote *sinew_remote_create(sinew_client *client, const sinew_remote_def *def,
                                  sinew_error *error) {
    if (!has_names(def, error)) return NULL;
    sinew_remote *rig = calloc(1, sizeof *rig);
    if (!rig) {
        sinew_out_of_memory(error);
        return NULL;
    }
    rig->client = client;
    rig->info.bone_count = def->bone_count;
    rig->info.pose_count = def->animated_count > 0 ? def->animated_count : def->bone_count;
    LIST_INSERT_HEAD(&client->rigs, rig, link);

    sinew_writer *params = sinew_request_begin(client, "rig.create");
    sinew_pack_map(params, 2 + (def->name != NULL) + (def->animated_count > 0));
    sinew_pack_text(params, "bones");
    sinew_pack_bones(params, def->bones, def->bone_count);
    if (def->name) sinew_put_text(params, "name", def->name);
    if (def->animated_count > 0) {
        sinew_pack_text(params, "animated");
        sinew_pack_indices(params, def->animated, def->animated_count);
    }
    if (finish_with_physics(rig, params, &def->physics, error)) return rig;
    sinew_remote_free(rig);
    return NULL;
}

void sinew_remote_free(sinew_remote *rig) {
    LIST_REMOVE(rig, link);
    sinew_arena_release(&rig->memory);
    free(rig);
}

void sinew_remote_destroy(sinew_remote *rig) {
    if (!rig) return;
    begin(rig, "rig.destroy", 0);
    sinew_request_confirm(rig->client, NULL);
    sinew_remote_free(rig);
}

const sinew_rig_info *sinew_remote_describe(const sinew_remote *rig) { return &rig->info; }

uint64_t sinew_remote_id(const sinew_remote *rig) { return (uint64_t)rig->id; }

bool sinew_remote_update(sinew_remote *rig, const sinew_document *physics, sinew_error *error) {
    return finish_with_physics(rig, begin(rig, "rig.update", 1), physics, error);
}

bool sinew_remote_reset(sinew_remote *rig, sinew_error *error) {
    begin(rig, "rig.reset", 0);
    return sinew_request_confirm(rig->client, error);
}

bool sinew_remote_kick(sinew_remote *rig, const float velocity[3], sinew_error *error) {
    sinew_writer *params = begin(rig, "rig.kick", velocity != NULL);
    if (velocity) sinew_put_floats(params, "velocity", velocity, 3);
    return sinew_request_confirm(rig->client, error);
}

sinew_reply *sinew_remote_get(sinew_remote *rig, sinew_error *error) {
    begin(rig, "rig.get", 0);
    return sinew_request_finish(rig->client, error);
}

sinew_reply *sinew_remote_inspect(sinew_remote *rig, sinew_error *error) {
    begin(rig, "rig.inspect", 0);
    return sinew_request_finish(rig->client, error);
}

void *sinew_remote_save(sinew_remote *rig, size_t *size, sinew_error *error) {
    begin(rig, "rig.save", 0);
    sinew_reply *reply = sinew_request_finish(rig->client, error);
    if (!reply) return NULL;
    const void *state = sinew_reply_bytes(reply, "state", size);
    void *snapshot = *size > 0 ? malloc(*size) : NULL;
    if (snapshot)
        memcpy(snapshot, state, *size);
    else if (*size > 0)
        sinew_out_of_memory(error);
    else
        sinew_client_distrust(rig->client, "an empty snapshot", error);
    sinew_reply_destroy(reply);
    return snapshot;
}

bool sinew_remote_restore(sinew_remote *rig, const void *snapshot, size_t size,
                          sinew_error *error) {
    sinew_put_bin(begin(rig, "rig.restore", 1), "state", snapshot, size);
    return sinew_request_confirm(rig->client, error);
}
