// rig.step. The solver reads the pose where it arrived, and writes straight into the reply.
#include "server/channel.h"
#include "server/methods/handlers.h"
#include "server/methods/step_params.h"
#include "server/rig.h"

#include <stdlib.h>

// The most that each part takes, beside its transforms.
enum { REPLY_BYTES = 96, PENETRATION_BYTES = 24, NOTIFICATION_BYTES = 128 + MAX_RIG_NAME };

static const sinew_rig_info *info_of(const request *call) {
    return sinew_rig_describe(call->target->current.compiled);
}

static bool lay_out_reply(request *call) {
    sinew_step *step = &call->step.frames;
    size_t frame_bytes = info_of(call)->output_count * sizeof(sinew_transform);
    size_t frame_cost = frame_bytes + (step->penetration ? PENETRATION_BYTES : 0);
    size_t size = REPLY_BYTES + step->frame_count * frame_cost;
    size_t limit = call->owner->flags.max_message;
    if (size > limit)
        return sinew_fail(
            &call->error, SINEW_LIMIT_EXCEEDED,
            "pose: the reply to %u frames would have %zu bytes, and the limit is %zu; "
            "send at most %zu frames at a time",
            step->frame_count, size, limit, (limit - REPLY_BYTES) / frame_cost);
    if (!request_charge(call, call->scratch.used + size)) return false;
    // All the room is taken now, since the buffer must not move under the solver.
    sinew_writer_reserve(&call->reply, size);
    sinew_pack_map(&call->reply, step->penetration ? 4 : 3);
    sinew_pack_text(&call->reply, "transforms");
    step->transforms = sinew_pack_bin_space(&call->reply, step->frame_count * frame_bytes);
    return step->transforms || out_of_memory(&call->error);
}

// The scheduler checks a small step with the rest of its round, while the pose is in its cache.
static bool prepare(request *call) {
    const model *simulated = &call->target->current;
    sinew_step *step = &call->step.frames;
    step->state = call->target->state;
    call->scratch =
        sinew_arena_within(BUDGET_SMALL_BYTES + budget_left(&call->owner->account), "the request");
    if (!step_read_params(call->params, simulated, step, &call->scratch, &call->error) ||
        !lay_out_reply(call))
        return false;
    if (!request_is_large(call)) return true;
    call->step.is_checked = sinew_step_check(simulated->compiled, step, &call->error);
    return call->step.is_checked;
}

// After the last frame, and before the state moves on to the rig's next request.
static bool note_state(request *call) {
    call->step.last_frame = sinew_state_frame(call->target->state);
    sinew_state_origin(call->target->state, call->step.last_origin);
    return true;
}

static block *encode_frame(const request *call, uint32_t frame) {
    const sinew_step *step = &call->step.frames;
    size_t pose_bytes = info_of(call)->pose_count * sizeof(sinew_transform);
    size_t output_bytes = info_of(call)->output_count * sizeof(sinew_transform);
    uint64_t number = call->step.last_frame - (step->frame_count - 1 - frame);
    bool has_own_origin = step->origin_count > 1;
    sinew_writer out = {0};
    sinew_writer_reserve(&out, NOTIFICATION_BYTES + pose_bytes + output_bytes);
    sinew_pack_notification(&out, "rig.frame");
    sinew_pack_map(&out, 5);
    sinew_put_text(&out, "name", channel_name(call->target->broadcast));
    sinew_put_integer(&out, "frame", (int64_t)number);
    sinew_put_bin(&out, "transforms", (char *)step->transforms + frame * output_bytes,
                  output_bytes);
    sinew_put_bin(&out, "pose", (const char *)step->pose + frame * pose_bytes, pose_bytes);
    sinew_pack_text(&out, "origin");
    sinew_pack_doubles(&out, has_own_origin ? step->origins + 3 * frame : call->step.last_origin,
                       3);
    return block_adopt(&call->owner->account, &out);
}

static void publish(const request *call, channel *broadcast) {
    const sinew_rig_info *info = info_of(call);
    uint32_t frame_count = call->step.frames.frame_count;
    size_t frame_bytes = (info->pose_count + info->output_count) * sizeof(sinew_transform);
    channel_set_frame(broadcast, call->step.last_frame);
    uint32_t wanted =
        channel_frames_wanted(broadcast, frame_count, NOTIFICATION_BYTES + frame_bytes);
    if (wanted == 0) return;
    block **frames = calloc(wanted, sizeof(block *));
    uint32_t count = 0;
    for (uint32_t frame = frame_count - wanted; frames && frame < frame_count; frame++) {
        frames[count] = encode_frame(call, frame);
        count += frames[count] != NULL;
    }
    channel_publish(broadcast, frames, count, frame_count - count);
    for (uint32_t i = 0; i < count; i++) block_release(frames[i]);
    free(frames);
}

static void put_penetration(sinew_writer *reply, const sinew_step *step) {
    sinew_put_list(reply, "penetration", step->frame_count);
    for (uint32_t i = 0; i < step->frame_count; i++) {
        sinew_pack_map(reply, 2);
        sinew_pack_text(reply, "depth");
        sinew_pack_float(reply, step->penetration[i].depth);
        sinew_put_integer(reply, "bone", step->penetration[i].bone);
    }
}

static void end_step(request *call) {
    const sinew_step *step = &call->step.frames;
    stats *figures = &call->owner->figures;
    if (call->target->broadcast) publish(call, call->target->broadcast);
    sinew_put_integer(&call->reply, "frame", (int64_t)call->step.last_frame);
    sinew_put_integer(&call->reply, "teleports", step->teleports);
    if (step->penetration) put_penetration(&call->reply, step);
    if (step->recoveries > 0) figures->recoveries += step->recoveries;
    if (step->frame_count == 1) stats_note_latency(figures, platform_now_ns() - call->arrived_ns);
}

const handler step_handler = {
    .work = prepare, .simulate = note_state, .end = end_step, .names_rig = true};
