// world.create, world.update and world.destroy.
#include "protocol/physics.h"
#include "server/methods/handlers.h"
#include "server/world.h"

#include <inttypes.h>

// An update that gives no colliders keeps them, and a mesh is kept by its name.
static bool name_meshes(request *call, const sinew_physics_def *scenery) {
    // The colliders were decoded into the request's arena a moment ago, so they may be changed.
    sinew_collider_def *colliders = (sinew_collider_def *)scenery->colliders;
    for (uint32_t i = 0; i < scenery->collider_count; i++) {
        if (colliders[i].name || !colliders[i].mesh.vertices) continue;
        colliders[i].name = sinew_arena_format(&call->scratch, &call->error, "(mesh %u)", i);
        if (!colliders[i].name) return false;
    }
    return true;
}

static bool decode(request *call, sinew_physics_def *scenery) {
    const sinew_writer *kept = &call->place->document;
    call->scratch = sinew_arena_within(budget_left(&call->owner->account), "the request");
    *scenery = sinew_default_physics();
    return (kept->size == 0 || sinew_unpack_physics(kept, scenery, &call->scratch, &call->error)) &&
           sinew_decode_world(call->params, scenery, &call->scratch, &call->error) &&
           name_meshes(call, scenery) && request_charge(call, call->scratch.used);
}

static bool compile(request *call, const sinew_physics_def *scenery, size_t document_bytes) {
    world *place = call->place;
    size_t room = budget_left_to_keep(&call->owner->account) + place->charged;
    sinew_world_def def = sinew_default_world();
    def.colliders = scenery->colliders;
    def.collider_count = scenery->collider_count;
    def.forces = scenery->forces;
    def.force_count = scenery->force_count;
    def.wind = scenery->wind;
    def.limits.triangles = (uint32_t)call->owner->flags.max_triangles;
    def.limits.bytes = room > document_bytes ? room - document_bytes : 0;
    if (place->scenery) return sinew_world_update(place->scenery, &def, &call->error);
    place->scenery = sinew_world_create(&def, &call->error);
    return place->scenery != NULL;
}

static bool fill(request *call) {
    world *place = call->place;
    sinew_physics_def scenery;
    sinew_writer document = {0};
    if (!decode(call, &scenery)) return false;
    sinew_pack_physics(&document, &scenery, SINEW_PACK_NO_GEOMETRY);
    sinew_pack_map(&call->reply, 1);
    sinew_put_integer(&call->reply, "world", place->id);
    bool is_made = document.failed || call->reply.failed
                       ? out_of_memory(&call->error)
                       : compile(call, &scenery, sizeof *place + document.capacity);
    sinew_writer_release(is_made ? &place->document : &document);
    if (is_made) place->document = document;
    world_recount(place);
    return is_made;
}

static bool accept_create(request *call) {
    call->place = world_create(call->client, &call->error);
    return call->place != NULL;
}

static void end_create(request *call) {
    call->place->is_ready = true;
    call->owner->figures.worlds++;
}

const handler world_create_handler = {
    .accept = accept_create, .work = fill, .end = end_create, .is_exclusive = true};

const handler world_update_handler = {.work = fill, .names_world = true, .is_exclusive = true};

static bool check_empty(request *call) {
    const world *place = call->place;
    sinew_pack_map(&call->reply, 0);
    return place->member_count == 0 ||
           sinew_fail(&call->error, SINEW_CONFLICT,
                      "world: world %" PRId64 " still has %zu rig%s; destroy its rigs first",
                      place->id, place->member_count, place->member_count == 1 ? "" : "s");
}

static void end_destroy(request *call) { world_clear(call->place); }

const handler world_destroy_handler = {.work = check_empty,
                                       .end = end_destroy,
                                       .names_world = true,
                                       .is_exclusive = true,
                                       .works_briefly = true};
