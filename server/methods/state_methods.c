// rig.reset, rig.kick, rig.save and rig.restore: how a rig is moving.
#include "protocol/field.h"
#include "server/channel.h"
#include "server/methods/handlers.h"
#include "server/rig.h"

static bool reset(request *call) {
    sinew_state_reset(call->target->state);
    sinew_pack_map(&call->reply, 0);
    return true;
}

static void list_frame(request *call) {
    if (call->target->broadcast) channel_set_frame(call->target->broadcast, call->step.last_frame);
}

const handler reset_handler = {.simulate = reset, .end = list_frame, .names_rig = true};

static bool kick(request *call) {
    const sinew_value *given = sinew_get(call->params, "velocity");
    float velocity[3];
    if (given &&
        !sinew_read_vector(given, SINEW_AT_KEY(NULL, "velocity"), velocity, 3, &call->error))
        return false;
    sinew_state_kick(call->target->state, given ? velocity : NULL);
    sinew_pack_map(&call->reply, 0);
    return true;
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
