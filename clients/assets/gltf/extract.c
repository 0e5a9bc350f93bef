// A copy of a glTF asset with only some of its clips, and perhaps without its meshes. Accessors and
// buffer views are copied as the kept JSON refers to them, and get new numbers.
#include "clients/assets/gltf/storage.h"

#include <stdio.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof(__typeof__(*(array))))

typedef struct {
    character_asset *from, *to;
    json_object *renumbered; // "accessor 3" or "view 3": its new index
    sinew_error *error;
} extraction;

typedef int32_t item_copier(extraction *x, json_object *index);

static bool is_listed(const char *name, const char *const *names, size_t count) {
    for (size_t i = 0; name && i < count; i++)
        if (strcmp(name, names[i]) == 0) return true;
    return false;
}

static json_object *deep_copy(json_object *value) {
    json_object *copy = NULL;
    if (value) json_object_deep_copy(value, &copy, NULL);
    return copy;
}

// Changes the number `index` in place. An item is copied the first time that it is met.
static bool renumber(extraction *x, json_object *index, const char *kind, item_copier *copy) {
    if (!json_object_is_type(index, json_type_int)) return true;
    char key[48];
    snprintf(key, sizeof key, "%s %lld", kind, (long long)json_object_get_int64(index));
    if (!json_member(x->renumbered, key)) {
        int32_t added = copy(x, index);
        if (added < 0) return false;
        json_set_integer(x->renumbered, key, added);
    }
    return json_object_set_int64(index, json_object_get_int64(json_member(x->renumbered, key)));
}

// A view that was compressed with meshopt is stored unpacked.
static int32_t copy_view(extraction *x, json_object *index) {
    static const char *const kept[] = {"byteStride", "target", "name", "extras"};
    byte_span bytes;
    if (!gltf_read_view(x->from, index, &bytes, x->error) ||
        !sinew_arena_charge(&x->to->memory, bytes.size, x->error))
        return -1;
    int32_t added = gltf_add_view(x->to, bytes, x->error);
    json_object *old = json_item(gltf_list(x->from, "bufferViews"), (size_t)json_number(index, 0));
    for (size_t i = 0; added >= 0 && i < COUNT(kept); i++)
        if (json_member(old, kept[i]))
            json_set(json_item(gltf_list(x->to, "bufferViews"), (size_t)added), kept[i],
                     deep_copy(json_member(old, kept[i])));
    return added;
}

static json_object *old_accessor(const extraction *x, json_object *index) {
    json_object *accessors = gltf_list(x->from, "accessors");
    return json_item(accessors, (size_t)json_index(index, json_count(accessors)));
}

static int32_t copy_accessor(extraction *x, json_object *index) {
    json_object *copy = deep_copy(old_accessor(x, index)), *sparse = json_member(copy, "sparse");
    if (!copy) {
        asset_malformed(x->error, "accessors[%d] does not exist", json_object_get_int(index));
        return -1;
    }
    json_object *accessors = json_ensure_list(x->to->root, "accessors");
    json_object_array_add(accessors, copy);
    json_object *owners[] = {copy, json_member(sparse, "indices"), json_member(sparse, "values")};
    for (size_t i = 0; i < COUNT(owners); i++)
        if (!renumber(x, json_member(owners[i], "bufferView"), "view", copy_view)) return -1;
    return (int32_t)json_count(accessors) - 1;
}

// Keys are copied by value, since all clips often share one view.
static int32_t copy_keys(extraction *x, json_object *index) {
    const char *type = json_text(json_member(old_accessor(x, index), "type"));
    bool is_vector = type && strncmp(type, "VEC", 3) == 0 && type[3] >= '2' && type[3] <= '4';
    uint32_t width = is_vector ? (uint32_t)(type[3] - '0') : 1;
    gltf_floats floats;
    if (!gltf_read_floats(x->from, index, width, &floats, x->error)) return -1;
    gltf_accessor_def def = {GLTF_F32, width, floats.count, floats.values, .bounds = width == 1};
    return gltf_add_accessor(x->to, &def, x->error);
}

static bool renumber_members(extraction *x, json_object *attributes) {
    if (!json_object_is_type(attributes, json_type_object)) return true;
    json_object_object_foreach(attributes, name, index) {
        (void)name;
        if (!renumber(x, index, "accessor", copy_accessor)) return false;
    }
    return true;
}

// By the keys that glTF and its extensions use for accessors and views.
static bool follow_references(extraction *x, json_object *value) {
    for (uint32_t i = 0; i < json_count(value); i++)
        if (!follow_references(x, json_item(value, i))) return false;
    if (!json_object_is_type(value, json_type_object)) return true;
    // Draco's `attributes` number its own streams.
    bool is_draco = json_member(value, "bufferView") != NULL;
    json_object *targets = json_member(value, "targets");
    for (uint32_t i = 0; json_member(value, "attributes") && i < json_count(targets); i++)
        if (!renumber_members(x, json_item(targets, i))) return false;
    if (!renumber(x, json_member(value, "bufferView"), "view", copy_view) ||
        !renumber(x, json_member(value, "indices"), "accessor", copy_accessor) ||
        !renumber(x, json_member(value, "inverseBindMatrices"), "accessor", copy_accessor) ||
        (!is_draco && !renumber_members(x, json_member(value, "attributes"))))
        return false;
    json_object_object_foreach(value, key, member) {
        if (strcmp(key, "extras") != 0 && !follow_references(x, member)) return false;
    }
    return true;
}

