#include "object.h"

#include "recipe.h"
#include "transport.h"

#include <stdlib.h>

void *sinew_object_create(sinew_client *client, size_t size, sinew_object *world,
                          sinew_error *error) {
    sinew_object *object = calloc(1, size);
    if (!object) {
        sinew_out_of_memory(error);
        return NULL;
    }
    *object = (sinew_object){.client = client, .older = client->newest, .holds = 1, .world = world};
    *(client->newest ? &client->newest->newer : &client->oldest) = object;
    client->newest = object;
    if (world) {
        world->holds++;
        world->rig_count++;
    }
    return object;
}

const char *sinew_object_noun(const sinew_object *object) {
    return object->is_world ? "world" : "rig";
}

static void free_object(sinew_object *object) {
    sinew_client *client = object->client;
    *(object->older ? &object->older->newer : &client->oldest) = object->newer;
    *(object->newer ? &object->newer->older : &client->newest) = object->older;
    sinew_arena_release(&object->memory);
    sinew_writer_release(&object->recipe);
    sinew_writer_release(&object->snapshot);
    free(object);
}

static bool post_destroy(sinew_object *object, sinew_waiter *waiter) {
    if (!object->id) return false;
    sinew_writer *params =
        sinew_request_begin(object->client, object->is_world ? "world.destroy" : "rig.destroy");
    sinew_pack_map(params, 1);
    sinew_put_integer(params, sinew_object_noun(object), object->id);
    object->id = 0;
    return sinew_request_post(object->client, SINEW_BLOCKING(waiter), NULL);
}

// One that was dropped while it was being made is destroyed here, and then its world.
void sinew_object_release(sinew_object *object) {
    while (object && --object->holds == 0) {
        sinew_object *world = object->world;
        post_destroy(object, NULL);
        free_object(object);
        object = world;
    }
}

bool sinew_object_post(sinew_object *object, sinew_pending pending, sinew_error *error) {
    object->holds++;
    pending.subject = object;
    return sinew_request_post(object->client, pending, error);
}

bool sinew_object_post_change(sinew_object *object, sinew_pending pending, sinew_error *error) {
    sinew_client *client = object->client;
    if (client->options.reconnect && !client->request.failed)
        sinew_request_keep(client, &pending, client->request.data + client->params_start,
                           client->request.size - client->params_start);
    return sinew_object_post(object, pending, error);
}

bool sinew_object_take_change(const sinew_pending *pending, const sinew_value *result) {
    sinew_object *object = pending->subject;
    if (!result) return true;
    if (pending->memory &&
        !sinew_recipe_amend(&object->recipe, (sinew_bytes){pending->memory, pending->size}))
        sinew_client_lose(object->client, "the client ran out of memory", NULL);
    bool is_update = pending->mark > 0;
    return is_update || sinew_as_integer(sinew_get(result, sinew_object_noun(object)), &object->id);
}

void sinew_object_drop(sinew_object *object, bool blocks) {
    object->is_dropped = true;
    if (object->world) object->world->rig_count--;
    sinew_waiter waiter = {0};
    // A world waits for the rigs that are still being made in it.
    bool is_free = !object->is_world || object->holds == 1;
    if (is_free && post_destroy(object, blocks ? &waiter : NULL) && blocks)
        sinew_request_confirm(object->client, &waiter, NULL);
    sinew_object_release(object);
}

void sinew_objects_free(sinew_client *client) {
    while (client->newest) free_object(client->newest);
}
