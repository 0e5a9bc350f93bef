#include "server/methods/step_result.h"

#include "server/channel.h"

#include <inttypes.h>
#include <stdlib.h>

enum { NOTIFICATION_BYTES = 128 + MAX_RIG_NAME };

static const sinew_rig_info *info_of(const step_job *job) {
    return sinew_rig_describe(job->target->current.compiled);
}

static size_t transform_bytes(const step_job *job) {
    return info_of(job)->output_count * sizeof(sinew_transform);
}

size_t step_frame_bytes(const step_job *job) {
    enum { PENETRATION_BYTES = 26 };
    return transform_bytes(job) + (job->frames.penetration ? PENETRATION_BYTES : 0);
}

bool step_check_reply_size(request *call, const char *key, uint32_t frame_count,
                           uint64_t fixed_bytes, uint64_t frame_bytes) {
    uint64_t size = fixed_bytes + frame_count * frame_bytes;
    uint64_t limit = call->owner->flags.max_message;
    if (size <= limit) return true;
    uint64_t most = limit > fixed_bytes ? (limit - fixed_bytes) / frame_bytes : 0;
    return sinew_fail(&call->error, SINEW_LIMIT_EXCEEDED,
                      "%s: the reply to %u frames would have %" PRIu64
                      " bytes, and the limit is %" PRIu64 "; "
                      "send at most %" PRIu64 " frames at a time",
                      key, frame_count, size, limit, most);
}

bool step_lay_out_transforms(step_job *job, sinew_writer *reply) {
    sinew_step *step = &job->frames;
    sinew_pack_map(reply, step->penetration ? 4 : 3);
    sinew_pack_text(reply, "transforms");
    step->transforms = sinew_pack_bin_space(reply, step->frame_count * transform_bytes(job));
    job->summary_at = reply->size;
    return step->transforms != NULL;
}

void step_pack_summary(const step_job *job, sinew_writer *reply,
                       void (*pack_integer)(sinew_writer *writer, int64_t value)) {
    const sinew_step *step = &job->frames;
    sinew_pack_text(reply, "frame");
    pack_integer(reply, (int64_t)job->last_frame);
    sinew_pack_text(reply, "teleports");
    pack_integer(reply, step->teleports);
    if (!step->penetration) return;
    sinew_put_list(reply, "penetration", step->frame_count);
    for (uint32_t i = 0; i < step->frame_count; i++) {
        sinew_pack_map(reply, 2);
        sinew_pack_text(reply, "depth");
        sinew_pack_float(reply, step->penetration[i].depth);
        sinew_pack_text(reply, "bone");
        pack_integer(reply, step->penetration[i].bone);
    }
}

void step_note_state(step_job *job) {
    job->last_frame = sinew_state_frame(job->target->state);
    sinew_state_origin(job->target->state, job->last_origin);
}

static block *encode_frame(const step_job *job, uint32_t frame) {
    const sinew_step *step = &job->frames;
    size_t pose_bytes = info_of(job)->pose_count * sizeof(sinew_transform);
    size_t output_bytes = info_of(job)->output_count * sizeof(sinew_transform);
    uint64_t number = job->last_frame - (step->frame_count - 1 - frame);
    bool has_own_origin = step->origin_count > 1;
    sinew_writer out = {0};
    sinew_writer_reserve(&out, NOTIFICATION_BYTES + pose_bytes + output_bytes);
    sinew_pack_notification(&out, "rig.frame");
    sinew_pack_map(&out, 5);
    sinew_put_text(&out, "name", channel_name(job->target->broadcast));
    sinew_put_integer(&out, "frame", (int64_t)number);
    sinew_put_bin(&out, "transforms", (char *)step->transforms + frame * output_bytes,
                  output_bytes);
    sinew_put_bin(&out, "pose", (const char *)step->pose + frame * pose_bytes, pose_bytes);
    sinew_pack_text(&out, "origin");
    sinew_pack_doubles(&out, has_own_origin ? step->origins + 3 * frame : job->last_origin, 3);
    return block_adopt(&job->target->client->owner->account, &out);
}

static void publish(const step_job *job, channel *broadcast) {
    const sinew_rig_info *info = info_of(job);
    uint32_t frame_count = job->frames.frame_count;
    size_t frame_bytes = (info->pose_count + info->output_count) * sizeof(sinew_transform);
    channel_set_frame(broadcast, job->last_frame);
    uint32_t wanted =
        channel_frames_wanted(broadcast, frame_count, NOTIFICATION_BYTES + frame_bytes);
    if (wanted == 0) return;
    block **frames = calloc(wanted, sizeof(block *));
    uint32_t count = 0;
    for (uint32_t frame = frame_count - wanted; frames && frame < frame_count; frame++) {
        frames[count] = encode_frame(job, frame);
        count += frames[count] != NULL;
    }
    channel_publish(broadcast, frames, count, frame_count - count);
    for (uint32_t i = 0; i < count; i++) block_release(frames[i]);
    free(frames);
}

void step_announce(const step_job *job) {
    stats *figures = &job->target->client->owner->figures;
    if (job->target->broadcast) publish(job, job->target->broadcast);
    if (job->frames.recoveries > 0) figures->recoveries += job->frames.recoveries;
}
