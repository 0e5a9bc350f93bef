#include "bake/job.h"
#include "protocol/address.h"

#include <string.h>
#include <strings.h>

#define FIELD(name) offsetof(bake_options, name)

static const option rows[] = {
    {"input", OPTION_TEXT, FIELD(input), "INPUT", "A .glb, .gltf, .vrm or .fbx character",
     .positional = true, .required = true, .is_path = true},
    {"output", OPTION_TEXT, FIELD(output), "OUTPUT",
     "The file to write: FBX for an FBX input, else glTF", .letter = 'o', .required = true,
     .is_path = true},
    {"physics", OPTION_TEXT, FIELD(physics), "FILE",
     "A physics document (default: INPUT's .sinew.json, else its VRM springs)", .is_path = true},
    {"chain", OPTION_TEXTS, FIELD(chains), "START[..END]",
     .help = "Simulate from START to END, or all below START"},
    {"prefix", OPTION_TEXT, FIELD(prefix), "TEXT",
     .help = "Simulate the bones whose names start with TEXT"},
    {"individual", OPTION_FLAG, FIELD(individual), .help = "With --prefix: a chain for each bone"},
    {"detect", OPTION_FLAG, FIELD(detect),
     .help = "Find chains, links and colliders, as init does"},
    {"single-bones", OPTION_FLAG, FIELD(single_bones),
     .help = "With --detect: take chains of one bone too"},
    {"preset", OPTION_TEXT, FIELD(preset), "NAME",
     .help = "For the chains of the flags: hair, skirt, tail, accessory and others"},
    {"link", OPTION_TEXTS, FIELD(links), "PATTERN",
     .help = "Tie the chains whose names match into a skirt"},
    {"collide-with", OPTION_TEXTS, FIELD(collide_with), "NODE",
     .help = "Collide with this node's mesh"},
    {"anim", OPTION_TEXTS, FIELD(anims), "FILE",
     "Add and retarget the clips of an FBX, BVH, glTF or VRMA", .is_path = true},
    {"bone-map", OPTION_TEXT, FIELD(bone_map), "FILE",
     "With --anim: corrects the guessed humanoid roles", .is_path = true},
    {"clip", OPTION_TEXTS, FIELD(clips), "NAME", .help = "Bake only this clip, or shell pattern"},
    {"drop-other-clips", OPTION_FLAG, FIELD(drop_other_clips),
     .help = "Write only the clips that are baked"},
    {"only-clips", OPTION_FLAG, FIELD(only_clips),
     .help = "Write only the skeleton and the baked clips"},
    {"fps", OPTION_NUMBER, FIELD(fps), "N", "Keys a second (default: the clip's own)", .min = 2,
     .max = 1000},
    {"preroll", OPTION_NUMBER, FIELD(preroll), "SECONDS",
     "Time to settle before the first frame (default 2)", .max = 600},
    {"loop", OPTION_FLAG, FIELD(loop), .help = "Bake cycles without a seam"},
    {"loop-end", OPTION_TEXT, FIELD(loop_end), "auto|repeated|open",
     "Whether a cycle's last frame repeats its first", .choices = "auto|repeated|open"},
    {"simplify", OPTION_NUMBER, FIELD(simplify), "TOLERANCE",
     "Drop keys, moving no tip farther than this, in glTF's units; for FBX, metres", .max = 1e6},
    {"drop-springs", OPTION_FLAG, FIELD(drop_springs),
     .help = "Remove the VRM springs of baked bones"},
    {"report", OPTION_TEXT, FIELD(report), "FILE", "Write each clip's figures as JSON",
     .is_path = true},
    {"max-penetration", OPTION_NUMBER, FIELD(max_penetration), "DEPTH",
     "Exit with 5 if a bone sinks deeper than DEPTH bone lengths", .max = 1e6},
    {"max-cut", OPTION_NUMBER, FIELD(max_cut), "LENGTH",
     "Exit with 5 if the body cuts a garment along more than LENGTH metres", .max = 1e6},
    {"preview", OPTION_TEXT, FIELD(preview), "FILE.html", "Write a page that plays the result",
     .is_path = true},
    {"allow-outside", OPTION_FLAG, FIELD(allow_outside),
     .help = "Accept URIs that leave the asset's folder"},
    {"server", OPTION_TEXT, FIELD(server), "ADDRESS",
     .help = SINEW_LOCAL_FORM ", tcp:HOST:PORT or default (otherwise a private daemon)"},
    {"token-file", OPTION_TEXT, FIELD(token_file), "FILE",
     "The daemon's token (default: $SINEW_TOKEN_FILE)", .is_path = true},
    {"quiet", OPTION_FLAG, FIELD(quiet), .help = "Print only warnings and errors", .letter = 'q'},
    {0},
};

