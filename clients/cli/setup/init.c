// `sinew init`: a physics document from what a character's file holds.
#include "bake/bake.h"
#include "clients/assets/gltf/mesh.h"
#include "clients/assets/json_file.h"
#include "clients/assets/vrm/vrm.h"
#include "protocol/schema.h"
#include "setup/document.h"
#include "setup/setup.h"
#include "terminal.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SCHEMA_FILE "sinew.schema.json"

typedef struct {
    const char *input, *output;
    setup_search search;
    bool convert;
    text_list links, collide_with;
    bool force, allow_outside;
} init_options;

#define ROW(flag, type, field) .name = flag, .kind = type, .offset = offsetof(init_options, field)
static const option rows[] = {
    {ROW("input", OPTION_TEXT, input), .value = "INPUT", .positional = true, .required = true,
     .is_path = true, .help = "a .glb, .gltf or .vrm file"},
    {ROW("output", OPTION_TEXT, output), .letter = 'o', .value = "FILE", .is_path = true,
     .help = "the document to write; by default beside INPUT, ending in .sinew.json"},
    {ROW("prefix", OPTION_TEXT, search.prefix), .value = "TEXT",
     .help = "make chains of the bones whose names start so"},
    {ROW("individual", OPTION_FLAG, search.individual),
     .help = "make each bone with the prefix a chain of its own"},
    {ROW("detect", OPTION_FLAG, search.detect), .help = "find chains from the skeleton"},
    {ROW("single-bones", OPTION_FLAG, search.single_bones),
     .help = "detect chains of one bone too"},
    {ROW("preset", OPTION_TEXT, search.preset), .value = "NAME",
     .help = "for the chains found, in place of a guess from their names"},
    {ROW("convert", OPTION_FLAG, convert),
     .help = "turn VRM springs into chains, which have volumes and take links"},
    {ROW("link", OPTION_TEXTS, links), .value = "PATTERN",
     .help = "tie the chains whose names match, in place of a guess from their names"},
    {ROW("collide-with", OPTION_TEXTS, collide_with), .value = "NODE",
     .help = "collide with this node's mesh, in place of fitted capsules"},
    {ROW("force", OPTION_FLAG, force), .help = "replace an existing document"},
    {ROW("allow-outside", OPTION_FLAG, allow_outside),
     .help = "let INPUT refer to files outside its folder"},
    {0},
};

typedef struct {
    const init_options *options;
    gltf_asset *asset;
    setup_character character;
    json_object *physics;
    const char *output;
} init_job;

static bool has_chains(const init_job *job) { return document_count(job->physics, "chains") > 0; }

static bool add_springs(init_job *job, sinew_error *error) {
    if (!vrm_has_springs(job->asset))
        return !job->options->convert ||
               sinew_fail(error, SINEW_INVALID_PARAMS, "--convert: it has no VRM springs");
    return vrm_add_springs(job->asset, job->physics, error) &&
           (!job->options->convert || setup_convert_springs(job->physics, &job->character, error));
}

// Without a flag, the first source that gives any chain is taken: springs, dyn_, detection.
static bool add_chains(init_job *job, sinew_error *error) {
    setup_search search = job->options->search;
    search.detect |= search.single_bones;
    if (search.individual && !search.prefix) search.prefix = "dyn_";
    bool asked = search.prefix || search.detect;
    if (!add_springs(job, error)) return false;
    if (!asked && !has_chains(job)) search.prefix = "dyn_";
    if (!setup_add_chains(job->physics, &job->character, &search, error)) return false;
    search.detect = !asked && !has_chains(job);
    if (search.detect && !setup_add_chains(job->physics, &job->character, &search, error))
        return false;
    return has_chains(job) ||
           sinew_fail(error, SINEW_INVALID_PARAMS,
                      "found no chains. `sinew inspect` lists the bones; choose some with "
                      "--prefix TEXT, or try --single-bones");
}

static bool add_links(init_job *job, sinew_error *error) {
    const text_list *patterns = &job->options->links;
    for (uint32_t i = 0; i < patterns->count; i++)
        if (!setup_add_link(job->physics, &job->character, patterns->items[i], error)) return false;
    // Bones of their own swing apart, which is what --individual asks for.
    return patterns->count > 0 || job->options->search.individual ||
           setup_link_garments(job->physics, &job->character, error);
}

static bool add_mesh_collider(init_job *job, const char *name, sinew_error *error) {
    int32_t node = gltf_find_node(job->asset, name, error);
    sinew_mesh_def mesh;
    if (node < 0 || !gltf_read_mesh(job->asset, (uint32_t)node, &mesh, error)) return false;
    json_object *collider = json_append_object(json_ensure_list(job->physics, "colliders"));
    document_append(collider, "groups", json_object_new_string(SETUP_BODY_GROUP));
    json_set_text(collider, "shape", "mesh");
    json_set_text(collider, "node", name);
    return true;
}

static bool only_springs(const init_job *job) {
    for (int i = 0; i < document_count(job->physics, "chains"); i++)
        if (!document_is_vrm(document_item(job->physics, "chains", i))) return false;
    return true;
}

