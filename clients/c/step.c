#include "state.h"

#include <string.h>

enum {
    ORIGIN_BYTES = 3 * sizeof(double),
    PENETRATION_BYTES = 32, // the most that one frame's entry takes on the wire
    ENVELOPE_BYTES = 1024,  // all that does not grow with the frames
};

uint32_t sinew_remote_max_frames(const sinew_remote *rig, size_t mesh_bytes) {
    size_t request = rig->info.pose_count * sizeof(sinew_transform) + ORIGIN_BYTES + mesh_bytes;
    size_t reply = rig->info.output_count * sizeof(sinew_transform) + PENETRATION_BYTES;
    size_t room = rig->client->max_bytes;
    room = room > ENVELOPE_BYTES ? room - ENVELOPE_BYTES : 0;
    return (uint32_t)(room / (request > reply ? request : reply));
}

static bool check_frames(const sinew_remote *rig, const sinew_frames *frames, sinew_error *error) {
    if (frames->frame_count == 0 || !frames->pose)
        return sinew_fail(error, SINEW_INVALID_PARAMS, "pose: a step needs at least one frame");
    if (!frames->transforms && rig->info.output_count > 0)
        return sinew_fail(error, SINEW_INVALID_PARAMS, "transforms: is NULL");
    if ((size_t)frames->frame_count * rig->info.pose_count >
        rig->client->max_bytes / sizeof(sinew_transform))
        return sinew_fail(error, SINEW_LIMIT_EXCEEDED,
                          "pose: %u frames pass the daemon's message limit; send at most %u",
                          frames->frame_count, sinew_remote_max_frames(rig, 0));
    return true;
}

static bool post_step(sinew_remote *rig, const sinew_frames *frames, sinew_pending pending,
                      sinew_error *error) {
    if (!check_frames(rig, frames, error)) return false;
    size_t column_bytes = frames->frame_count * sizeof(sinew_transform);
    sinew_writer *params = sinew_request_begin(rig->client, "rig.step");
    sinew_pack_map(params, 3 + (frames->penetration != NULL) + (frames->origin_count > 0) +
                               (frames->mesh_count > 0));
    sinew_put_integer(params, "rig", rig->id);
    sinew_put_double(params, "dt", frames->dt);
    if (frames->penetration) sinew_put_bool(params, "measure", true);
    if (frames->origin_count > 0)
        sinew_put_bin(params, "origin", frames->origins,
                      (size_t)frames->origin_count * ORIGIN_BYTES);
    if (frames->mesh_count > 0) sinew_put_map(params, "meshes", frames->mesh_count);
    for (uint32_t i = 0; i < frames->mesh_count; i++) {
        const sinew_mesh_frames *mesh = &frames->meshes[i];
        sinew_put_bin(params, mesh->name, mesh->vertices, mesh->size);
    }
    sinew_put_bin(params, "pose", frames->pose, column_bytes * rig->info.pose_count);

    pending.frame_count = frames->frame_count;
    pending.transform_bytes = column_bytes * rig->info.output_count;
    pending.transforms = frames->transforms;
    pending.penetration = frames->penetration;
    pending.teleports = frames->teleports;
    return sinew_request_post(rig->client, &pending, error);
}

bool sinew_remote_submit(sinew_remote *rig, const sinew_frames *frames, void *user,
                         sinew_error *error) {
    return post_step(rig, frames, (sinew_pending){.user = user}, error);
}

bool sinew_remote_step(sinew_remote *rig, const sinew_frames *frames, sinew_error *error) {
    sinew_waiter waiter = {0};
    return post_step(rig, frames, (sinew_pending){.waiter = &waiter}, error) &&
           sinew_request_await(rig->client, &waiter, error);
}

static bool read_penetration(const sinew_value *list, const sinew_pending *step) {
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

bool sinew_take_step(const sinew_pending *step, const sinew_value *result, sinew_event *event) {
    sinew_bytes transforms;
    if (!sinew_as_bytes(sinew_get(result, "transforms"), &transforms) ||
        transforms.size != step->transform_bytes)
        return false;
    if (transforms.size > 0) memcpy(step->transforms, transforms.data, transforms.size);
    int64_t frame = 0, teleports = 0;
    sinew_as_integer(sinew_get(result, "frame"), &frame);
    sinew_as_integer(sinew_get(result, "teleports"), &teleports);
    event->frame = (uint64_t)frame;
    if (step->teleports) *step->teleports = (uint32_t)teleports;
    return !step->penetration || read_penetration(sinew_get(result, "penetration"), step);
}