static const bake_options defaults = {.preroll = 2, .max_penetration = -1, .max_cut = -1};

const option_table bake_option_table = {
    .rows = rows, .size = sizeof(bake_options), .defaults = &defaults};

bool bake_check_preset(const char *name, sinew_error *error) {
    sinew_chain_def chain = sinew_default_chain();
    if (!name || sinew_apply_preset(&chain, name)) return true;
    sinew_fail(error, SINEW_INVALID_PARAMS, "no preset is named %s; choose from", name);
    for (uint32_t i = 0; sinew_preset_name(i); i++)
        sinew_fail(error, error->code, "%s%s %s", error->message, i ? "," : "",
                   sinew_preset_name(i));
    return false;
}

static bool check_format(const char *output, sinew_error *error) {
    static const char *const known[] = {".glb", ".gltf", ".vrm", ".vrma", ".fbx", ""};
    for (size_t i = 0; i < sizeof known / sizeof *known; i++)
        if (strcasecmp(path_extension(output), known[i]) == 0) return true;
    return sinew_fail(error, SINEW_INVALID_PARAMS,
                      "cannot write %s: the output is a .glb, .gltf, .vrm or .fbx", output);
}

static bool check_distinct(const char *written, const char *other, sinew_error *error) {
    if (!written || !other || !path_same_file(written, other)) return true;
    return sinew_fail(error, SINEW_INVALID_PARAMS,
                      "writing %s would overwrite another file of this bake", written);
}

bool bake_spares(const bake_options *options, const char *path, bool is_input, sinew_error *error) {
    return (is_input || check_distinct(options->output, path, error)) &&
           check_distinct(options->report, path, error) &&
           check_distinct(options->preview, path, error);
}

// A bake may replace its input, but not with a part of it.
static bool check_whole(const bake_options *options, sinew_error *error) {
    if (!options->only_clips && !options->drop_other_clips) return true;
    if (!options->input || !path_same_file(options->output, options->input)) return true;
    return sinew_fail(error, SINEW_INVALID_PARAMS,
                      "writing %s would overwrite the input, which would lose its %s; give "
                      "another output",
                      options->output, options->only_clips ? "meshes" : "other clips");
}

bool bake_check_options(const bake_options *options, sinew_error *error) {
    if (options->individual && !options->prefix)
        return sinew_fail(error, SINEW_INVALID_PARAMS, "--individual needs --prefix");
    if (options->single_bones && !options->detect)
        return sinew_fail(error, SINEW_INVALID_PARAMS, "--single-bones needs --detect");
    if (options->bone_map && options->anims.count == 0)
        return sinew_fail(error, SINEW_INVALID_PARAMS, "--bone-map needs --anim");
    if (options->loop_end && !options->loop)
        return sinew_fail(error, SINEW_INVALID_PARAMS, "--loop-end needs --loop");
    return bake_check_preset(options->preset, error) && check_format(options->output, error) &&
           check_whole(options, error) && bake_spares(options, options->output, true, error) &&
           check_distinct(options->report, options->preview, error);
}
