// clip.lead_in and clip.loop: what a baker does around rig.step. They keep no state.
#include "protocol/field.h"
#include "protocol/physics.h"
#include "server/methods/clip_frames.h"
#include "server/methods/handlers.h"
#include "solver/loop/laps.h"
#include "solver/loop/lead_in.h"

#include <string.h>

enum { MOST_LEAD_IN_FRAMES = 1000000 };
#define SHORTEST_DT 1e-6

static const char *const end_names[] = {"auto", "repeated", "open", NULL}; // by cycle_end

typedef struct {
    sinew_hierarchy skeleton;
    sinew_transform *poses;
    uint32_t frame_count;
    double dt;
} clip;

// The head of `state`. The previous lap follows it, and then the first row of the next.
typedef struct {
    uint32_t done, slot_count;
    double least_difference;
} lap_progress;

static bool read_clip(request *call, clip *self) {
    call->scratch = sinew_arena_within(budget_left(&call->owner->account), "the request");
    const sinew_value *dt = sinew_get(call->params, "dt");
    sinew_rig_def def = sinew_default_rig();
    def.limits.bones = (uint32_t)call->owner->flags.max_bones;
    const uint32_t *outputs;
    uint32_t output_count;
    if (!sinew_decode_skeleton(sinew_get(call->params, "bones"), NULL, &def, &call->scratch,
                               &call->error) ||
        !sinew_read_indices(sinew_get(call->params, "outputs"), SINEW_AT_KEY(NULL, "outputs"),
                            &outputs, &output_count, &call->scratch, &call->error) ||
        !sinew_hierarchy_create(&self->skeleton, def.bones, def.bone_count, outputs, output_count,
                                &call->scratch, &call->error) ||
        !clip_read_poses(call, def.bone_count, &self->poses, &self->frame_count))
        return false;
    return (sinew_as_number(dt, &self->dt) && self->dt >= SHORTEST_DT && isfinite(self->dt)) ||
           sinew_refuse(&call->error, SINEW_AT_KEY(NULL, "dt"), dt, "seconds, %g or more",
                        SHORTEST_DT);
}

static void put_bin_header(sinew_writer *reply, const char *key, size_t size) {
    sinew_pack_text(reply, key);
    sinew_pack_bin_header(reply, size);
}

static bool lead_in(request *call) {
    clip self = {0};
    if (!read_clip(call, &self)) return false;
    const sinew_value *given = sinew_get(call->params, "seconds");
    double seconds;
    if (!sinew_as_number(given, &seconds) ||
        !(seconds >= 0 && seconds / self.dt <= MOST_LEAD_IN_FRAMES))
        return sinew_refuse(&call->error, SINEW_AT_KEY(NULL, "seconds"), given,
                            "0 or more, and at most %d frames", MOST_LEAD_IN_FRAMES);
    uint32_t count = sinew_lead_in_count(seconds, 1 / self.dt), easing = (count + 1) / 2;
    size_t size = (size_t)easing * self.skeleton.bone_count * sizeof(sinew_transform);
    if (!clip_reserve_reply(call, size)) return false;
    sinew_pack_map(&call->reply, 2);
    sinew_put_integer(&call->reply, "hold", count - easing);
    put_bin_header(&call->reply, "pose", size);
    for (uint32_t frame = 0; frame < easing; frame++)
        for (uint32_t bone = 0; bone < self.skeleton.bone_count; bone++) {
            sinew_transform eased =
                sinew_lead_in(&self.skeleton, bone, &self.poses[bone], frame, count);
            sinew_pack_raw(&call->reply, &eased, sizeof eased);
        }
    return true;
}

const handler lead_in_handler = {.work = lead_in};

static sinew_transform *frame_of(const clip *self, uint32_t frame) {
    return self->poses + (size_t)frame * self->skeleton.bone_count;
}

static void sample_frame(const void *context, double time, sinew_transform *pose) {
    const clip *self = context;
    double frame = fmin(fmax(rint(time / self->dt), 0), self->frame_count - 1);
    memcpy(pose, frame_of(self, (uint32_t)frame), self->skeleton.bone_count * sizeof *pose);
}

static bool study(request *call, const clip *self, sinew_cycle *cycle) {
    const sinew_value *given = sinew_get(call->params, "end");
    int end = 0;
    while (given && end_names[end] && !sinew_is_text(given, end_names[end])) end++;
    if (!end_names[end])
        return sinew_refuse_choice(&call->error, SINEW_AT_KEY(NULL, "end"), given, end_names);
    if (self->frame_count < 2)
        return sinew_fail(&call->error, SINEW_INVALID_PARAMS,
                          "pose: a cycle needs two frames or more");
    cycle_source source = {0, (self->frame_count - 1) * self->dt, 1 / self->dt, sample_frame, self};
    return sinew_cycle_study(cycle, &self->skeleton, &source, (cycle_end)end, &call->scratch,
                             &call->error);
}

static size_t row_bytes(const sinew_laps *laps) {
    return laps->skeleton->output_count * sizeof(sinew_transform);
}
static size_t lap_bytes(const sinew_laps *laps) { return laps->slot_count * row_bytes(laps); }
static size_t state_bytes(const sinew_laps *laps) {
    return sizeof(lap_progress) + lap_bytes(laps) + row_bytes(laps);
}

