#include "clients/assets/fbx/extract.h"

#include "clients/assets/fbx/scene.h"

#include <stdlib.h>

// A stack has layers, which have curve nodes, which have curves.
enum { TAKE_DEPTH = 3 };

typedef struct {
    fbx_scene *scene;
    const asset_selection *selection;
    fbx_tree *tree;
    fbx_record *objects;
    size_t link_count;
    fbx_record **links; // NULL while they are counted
    bool drops_curves;
} extraction;

static bool is_kept(const extraction *x, const fbx_object *object) {
    return object == &x->scene->root || object->mark == x->scene->last_mark;
}

static bool belongs_to_mesh(const fbx_object *object) {
    static const char *const names[] = {"Geometry",       "Deformer",    "Material",
                                        "Texture",        "Video",       "LayeredTexture",
                                        "Implementation", "BindingTable"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (fbx_is(object->record, names[i])) return true;
    return false;
}

// A curve node goes with what it animates, such as a blend shape.
static bool animates_nothing(const extraction *x, const fbx_object *object) {
    if (x->selection->meshes || !fbx_is(object->record, "AnimationCurveNode")) return false;
    FBX_EACH_TARGET(link, object) if (link->property.size && is_kept(x, link->target)) return false;
    return true;
}

static void keep(extraction *x, fbx_object *object, int depth) {
    if (is_kept(x, object)) return;
    if (animates_nothing(x, object)) {
        x->drops_curves |= fbx_find_source(object, "AnimationCurve", NULL) != NULL;
        return;
    }
    object->mark = x->scene->last_mark;
    fbx_record *copy = fbx_copy(x->tree, x->objects, object->record, true);
    if (!x->selection->meshes && fbx_object_is(object, "Model", "Mesh"))
        fbx_set(x->tree, copy, "LBS", object->id, fbx_text(object->record, 1), "Null");
    FBX_EACH_SOURCE(link, object) if (depth > 0) keep(x, link->source, depth - 1);
}

static int compare_offsets(const void *a, const void *b) {
    size_t left = (*(fbx_record *const *)a)->offset, right = (*(fbx_record *const *)b)->offset;
    return (left > right) - (left < right);
}

// A second mark tells the objects that this walk has seen from those that it has yet to.
static void gather_links(extraction *x, fbx_object *object, uint32_t seen, int depth) {
    if (object->mark != seen - 1) return;
    object->mark = seen;
    FBX_EACH_TARGET(link, object) {
        if (link->target != &x->scene->root && link->target->mark < x->scene->last_mark) continue;
        if (x->links) x->links[x->link_count] = link->record;
        x->link_count++;
    }
    FBX_EACH_SOURCE(link, object) if (depth > 0) gather_links(x, link->source, seen, depth - 1);
}

static void gather_all_links(extraction *x, uint32_t seen) {
    x->link_count = 0;
    for (fbx_object *object = x->scene->statics; object; object = object->next_static)
        gather_links(x, object, seen, 0);
    for (uint32_t i = 0; i < x->selection->clip_count; i++)
        gather_links(x, x->scene->stacks[x->selection->clips[i]].object, seen, TAKE_DEPTH);
}

// In the file's order, which is that of a mesh's materials and of a take's layers.
static void copy_links(extraction *x, fbx_record *connections) {
    gather_all_links(x, x->scene->last_mark + 1);
    if (TAKE(x->tree->memory, x->links, x->link_count, &x->tree->failure)) {
        gather_all_links(x, x->scene->last_mark + 2);
        qsort((void *)x->links, x->link_count, sizeof(fbx_record *), compare_offsets);
        for (size_t i = 0; i < x->link_count; i++)
            fbx_copy(x->tree, connections, x->links[i], false);
    }
    x->scene->last_mark += 2;
}

static void copy_takes(const extraction *x, const fbx_record *takes, fbx_record *copy) {
    const asset_selection *selection = x->selection;
    fbx_add(x->tree, copy, "Current", "S",
            selection->clip_count ? x->scene->stacks[selection->clips[0]].name : "");
    FBX_EACH(take, takes) {
        for (uint32_t i = 0; fbx_is(take, "Take") && i < selection->clip_count; i++) {
            if (!span_equals(fbx_text(take, 0), x->scene->stacks[selection->clips[i]].name))
                continue;
            fbx_copy(x->tree, copy, take, true);
            break;
        }
    }
}

bool fbx_extract(character_asset *from, const asset_selection *selection, character_asset *to,
                 sinew_error *error) {
    fbx_scene *scene = from->fbx;
    to->format = from->format;
    if (!TAKE(&to->memory, to->fbx, 1, error)) return false;
    extraction x = {.scene = scene, .selection = selection, .tree = &to->fbx->tree};
    *x.tree = scene->tree;
    x.tree->root = (fbx_record){0};
    x.tree->memory = &to->memory;
    fbx_record *connections = NULL;
    FBX_EACH(record, &scene->tree.root) {
        bool is_takes = fbx_is(record, "Takes");
        bool is_sifted = is_takes || record == scene->objects || record == scene->connections;
        fbx_record *copy = fbx_copy(x.tree, &x.tree->root, record, !is_sifted);
        if (record == scene->objects) x.objects = copy;
        if (record == scene->connections) connections = copy;
        if (is_takes) copy_takes(&x, record, copy);
    }
    scene->last_mark++;
    for (fbx_object *object = scene->statics; object; object = object->next_static)
        if (selection->meshes || !belongs_to_mesh(object)) keep(&x, object, 0);
    for (uint32_t i = 0; i < selection->clip_count; i++)
        keep(&x, scene->stacks[selection->clips[i]].object, TAKE_DEPTH);
    copy_links(&x, connections);
    if (x.drops_curves)
        json_append_text(to->warnings,
                         "blend shape and material curves are left out with the meshes");
    if (x.tree->failure.code != SINEW_OK)
        return sinew_fail(error, x.tree->failure.code, "%s", x.tree->failure.message);
    return fbx_read_scene(to, error);
}
