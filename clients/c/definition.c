// A document takes the way that it would to the daemon, so that both read it alike.
#include "document.h"
#include "protocol/field.h"
#include "protocol/physics.h"
#include "sinew/document.h"
#include "state.h"

#include <stdlib.h>

typedef struct {
    union { // first, so that the caller's pointer leads here
        sinew_rig_def rig;
        sinew_world_def world;
    };
    sinew_arena memory;
} definition;

static void destroy(definition *made) {
    if (made) sinew_arena_release(&made->memory);
    free(made);
}

static bool read_rig(const sinew_value *params, definition *made, sinew_error *error) {
    made->rig = sinew_default_rig();
    return sinew_decode_skeleton(sinew_get(params, "bones"), sinew_get(params, "animated"),
                                 &made->rig, &made->memory, error) &&
           sinew_decode_physics(sinew_get(params, "physics"), &made->rig.physics, &made->memory,
                                error);
}

static bool read_world(const sinew_value *params, definition *made, sinew_error *error) {
    static const char *const keys[] = {"colliders", "forces", "wind", NULL};
    sinew_physics_def scenery = sinew_default_physics();
    if (!sinew_read_keys(params, NULL, keys, error) ||
        !sinew_decode_world(params, &scenery, &made->memory, error))
        return false;
    made->world = sinew_default_world();
    made->world.collider_count = scenery.collider_count;
    made->world.colliders = scenery.colliders;
    made->world.force_count = scenery.force_count;
    made->world.forces = scenery.forces;
    made->world.wind = scenery.wind;
    return true;
}

static void *decode(const sinew_writer *packed,
                    bool (*read)(const sinew_value *, definition *, sinew_error *),
                    sinew_error *error) {
    definition *made = packed->failed ? NULL : calloc(1, sizeof *made);
    if (!made) {
        sinew_out_of_memory(error);
        return NULL;
    }
    msgpack_unpacked params;
    bool is_read = sinew_unpack_map((sinew_bytes){packed->data, packed->size}, &params, error) &&
                   read(&params.data, made, error);
    msgpack_unpacked_destroy(&params);
    if (is_read) return made;
    destroy(made);
    return NULL;
}

sinew_rig_def *sinew_rig_def_decode(const sinew_remote_def *def, sinew_error *error) {
    sinew_writer packed = {0};
    void *made = sinew_pack_rig(&packed, def, 0, error) ? decode(&packed, read_rig, error) : NULL;
    sinew_writer_release(&packed);
    return made;
}

sinew_rig_def *sinew_rig_def_parse(const char *json, const sinew_bone_def *bones,
                                   uint32_t bone_count, sinew_error *error) {
    const sinew_remote_def def = {.bone_count = bone_count, .bones = bones, .physics.json = json};
    return sinew_rig_def_decode(&def, error);
}

sinew_world_def *sinew_world_def_decode(const sinew_document *scenery, sinew_error *error) {
    sinew_writer packed = {0};
    void *made =
        sinew_pack_document(&packed, scenery, error) ? decode(&packed, read_world, error) : NULL;
    sinew_writer_release(&packed);
    return made;
}

void sinew_rig_def_destroy(sinew_rig_def *def) { destroy((definition *)def); }

void sinew_world_def_destroy(sinew_world_def *def) { destroy((definition *)def); }
