// rig.reset, rig.kick, rig.save and rig.restore: how a rig is moving.
#include "protocol/field.h"
#include "server/channel.h"
#include "server/methods/handlers.h"
#include "server/rig.h"

#include <float.h>

static bool reset(request *call) {
    sinew_state_reset(call->target->state);
    sinew_pack_map(&call->reply, 0);
    return true;
}

static void list_frame(request *call) {
    if (call->target->broadcast) channel_set_frame(call->target->broadcast, call->step.last_frame);
}

const handler reset_handler = {.simulate = reset, .end = list_frame, .names_rig = true};

static bool read_chains(request *call, const sinew_value *list, sinew_names *chains) {
    const sinew_path *path = SINEW_AT_KEY(NULL, "chains");
    if (!sinew_is_list(list))
        return sinew_refuse(&call->error, path, list, "a list of names of chains or groups");
    const char **names = NULL;
    call->scratch =
        sinew_arena_within(BUDGET_SMALL_BYTES + budget_left(&call->owner->account), "the request");
    if (!TAKE(&call->scratch, names, sinew_count(list), &call->error)) return false;
    *chains = (sinew_names){sinew_count(list), names};
    for (uint32_t i = 0; i < chains->count; i++)
        if (!sinew_read_name(sinew_item(list, i), SINEW_AT_INDEX(path, i), &names[i],
                             &call->scratch, &call->error))
            return false;
    return request_charge(call, call->scratch.used);
}

static bool read_sphere(request *call, sinew_kick *hit) {
    const sinew_value *point = sinew_get(call->params, "point");
    const sinew_value *radius = sinew_get(call->params, "radius");
    double reach = 0;
    if (!point && !radius) return true;
    if (!sinew_read_point(point, SINEW_AT_KEY(NULL, "point"), hit->point, &call->error))
        return false;
    if (!sinew_as_number(radius, &reach) || !(reach >= FLT_MIN && reach <= FLT_MAX))
        return sinew_refuse(&call->error, SINEW_AT_KEY(NULL, "radius"), radius, "a length above 0");
    hit->radius = (float)reach;
    return true;
}

static bool kick(request *call) {
    const sinew_value *given = sinew_get(call->params, "velocity");
    const sinew_value *chains = sinew_get(call->params, "chains");
    float velocity[3];
    sinew_kick hit = {.velocity = given ? velocity : NULL};
    if (given &&
        !sinew_read_vector(given, SINEW_AT_KEY(NULL, "velocity"), velocity, 3, &call->error))
        return false;
    if ((chains && !read_chains(call, chains, &hit.chains)) || !read_sphere(call, &hit))
        return false;
    sinew_pack_map(&call->reply, 0);
    return sinew_state_kick_part(call->target->state, &hit, &call->error);
}

const handler kick_handler = {.simulate = kick, .names_rig = true};

static bool save(request *call) {
    size_t size = sinew_state_save_size(call->target->state);
    if (!request_charge(call, size)) return false;
    sinew_pack_map(&call->reply, 1);
    sinew_pack_text(&call->reply, "state");
    char *snapshot = sinew_pack_bin_space(&call->reply, size);
    if (!snapshot) return out_of_memory(&call->error);
    sinew_state_save(call->target->state, snapshot);
    return true;
}

const handler save_handler = {.work = save, .names_rig = true, .is_exclusive = true};

static bool restore(request *call) {
    const sinew_value *given = sinew_get(call->params, "state");
    sinew_bytes snapshot;
    if (!sinew_as_bytes(given, &snapshot))
        return sinew_refuse(&call->error, SINEW_AT_KEY(NULL, "state"), given,
                            "the bin that rig.save gave");
    if (!sinew_state_restore(call->target->state, snapshot.data, snapshot.size, &call->error))
        return false;
    call->step.last_frame = sinew_state_frame(call->target->state);
    sinew_pack_map(&call->reply, 1);
    sinew_put_integer(&call->reply, "frame", (int64_t)call->step.last_frame);
    return true;
}

const handler restore_handler = {
    .work = restore, .end = list_frame, .names_rig = true, .is_exclusive = true};