// Springs that stay as they are meet only what their author chose. Converted ones gain the body.
static bool add_body(init_job *job, sinew_error *error) {
    const text_list *nodes = &job->options->collide_with;
    if (only_springs(job))
        return nodes->count == 0 || sinew_fail(error, SINEW_INVALID_PARAMS,
                                               "--collide-with: VRM springs cannot collide with a "
                                               "mesh; add --convert");
    int before = document_count(job->physics, "colliders");
    for (uint32_t i = 0; i < nodes->count; i++)
        if (!add_mesh_collider(job, nodes->items[i], error)) return false;
    if (nodes->count == 0 && !setup_add_capsules(job->physics, &job->character, error))
        return false;
    bool has_body = document_count(job->physics, "colliders") > before;
    for (int i = 0; has_body && i < document_count(job->physics, "chains"); i++) {
        json_object *chain = document_item(job->physics, "chains", i);
        if (document_is_vrm(chain)) continue;
        json_object_object_del(chain, "collide");
        // An antenna cannot bend out of the way, and a capsule could only buckle it.
        const char *preset = document_text(chain, "preset");
        if (preset && strcmp(preset, "antenna") == 0)
            json_set(chain, "collide", json_object_new_boolean(false));
        else if (json_member(chain, "colliders"))
            document_append(chain, "colliders", json_object_new_string(SETUP_BODY_GROUP));
    }
    return true;
}

static bool build_document(init_job *job, sinew_error *error) {
    const gltf_asset *asset = job->asset;
    job->character = (setup_character){
        .bone_count = asset->node_count, .bones = asset->bones, .is_joint = asset->is_joint};
    json_set_text(job->physics, "$schema", "./" SCHEMA_FILE);
    json_set_integer(job->physics, "version", 1);
    json_ensure_list(job->physics, "chains");
    return (gltf_read_skins(job->asset, &job->character.skin, error) && add_chains(job, error) &&
            setup_fit_radii(job->physics, &job->character, error) && add_links(job, error) &&
            add_body(job, error)) ||
           sinew_fail(error, error->code, "%s: %s", job->options->input, error->message);
}

static bool choose_output(init_job *job, sinew_error *error) {
    const init_options *options = job->options;
    job->output = options->output ? options->output
                                  : path_with_extension(options->input, ".sinew.json",
                                                        &job->asset->memory, error);
    if (!job->output) return false;
    if (path_same_file(job->output, options->input) ||
        strcmp(path_file_name(job->output), SCHEMA_FILE) == 0)
        return sinew_fail(error, SINEW_CONFLICT, "%s cannot hold the document: choose another name",
                          job->output);
    return options->force || access(job->output, F_OK) != 0 ||
           sinew_fail(error, SINEW_CONFLICT, "%s exists; --force replaces it", job->output);
}

static bool write_files(init_job *job, sinew_error *error) {
    int folder = (int)(path_file_name(job->output) - job->output);
    char *schema_path =
        sinew_arena_format(&job->asset->memory, error, "%.*s" SCHEMA_FILE, folder, job->output);
    json_object *schema = sinew_schema();
    file_set files = {0};
    bool written = schema_path && json_add_file(&files, schema_path, schema, error) &&
                   document_add_file(&files, job->output, job->physics, error) &&
                   file_set_commit(&files, error);
    file_set_close(&files);
    json_object_put(schema);
    return written;
}

static void print_summary(const init_job *job) {
    for (uint32_t i = 0; i < json_count(job->asset->warnings); i++)
        terminal_line(stderr, "warning: %s", json_text(json_item(job->asset->warnings, i)));
    int chains = document_count(job->physics, "chains");
    int links = document_count(job->physics, "links");
    int colliders = document_count(job->physics, "colliders");
    terminal_line(stdout, "Wrote %s: %d chain%s, %d link%s, %d collider%s", job->output, chains,
                  chains == 1 ? "" : "s", links, links == 1 ? "" : "s", colliders,
                  colliders == 1 ? "" : "s");
    for (int i = 0; i < chains; i++) {
        json_object *chain = document_item(job->physics, "chains", i);
        const char *kind = document_text(chain, document_is_vrm(chain) ? "motion" : "preset");
        terminal_line(stdout, "  %-10s %s..%s", kind ? kind : "default",
                      document_text(chain, "start"), document_text(chain, "end"));
    }
    char *input = terminal_shell_word(job->options->input);
    char *output = terminal_shell_word(job->output);
    if (input && output)
        terminal_line(stdout, "Next: sinew bake %s --physics %s -o baked%s", input, output,
                      strcmp(path_extension(job->options->input), ".vrm") ? ".glb"
                                                                          : ".vrm --anim CLIP");
    free(input);
    free(output);
}

static exit_code run_init(const void *given, sinew_error *error) {
    const init_options *options = given;
    if (!bake_check_preset(options->search.preset, error)) return EXIT_USAGE;
    init_job job = {.options = options,
                    .asset = gltf_load(options->input, options->allow_outside, error),
                    .physics = json_object_new_object()};
    bool done = job.asset && choose_output(&job, error) && build_document(&job, error) &&
                write_files(&job, error);
    if (done) print_summary(&job);
    json_object_put(job.physics);
    gltf_destroy(job.asset);
    return done ? EXIT_DONE : exit_code_of(error);
}

static const option_table table = {.rows = rows, .size = sizeof(init_options)};

const command init_command = {"init", "Write a physics document for a character", &table, run_init};
