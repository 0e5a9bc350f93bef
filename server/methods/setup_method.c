// setup: a physics document for a skeleton and its skin.
#include "protocol/setup.h"
#include "server/methods/handlers.h"

static bool set_up(request *call) {
    const server *owner = call->owner;
    call->scratch = sinew_arena_within(budget_left(&owner->account), "the request");
    sinew_setup_def def = sinew_default_setup();
    def.limits.bones = (uint32_t)owner->flags.max_bones;
    if (!sinew_decode_setup(call->params, &def, &call->scratch, &call->error) ||
        !request_charge(call, call->scratch.used))
        return false;
    def.limits.bytes = budget_left(&owner->account);
    sinew_setup *setup = sinew_set_up(&def, &call->error);
    if (!setup) return false;
    sinew_pack_setup(&call->reply, setup);
    sinew_setup_destroy(setup);
    return request_charge_reply(call);
}

const handler setup_handler = {.work = set_up};
