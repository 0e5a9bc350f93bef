#include "setup/request.h"

#include "clients/assets/vrm/vrm.h"
#include "protocol/json.h"
#include "protocol/physics.h"
#include "protocol/setup.h"
#include "setup/document.h"
#include "setup/props.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

typedef struct {
    character_asset *asset;
    json_object *physics;
    const setup_request *request;
    sinew_arena *memory;
    sinew_error *error;
    sinew_setup_def def;
    sinew_physics_def given;
    prop_list capes;
    sinew_mesh_def skins[1 + MOST_PROPS];
} setup_job;

json_object *setup_chain_value(json_object *physics, json_object *chain, const char *key) {
    const char *group = document_text(chain, "group");
    if (json_member(chain, key) || !group) return json_member(chain, key);
    return json_member(json_member(json_member(physics, "groups"), group), key);
}

void setup_meet_colliders(json_object *physics, const char *group, bool springs_too) {
    for (int i = 0; i < document_count(physics, "chains"); i++) {
        json_object *chain = document_item(physics, "chains", i);
        json_object *names = setup_chain_value(physics, chain, "colliders");
        if (!json_object_is_type(names, json_type_array) ||
            (document_is_vrm(chain) && !springs_too))
            continue;
        const char *last = json_text(json_item(names, json_count(names) - 1));
        if (!last || strcmp(last, group) != 0) json_append_text(names, "%s", group);
    }
}

// The wire has no place for the keys that only a file beside an asset may have.
static bool decode_document(setup_job *job) {
    json_object *copy = NULL;
    if (json_object_deep_copy(job->physics, &copy, NULL) != 0)
        return sinew_fail(job->error, SINEW_IO, "out of memory");
    json_object_object_del(copy, "tails");
    for (int i = 0; i < document_count(copy, "colliders"); i++)
        if (json_member(document_item(copy, "colliders", i), "node"))
            json_object_object_del(document_item(copy, "colliders", i), "node");
    sinew_writer packed = {0};
    sinew_pack_json(&packed, copy);
    msgpack_unpacked unpacked;
    msgpack_unpacked_init(&unpacked);
    bool is_decoded =
        !packed.failed && msgpack_unpack_next(&unpacked, packed.data, packed.size, NULL) ==
                              MSGPACK_UNPACK_SUCCESS
            ? sinew_decode_physics(&unpacked.data, &job->given, job->memory, job->error)
            : sinew_fail(job->error, SINEW_INVALID_PARAMS,
                         "the document is too large, or too deep");
    msgpack_unpacked_destroy(&unpacked);
    sinew_writer_release(&packed);
    json_object_put(copy);
    job->def.physics = &job->given;
    return is_decoded;
}

// Only a map that the file declares: a guess is the library's to make, alike for every client.
static bool read_humanoid(setup_job *job) {
    json_object *map = vrm_declared_roles(job->asset);
    sinew_role_def *roles = NULL;
    bool is_read = TAKE(job->memory, roles, (size_t)json_object_object_length(map), job->error);
    job->def.humanoid = roles;
    json_object_object_foreach(map, role, node) {
        int64_t index = json_index(node, job->asset->node_count);
        if (!is_read || index < 0 || !sinew_is_humanoid_role(role)) continue;
        roles[job->def.role_count] = (sinew_role_def){
            sinew_arena_copy_text(job->memory, role, job->error), job->asset->bones[index].name};
        is_read = roles[job->def.role_count++].role != NULL;
    }
    json_object_put(map);
    return is_read;
}

static bool matches(const char *pattern, const char *name) {
    return name && (strcasestr(name, pattern) || fnmatch(pattern, name, FNM_CASEFOLD) == 0);
}

static bool choose_link_bones(setup_job *job, const char *pattern, sinew_names *bones) {
    const char **names = NULL;
    if (!TAKE(job->memory, names, job->asset->node_count + job->given.chain_count, job->error))
        return false;
    *bones = (sinew_names){0, names};
    for (uint32_t i = 0; i < job->asset->node_count; i++)
        if (matches(pattern, job->asset->bones[i].name))
            names[bones->count++] = job->asset->bones[i].name;
    for (uint32_t i = 0; i < job->given.chain_count; i++)
        if (matches(pattern, job->given.chains[i].name))
            names[bones->count++] = job->given.chains[i].start;
    return true;
}

static bool choose_bones(setup_job *job) {
    const setup_request *request = job->request;
    const character_asset *asset = job->asset;
    sinew_setup_options *options = &job->def.options;
    const char **joints = NULL, **prefixed = NULL;
    sinew_names *links = NULL;
    if (!TAKE(job->memory, joints, asset->node_count, job->error) ||
        !TAKE(job->memory, prefixed, asset->node_count, job->error) ||
        !TAKE(job->memory, links, request->links.count, job->error))
        return false;
    options->bones.names = joints;
    options->chain_bones.names = prefixed;
    for (uint32_t i = 0; i < asset->node_count; i++) {
        const char *name = asset->bones[i].name;
        if (!asset->is_joint || asset->is_joint[i]) joints[options->bones.count++] = name;
        if (request->prefix && strncmp(name, request->prefix, strlen(request->prefix)) == 0)
            prefixed[options->chain_bones.count++] = name;
    }
    for (uint32_t i = 0; i < job->capes.count; i++)
        joints[options->bones.count++] = asset->bones[job->capes.nodes[i]].name;
    options->link_bones = links;
    options->link_count = request->links.count;
    for (uint32_t i = 0; i < request->links.count; i++)
        if (!choose_link_bones(job, request->links.items[i], &links[i])) return false;
    return true;
}

