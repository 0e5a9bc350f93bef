// A take, which FBX calls an AnimationStack: its layers' curves, blended into the nodes' values.
#ifndef SINEW_ASSETS_FBX_TAKE_H
#define SINEW_ASSETS_FBX_TAKE_H

#include "clients/assets/fbx/curve.h"
#include "clients/assets/fbx/scene.h"

// What one layer says about one property of one node.
typedef struct fbx_channel {
    const struct fbx_layer *layer;
    fbx_link *link;      // from its AnimationCurveNode to the node
    double fallbacks[3]; // for an axis without keys
    fbx_curve curves[3];
    struct fbx_channel *next; // in the layer above
} fbx_channel;

typedef struct {
    const character_asset *asset;
    fbx_object *base_layer;   // NULL if it has none
    fbx_channel **channels;   // by node and property
    double start, end;        // seconds
    const fbx_curve *densest; // NULL if it has no keys
    uint32_t blend_shape_channels;
    sinew_arena memory;
} fbx_take;

// Close it whatever the outcome.
bool fbx_take_open(fbx_take *take, const character_asset *asset, uint32_t index,
                   sinew_error *error);
void fbx_take_close(fbx_take *take);

static inline fbx_channel **fbx_take_channel(const fbx_take *take, uint32_t node,
                                             track_property property) {
    return &take->channels[(size_t)node * TRACK_PROPERTIES + property];
}

// Makes an AnimationCurveNode of the base layer the only channel of the property that `link` names.
bool fbx_take_adopt(fbx_take *take, fbx_link *link, sinew_error *error);

fbx_local fbx_take_sample(const fbx_take *take, uint32_t node, double time);

// Samples the take into tracks, whose times count from its start.
bool fbx_read_clip(character_asset *asset, anim_clip *clip, sinew_error *error);

#endif
