// `sinew sample`: the character, and its physics document beside it.
#include "sample/sample.h"
#include "clients/assets/gltf/gltf.h"
#include "command.h"
#include "setup/document.h"
#include "terminal.h"

#include <stdlib.h>

typedef struct {
    const char *output, *garment;
} sample_options;

static const option rows[] = {
    {.name = "output",
     .kind = OPTION_TEXT,
     .offset = offsetof(sample_options, output),
     .letter = 'o',
     .value = "FILE",
     .required = true,
     .is_path = true,
     .help = "the .glb or .gltf file to write; its physics document ends in .sinew.json"},
    {.name = "garment",
     .kind = OPTION_TEXT,
     .offset = offsetof(sample_options, garment),
     .value = "NAME",
     .choices = SAMPLE_GARMENTS,
     .help = "what it wears: " SAMPLE_GARMENTS "; only the first comes with a document"},
    {0},
};

static void print_summary(const char *path, const char *physics_path) {
    char *word = terminal_shell_word(path);
    terminal_line(stdout, "Wrote %s%s%s", path, physics_path ? " and " : "",
                  physics_path ? physics_path : "");
    if (word && physics_path)
        terminal_line(stdout, "Next: sinew bake %s -o baked.glb --preview baked.html", word);
    else if (word)
        terminal_line(stdout, "Next: sinew init %s", word);
    free(word);
}

static exit_code run_sample(const void *options, sinew_error *error) {
    const char *path = ((const sample_options *)options)->output;
    character_asset *asset = gltf_create(error);
    if (!asset) return exit_code_of(error);
    sample_skeleton skeleton;
    sample_build_skeleton(&skeleton,
                          sample_find_garment(((const sample_options *)options)->garment));
    json_object *physics =
        skeleton.garment == sample_find_garment(NULL) ? sample_physics(&skeleton) : NULL;
    const char *physics_path = path_with_extension(path, ".sinew.json", &asset->memory, error);
    file_set files = {0};
    bool written = physics_path && sample_fill_asset(asset, &skeleton, error) &&
                   asset_save(asset, path, &files, error) &&
                   (!physics || document_add_file(&files, physics_path, physics, error)) &&
                   file_set_commit(&files, error);
    if (written) print_summary(path, physics ? physics_path : NULL);
    file_set_close(&files);
    json_object_put(physics);
    asset_destroy(asset);
    return written ? EXIT_DONE : exit_code_of(error);
}

static const option_table table = {.rows = rows, .size = sizeof(sample_options)};

const command sample_command = {"sample", "Write a character to try things on", &table, run_sample};
