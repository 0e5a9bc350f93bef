// A character or a set of clips in memory: nodes, skins and clips, in metres with Y up. Each format
// keeps its own document behind it and edits that in place, so that what Sinew does not know
// survives. Everything read from an asset lives as long as the asset.
//
// load.h opens one. Errors here do not name the file.
#ifndef SINEW_ASSETS_ASSET_H
#define SINEW_ASSETS_ASSET_H

#include "clients/assets/clip.h"
#include "clients/assets/file.h"
#include "clients/assets/json_tree.h"

#define ASSET_MAX_BYTES ((size_t)UINT32_MAX)
#define asset_malformed(error, ...) sinew_fail(error, SINEW_INVALID_PARAMS, __VA_ARGS__)

typedef struct {
    const char *label; // its name in the file, which may be shared; NULL if it has none
    int32_t first_child, next_sibling; // in the file's order; -1: none
    affine world;                      // at rest
    bool has_mesh, has_skin;
} asset_node;

typedef struct {
    const struct asset_format *format;
    const char *path;      // empty unless it was loaded
    text_list files;       // every file read so far
    json_object *warnings; // a list of texts
    sinew_arena memory;

    // A bone for each node, at the node's index. A shared name becomes NAME#INDEX, a missing one
    // #INDEX.
    uint32_t node_count;
    sinew_bone_def *bones;
    asset_node *nodes;
    bool *is_joint;  // whether a skin lists the node; NULL if the file has no skin
    uint32_t *order; // depth first, parents before children
    json_object *node_by_name;

    // Frames a second at which curves that tracks cannot hold are sampled; 0: each clip's own.
    double sample_rate;

    json_object *root; // the JSON of a glTF or VRM file; NULL for other formats
    union {
        struct gltf_storage *storage;
        struct fbx_scene *fbx;
        struct bvh_motion *bvh;
    };
} character_asset;

// What asset_extract keeps, beside all nodes.
typedef struct {
    uint32_t clip_count;
    const uint32_t *clips; // rising
    bool meshes;
} asset_selection;

// Poses that a file may hold beside its rest pose, which is often just a frame of a clip.
typedef enum {
    REFERENCE_BIND, // in which the skin was bound
    REFERENCE_ZERO, // with all of FBX's keyable rotations at zero, as riggers leave a skeleton
    REFERENCE_POSES,
} reference_pose;

// A format's side of the functions below. One that cannot be written has none from `add_clip` on.
typedef struct asset_format {
    const char *name;
    const char *extensions; // that an output may have, as ".a or .b"
    uint32_t (*clip_count)(const character_asset *);
    const char *(*clip_label)(const character_asset *, uint32_t index);
    bool (*read_clip)(character_asset *, anim_clip *, sinew_error *);
    bool (*read_mesh)(character_asset *, uint32_t node, sinew_mesh_def *, sinew_error *);
    bool (*read_skins)(character_asset *, sinew_mesh_def *, sinew_error *);
    // Sets the rotations in the world that it knows, by node.
    bool (*read_reference)(character_asset *, reference_pose, quat *rotations, sinew_error *);
    void (*release)(character_asset *);
    bool (*add_clip)(character_asset *, const anim_clip *, sinew_error *);
    bool (*write_tracks)(character_asset *, const anim_clip *, sinew_error *);
    bool (*extract)(character_asset *from, const asset_selection *, character_asset *to,
                    sinew_error *);
    bool (*save)(character_asset *, const char *path, file_set *, sinew_error *);
} asset_format;

void asset_destroy(character_asset *asset);

// The node of that name, or -1. The error suggests a spelling, or tells namesakes apart.
int32_t asset_find_node(const character_asset *asset, const char *name, sinew_error *error);
// World matrices of all nodes, from their local transforms.
void asset_pose_world(const character_asset *asset, const sinew_transform *pose, affine *world);
// At rest.
affine asset_parent_world(const character_asset *asset, uint32_t node);

// The mesh of one node. With a skin it is in the world at rest, and its joints are nodes. Without,
// it is in the node's own space and has no joints.
bool asset_read_mesh(character_asset *asset, uint32_t node, sinew_mesh_def *mesh,
                     sinew_error *error);
// Every skinned mesh as one, which is empty if there is none.
bool asset_read_skins(character_asset *asset, sinew_mesh_def *mesh, sinew_error *error);

// Fills a local transform for every node. A node that the pose does not hold is at rest, and the
// whole may be turned against the world.
bool asset_read_reference(character_asset *asset, reference_pose kind, sinew_transform *pose,
                          sinew_error *error);

uint32_t asset_clip_count(const character_asset *asset);
// Its name in the file; NULL if it has none.
const char *asset_clip_label(const character_asset *asset, uint32_t index);
bool asset_read_clip(character_asset *asset, uint32_t index, anim_clip *clip, sinew_error *error);
// Fills a local transform for every node.
void asset_sample_clip(const character_asset *asset, const anim_clip *clip, double time,
                       sinew_transform *pose);

// Appends a clip with its tracks.
bool asset_add_clip(character_asset *asset, const anim_clip *clip, sinew_error *error);
// Puts the tracks of `clip` into the file's clip of its index, each in place of the one for its
// node and property. The clip cannot be read again.
bool asset_write_tracks(character_asset *asset, const anim_clip *clip, sinew_error *error);

// A new asset with a part of `source`, which must outlive it. It shares the list `warnings`. The
// time taken grows with what is kept, not with what is left out.
character_asset *asset_extract(character_asset *source, const asset_selection *selection,
                               json_object *warnings, sinew_error *error);

// Whether the extension of `path` suits the asset's format.
bool asset_check_output(const character_asset *asset, const char *path, sinew_error *error);
// Adds the asset to `files`. It can be saved once, and not read afterwards.
bool asset_save(character_asset *asset, const char *path, file_set *files, sinew_error *error);

// For the readers, in this order.
character_asset *asset_create(sinew_error *error);
// Bounds what the asset may unpack to, by the size of its files.
void asset_set_budget(character_asset *asset, size_t file_bytes);
// Makes unnamed roots.
bool asset_allocate_nodes(character_asset *asset, uint32_t count, sinew_error *error);
// Puts `child` before the other children of `parent`.
void asset_attach_node(character_asset *asset, uint32_t child, uint32_t parent);
// Fills `order` and the bones' names, from the tree and the labels.
bool asset_index_nodes(character_asset *asset, sinew_error *error);
// Fills each node's `world`, from the bones' `rest`.
void asset_place_nodes(character_asset *asset);
// A copy of a name from a file, with `?` for each byte that is not UTF-8.
char *asset_copy_label(character_asset *asset, byte_span text, sinew_error *error);

#endif
