// A glTF or VRM file: its JSON tree, which is edited in place so that whatever we do not know
// survives, and its nodes as bones. Everything read from it lives as long as the asset.
//
// Errors do not name the file, but for those of gltf_load.
#ifndef SINEW_CLI_GLTF_ASSET_H
#define SINEW_CLI_GLTF_ASSET_H

#include "clients/assets/file.h"
#include "clients/assets/json_tree.h"
#include "solver/math/geometry.h"

typedef struct {
    const char *label; // its name in the file, which may be shared; NULL if it has none
    int32_t first_child, next_sibling; // in the file's order; -1: none
    affine world;                      // at rest
} gltf_node;

typedef struct {
    json_object *root;
    const char *path;      // empty unless it was loaded
    text_list files;       // every file read so far
    json_object *warnings; // a list of texts
    sinew_arena memory;

    // A bone for each node, at the node's index. A shared name becomes NAME#INDEX, a missing one
    // #INDEX.
    uint32_t node_count;
    sinew_bone_def *bones;
    gltf_node *nodes;
    bool *is_joint;  // whether a skin lists the node; NULL if the file has no skin
    uint32_t *order; // depth first, parents before children
    json_object *node_by_name;

    struct gltf_storage *storage;
} gltf_asset;

// `allow_outside` lets URIs reach files outside the asset's folder.
gltf_asset *gltf_load(const char *path, bool allow_outside, sinew_error *error);
// From bytes that outlive the asset. It opens no file.
gltf_asset *gltf_parse(byte_span content, sinew_error *error);
// An empty asset, to fill through `root`. It has no bones.
gltf_asset *gltf_create(sinew_error *error);
void gltf_destroy(gltf_asset *asset);

// Adds the asset to `files`: as JSON if `path` ends in .gltf, else as GLB. It can be saved once,
// and not read afterwards.
bool gltf_save(gltf_asset *asset, const char *path, file_set *files, sinew_error *error);

// A top-level list, such as "nodes", or NULL.
json_object *gltf_list(const gltf_asset *asset, const char *name);
json_object *gltf_extension(json_object *owner, const char *name);

// The node of that name, or -1. The error suggests a spelling, or tells namesakes apart.
int32_t gltf_find_node(const gltf_asset *asset, const char *name, sinew_error *error);
// World matrices of all nodes, from their local transforms.
void gltf_pose_world(const gltf_asset *asset, const sinew_transform *pose, affine *world);

typedef struct {
    uint32_t count; // elements
    uint32_t width; // numbers in each
    const float *values;
} gltf_floats;

// The accessor that `index` refers to, which must have `width` finite numbers an element.
bool gltf_read_floats(gltf_asset *asset, json_object *index, uint32_t width, gltf_floats *floats,
                      sinew_error *error);

// An image's bytes, wherever they are stored. Fails unless they are PNG, JPEG, WebP or KTX2.
bool gltf_read_image(gltf_asset *asset, uint32_t index, byte_span *bytes, const char **mime_type,
                     sinew_error *error);

typedef enum {
    GLTF_I8 = 5120,
    GLTF_U8 = 5121,
    GLTF_I16 = 5122,
    GLTF_U16 = 5123,
    GLTF_U32 = 5125,
    GLTF_F32 = 5126,
} gltf_component;

enum { GLTF_VERTEX_TARGET = 34962, GLTF_INDEX_TARGET = 34963 };

typedef struct {
    gltf_component component;
    uint32_t width; // 1 to 4, or 16
    uint32_t count;
    const void *values; // packed
    bool normalized;
    bool bounds;     // adds min and max, which positions and key times need; floats only
    uint32_t target; // of its buffer view; 0: none
} gltf_accessor_def;

// Copies the values into a buffer view of their own. Returns the accessor's index, or -1.
int32_t gltf_add_accessor(gltf_asset *asset, const gltf_accessor_def *def, sinew_error *error);
// Returns the buffer view's index, or -1.
int32_t gltf_add_view(gltf_asset *asset, byte_span bytes, sinew_error *error);

#endif
