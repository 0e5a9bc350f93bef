// world.step. As in rig.step, the solver works in the request and the reply.
#include "protocol/field.h"
#include "server/methods/handlers.h"
#include "server/methods/step_params.h"
#include "server/methods/step_result.h"
#include "server/world_frames.h"

#include <inttypes.h>

static bool find_member(request *call, const sinew_value *params, rig **member) {
    const sinew_value *value = sinew_get(params, "rig");
    int64_t id;
    if (!sinew_as_integer(value, &id))
        return sinew_refuse(&call->error, SINEW_AT_KEY(NULL, "rig"), value,
                            "the number that rig.create gave");
    *member = id_table_find(&call->client->rigs, id);
    if (!*member || (*member)->is_ended) return rig_refuse_id(id, &call->error);
    if ((*member)->place != call->place)
        return sinew_fail(&call->error, SINEW_INVALID_PARAMS,
                          "rig: rig %" PRId64 " is not in world %" PRId64, id, call->place->id);
    return !(*member)->is_listed || sinew_fail(&call->error, SINEW_INVALID_PARAMS,
                                               "rig: rig %" PRId64 " is given twice", id);
}

static bool add_member(request *call, const sinew_value *params, const sinew_path *path) {
    world_job *crowd = &call->crowd;
    rig *member = NULL;
    if (!sinew_is_map(params))
        return sinew_refuse(&call->error, path, params, "the params of rig.step, less dt");
    if (!find_member(call, params, &member)) return world_blame_step(crowd->count, &call->error);
    member->is_listed = true;
    rig_hold(member);
    crowd->jobs[crowd->count].target = member;
    crowd->frames[crowd->count] = &crowd->jobs[crowd->count].frames;
    crowd->count++;
    return true;
}

// On arrival, since a rig.destroy that follows takes its rig's id away at once.
static bool find_members(request *call) {
    const sinew_path *path = SINEW_AT_KEY(NULL, "rigs");
    const sinew_value *list = sinew_get(call->params, "rigs");
    world_job *crowd = &call->crowd;
    uint32_t count = sinew_count(list);
    if (!sinew_is_list(list)) return sinew_refuse(&call->error, path, list, "a list of steps");
    // A longer list fails before its end, at an unknown rig or a repeated one.
    size_t room = count < call->client->rigs.count ? count : call->client->rigs.count;
    call->scratch =
        sinew_arena_within(BUDGET_SMALL_BYTES + budget_left(&call->owner->account), "the request");
    bool good = TAKE(&call->scratch, crowd->jobs, room, &call->error) &&
                TAKE(&call->scratch, crowd->frames, room, &call->error) &&
                request_charge(call, call->scratch.used);
    for (uint32_t i = 0; good && i < count; i++)
        good = add_member(call, sinew_item(list, i), SINEW_AT_INDEX(path, i));
    for (uint32_t i = 0; i < crowd->count; i++) crowd->jobs[i].target->is_listed = false;
    return good;
}

static bool read_job(request *call, const sinew_value *params, step_job *job) {
    if (!job->target->is_ready) return rig_refuse_id(job->target->id, &call->error);
    job->frames.state = job->target->state;
    if (!step_read_params(params, &job->target->current, &job->frames, &call->scratch,
                          &call->error))
        return false;
    uint32_t frame_count = call->crowd.jobs->frames.frame_count;
    return job->frames.frame_count == frame_count ||
           sinew_fail_at(&call->error, SINEW_AT_KEY(NULL, "pose"),
                         "has %u frames, and that of rigs[0] has %u", job->frames.frame_count,
                         frame_count);
}

// Each summary takes its place now, with integers of a fixed width, and is written again at the
// end.
static bool lay_out_reply(request *call, size_t uncharged_bytes) {
    const world_job *crowd = &call->crowd;
    uint32_t frame_count = crowd->count > 0 ? crowd->jobs->frames.frame_count : 0;
    uint64_t fixed_bytes = (crowd->count + UINT64_C(1)) * STEP_RESULT_BYTES, frame_bytes = 0;
    for (uint32_t i = 0; i < crowd->count; i++) frame_bytes += step_frame_bytes(&crowd->jobs[i]);
    if (!step_check_reply_size(call, "rigs", frame_count, fixed_bytes, frame_bytes)) return false;
    size_t size = (size_t)(fixed_bytes + frame_count * frame_bytes);
    if (!request_charge(call, uncharged_bytes + size)) return false;
    if (!sinew_writer_reserve(&call->reply, size)) return out_of_memory(&call->error);
    sinew_pack_map(&call->reply, 1);
    sinew_put_list(&call->reply, "rigs", crowd->count);
    for (step_job *job = crowd->jobs; job < crowd->jobs + crowd->count; job++) {
        step_lay_out_transforms(job, &call->reply);
        step_pack_summary(job, &call->reply, sinew_pack_wide_integer);
    }
    return true;
}

static bool prepare(request *call) {
    static const char *const keys[] = {"rig", "pose", SINEW_STEP_OPTIONS, NULL};
    const sinew_path *path = SINEW_AT_KEY(NULL, "rigs");
    const sinew_value *list = sinew_get(call->params, "rigs");
    size_t charged_bytes = call->scratch.used;
    float dt;
    if (!step_read_dt(call->params, &dt, &call->error)) return false;
    for (uint32_t i = 0; i < call->crowd.count; i++) {
        step_job *job = &call->crowd.jobs[i];
        job->frames.dt = dt;
        if (!sinew_read_keys(sinew_item(list, i), SINEW_AT_INDEX(path, i), keys, &call->error))
            return false;
        if (!read_job(call, sinew_item(list, i), job)) return world_blame_step(i, &call->error);
    }
    return lay_out_reply(call, call->scratch.used - charged_bytes);
}

static bool note_states(request *call) {
    for (uint32_t i = 0; i < call->crowd.count; i++) step_note_state(&call->crowd.jobs[i]);
    return true;
}

static void end_steps(request *call) {
    const world_job *crowd = &call->crowd;
    for (const step_job *job = crowd->jobs; job < crowd->jobs + crowd->count; job++) {
        sinew_writer in_place = call->reply;
        in_place.size = job->summary_at;
        step_pack_summary(job, &in_place, sinew_pack_wide_integer);
        step_announce(job);
    }
    if (crowd->count > 0 && crowd->jobs->frames.frame_count == 1)
        stats_note_latency(&call->owner->figures, platform_now_ns() - call->arrived_ns);
}

const handler world_step_handler = {.accept = find_members,
                                    .work = prepare,
                                    .simulate = note_states,
                                    .end = end_steps,
                                    .names_world = true,
                                    .is_exclusive = true,
                                    .works_briefly = true};