// Later laps start on the row that ended the one before.
static uint32_t first_slot(const sinew_laps *laps) { return laps->done > 0; }

static bool read_lap(request *call, const sinew_value *state, sinew_laps *laps) {
    sinew_bytes bytes;
    lap_progress progress = {0};
    if (sinew_as_bytes(state, &bytes) && bytes.size == state_bytes(laps))
        memcpy(&progress, bytes.data, sizeof progress);
    if (progress.slot_count != laps->slot_count || progress.done >= SINEW_MOST_LAPS)
        return sinew_refuse(&call->error, SINEW_AT_KEY(NULL, "state"), state,
                            "the bin that clip.loop last gave for this clip");
    laps->done = progress.done;
    laps->least_difference = progress.least_difference;
    memcpy(laps->previous, bytes.data + sizeof progress, lap_bytes(laps));
    memcpy(laps->current, bytes.data + sizeof progress + lap_bytes(laps), row_bytes(laps));

    const sinew_value *given = sinew_get(call->params, "transforms");
    size_t skipped = first_slot(laps) * row_bytes(laps), size = lap_bytes(laps) - skipped;
    if (!sinew_as_bytes(given, &bytes) || bytes.size != size)
        return sinew_refuse(&call->error, SINEW_AT_KEY(NULL, "transforms"), given,
                            "a bin of %zu bytes, which rig.step gave for the last `pose`", size);
    memcpy((char *)laps->current + skipped, bytes.data, size);
    return true;
}

static void put_cycle(sinew_writer *reply, const sinew_cycle *cycle) {
    sinew_put_text(reply, "end", end_names[cycle->end]);
    sinew_put_double(reply, "period", cycle->period);
    sinew_put_list(reply, "carriers", cycle->carrier_count);
    for (uint32_t i = 0; i < cycle->carrier_count; i++)
        sinew_pack_integer(reply, cycle->carriers[i].node);
}

static bool reply_next_lap(request *call, const clip *self, const sinew_laps *laps) {
    sinew_writer *reply = &call->reply;
    size_t frame_bytes = self->skeleton.bone_count * sizeof(sinew_transform);
    size_t pose_bytes = (laps->slot_count - first_slot(laps)) * frame_bytes;
    sinew_transform *pose;
    if (!TAKE(&call->scratch, pose, self->skeleton.bone_count, &call->error) ||
        !clip_reserve_reply(call, pose_bytes + state_bytes(laps) +
                                      sizeof(uint64_t) * laps->cycle->carrier_count))
        return false;
    sinew_pack_map(reply, 5);
    put_cycle(reply, laps->cycle);
    put_bin_header(reply, "pose", pose_bytes);
    for (uint32_t slot = first_slot(laps); slot < laps->slot_count; slot++) {
        memcpy(pose, frame_of(self, slot % self->frame_count), frame_bytes);
        sinew_laps_pose(laps, slot == self->frame_count, pose);
        sinew_pack_raw(reply, pose, frame_bytes);
    }
    lap_progress progress = {laps->done, laps->slot_count, laps->least_difference};
    put_bin_header(reply, "state", state_bytes(laps));
    sinew_pack_raw(reply, &progress, sizeof progress);
    sinew_pack_raw(reply, laps->previous, lap_bytes(laps));
    sinew_pack_raw(reply, laps->current, row_bytes(laps));
    return true;
}

static bool reply_result(request *call, const clip *self, const sinew_laps *laps) {
    sinew_writer *reply = &call->reply;
    if (!clip_reserve_reply(call, lap_bytes(laps) + sizeof(uint64_t) * laps->cycle->carrier_count))
        return false;
    sinew_pack_map(reply, 7);
    put_cycle(reply, laps->cycle);
    sinew_put_integer(reply, "cycles", laps->done);
    sinew_put_double(reply, "blended_degrees", laps->difference * DEGREES_PER_RADIAN);
    sinew_put_double(reply, "seam_degrees", laps->seam * DEGREES_PER_RADIAN);
    sinew_put_bin(reply, "transforms", laps->current, self->frame_count * row_bytes(laps));
    return true;
}

static bool loop(request *call) {
    clip self = {0};
    sinew_cycle cycle = {0};
    if (!read_clip(call, &self) || !study(call, &self, &cycle)) return false;
    if (cycle.end == CYCLE_NONE) {
        sinew_pack_map(&call->reply, 1);
        sinew_put_text(&call->reply, "end", "none");
        return true;
    }
    sinew_laps laps = {.skeleton = &self.skeleton,
                       .cycle = &cycle,
                       .slot_count = self.frame_count + (cycle.end == CYCLE_OPEN)};
    size_t count = (size_t)laps.slot_count * self.skeleton.output_count;
    if (!TAKE(&call->scratch, laps.current, count, &call->error) ||
        !TAKE(&call->scratch, laps.previous, count, &call->error))
        return false;
    const sinew_value *state = sinew_get(call->params, "state");
    if (!state && !sinew_get(call->params, "transforms")) return reply_next_lap(call, &self, &laps);
    if (!read_lap(call, state, &laps)) return false;
    return (sinew_laps_end(&laps) ? reply_result : reply_next_lap)(call, &self, &laps);
}

const handler loop_handler = {.work = loop};
