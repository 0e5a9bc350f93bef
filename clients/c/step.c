// Steps one rig, or many of a world.
#include "motion.h"
#include "session.h"

#include <stdlib.h>
#include <string.h>

enum {
    ORIGIN_BYTES = 3 * sizeof(double),
    PENETRATION_BYTES = 32, // the most that one frame's entry takes on the wire
    ENVELOPE_BYTES = 4096,  // all that does not grow with the frames
};

// Where one rig's results go.
typedef struct {
    uint32_t frame_count;
    bool may_differ; // an update was under way, so the size may not be this
    size_t transform_bytes;
    sinew_transform *transforms;
    sinew_penetration *penetration;
    uint32_t *teleports;
} target;

uint32_t sinew_remote_max_frames(const sinew_remote *rig, size_t mesh_bytes) {
    size_t request = rig->info.pose_count * sizeof(sinew_transform) + ORIGIN_BYTES + mesh_bytes;
    size_t reply = rig->info.output_count * sizeof(sinew_transform) + PENETRATION_BYTES;
    size_t room = rig->self.client->max_bytes;
    room = room > ENVELOPE_BYTES ? room - ENVELOPE_BYTES : 0;
    return (uint32_t)(room / (request > reply ? request : reply));
}

static bool check_frames(const sinew_remote *rig, const sinew_frames *frames, sinew_error *error) {
    if (frames->frame_count == 0 || !frames->pose)
        return sinew_fail(error, SINEW_INVALID_PARAMS, "pose: a step needs at least one frame");
    if (!frames->transforms && rig->info.output_count > 0)
        return sinew_fail(error, SINEW_INVALID_PARAMS, "transforms: is NULL");
    if (frames->sets_pins && frames->pin_count > SINEW_MAX_PINS)
        return sinew_fail(error, SINEW_INVALID_PARAMS, "pins: %u are given; allowed are %d",
                          frames->pin_count, SINEW_MAX_PINS);
    if ((size_t)frames->frame_count * rig->info.pose_count >
        rig->self.client->max_bytes / sizeof(sinew_transform))
        return sinew_fail(error, SINEW_LIMIT_EXCEEDED,
                          "pose: %u frames pass the daemon's message limit; send at most %u",
                          frames->frame_count, sinew_remote_max_frames(rig, 0));
    return true;
}

// Even of a step that cannot be sent: a hand that lets go while the daemon is away has let go.
static void note_controls(sinew_remote *rig, const sinew_frames *frames) {
    if (frames->sets_pins) {
        rig->has_pins = true;
        rig->pin_count = frames->pin_count;
        for (uint32_t i = 0; i < frames->pin_count; i++) rig->pins[i] = frames->pins[i];
    }
    if (frames->sets_detail) {
        rig->has_detail = true;
        rig->detail = frames->detail;
    }
    if (frames->origin_count > 0) {
        rig->has_origin = true;
        memcpy(rig->origin, frames->origins + 3 * (size_t)(frames->origin_count - 1), ORIGIN_BYTES);
    }
    rig->self.moves++;
}

// The first step after a resume makes up for the steps that the snapshot lacks.
static sinew_frames catch_up(const sinew_remote *rig, sinew_frames frames) {
    if (!rig->self.has_resumed || rig->self.moves == rig->self.moves_saved) return frames;
    if (frames.teleport == SINEW_JUMP_NONE) frames.teleport = SINEW_JUMP_KEEP;
    if (!frames.sets_pins && rig->has_pins) {
        frames.sets_pins = true;
        frames.pin_count = rig->pin_count;
        frames.pins = rig->pins;
    }
    if (!frames.sets_detail && rig->has_detail) {
        frames.sets_detail = true;
        frames.detail = rig->detail;
    }
    if (frames.origin_count == 0 && rig->has_origin) {
        frames.origin_count = 1;
        frames.origins = rig->origin;
    }
    return frames;
}

