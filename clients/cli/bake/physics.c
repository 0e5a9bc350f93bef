#include "bake/job.h"
#include "clients/assets/colliders.h"
#include "clients/assets/json_file.h"
#include "clients/assets/vrm/vrm.h"
#include "setup/request.h"
#include "terminal.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool blame(const bake_job *job, const char *culprit) {
    return sinew_fail(job->error, job->error->code, "%s: %s", culprit, job->error->message);
}

// `value` is a bone's name, or lists of them. Other types are for the daemon to refuse.
static bool check_bones(const bake_job *job, json_object *value) {
    for (uint32_t i = 0; i < json_count(value); i++)
        if (!check_bones(job, json_item(value, i))) return false;
    return !json_text(value) || asset_find_node(job->asset, json_text(value), job->error) >= 0;
}

// The daemon checks names too, but cannot know which were shared before they were made unique.
static bool check_document(const bake_job *job) {
    static const char *const places[][2] = {
        {"chains", "start"},   {"chains", "end"},     {"chains", "center"}, {"chains", "skip"},
        {"colliders", "bone"}, {"colliders", "node"}, {"links", "bones"},   {"links", "exclude"},
    };
    for (size_t p = 0; p < sizeof places / sizeof *places; p++) {
        json_object *list = json_member(job->physics, places[p][0]);
        if (list && !json_object_is_type(list, json_type_array))
            return sinew_fail(job->error, SINEW_INVALID_PARAMS, "%s: a list is due", places[p][0]);
        for (uint32_t i = 0; i < json_count(list); i++)
            if (!check_bones(job, json_member(json_item(list, i), places[p][1])))
                return sinew_fail(job->error, job->error->code, "%s[%u].%s: %s", places[p][0], i,
                                  places[p][1], job->error->message);
    }
    return true;
}

// glTF has no place for a bone's far end, so a document may bring them along.
static bool take_tails(const bake_job *job) {
    json_object *tails = json_member(job->physics, "tails");
    if (tails && !json_object_is_type(tails, json_type_object))
        return sinew_fail(job->error, SINEW_INVALID_PARAMS, "tails: an object is due");
    if (tails) {
        json_object_object_foreach(tails, name, tail) {
            int32_t node = asset_find_node(job->asset, name, job->error);
            if (node < 0) return blame(job, "tails");
            if (!tail || !json_floats(tail, job->asset->bones[node].tail, 3))
                return sinew_fail(job->error, SINEW_INVALID_PARAMS, "tails.%s: [x, y, z] is due",
                                  name);
            job->asset->bones[node].has_tail = true;
        }
    }
    json_object_object_del(job->physics, "tails");
    return true;
}

static bool read_document(bake_job *job, const char *path) {
    job->physics_path = path;
    json_append_text(job->result->files_read, "%s", path);
    if (!(job->physics = json_read_settings(path, job->error))) return false;
    json_object_object_del(job->physics, "$schema");
    // Before its keys are judged by what this version knows.
    double version = json_number(json_member(job->physics, "version"), 1);
    if (version > 1)
        return sinew_fail(job->error, SINEW_INVALID_PARAMS,
                          "%s: version %g is newer than this sinew, which reads version 1", path,
                          version);
    return (take_tails(job) && check_document(job)) || blame(job, path);
}

static bool has_chain_flags(const bake_options *options) {
    return options->chains.count || options->prefix || options->detect;
}

static bool start_document(bake_job *job) {
    const bake_options *options = job->options;
    if (!vrm_add_tails(job->asset, job->error)) return false;
    if (job->physics) return take_tails(job);
    if (options->physics) return read_document(job, options->physics);
    if (!has_chain_flags(options)) {
        char *beside = path_with_extension(options->input, ".sinew.json", &job->memory, job->error);
        if (!beside) return false;
        if (access(beside, F_OK) == 0) return read_document(job, beside);
        job->uses_springs = vrm_has_springs(job->asset);
    }
    job->physics = json_object_new_object();
    json_set_integer(job->physics, "version", 1);
    return !job->uses_springs || vrm_add_springs(job->asset, job->physics, job->error);
}

// Names may hold dots themselves, so every reading is tried, the whole text first.
static bool split_chain(bake_job *job, const char *text, const char **start, const char **end) {
    *start = text;
    *end = NULL;
    if (json_member(job->asset->node_by_name, text)) return true;
    for (const char *dots = strstr(text, ".."); dots; dots = strstr(dots + 1, "..")) {
        *start = sinew_arena_format(&job->memory, job->error, "%.*s", (int)(dots - text), text);
        *end = dots + 2;
        if (!*start) return false;
        if (json_member(job->asset->node_by_name, *start) &&
            json_member(job->asset->node_by_name, *end))
            break;
    }
    return true;
}

static bool add_named_chain(bake_job *job, const char *text) {
    const char *start, *end;
    if (!split_chain(job, text, &start, &end)) return false;
    if (asset_find_node(job->asset, start, job->error) < 0 ||
        (end && asset_find_node(job->asset, end, job->error) < 0))
        return blame(job, "--chain");
    json_object *chain = json_append_object(json_ensure_list(job->physics, "chains"));
    json_set_text(chain, "name", start);
    json_set_text(chain, "start", start);
    if (end) json_set_text(chain, "end", end);
    const char *preset = job->options->preset ? job->options->preset : sinew_preset_for_name(start);
    if (preset) json_set_text(chain, "preset", preset);
    return true;
}

