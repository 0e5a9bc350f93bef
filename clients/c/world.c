// Makes, changes and ends worlds.
#include "document.h"
#include "recipe.h"
#include "session.h"

static bool take_change(sinew_client *client, const sinew_pending *pending,
                        const sinew_value *result, sinew_queued_event *queued,
                        sinew_error *outcome) {
    (void)client, (void)queued, (void)outcome;
    bool is_understood = sinew_object_take_change(pending, result);
    sinew_object_release(pending->subject);
    return is_understood;
}

static sinew_remote_world *post_create(sinew_client *client, const sinew_document *scenery,
                                       sinew_pending pending, sinew_error *error) {
    sinew_writer *params = sinew_session_begin(client, "world.create", NULL, &pending, error);
    if (!params || !sinew_pack_document(params, scenery, error)) return NULL;
    sinew_remote_world *world = sinew_object_create(client, sizeof *world, NULL, error);
    if (!world) return NULL;
    world->self.is_world = true;
    pending.take = take_change;
    if (sinew_object_post_change(&world->self, pending, error)) return world;
    sinew_object_drop(&world->self, false);
    return NULL;
}

sinew_remote_world *sinew_remote_world_create(sinew_client *client, const sinew_document *scenery,
                                              sinew_error *error) {
    sinew_waiter call = {0};
    sinew_remote_world *world = post_create(client, scenery, SINEW_BLOCKING(&call), error);
    if (!world || sinew_request_confirm(client, &call, error)) return world;
    sinew_object_drop(&world->self, false);
    return NULL;
}

sinew_remote_world *sinew_remote_world_submit_create(sinew_client *client,
                                                     const sinew_document *scenery, void *user,
                                                     sinew_error *error) {
    return post_create(client, scenery, SINEW_SUBMITTED(user), error);
}

static bool post_update(sinew_object *world, const sinew_document *scenery, sinew_pending pending,
                        sinew_error *error) {
    sinew_writer *params =
        sinew_session_begin(world->client, "world.update", world, &pending, error);
    sinew_writer parts = {0};
    bool is_packed =
        params && sinew_pack_document(&parts, scenery, error) &&
        (!parts.failed || sinew_out_of_memory(error)) &&
        (sinew_pack_with_id(params, (sinew_bytes){parts.data, parts.size}, "world", world->id) ||
         sinew_fail(error, SINEW_INVALID_PARAMS, "the document is not one whole MessagePack map"));
    sinew_writer_release(&parts);
    pending.take = take_change;
    pending.mark = 1;
    return is_packed && sinew_object_post_change(world, pending, error);
}

bool sinew_remote_world_update(sinew_remote_world *world, const sinew_document *scenery,
                               sinew_error *error) {
    sinew_waiter call = {0};
    return post_update(&world->self, scenery, SINEW_BLOCKING(&call), error) &&
           sinew_request_confirm(world->self.client, &call, error);
}

bool sinew_remote_world_submit_update(sinew_remote_world *world, const sinew_document *scenery,
                                      void *user, sinew_error *error) {
    return post_update(&world->self, scenery, SINEW_SUBMITTED(user), error);
}

static bool destroy(sinew_remote_world *world, bool blocks, sinew_error *error) {
    if (world && world->self.rig_count > 0)
        return sinew_fail(error, SINEW_CONFLICT, "the world still has %u rig%s: destroy them first",
                          world->self.rig_count, world->self.rig_count == 1 ? "" : "s");
    if (world) sinew_object_drop(&world->self, blocks);
    return true;
}

bool sinew_remote_world_destroy(sinew_remote_world *world, sinew_error *error) {
    return destroy(world, true, error);
}

bool sinew_remote_world_submit_destroy(sinew_remote_world *world, sinew_error *error) {
    return destroy(world, false, error);
}

uint64_t sinew_remote_world_id(const sinew_remote_world *world) { return (uint64_t)world->self.id; }