static void pack_pins(sinew_writer *params, const sinew_frames *frames) {
    sinew_put_list(params, "pins", frames->pin_count);
    for (uint32_t i = 0; i < frames->pin_count; i++) {
        sinew_pack_map(params, 3);
        sinew_put_integer(params, "bone", frames->pins[i].bone);
        sinew_put_double(params, "strength", frames->pins[i].strength);
        sinew_pack_text(params, "target");
        sinew_pack_doubles(params, frames->pins[i].target, 3);
    }
}

static target pack_frames(sinew_writer *params, const sinew_rig_frames *item, bool has_dt) {
    const sinew_remote *rig = item->rig;
    const sinew_frames frames = catch_up(rig, item->frames);
    size_t column_bytes = frames.frame_count * sizeof(sinew_transform);
    sinew_pack_map(params, 2 + has_dt + (frames.penetration != NULL) + (frames.origin_count > 0) +
                               (frames.mesh_count > 0) + (frames.teleport != SINEW_JUMP_NONE) +
                               frames.sets_pins + frames.sets_detail);
    sinew_put_integer(params, "rig", rig->self.id);
    if (has_dt) sinew_put_double(params, "dt", frames.dt);
    if (frames.penetration) sinew_put_bool(params, "measure", true);
    if (frames.origin_count > 0)
        sinew_put_bin(params, "origin", frames.origins, (size_t)frames.origin_count * ORIGIN_BYTES);
    if (frames.mesh_count > 0) sinew_put_map(params, "meshes", frames.mesh_count);
    for (uint32_t i = 0; i < frames.mesh_count; i++)
        sinew_put_bin(params, frames.meshes[i].name, frames.meshes[i].vertices,
                      frames.meshes[i].size);
    if (frames.teleport != SINEW_JUMP_NONE)
        sinew_put_text(params, "teleport", frames.teleport == SINEW_JUMP_KEEP ? "keep" : "reset");
    if (frames.sets_pins) pack_pins(params, &frames);
    if (frames.sets_detail) sinew_put_double(params, "detail", frames.detail);
    sinew_put_bin(params, "pose", frames.pose, column_bytes * rig->info.pose_count);
    return (target){.frame_count = frames.frame_count,
                    .may_differ = rig->info_revision != rig->revision,
                    .transform_bytes = column_bytes * rig->info.output_count,
                    .transforms = frames.transforms,
                    .penetration = frames.penetration,
                    .teleports = frames.teleports};
}

static bool read_penetration(const sinew_value *list, const target *step) {
    for (uint32_t frame = 0; frame < step->frame_count; frame++) {
        const sinew_value *entry = sinew_item(list, frame);
        double depth;
        int64_t bone;
        if (!sinew_as_number(sinew_get(entry, "depth"), &depth) ||
            !sinew_as_integer(sinew_get(entry, "bone"), &bone))
            return false;
        step->penetration[frame] = (sinew_penetration){(float)depth, (int32_t)bone};
    }
    return true;
}

static bool read_result(const target *step, const sinew_value *result, sinew_event *event,
                        sinew_error *outcome) {
    sinew_bytes transforms;
    if (!sinew_as_bytes(sinew_get(result, "transforms"), &transforms)) return false;
    if (transforms.size != step->transform_bytes) {
        sinew_fail(outcome, SINEW_CONFLICT, "an update changed the outputs before this step");
        return step->may_differ;
    }
    if (transforms.size > 0) memcpy(step->transforms, transforms.data, transforms.size);
    int64_t frame = 0, teleports = 0;
    sinew_as_integer(sinew_get(result, "frame"), &frame);
    sinew_as_integer(sinew_get(result, "teleports"), &teleports);
    event->frame = (uint64_t)frame;
    if (step->teleports) *step->teleports = (uint32_t)teleports;
    return !step->penetration || read_penetration(sinew_get(result, "penetration"), step);
}

static bool take_step(sinew_client *client, const sinew_pending *pending, const sinew_value *result,
                      sinew_queued_event *queued, sinew_error *outcome) {
    (void)client;
    const target *targets = pending->memory;
    const sinew_value *list = sinew_get(result, "rigs");
    for (uint32_t i = 0; result && i < pending->size / sizeof *targets; i++)
        if (!read_result(&targets[i], list ? sinew_item(list, i) : result, &queued->event, outcome))
            return false;
    return true;
}