// The library names a link by its place among the options, and the user knows it by its flag.
static void blame_link_flag(const setup_job *job) {
    for (uint32_t i = 0; i < job->request->links.count; i++) {
        char place[48];
        size_t size = (size_t)snprintf(place, sizeof place, "options.link_bones[%u]", i);
        if (strncmp(job->error->message, place, size) != 0) continue;
        sinew_fail(job->error, job->error->code, "--link %s%s%s", job->request->links.items[i],
                   job->error->message + size,
                   strstr(job->error->message, "vrm motion") ? ", with `sinew init --convert`"
                                                             : "");
    }
}

static void take_tails(const setup_job *job, const sinew_setup *setup, json_object *found,
                       json_object *made) {
    json_object *given = json_member(job->physics, "tails");
    if (given) json_set(made, "tails", json_object_get(given));
    for (const sinew_tail_def *tail = setup->tails; tail < setup->tails + setup->tail_count;
         tail++) {
        json_set(json_ensure_object(made, "tails"), tail->bone,
                 json_object_get(json_member(found, tail->bone)));
    }
}

static json_object *document_of(const setup_job *job, const sinew_setup *setup,
                                json_object *notes) {
    sinew_writer packed = {0};
    sinew_pack_setup(&packed, setup);
    json_object *result = sinew_json_from_writer(&packed);
    sinew_writer_release(&packed);
    json_object *made = json_object_get(json_member(result, "physics"));
    if (made) {
        // The given colliders stay as they were written, with their nodes.
        for (int i = 0; i < document_count(job->physics, "colliders"); i++)
            json_object_array_put_idx(json_member(made, "colliders"), (size_t)i,
                                      json_object_get(document_item(job->physics, "colliders", i)));
        if (document_count(made, "colliders") == 0) json_object_object_del(made, "colliders");
        if (document_count(made, "links") == 0) json_object_object_del(made, "links");
        take_tails(job, setup, json_member(result, "tails"), made);
    }
    for (int i = 0; notes && i < document_count(result, "notes"); i++)
        json_object_array_add(notes, json_object_get(document_item(result, "notes", i)));
    json_object_put(result);
    if (!made) sinew_fail(job->error, SINEW_IO, "out of memory");
    return made;
}

static bool gather_skins(setup_job *job) {
    if (job->request->skin)
        job->skins[0] = *job->request->skin;
    else if (!asset_read_skins(job->asset, job->skins, job->error))
        return false;
    if (!props_find_capes(job->asset, &job->capes, job->memory, job->error)) return false;
    memcpy(job->skins + 1, job->capes.skins, job->capes.count * sizeof *job->skins);
    job->def.skins = job->skins;
    job->def.skin_count = 1 + job->capes.count;
    return true;
}

static sinew_setup *run_library(setup_job *job) {
    const setup_request *request = job->request;
    job->def = sinew_default_setup();
    job->def.bones = job->asset->bones;
    job->def.bone_count = job->def.limits.bones = job->asset->node_count;
    job->def.options = (sinew_setup_options){.chains = request->detect,
                                             .links = request->finds_links,
                                             .colliders = request->finds_colliders,
                                             .single_bones = request->single_bones,
                                             .only_garments = request->only_garments,
                                             .preset = request->preset,
                                             .springs = request->springs,
                                             .individual = request->individual};
    if (request->factors)
        memcpy(job->def.options.factors, request->factors, sizeof job->def.options.factors);
    if (!decode_document(job) || !gather_skins(job) || !read_humanoid(job) || !choose_bones(job))
        return NULL;
    sinew_setup *setup = sinew_set_up(&job->def, job->error);
    if (!setup) blame_link_flag(job);
    return setup;
}

sinew_setup *setup_study(character_asset *asset, const sinew_mesh_def *skin, json_object *physics,
                         sinew_arena *memory, sinew_error *error) {
    const setup_request request = {.skin = skin};
    return run_library(&(setup_job){
        .asset = asset, .physics = physics, .request = &request, .memory = memory, .error = error});
}

bool setup_extend(character_asset *asset, json_object **physics, const setup_request *request,
                  json_object *notes, sinew_error *error) {
    sinew_arena memory = {0};
    setup_job job = {
        .asset = asset, .physics = *physics, .request = request, .memory = &memory, .error = error};
    sinew_setup *setup = run_library(&job);
    json_object *made = setup ? document_of(&job, setup, notes) : NULL;
    sinew_setup_destroy(setup);
    sinew_arena_release(&memory);
    if (!made) return false;
    json_object_put(*physics);
    *physics = made;
    return true;
}
