// rig.step. The solver reads the pose where it arrived, and writes straight into the reply.
#include "server/methods/handlers.h"
#include "server/methods/step_params.h"
#include "server/methods/step_result.h"

static bool lay_out_reply(request *call) {
    uint32_t frame_count = call->step.frames.frame_count;
    size_t frame_bytes = step_frame_bytes(&call->step);
    if (!step_check_reply_size(call, "pose", frame_count, STEP_RESULT_BYTES, frame_bytes))
        return false;
    size_t size = STEP_RESULT_BYTES + frame_count * frame_bytes;
    if (!request_charge(call, call->scratch.used + size)) return false;
    sinew_writer_reserve(&call->reply, size);
    return step_lay_out_transforms(&call->step, &call->reply) || out_of_memory(&call->error);
}

// The scheduler checks a small step with the rest of its round, while the pose is in its cache.
static bool prepare(request *call) {
    const model *simulated = &call->target->current;
    sinew_step *step = &call->step.frames;
    call->step.target = call->target;
    step->state = call->target->state;
    call->scratch =
        sinew_arena_within(BUDGET_SMALL_BYTES + budget_left(&call->owner->account), "the request");
    if (!step_read_dt(call->params, &step->dt, &call->error) ||
        !step_read_params(call->params, simulated, step, &call->scratch, &call->error) ||
        !lay_out_reply(call))
        return false;
    if (!request_is_large(call)) return true;
    call->step.is_checked = sinew_step_check(simulated->compiled, step, &call->error);
    return call->step.is_checked;
}

static bool note_state(request *call) {
    step_note_state(&call->step);
    return true;
}

static void end_step(request *call) {
    step_announce(&call->step);
    step_pack_summary(&call->step, &call->reply, sinew_pack_integer);
    if (call->step.frames.frame_count == 1)
        stats_note_latency(&call->owner->figures, platform_now_ns() - call->arrived_ns);
}

const handler step_handler = {
    .work = prepare, .simulate = note_state, .end = end_step, .names_rig = true};