static uint32_t count_chains(const bake_job *job) {
    return json_count(json_member(job->physics, "chains"));
}

// Detection sets the character up as `sinew init` does, unless the user has begun on the body.
static bool set_up(bake_job *job) {
    const bake_options *options = job->options;
    bool finds_chains = options->prefix || options->detect;
    if (!finds_chains && options->links.count == 0) return true;
    const setup_request request = {.prefix = options->prefix,
                                   .individual = options->individual,
                                   .detect = options->detect,
                                   .single_bones = options->single_bones,
                                   .preset = options->preset,
                                   .links = options->links,
                                   .finds_links = options->detect && options->links.count == 0,
                                   .finds_colliders =
                                       options->detect &&
                                       json_count(json_member(job->physics, "colliders")) == 0};
    uint32_t before = count_chains(job);
    if (!setup_extend(job->asset, &job->physics, &request, NULL, job->error))
        return blame(job, job->physics_path ? job->physics_path : options->input);
    if (!take_tails(job)) return false;
    if (!finds_chains || count_chains(job) > before) return true;
    if (before) {
        json_append_text(job->asset->warnings, "%s adds no chain",
                         options->prefix ? "--prefix" : "--detect");
        return true;
    }
    if (!options->detect)
        return sinew_fail(job->error, SINEW_NOT_FOUND,
                          "no bone's name starts with %s; `sinew inspect` lists them",
                          options->prefix);
    return sinew_fail(job->error, SINEW_NOT_FOUND,
                      "--detect finds no chain in %s. %same one with --chain; `sinew inspect` "
                      "lists the bones",
                      options->input, options->single_bones ? "N" : "Add --single-bones, or n");
}

static bool suggest_chains(bake_job *job) {
    if (!setup_extend(job->asset, &job->physics, &(setup_request){.detect = true}, NULL,
                      job->error))
        return false;
    uint32_t found = count_chains(job);
    const char *first =
        json_text(json_member(json_item(json_member(job->physics, "chains"), 0), "start"));
    char *input = terminal_shell_path(job->options->input);
    char *output = terminal_shell_path(job->options->output);
    job->misused = true;
    if (!input || !output)
        sinew_fail(job->error, SINEW_INVALID_PARAMS, "no chains are given");
    else if (found)
        sinew_fail(job->error, SINEW_INVALID_PARAMS,
                   "no chains are given. To bake the %u that detection finds (%s%s), run: "
                   "sinew bake %s -o %s --detect",
                   found, first, found > 1 ? ", ..." : "", input, output);
    else
        sinew_fail(job->error, SINEW_INVALID_PARAMS,
                   "no chains are given. Name one with --chain START; to see the bones, run: "
                   "sinew inspect %s",
                   input);
    free(input);
    free(output);
    return false;
}

// To the chains of a document that name none.
static void spread_preset(const bake_job *job) {
    const char *preset = job->options->preset;
    bool used = has_chain_flags(job->options);
    for (uint32_t i = 0; preset && i < count_chains(job); i++) {
        json_object *chain = json_item(json_member(job->physics, "chains"), i);
        const char *motion = json_text(setup_chain_value(job->physics, chain, "motion"));
        if (setup_chain_value(job->physics, chain, "preset") ||
            (motion && strcmp(motion, "vrm") == 0))
            continue;
        json_set_text(chain, "preset", preset);
        used = true;
    }
    if (preset && !used)
        json_append_text(job->asset->warnings,
                         "--preset changes nothing: every chain has a preset or vrm motion");
}

// Chains that list their colliders, as VRM springs do, must list this one too.
static bool add_mesh_collider(const bake_job *job, const char *node) {
    if (asset_find_node(job->asset, node, job->error) < 0) return blame(job, "--collide-with");
    json_object *collider = json_append_object(json_ensure_list(job->physics, "colliders"));
    json_set_text(collider, "shape", "mesh");
    json_set_text(collider, "node", node);
    json_append_text(json_ensure_list(collider, "groups"), "collide-with");
    setup_meet_colliders(job->physics, "collide-with", true);
    return true;
}

static bool read_meshes(bake_job *job) {
    sinew_document document;
    if (!asset_attach_meshes(job->asset, job->physics, &document, &job->memory, job->error))
        return blame(job, job->options->input);
    job->meshes = document.meshes;
    job->mesh_count = document.mesh_count;
    return true;
}

bool bake_build_physics(bake_job *job) {
    const bake_options *options = job->options;
    if (!start_document(job)) return false;
    for (uint32_t i = 0; i < options->chains.count; i++)
        if (!add_named_chain(job, options->chains.items[i])) return false;
    for (uint32_t i = 0; i < options->collide_with.count; i++)
        if (!add_mesh_collider(job, options->collide_with.items[i])) return false;
    if (!set_up(job)) return false;
    if (count_chains(job) == 0 && !job->physics_path) return suggest_chains(job);
    spread_preset(job);
    return read_meshes(job);
}

sinew_document bake_document(const bake_job *job) {
    return (sinew_document){
        .json = json_object_to_json_string_ext(job->physics, JSON_C_TO_STRING_PLAIN),
        .mesh_count = job->mesh_count,
        .meshes = job->meshes,
    };
}
