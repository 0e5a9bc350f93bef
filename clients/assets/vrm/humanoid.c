#include "clients/assets/vrm/vrm.h"

#include <string.h>

bool vrm_faces_backwards(const character_asset *asset) {
    return gltf_extension(asset->root, "VRM") && !gltf_extension(asset->root, "VRMC_vrm");
}

// VRM 1.0 renamed the thumb's bones.
static const char *modern_name(const char *name) {
    static const char *const renamed[][2] = {
        {"leftThumbProximal", "leftThumbMetacarpal"},
        {"leftThumbIntermediate", "leftThumbProximal"},
        {"rightThumbProximal", "rightThumbMetacarpal"},
        {"rightThumbIntermediate", "rightThumbProximal"},
    };
    for (size_t i = 0; i < sizeof renamed / sizeof *renamed; i++)
        if (strcmp(name, renamed[i][0]) == 0) return renamed[i][1];
    return name;
}

static void add_bone(const character_asset *asset, json_object *map, const char *name,
                     bool old_names, json_object *bone) {
    int64_t node = json_index(json_member(bone, "node"), asset->node_count);
    if (name && node >= 0) json_set_integer(map, old_names ? modern_name(name) : name, node);
}

json_object *vrm_declared_roles(const character_asset *asset) {
    json_object *owner = gltf_extension(asset->root, "VRMC_vrm");
    if (!owner) owner = gltf_extension(asset->root, "VRMC_vrm_animation");
    if (!owner) owner = gltf_extension(asset->root, "VRM");
    json_object *bones = json_member(json_member(owner, "humanoid"), "humanBones");
    json_object *map = json_object_new_object();
    for (uint32_t i = 0; i < json_count(bones); i++) {
        json_object *bone = json_item(bones, i);
        add_bone(asset, map, json_text(json_member(bone, "bone")), true, bone);
    }
    if (!json_object_is_type(bones, json_type_object)) return map;
    // Drafts of 1.0 have its layout with the old names.
    bool old_names = json_member(bones, "leftThumbIntermediate") != NULL ||
                     json_member(bones, "rightThumbIntermediate") != NULL;
    json_object_object_foreach(bones, name, bone) add_bone(asset, map, name, old_names, bone);
    return map;
}
