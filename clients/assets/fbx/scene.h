// The objects of an FBX file and the connections between them. Each Model is a node of the asset.
#ifndef SINEW_ASSETS_FBX_SCENE_H
#define SINEW_ASSETS_FBX_SCENE_H

#include "clients/assets/asset.h"
#include "clients/assets/fbx/transform.h"
#include "clients/assets/fbx/tree.h"

typedef struct fbx_object {
    fbx_record *record;
    int64_t id;
    int32_t node; // of the asset, for a Model; else -1
    struct fbx_link *sources, *last_source, *targets;
    struct fbx_object *next_static;
    uint32_t mark; // scratch for fbx_extract
} fbx_object;

// A connection: a child to its parent, a curve to what it animates, a skin to its mesh.
typedef struct fbx_link {
    fbx_record *record;
    fbx_object *source, *target;
    byte_span property; // of the target; empty for the object as a whole
    struct fbx_link *next_source, *next_target;
} fbx_link;

typedef struct {
    fbx_object *object;
    fbx_transform transform;
    affine geometry;  // from its mesh to the node
    fbx_parent hands; // to its children, at rest
    bool has_warned;  // of its mesh, which may be read several times
} fbx_model;

typedef struct {
    fbx_object *object;
    const char *name;
} fbx_stack;

typedef struct fbx_scene {
    fbx_tree tree;
    fbx_record *objects, *connections;
    fbx_object root;
    fbx_object *statics; // the objects that are no part of a take
    size_t object_count;
    fbx_object **by_id; // those that were read, sorted
    int64_t last_id;
    uint32_t last_mark;

    fbx_model *models; // by node
    uint32_t stack_count, stack_capacity;
    fbx_stack *stacks;

    fbx_parent above_roots; // turns the file's units and axes into metres and Y up
    double frame_rate, ticks_per_second;
} fbx_scene;

extern const char *const fbx_property_names[TRACK_PROPERTIES];

// Both skip the connections that were removed.
#define FBX_EACH_SOURCE(link, object)                                        \
    for (fbx_link *link = (object)->sources; link; link = link->next_source) \
        if (!link->record->removed)
#define FBX_EACH_TARGET(link, object)                                        \
    for (fbx_link *link = (object)->targets; link; link = link->next_target) \
        if (!link->record->removed)

// Fills the scene and the asset's nodes from `asset->fbx->tree`.
bool fbx_read_scene(character_asset *asset, sinew_error *error);

// The P record of that name in an object's Properties70, or NULL. Its values start at index 4.
enum { FBX_PROPERTY_VALUE = 4 };
fbx_record *fbx_property(const fbx_record *owner, const char *name);
double fbx_property_number(const fbx_record *owner, const char *name, double fallback);

// One that was read; for 0, the root. NULL if there is none.
fbx_object *fbx_find_object(fbx_scene *scene, int64_t id);
// The first source of that record name and, unless `kind` is NULL, of that subclass.
fbx_object *fbx_find_source(const fbx_object *object, const char *name, const char *kind);
bool fbx_object_is(const fbx_object *object, const char *name, const char *kind);

const fbx_parent *fbx_rest_parent(const character_asset *asset, uint32_t node);

// Edits, whose failures collect in the tree. They take NULL.
fbx_object *fbx_add_object(fbx_scene *scene, const char *record, const char *name,
                           const char *class);
void fbx_connect(fbx_scene *scene, fbx_object *source, fbx_object *target, const char *property);
// With its connections, and the curves that nothing else uses.
void fbx_remove_curve_node(fbx_object *curve_node);
bool fbx_list_stack(fbx_scene *scene, fbx_object *stack, const char *name, sinew_error *error);

#endif