static bool check_rigs(const sinew_object *world, const sinew_rig_frames *rigs, uint32_t count,
                       sinew_error *error) {
    for (uint32_t i = 0; i < count; i++) {
        sinew_error cause;
        if (!rigs[i].rig || rigs[i].rig->self.world != world)
            return sinew_fail(error, SINEW_INVALID_PARAMS, "rigs[%u].rig: is not in this world", i);
        if (!check_frames(rigs[i].rig, &rigs[i].frames, &cause))
            return sinew_fail(error, cause.code, "rigs[%u].%s", i, cause.message);
    }
    return true;
}

// `world` is NULL for a rig's own step.
static bool send_step(sinew_client *client, const sinew_object *world, double dt,
                      const sinew_rig_frames *rigs, uint32_t count, sinew_pending pending,
                      sinew_error *error) {
    sinew_writer *params =
        sinew_session_begin(client, world ? "world.step" : "rig.step", world, &pending, error);
    if (!params) return false;
    for (uint32_t i = 0; i < count; i++)
        if (!sinew_session_has(&rigs[i].rig->self, error)) return false;
    target *targets = calloc((size_t)count + 1, sizeof *targets);
    if (!targets) return sinew_out_of_memory(error);
    if (world) {
        sinew_pack_map(params, 3);
        sinew_put_integer(params, "world", world->id);
        sinew_put_double(params, "dt", dt);
        sinew_put_list(params, "rigs", count);
    }
    for (uint32_t i = 0; i < count; i++) targets[i] = pack_frames(params, &rigs[i], !world);
    pending.is_step = true;
    pending.take = take_step;
    pending.memory = targets;
    pending.size = count * sizeof *targets;
    return sinew_request_post(client, pending, error);
}

static bool post_step(sinew_client *client, const sinew_object *world, double dt,
                      const sinew_rig_frames *rigs, uint32_t count, sinew_pending pending,
                      sinew_error *error) {
    if (!(world ? check_rigs(world, rigs, count, error)
                : check_frames(rigs->rig, &rigs->frames, error)))
        return false;
    bool is_sent = send_step(client, world, dt, rigs, count, pending, error);
    for (uint32_t i = 0; client->options.reconnect && i < count; i++) {
        note_controls(rigs[i].rig, &rigs[i].frames);
        if (!is_sent) continue;
        rigs[i].rig->self.has_resumed = false;
        sinew_remote_save_if_due(rigs[i].rig, rigs[i].frames.frame_count);
    }
    return is_sent;
}

bool sinew_remote_submit(sinew_remote *rig, const sinew_frames *frames, void *user,
                         sinew_error *error) {
    return post_step(rig->self.client, NULL, 0, &(sinew_rig_frames){rig, *frames}, 1,
                     (sinew_pending){.kind = SINEW_EVENT_STEP, .user = user}, error);
}

bool sinew_remote_step(sinew_remote *rig, const sinew_frames *frames, sinew_error *error) {
    sinew_waiter call = {0};
    return post_step(rig->self.client, NULL, 0, &(sinew_rig_frames){rig, *frames}, 1,
                     SINEW_BLOCKING(&call), error) &&
           sinew_request_confirm(rig->self.client, &call, error);
}

bool sinew_remote_world_submit(sinew_remote_world *world, double dt, const sinew_rig_frames *rigs,
                               uint32_t count, void *user, sinew_error *error) {
    return post_step(world->self.client, &world->self, dt, rigs, count,
                     (sinew_pending){.kind = SINEW_EVENT_STEP, .user = user}, error);
}

bool sinew_remote_world_step(sinew_remote_world *world, double dt, const sinew_rig_frames *rigs,
                             uint32_t count, sinew_error *error) {
    sinew_waiter call = {0};
    return post_step(world->self.client, &world->self, dt, rigs, count, SINEW_BLOCKING(&call),
                     error) &&
           sinew_request_confirm(world->self.client, &call, error);
}
