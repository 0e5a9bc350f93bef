#include "bake/take.h"

#include "solver/loop/lead_in.h"

#include <string.h>

double take_time(const bake_take *take, uint32_t frame) {
    return frame + 1 < take->frame_count ? take->clip->start + frame * take->step : take->clip->end;
}

const sinew_transform *take_animation(const bake_take *take, uint32_t frame) {
    asset_sample_clip(take->job->asset, take->clip, take_time(take, frame), take->pose);
    return take->pose;
}

bool take_plan(bake_take *take, const bake_job *job, const anim_clip *clip) {
    *take = (bake_take){.job = job, .clip = clip};
    take->rate = job->options->fps > 0 ? job->options->fps : clip->rate;
    frame_grid grid;
    if (!frame_grid_plan(&grid, clip, take->rate, job->error)) return false;
    take->frame_count = take->slot_count = grid.count;
    take->step = grid.step;
    take->lead_count = sinew_lead_in_count(job->options->preroll, take->rate);
    for (uint32_t frame = 1; frame < take->frame_count; frame++)
        if ((float)take_time(take, frame) <= (float)take_time(take, frame - 1))
            return sinew_fail(job->error, SINEW_INVALID_PARAMS,
                              "clip %s lies so late, at %g s, that glTF cannot tell its frames "
                              "apart at %g fps",
                              clip->name, clip->end, take->rate);
    return true;
}

static bool allocate_pass(bake_take *take, bake_pass *pass) {
    const bake_job *job = take->job;
    pass->transforms = sinew_arena_take(&take->memory, take->slot_count,
                                        job->output_count * sizeof(sinew_transform), job->error);
    pass->penetration =
        sinew_arena_take(&take->memory, take->slot_count, sizeof(sinew_penetration), job->error);
    return pass->transforms && pass->penetration;
}

static void sample_clip(const void *context, double time, sinew_transform *pose) {
    const bake_take *take = context;
    asset_sample_clip(take->job->asset, take->clip, time, pose);
}

static bool study_cycle(bake_take *take) {
    const bake_job *job = take->job;
    const char *told = job->options->loop_end ? job->options->loop_end : "auto";
    cycle_end end = strcmp(told, "auto") == 0   ? CYCLE_NONE
                    : strcmp(told, "open") == 0 ? CYCLE_OPEN
                                                : CYCLE_REPEATED;
    cycle_source source = {take->clip->start, take->clip->end, take->clip->rate, sample_clip, take};
    return sinew_cycle_study(&take->cycle, &job->hierarchy, &source, end, &take->memory,
                             job->error);
}

bool take_begin(bake_take *take) {
    const bake_job *job = take->job;
    take->started = bake_clock();
    take->warnings = json_object_new_array();
    take->pose =
        sinew_arena_take(&take->memory, job->asset->node_count, sizeof *take->pose, job->error);
    if (!take->pose) return false;
    if (job->options->loop && take->frame_count > 1) {
        if (!study_cycle(take)) return false;
        take->loops = take->cycle.end != CYCLE_NONE;
        if (!take->loops)
            json_append_text(take->warnings, "it ends far from its first pose, so it is baked "
                                             "once through; --loop-end forces a loop");
    }
    if (take->loops && take->cycle.end == CYCLE_OPEN) take->slot_count++;
    if (!allocate_pass(take, &take->pass) || (take->loops && !allocate_pass(take, &take->previous)))
        return false;
    take->laps = (sinew_laps){.skeleton = &job->hierarchy,
                              .cycle = &take->cycle,
                              .slot_count = take->slot_count,
                              .current = take->pass.transforms,
                              .previous = take->previous.transforms};
    return true;
}

void take_release(bake_take *take) {
    sinew_arena_release(&take->memory);
    json_object_put(take->warnings);
    take->warnings = NULL;
}

static void pose_lead_in(const bake_take *take, uint32_t index, sinew_transform *pose) {
    const bake_job *job = take->job;
    for (uint32_t i = 0; i < job->animated_count; i++) {
        uint32_t node = job->animated[i];
        pose[i] = sinew_lead_in(&job->hierarchy, node, &take->pose[node], index, take->lead_count);
    }
}

static void pose_slot(const bake_take *take, uint32_t slot, sinew_transform *pose) {
    const bake_job *job = take->job;
    bool wraps = slot == take->frame_count;
    take_animation(take, wraps ? 0 : slot);
    if (take->loops) sinew_laps_pose(&take->laps, wraps, take->pose);
    for (uint32_t i = 0; i < job->animated_count; i++) pose[i] = take->pose[job->animated[i]];
}

static double slot_step(const bake_take *take, uint32_t slot) {
    if (slot == 0) return take->lead_count ? take->step : 0;
    if (slot == take->frame_count) return 1 / take->clip->rate;
    if (slot + 1 < take->frame_count) return take->step;
    double last = take->clip->end - take_time(take, slot - 1);
    return fabs(last - take->step) < 1e-4 * take->step ? take->step : last;
}

bool take_next_frames(bake_take *take, uint32_t most, sinew_transform *poses,
                      sinew_frames *frames) {
    size_t width = take->job->animated_count;
    *frames = (sinew_frames){.dt = take->step, .pose = poses};
    if (take->lead_sent < take->lead_count) {
        take_animation(take, 0);
        while (frames->frame_count < most && take->lead_sent < take->lead_count)
            pose_lead_in(take, take->lead_sent++, poses + width * frames->frame_count++);
        return true;
    }
    if (take->slots_sent == take->slot_count) return false;
    frames->dt = slot_step(take, take->slots_sent);
    frames->transforms = take_row(take, &take->pass, take->slots_sent);
    frames->penetration = take->pass.penetration + take->slots_sent;
    while (frames->frame_count < most && take->slots_sent < take->slot_count &&
           slot_step(take, take->slots_sent) == frames->dt)
        pose_slot(take, take->slots_sent++, poses + width * frames->frame_count++);
    return true;
}

static void begin_next_lap(bake_take *take) {
    bake_pass ended = take->pass;
    take->pass = take->previous;
    take->previous = ended;
    take->pass.penetration[0] = ended.penetration[take->slot_count - 1];
    take->pass.teleports = 0;
    take->slots_sent = 1;
}

void take_end_pass(bake_take *take) {
    if (take->loops && !sinew_laps_end(&take->laps)) {
        begin_next_lap(take);
        return;
    }
    // The result is a blend of two laps, so it is judged by the worse.
    for (uint32_t slot = 1; take->loops && slot < take->slot_count; slot++)
        if (take->previous.penetration[slot].depth > take->pass.penetration[slot].depth)
            take->pass.penetration[slot] = take->previous.penetration[slot];
    take->finished = true;
    take->seconds = bake_clock() - take->started;
}
