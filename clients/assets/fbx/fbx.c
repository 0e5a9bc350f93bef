#include "clients/assets/fbx/fbx.h"

#include "clients/assets/fbx/extract.h"
#include "clients/assets/fbx/keys.h"
#include "clients/assets/fbx/mesh.h"
#include "clients/assets/fbx/reference.h"
#include "clients/assets/fbx/take.h"

#include <string.h>

static const char binary_magic[] = "Kaydara FBX";

bool fbx_recognizes(byte_span content) {
    if (span_starts_with(content, binary_magic)) return true;
    content = span_without_bom(content);
    return span_starts_with(content, "; FBX") || span_starts_with(content, "FBXHeaderExtension");
}

static uint32_t count_takes(const character_asset *asset) { return asset->fbx->stack_count; }

static const char *take_label(const character_asset *asset, uint32_t index) {
    return asset->fbx->stacks[index].name;
}

// Definitions states how many objects there are of each type, and readers size tables by it.
static void count_objects(fbx_scene *scene) {
    static const char *const edited[] = {
        "AnimationStack", "AnimationLayer", "AnimationCurveNode",
        "AnimationCurve", "Geometry",       "Deformer",
        "Material",       "Texture",        "Video",
    };
    fbx_tree *tree = &scene->tree;
    fbx_record *definitions = fbx_child(&tree->root, "Definitions");
    for (size_t i = 0; i < sizeof edited / sizeof *edited; i++) {
        int count = 0;
        FBX_EACH(record, scene->objects) count += fbx_is(record, edited[i]);
        fbx_record *type = NULL;
        FBX_EACH(each, definitions) if (span_equals(fbx_text(each, 0), edited[i])) type = each;
        if (!type && count) type = fbx_add(tree, definitions, "ObjectType", "S", edited[i]);
        fbx_record *stated = fbx_child(type, "Count");
        fbx_set(tree, stated ? stated : fbx_add(tree, type, "Count", "I", 0), "I", count);
    }
    uint32_t total = 0;
    FBX_EACH(type, definitions) total += (uint32_t)fbx_integer(fbx_child(type, "Count"), 0, 0);
    fbx_set(tree, fbx_child(definitions, "Count"), "I", (int)total);
}

static bool save(character_asset *asset, const char *path, file_set *files, sinew_error *error) {
    const fbx_tree *tree = &asset->fbx->tree;
    count_objects(asset->fbx);
    if (tree->failure.code != SINEW_OK)
        return sinew_fail(error, tree->failure.code, "%s", tree->failure.message);
    byte_span content;
    return fbx_tree_write(tree, &content, error) && file_set_add(files, path, &content, 1, error);
}

static const asset_format fbx_format = {
    .name = "FBX",
    .extensions = ".fbx",
    .clip_count = count_takes,
    .clip_label = take_label,
    .read_clip = fbx_read_clip,
    .read_mesh = fbx_read_mesh,
    .read_skins = fbx_read_skins,
    .read_reference = fbx_read_reference,
    .add_clip = fbx_add_clip,
    .write_tracks = fbx_write_tracks,
    .extract = fbx_extract,
    .save = save,
};

bool fbx_read(character_asset *asset, byte_span content, sinew_error *error) {
    if (!span_starts_with(content, binary_magic))
        return asset_malformed(error, "it is ASCII FBX, and only binary FBX is read. Export it "
                                      "again with the type Binary, or convert it with Autodesk's "
                                      "FBX Converter");
    asset->format = &fbx_format;
    asset_set_budget(asset, content.size);
    return TAKE(&asset->memory, asset->fbx, 1, error) &&
           fbx_tree_parse(&asset->fbx->tree, content, &asset->memory, error) &&
           fbx_read_scene(asset, error);
}
