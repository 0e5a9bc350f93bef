// One bake, from a file to a file. It keeps no global state and prints nothing, so several may run
// at once, each on its own thread with its own connection.
#ifndef SINEW_CLI_BAKE_H
#define SINEW_CLI_BAKE_H

#include "clients/assets/asset.h"
#include "command.h"

struct sinew_client;

// The flags of `sinew bake`, which docs/baking.md explains.
typedef struct {
    const char *input, *output;
    const char *physics;
    text_list chains;
    const char *prefix;
    bool individual, detect, single_bones;
    const char *preset;
    text_list links, collide_with;
    text_list anims, clips;
    const char *bone_map;
    bool only_clips, drop_other_clips;
    double fps; // 0: each clip's own
    double preroll;
    bool loop;
    const char *loop_end;
    double simplify; // 0: every key stays
    bool drop_springs;
    const char *report, *preview;
    double max_penetration, max_cut; // negative: no gate
    bool allow_outside;
    const char *server, *token_file;
    bool quiet;
} bake_options;

extern const option_table bake_option_table;

// NULL passes. The error lists the presets.
bool bake_check_preset(const char *name, sinew_error *error);

// The input of the last bake that kept only some of its clips. With it, a job for each clip of a
// file does not read the whole file again. Start from {0}.
typedef struct {
    character_asset *asset;
    bool allow_outside;
    int64_t read_at; // on file_clock
} bake_cache;

void bake_cache_release(bake_cache *cache);

// How the caller takes part. Every field may be zero.
typedef struct {
    // Borrowed, and left without rigs or requests of this bake unless it ends with EXIT_IO. NULL:
    // connect as the options say.
    struct sinew_client *client;
    // Reads the files and has the daemon accept the rig, but simulates and writes nothing.
    bool check_only;
    // Called often, with the share done from 0 to 1. Returning false cancels the bake, with
    // EXIT_IO and nothing written.
    bool (*progress)(void *context, double share);
    void *context;
    // Shown the content of each file before it is put in place.
    void (*observe)(void *context, const char *path, const byte_span *parts, size_t part_count);
    bake_cache *cache;
} bake_host;

// Filled whatever the outcome, as far as the bake got. The lists are JSON arrays of paths.
typedef struct {
    json_object *report;        // what --report writes; NULL if no clip was baked
    json_object *files_read;    // also by a check: all that the result depends on
    json_object *files_written; // by a check: none
    json_object *warnings;      // texts
    int64_t read_at;            // on file_clock: no file was read before
} bake_result;

// A bake that fails its gate writes the report and the preview, and not the output.
exit_code bake_run(const bake_options *options, const bake_host *host, bake_result *result,
                   sinew_error *error);
void bake_result_release(bake_result *result);

// Marks the clips that the flags --clip mean; without any, all. A clip without a name has the label
// NULL. Fails if a flag means none.
bool bake_choose_clips(const char *const *labels, uint32_t count, text_list wanted, bool *chosen,
                       sinew_error *error);

#endif
