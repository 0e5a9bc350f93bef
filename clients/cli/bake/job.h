// What the stages of one bake share.
#ifndef SINEW_CLI_BAKE_JOB_H
#define SINEW_CLI_BAKE_JOB_H

#include "bake/bake.h"
#include "clients/assets/asset.h"
#include "sinew/client.h"
#include "solver/cuts/meter.h"
#include "solver/loop/hierarchy.h"

// Clips in flight, each on a rig of its own. The daemon packs their chains into common vectors.
enum { BAKE_RIGS = 16 };

struct bake_take;

typedef struct {
    const bake_options *options;
    const bake_host *host;
    bake_result *result;
    sinew_error *error;
    bool misused; // the failure is one of usage
    double started;
    sinew_arena memory;

    character_asset *source; // the input, unless the host's cache holds it
    character_asset *part;   // its extract, if clips are dropped
    character_asset *asset;  // what is simulated: the input, or the extract
    character_asset *target; // what is written: the same, or a copy without meshes
    uint32_t clip_count;
    anim_clip *clips; // each `index` is in `target`
    uint32_t animated_count;
    uint32_t *animated; // the nodes that any of the clips moves

    json_object *physics;
    const char *physics_path; // NULL if no file gave it
    bool uses_springs;
    uint32_t mesh_count;
    const sinew_document_mesh *meshes;

    sinew_client *client;
    uint32_t rig_count;
    sinew_remote *rigs[BAKE_RIGS];
    uint32_t output_count;
    uint32_t *outputs;
    int32_t *output_of; // by node: its place in `outputs`, or -1
    sinew_hierarchy hierarchy;

    bool *baked; // by node: it got a track
    json_object *clip_reports;
    struct preview *page;
    cut_meter *meter; // NULL: cuts are not measured
    affine *world;    // the meter's scratch

    // Of a trial, which writes nothing: it gets each finished take, in the order of the clips.
    bool (*judge)(struct bake_take *take, void *context);
    void *judge_context;
} bake_job;

bool bake_check_options(const bake_options *options, sinew_error *error);
// False if the bake would write over `path`, which it reads. The output may replace the input.
bool bake_spares(const bake_options *options, const char *path, bool is_input, sinew_error *error);

// Reads the input, imports the clips of --anim, and reads those that are chosen.
bool bake_read_input(bake_job *job);
void bake_close_input(bake_job *job);

// Builds the physics document from the job's own or the file, the springs and the flags.
bool bake_build_physics(bake_job *job);
sinew_document bake_document(const bake_job *job);

bool bake_connect(bake_job *job);
// Makes the first rig, which tells what is simulated.
bool bake_open_rig(bake_job *job);
// Runs every clip, and puts its tracks into the asset.
bool bake_stream_clips(bake_job *job);
void bake_close_rigs(bake_job *job);

double bake_clock(void);

#endif
