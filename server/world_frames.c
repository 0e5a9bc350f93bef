#include "server/world_frames.h"

#include "solver/base/minmax.h"

enum { PARALLEL_CHECK_BYTES = 512 << 10 }; // less is checked faster than the team wakes

bool world_blame_step(uint32_t index, sinew_error *error) {
    sinew_error cause = *error;
    return sinew_fail(error, cause.code, "rigs[%u].%s", index, cause.message);
}

static bool check_job(step_job *job, sinew_error *error) {
    if (!job->is_checked)
        job->is_checked = sinew_step_check(job->target->current.compiled, &job->frames, error);
    return job->is_checked;
}

static void check_quietly(void *jobs, uint32_t index) { check_job((step_job *)jobs + index, NULL); }

static bool check_all(request *call, metered_team *solver) {
    world_job *crowd = &call->crowd;
    if (call->raw.size >= PARALLEL_CHECK_BYTES)
        sinew_team_for(solver->team, crowd->count, check_quietly, crowd->jobs);
    for (uint32_t i = 0; i < crowd->count; i++)
        if (!check_job(&crowd->jobs[i], &call->error)) return world_blame_step(i, &call->error);
    crowd->is_checked = true;
    return true;
}

static bool run_slice(request *call, metered_team *solver, uint32_t frame_count) {
    world_job *crowd = &call->crowd;
    for (step_job *job = crowd->jobs; job < crowd->jobs + crowd->count; job++) {
        if (!metered_team_prepare(solver, job->target, &call->error)) return false;
        job->frames.slice = frame_count;
    }
    uint64_t before = platform_now_ns();
    if (!sinew_world_step(solver->team, call->place->scenery, crowd->frames, crowd->count,
                          &call->error))
        return false;
    crowd->frame_seconds = (double)(platform_now_ns() - before + 1) * 1e-9 / frame_count;
    metered_team_recount(solver, crowd->jobs->target);
    call->owner->figures.frames += (uint64_t)frame_count * crowd->count;
    return true;
}

bool world_run_frames(request *call, metered_team *solver, double seconds) {
    world_job *crowd = &call->crowd;
    if (!crowd->is_checked && !check_all(call, solver)) return true;
    if (crowd->count > 0) {
        const sinew_step *first = *crowd->frames;
        uint32_t left = first->frame_count - first->done;
        double fit = crowd->frame_seconds > 0 ? seconds / crowd->frame_seconds : 1;
        // Frames may cost far more than those before, so a slice at most doubles what is done.
        uint32_t frame_count = (uint32_t)MAX(1, MIN(fit, (double)MIN(left, first->done)));
        if (!run_slice(call, solver, frame_count)) return true;
        if (frame_count < left) return false;
    }
    call->stages->simulate(call);
    return true;
}
