// `sinew init`: a physics document from what a character's file holds.
#include "bake/bake.h"
#include "clients/assets/json_file.h"
#include "clients/assets/load.h"
#include "clients/assets/vrm/vrm.h"
#include "protocol/schema.h"
#include "setup/document.h"
#include "setup/fit.h"
#include "setup/request.h"
#include "terminal.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SCHEMA_FILE "sinew.schema.json"
#define USUAL_PREFIX "dyn_"
#define BODY_GROUP "body"

typedef struct {
    const char *input, *output;
    setup_request search;
    bool convert, convert_garments, keep_springs;
    text_list collide_with, fit;
    const char *server, *token_file;
    bool force, allow_outside;
} init_options;

#define ROW(flag, type, field) .name = flag, .kind = type, .offset = offsetof(init_options, field)
static const option rows[] = {
    {ROW("input", OPTION_TEXT, input), .value = "INPUT", .positional = true, .required = true,
     .is_path = true, .help = "a .glb, .gltf, .vrm or .fbx file"},
    {ROW("output", OPTION_TEXT, output), .letter = 'o', .value = "FILE", .is_path = true,
     .help = "the document to write; by default beside INPUT, ending in .sinew.json"},
    {ROW("prefix", OPTION_TEXT, search.prefix), .value = "TEXT",
     .help = "make chains of the bones whose names start so"},
    {ROW("individual", OPTION_FLAG, search.individual),
     .help = "make each bone with the prefix a chain of its own"},
    {ROW("detect", OPTION_FLAG, search.detect),
     .help = "find chains from the skin and the skeleton"},
    {ROW("single-bones", OPTION_FLAG, search.single_bones),
     .help = "detect chains of one bone too"},
    {ROW("preset", OPTION_TEXT, search.preset), .value = "NAME",
     .help = "for the chains found, in place of one for each part"},
    {ROW("convert", OPTION_FLAG, convert),
     .help = "turn VRM springs into chains of the same feel, with volumes and links"},
    {ROW("convert-garments", OPTION_FLAG, convert_garments),
     .help = "convert only the springs of skirts and coats"},
    {ROW("keep-springs", OPTION_FLAG, keep_springs),
     .help = "leave all VRM springs as they are, those of skirts too"},
    {ROW("link", OPTION_TEXTS, search.links), .value = "PATTERN",
     .help = "tie the chains whose names match, in place of those that the skin joins"},
    {ROW("collide-with", OPTION_TEXTS, collide_with), .value = "NODE",
     .help = "collide with this node's mesh, in place of fitted capsules"},
    {ROW("fit", OPTION_TEXTS, fit), .value = "CLIP...", .takes_several = true,
     .help = "try variants of the garments on these files of clips, or clips of INPUT"},
    {ROW("server", OPTION_TEXT, server), .value = "ADDRESS",
     .help = "for --fit: unix:PATH, tcp:HOST:PORT or default (otherwise a private daemon)"},
    {ROW("token-file", OPTION_TEXT, token_file), .value = "FILE", .is_path = true,
     .help = "the daemon's token (default: $SINEW_TOKEN_FILE)"},
    {ROW("force", OPTION_FLAG, force), .help = "replace an existing document"},
    {ROW("allow-outside", OPTION_FLAG, allow_outside),
     .help = "let INPUT refer to files outside its folder"},
    {0},
};

typedef struct {
    const init_options *options;
    character_asset *asset;
    json_object *physics, *notes, *fit_notes;
    const char *output;
    setup_request request;
    sinew_mesh_def skin;
} init_job;

static bool has_chains(const init_job *job) { return document_count(job->physics, "chains") > 0; }

static bool add_springs(init_job *job, sinew_springs *springs, sinew_error *error) {
    const init_options *options = job->options;
    *springs = options->convert            ? SINEW_SPRINGS_CONVERT
               : options->convert_garments ? SINEW_SPRINGS_CONVERT_GARMENTS
               : options->keep_springs     ? SINEW_SPRINGS_KEEP
                                           : SINEW_SPRINGS_REPLACE_GARMENTS;
    if (vrm_has_springs(job->asset)) return vrm_add_springs(job->asset, job->physics, error);
    return !(options->convert || options->convert_garments) ||
           sinew_fail(error, SINEW_INVALID_PARAMS, "--convert: it has no VRM springs");
}

static bool has_prefix(const character_asset *asset, const char *prefix) {
    for (uint32_t i = 0; i < asset->node_count; i++)
        if (strncmp(asset->bones[i].name, prefix, strlen(prefix)) == 0) return true;
    return false;
}

// Without a flag, the first source that gives any chain is taken: springs, dyn_, detection.
static void choose_source(const init_job *job, setup_request *request) {
    request->detect |= request->single_bones;
    if (request->individual && !request->prefix) request->prefix = USUAL_PREFIX;
    if (!request->prefix && !request->detect && !has_chains(job)) {
        request->prefix = USUAL_PREFIX;
        request->detect = !has_prefix(job->asset, USUAL_PREFIX);
    }
    // An author who left hair or ears still meant that. A skirt without springs cuts the legs.
    if (!request->prefix && !request->detect && request->springs != SINEW_SPRINGS_KEEP)
        request->detect = request->only_garments = true;
    // Bones of their own swing apart, which is what --individual asks for.
    request->finds_links = request->links.count == 0 && !request->individual;
    request->finds_colliders = job->options->collide_with.count == 0;
}

