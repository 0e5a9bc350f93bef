#include "clients/assets/humanoid/humanoid.h"
#include "clients/assets/load.h"
#include "clients/assets/retarget/import.h"
#include "clients/assets/vrm/vrm.h"
#include "command.h"
#include "setup/request.h"
#include "terminal.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *input, *bone_map;
    bool single_bones, allow_outside;
} inspect_options;

static const option rows[] = {
    {"input", OPTION_TEXT, offsetof(inspect_options, input), "INPUT",
     "A .glb, .gltf, .vrm, .vrma, .fbx or .bvh", .positional = true, .required = true,
     .is_path = true},
    {"bone-map", OPTION_TEXT, offsetof(inspect_options, bone_map), "FILE",
     "Corrects the guessed humanoid roles", .is_path = true},
    {"single-bones", OPTION_FLAG, offsetof(inspect_options, single_bones),
     .help = "List likely chains of one bone too"},
    {"allow-outside", OPTION_FLAG, offsetof(inspect_options, allow_outside),
     .help = "Accept URIs that leave the asset's folder"},
    {0},
};

static const char *node_remark(const character_asset *asset, uint32_t index) {
    if (asset->nodes[index].has_mesh)
        return asset->nodes[index].has_skin ? "  (skinned mesh)" : "  (mesh)";
    return asset->is_joint && !asset->is_joint[index] ? "  (not a joint)" : "";
}

static bool print_tree(character_asset *asset, sinew_error *error) {
    // Deeper bones are not indented further, or the output would grow with the square.
    enum { DEEPEST = 40 };
    uint32_t *depths = sinew_arena_take(&asset->memory, asset->node_count, sizeof *depths, error);
    if (!depths) return false;
    printf("Bones (%u)\n", asset->node_count);
    for (uint32_t i = 0; i < asset->node_count; i++) {
        uint32_t node = asset->order[i];
        int32_t parent = asset->bones[node].parent;
        depths[node] = parent < 0 ? 1 : depths[parent] + (depths[parent] < DEEPEST);
        terminal_line(stdout, "%*s%s%s", (int)depths[node] * 2, "", asset->bones[node].name,
                      node_remark(asset, node));
    }
    return true;
}

static bool print_clips(character_asset *asset, sinew_error *error) {
    uint32_t count = asset_clip_count(asset);
    printf("\nClips (%u)\n", count);
    for (uint32_t i = 0; i < count; i++) {
        anim_clip clip;
        if (!asset_read_clip(asset, i, &clip, error)) return false;
        terminal_line(stdout, "  %s: %.3f to %.3f s, %.5g fps, %u tracks", clip.name, clip.start,
                      clip.end, clip.rate, clip.track_count);
    }
    return true;
}

static bool holds_only_clips(const character_asset *asset) {
    for (uint32_t node = 0; node < asset->node_count; node++)
        if (asset->nodes[node].has_mesh) return false;
    return asset_clip_count(asset) > 0;
}

static bool print_roles(character_asset *asset, json_object *bone_map, sinew_error *error) {
    static const char *const sources[] = {[ROLES_DECLARED] = "as the file declares them",
                                          [ROLES_FROM_NAMES] = "guessed from names",
                                          [ROLES_FROM_SHAPE] = "guessed from the shape"};
    humanoid_map map;
    if (!humanoid_find(asset, json_member(bone_map, holds_only_clips(asset) ? "clip" : "character"),
                       &map, error))
        return sinew_fail(error, error->code, "--bone-map: %s", error->message);
    int count = 0, missing = humanoid_missing_role(&map);
    for (int role = 0; role < ROLES; role++) count += map.nodes[role] >= 0;
    if (count == 0 || (missing < 0 && !humanoid_is_usable(asset, &map))) {
        printf("\nHumanoid roles (0)%s\n", count ? ": it does not stand on two legs" : "");
        return true;
    }
    printf("\nHumanoid roles (%d), %s\n", count, sources[map.source]);
    for (int role = 0; role < ROLES; role++)
        if (map.nodes[role] >= 0)
            terminal_line(stdout, "  %-24s %s", role_name(role),
                          asset->bones[map.nodes[role]].name);
    if (!humanoid_is_usable(asset, &map))
        printf("  No %s was found. To retarget, name it with --bone-map\n", role_name(missing));
    return true;
}

// As the flags that would bake it.
static void print_chain(json_object *physics, json_object *chain, sinew_arena *memory) {
    const char *start = json_text(json_member(chain, "start"));
    const char *end = json_text(json_member(chain, "end"));
    const char *preset = json_text(setup_chain_value(physics, chain, "preset"));
    const char *span = end ? sinew_arena_format(memory, NULL, "%s..%s", start, end) : start;
    char *word = span ? terminal_shell_word(span) : NULL;
    if (word && preset)
        terminal_line(stdout, "  --chain %s --preset %s", word, preset);
    else if (word)
        terminal_line(stdout, "  %s", span);
    free(word);
}

static void print_chains(character_asset *asset, const char *heading, json_object *physics) {
    json_object *chains = json_member(physics, "chains");
    printf("\n%s (%u)\n", heading, json_count(chains));
    for (uint32_t i = 0; i < json_count(chains); i++)
        print_chain(physics, json_item(chains, i), &asset->memory);
}

static bool print_springs(character_asset *asset, sinew_error *error) {
    if (!vrm_has_springs(asset)) return true;
    json_object *physics = json_object_new_object();
    bool ok = vrm_add_springs(asset, physics, error);
    if (ok) print_chains(asset, "VRM springs", physics);
    json_object_put(physics);
    return ok;
}

static bool print_likely_chains(character_asset *asset, bool single_bones, sinew_error *error) {
    const setup_request request = {.detect = true, .single_bones = single_bones};
    json_object *physics = json_object_new_object();
    bool ok = asset->node_count == 0 || setup_extend(asset, &physics, &request, NULL, error);
    if (ok) print_chains(asset, "Likely chains", physics);
    json_object_put(physics);
    return ok;
}

static exit_code run_inspect(const void *given, sinew_error *error) {
    const inspect_options *options = given;
    json_object *bone_map = NULL;
    if (options->bone_map && !(bone_map = bone_map_read(options->bone_map, error)))
        return exit_code_of(error);
    character_asset *asset = asset_load(options->input, options->allow_outside, error);
    if (!asset) {
        json_object_put(bone_map);
        return exit_code_of(error);
    }
    bool ok = print_tree(asset, error) && print_clips(asset, error) &&
              print_roles(asset, bone_map, error) && print_springs(asset, error) &&
              print_likely_chains(asset, options->single_bones, error);
    if (!ok) sinew_fail(error, error->code, "%s: %s", options->input, error->message);
    for (uint32_t i = 0; i < json_count(asset->warnings); i++)
        terminal_line(stderr, "warning: %s", json_text(json_item(asset->warnings, i)));
    json_object_put(bone_map);
    asset_destroy(asset);
    return ok ? EXIT_DONE : exit_code_of(error);
}

static const option_table table = {.rows = rows, .size = sizeof(inspect_options)};
const command inspect_command = {
    "inspect", "List a file's bones, clips, humanoid roles and likely chains", &table, run_inspect};
