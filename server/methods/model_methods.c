// rig.create, rig.update, rig.get and rig.destroy: what a rig is.
#include "protocol/number.h"
#include "protocol/physics.h"
#include "server/channel.h"
#include "server/methods/handlers.h"
#include "server/rig.h"
#include "server/scheduler.h"

// `paid` is what the budget holds already for a model that the new one replaces.
static sinew_limits limits_for(request *call, size_t paid) {
    const server *owner = call->owner;
    call->scratch = sinew_arena_within(budget_left(&owner->account), "the request");
    return (sinew_limits){.bones = (uint32_t)owner->flags.max_bones,
                          .triangles = (uint32_t)owner->flags.max_triangles,
                          .bytes = budget_left_to_keep(&owner->account) + paid};
}

static bool decode_physics(request *call, sinew_physics_def *physics) {
    return sinew_decode_physics(sinew_get(call->params, "physics"), physics, &call->scratch,
                                &call->error) &&
           request_charge(call, call->scratch.used);
}

static void pack_summary(sinew_writer *reply, int64_t id, const sinew_rig_info *info) {
    sinew_pack_map(reply, 5);
    sinew_put_integer(reply, "rig", id);
    sinew_pack_text(reply, "outputs");
    sinew_pack_indices(reply, info->outputs, info->output_count);
    sinew_put_double(reply, "reference_length", sinew_widen(info->reference_length));
    sinew_put_map(reply, "dummies", 3);
    sinew_put_integer(reply, "inter_bone", info->dummies.inter_bone);
    sinew_put_integer(reply, "tip", info->dummies.tip);
    sinew_put_integer(reply, "bridge", info->dummies.bridge);
    sinew_put_list(reply, "warnings", info->warning_count);
    for (uint32_t i = 0; i < info->warning_count; i++) sinew_pack_prose(reply, info->warnings[i]);
}

// All that can fail is done here, before the rig changes.
static bool complete(request *call, model *made, const sinew_physics_def *physics,
                     const model *previous) {
    const rig *target = call->target;
    const sinew_rig_info *info = sinew_rig_describe(made->compiled);
    if (!model_complete(made, physics, previous, &call->owner->account, &call->error)) return false;
    if (target->broadcast) {
        made->outputs_notice = channel_outputs_notice(target->broadcast, info);
        if (!made->outputs_notice) return out_of_memory(&call->error);
    }
    pack_summary(&call->reply, target->id, info);
    return !call->reply.failed || out_of_memory(&call->error);
}

static void announce(const rig *target) {
    if (!target->broadcast) return;
    channel_announce(target->broadcast, target->current.outputs_notice,
                     sinew_rig_describe(target->current.compiled));
}

static bool accept_create(request *call) {
    const sinew_value *given = sinew_get(call->params, "name");
    char name[MAX_RIG_NAME + 1];
    if (given && !channel_read_name(given, name, &call->error)) return false;
    channel *broadcast = given ? channel_reserve(call->owner, name, &call->error) : NULL;
    if (given && !broadcast) return false;
    call->target = rig_create(call->client, call->place, &call->error);
    if (!call->target) {
        if (broadcast) channel_close(broadcast);
        return false;
    }
    rig_hold(call->target);
    call->target->broadcast = broadcast;
    return true;
}

static bool compile(request *call) {
    rig *target = call->target;
    sinew_rig_def def = sinew_default_rig();
    def.limits = limits_for(call, 0);
    if (!sinew_decode_skeleton(sinew_get(call->params, "bones"),
                               sinew_get(call->params, "animated"), &def, &call->scratch,
                               &call->error) ||
        !decode_physics(call, &def.physics))
        return false;
    target->current.compiled = sinew_rig_create(&def, &call->error);
    if (!target->current.compiled) return false;
    if (target->broadcast && !channel_describe(target->broadcast, &def, &call->error)) return false;
    if (!complete(call, &target->current, &def.physics, NULL)) return false;
    target->state = sinew_state_create(target->current.compiled, &call->error);
    return target->state != NULL;
}

static bool reserve(request *call) {
    return scheduler_admit(call->owner->simulation, call->target, call->target->current.compiled,
                           &call->error) &&
           rig_join_world(call->target, &call->error);
}

static void end_create(request *call) {
    call->target->is_ready = true;
    call->owner->figures.rigs++;
    announce(call->target);
}

const handler create_handler = {.accept = accept_create,
                                .work = compile,
                                .simulate = reserve,
                                .end = end_create,
                                .names_world = true,
                                .is_exclusive = true};

static bool revise(request *call) {
    const model *current = &call->target->current;
    sinew_limits limits = limits_for(call, current->charged);
    sinew_physics_def physics;
    if (!decode_physics(call, &physics)) return false;
    call->revision.compiled = sinew_rig_revise(current->compiled, &physics, limits, &call->error);
    return call->revision.compiled && complete(call, &call->revision, &physics, current);
}

static bool rebind(request *call) {
    return scheduler_admit(call->owner->simulation, call->target, call->revision.compiled,
                           &call->error) &&
           sinew_state_rebind(call->target->state, call->revision.compiled, &call->error);
}

static void end_update(request *call) {
    model_swap(&call->target->current, &call->revision);
    announce(call->target);
}

const handler update_handler = {
    .work = revise, .simulate = rebind, .end = end_update, .names_rig = true, .is_exclusive = true};

static bool get(request *call) {
    call->scratch = sinew_arena_within(budget_left(&call->owner->account), "the request");
    sinew_pack_map(&call->reply, 1);
    sinew_pack_text(&call->reply, "physics");
    return model_pack_physics(&call->target->current, &call->reply, &call->scratch, &call->error) &&
           request_charge_reply(call);
}

const handler get_handler = {.work = get, .names_rig = true, .is_exclusive = true};

static bool accept_destroy(request *call) {
    rig_end(call->target);
    sinew_pack_map(&call->reply, 0);
    return true;
}

static void end_destroy(request *call) { rig_leave_world(call->target); }

const handler destroy_handler = {
    .accept = accept_destroy, .end = end_destroy, .names_rig = true, .is_exclusive = true};