static bool add_mesh_collider(init_job *job, const char *name, sinew_error *error) {
    int32_t node = asset_find_node(job->asset, name, error);
    sinew_mesh_def mesh;
    if (node < 0 || !asset_read_mesh(job->asset, (uint32_t)node, &mesh, error)) return false;
    json_object *collider = json_append_object(json_ensure_list(job->physics, "colliders"));
    document_append(collider, "groups", json_object_new_string(BODY_GROUP));
    json_set_text(collider, "shape", "mesh");
    json_set_text(collider, "node", name);
    return true;
}

// Springs that stay as they are meet only what their author chose.
static bool meet_meshes(const init_job *job, json_object *physics, sinew_error *error) {
    if (job->options->collide_with.count == 0) return true;
    setup_meet_colliders(physics, BODY_GROUP, false);
    for (int i = 0; i < document_count(physics, "chains"); i++)
        if (!document_is_vrm(document_item(physics, "chains", i))) return true;
    return sinew_fail(error, SINEW_INVALID_PARAMS,
                      "--collide-with: VRM springs cannot collide with a mesh; add --convert");
}

// A map keeps the order of its keys, and editors look for this one first.
static void put_schema_first(init_job *job) {
    json_object *ordered = json_object_new_object();
    json_set_text(ordered, "$schema", "./" SCHEMA_FILE);
    json_object_object_foreach(job->physics, key, value)
        json_set(ordered, key, json_object_get(value));
    json_object_put(job->physics);
    job->physics = ordered;
}

// The springs and the mesh colliders, to which the set-up adds.
static bool start_document(init_job *job, sinew_error *error) {
    job->request = job->options->search;
    job->request.skin = &job->skin;
    if (!add_springs(job, &job->request.springs, error)) return false;
    choose_source(job, &job->request);
    const text_list *nodes = &job->options->collide_with;
    for (uint32_t i = 0; i < nodes->count; i++)
        if (!add_mesh_collider(job, nodes->items[i], error)) return false;
    return asset_read_skins(job->asset, &job->skin, error);
}

static bool set_up(const init_job *job, const float *factors, json_object **physics,
                   json_object *notes, sinew_error *error) {
    setup_request request = job->request;
    request.factors = factors;
    if (!setup_extend(job->asset, physics, &request, notes, error)) return false;
    if (document_count(*physics, "chains") == 0)
        return sinew_fail(error, SINEW_INVALID_PARAMS,
                          "found no chains. `sinew inspect` lists the bones; choose some with "
                          "--prefix TEXT, or try --single-bones");
    return meet_meshes(job, *physics, error);
}

static bool blame_input(const init_job *job, sinew_error *error) {
    return sinew_fail(error, error->code, "%s: %s", job->options->input, error->message);
}

static json_object *make_variant(void *context, const float *factors, sinew_error *error) {
    const init_job *job = context;
    json_object *physics = json_object_get(job->physics);
    if (set_up(job, factors, &physics, NULL, error)) return physics;
    blame_input(job, error);
    json_object_put(physics);
    return NULL;
}

static bool build_document(init_job *job, sinew_error *error) {
    const init_options *options = job->options;
    if (!start_document(job, error)) return blame_input(job, error);
    const fit_request fit = {.trials = {.input = options->input,
                                        .clips = options->fit,
                                        .allow_outside = options->allow_outside,
                                        .server = options->server,
                                        .token_file = options->token_file},
                             .make_document = make_variant,
                             .context = job};
    float factors[SINEW_FIT_FACTORS] = {0};
    if (options->fit.count) command_catch_signals();
    if (options->fit.count && !fit_search(&fit, factors, job->fit_notes, error)) return false;
    if (!set_up(job, factors, &job->physics, job->notes, error)) return blame_input(job, error);
    put_schema_first(job);
    return true;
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
    for (uint32_t i = 0; i < json_count(job->notes); i++)
        terminal_line(stdout, "  %s", json_text(json_item(job->notes, i)));
    for (uint32_t i = 0; i < json_count(job->fit_notes); i++)
        terminal_line(stdout, "  %s", json_text(json_item(job->fit_notes, i)));
    char *input = terminal_shell_path(job->options->input);
    char *output = terminal_shell_path(job->output);
    const char *extension = !job->asset->root                                 ? ".fbx"
                            : path_has_extension(job->options->input, ".vrm") ? ".vrm"
                                                                              : ".glb";
    if (input && output)
        terminal_line(stdout, "Next: sinew bake %s --physics %s -o baked%s%s", input, output,
                      extension, asset_clip_count(job->asset) ? "" : " --anim CLIP");
    free(input);
    free(output);
}

static exit_code run_init(const void *given, sinew_error *error) {
    const init_options *options = given;
    if (!bake_check_preset(options->search.preset, error)) return EXIT_USAGE;
    if (options->convert + options->convert_garments + options->keep_springs > 1) {
        sinew_fail(error, SINEW_INVALID_PARAMS,
                   "choose one of --convert, --convert-garments and --keep-springs");
        return EXIT_USAGE;
    }
    init_job job = {.options = options,
                    .notes = json_object_new_array(),
                    .fit_notes = json_object_new_array(),
                    .asset = asset_load(options->input, options->allow_outside, error),
                    .physics = json_object_new_object()};
    bool done = job.asset && choose_output(&job, error) && build_document(&job, error) &&
                write_files(&job, error);
    if (done) print_summary(&job);
    json_object_put(job.physics);
    json_object_put(job.notes);
    json_object_put(job.fit_notes);
    asset_destroy(job.asset);
    return done ? EXIT_DONE : exit_code_of(error);
}

static const option_table table = {.rows = rows, .size = sizeof(init_options)};

const command init_command = {"init", "Write a physics document for a character", &table, run_init};
