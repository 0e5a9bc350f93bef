// A page that plays each clip's animation beside its simulation: one HTML file that needs nothing
// else. Create it, add the clips, write it. Every call copies what it keeps.
#ifndef SINEW_CLI_PREVIEW_H
#define SINEW_CLI_PREVIEW_H

#include "clients/assets/gltf/document.h"
#include "sinew/solver.h"

#include <msgpack.h>
#include <stdio.h>

typedef struct preview preview;

typedef struct {
    const char *title;
    uint32_t bone_count;
    const sinew_bone_def *bones; // as sent in rig.create
    uint32_t output_count;
    const uint32_t *outputs;
    const msgpack_object *inspection; // the result of rig.inspect, before the rig's first frame
    const msgpack_object *physics;    // the document in the result of rig.get
} preview_rig;

// The longest cut of a frame, in metres. The garment and the bone are indices.
typedef struct {
    float length, garment, bone, at[3];
} preview_cut;

typedef struct {
    const char *name;
    double fps;
    uint32_t frame_count;
    uint32_t animated_count;              // 0: a pose holds every bone
    const uint32_t *animated;             // ascending indices; the other bones stay at rest
    const sinew_transform *poses;         // the animation, frame after frame
    const sinew_transform *transforms;    // frame_count x output_count, as baked
    const sinew_penetration *penetration; // one for each frame
    const preview_cut *cuts;              // likewise, or NULL
} preview_clip;

preview *preview_create(const preview_rig *rig, sinew_error *error);

// Accepts NULL.
void preview_destroy(preview *page);

// Shows the meshes of the asset whose nodes are the rig's bones. Call it before asset_save.
void preview_add_character(preview *page, character_asset *asset);

// Names the next garment of the clips' cuts.
void preview_add_garment(preview *page, const char *name);

// The page lists its clips by `order`, so they may be added as they finish.
bool preview_add_clip(preview *page, uint32_t order, const preview_clip *clip, sinew_error *error);

bool preview_write(const preview *page, FILE *file, sinew_error *error);

#endif