static bool moves_a_node(json_object *channel) {
    static const char *const paths[] = {"translation", "rotation", "scale"};
    json_object *target = json_member(channel, "target");
    const char *pointer =
        json_text(json_member(gltf_extension(target, "KHR_animation_pointer"), "pointer"));
    if (!pointer) return is_listed(json_text(json_member(target, "path")), paths, COUNT(paths));
    const char *slash = strncmp(pointer, "/nodes/", 7) == 0 ? strchr(pointer + 7, '/') : NULL;
    return slash && is_listed(slash + 1, paths, COUNT(paths));
}

static bool copy_clip(extraction *x, uint32_t index, bool with_meshes) {
    json_object *clip = deep_copy(json_item(gltf_list(x->from, "animations"), index));
    json_object_array_add(json_ensure_list(x->to->root, "animations"), clip);
    json_object *channels = json_member(clip, "channels"),
                *samplers = json_member(clip, "samplers");
    uint32_t before = json_count(channels);
    for (uint32_t i = before; !with_meshes && i-- > 0;)
        if (!moves_a_node(json_item(channels, i))) json_object_array_del_idx(channels, i, 1);
    if (json_count(channels) < before)
        json_append_text(x->to->warnings,
                         "%u channels of morph weights or materials are left out with the meshes",
                         before - json_count(channels));
    for (uint32_t i = 0; i < json_count(samplers); i++)
        if (!renumber(x, json_member(json_item(samplers, i), "input"), "keys", copy_keys) ||
            !renumber(x, json_member(json_item(samplers, i), "output"), "keys", copy_keys))
            return false;
    return true;
}

static void unlist_extensions(json_object *root, bool with_meshes) {
    static const char *const lists[] = {"extensionsUsed", "extensionsRequired"};
    static const char *const of_meshes[] = {"mesh", "material", "texture"};
    for (size_t l = 0; l < COUNT(lists); l++) {
        json_object *list = json_member(root, lists[l]);
        for (uint32_t i = json_count(list); i-- > 0;) {
            const char *name = json_text(json_item(list, i));
            bool gone = !name || strstr(name, "_meshopt_");
            for (size_t m = 0; !gone && !with_meshes && m < COUNT(of_meshes); m++)
                if ((gone = strstr(name, of_meshes[m]) != NULL) && json_member(root, "extensions"))
                    json_object_object_del(json_ensure_object(root, "extensions"), name);
            if (gone) json_object_array_del_idx(list, i, 1);
        }
        if (list && json_count(list) == 0) json_object_object_del(root, lists[l]);
    }
}

static void remove_members(json_object *owner, const char *const *keys, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (json_member(owner, keys[i])) json_object_object_del(owner, keys[i]);
}

// What refers to meshes, materials or images from outside them.
static void remove_mesh_references(json_object *root) {
    static const char *const of_nodes[] = {"mesh", "skin", "weights"};
    static const char *const of_avatars[] = {"expressions", "firstPerson", "blendShapeMaster",
                                             "materialProperties"};
    static const char *const of_meta[] = {"thumbnailImage", "texture"};
    static const char *const instancing = "EXT_mesh_gpu_instancing";
    json_object *nodes = json_member(root, "nodes");
    for (uint32_t i = 0; i < json_count(nodes); i++) {
        remove_members(json_item(nodes, i), of_nodes, COUNT(of_nodes));
        remove_members(json_member(json_item(nodes, i), "extensions"), &instancing, 1);
    }
    json_object *avatars[] = {gltf_extension(root, "VRMC_vrm"), gltf_extension(root, "VRM")};
    for (size_t i = 0; i < COUNT(avatars); i++) {
        remove_members(avatars[i], of_avatars, COUNT(of_avatars));
        remove_members(json_member(avatars[i], "meta"), of_meta, COUNT(of_meta));
    }
}

static bool copy_document(extraction *x, const asset_selection *selection) {
    static const char *const rebuilt[] = {"animations", "accessors", "bufferViews", "buffers"};
    static const char *const of_meshes[] = {"meshes", "materials", "textures", "images",
                                            "samplers"};
    json_object *root = json_object_new_object();
    json_object_object_foreach(x->from->root, key, value) {
        if (!is_listed(key, rebuilt, COUNT(rebuilt)) &&
            (selection->meshes || !is_listed(key, of_meshes, COUNT(of_meshes))))
            json_set(root, key, deep_copy(value));
    }
    if (!selection->meshes) remove_mesh_references(root);
    unlist_extensions(root, selection->meshes);
    // The copies collect in a document of their own until the walk is over.
    x->to->root = json_object_new_object();
    bool ok = follow_references(x, root);
    for (uint32_t i = 0; ok && i < selection->clip_count; i++)
        ok = copy_clip(x, selection->clips[i], selection->meshes);
    json_object_object_foreach(x->to->root, name, list) json_set(root, name, json_object_get(list));
    json_object_put(x->to->root);
    x->to->root = root;
    return ok;
}

bool gltf_extract(character_asset *from, const asset_selection *selection, character_asset *to,
                  sinew_error *error) {
    if (!TAKE(&to->memory, to->storage, 1, error)) return false;
    to->format = from->format;
    to->storage->folder = from->storage->folder;
    to->storage->allow_outside = from->storage->allow_outside;
    to->storage->embedded = from->storage->embedded;
    extraction x = {from, to, json_object_new_object(), error};
    bool ok = copy_document(&x, selection);
    json_object_put(x.renumbered);
    return ok && gltf_read_nodes(to, error);
}
