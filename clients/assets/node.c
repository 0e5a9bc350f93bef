#include "clients/assets/gltf/storage.h"

#include <stdio.h>
#include <string.h>

static bool read_rest(json_object *node, uint32_t index, sinew_transform *rest,
                      sinew_error *error) {
    json_object *matrix = json_member(node, "matrix");
    float numbers[16];
    if (!json_floats(matrix, numbers, 16))
        return gltf_malformed(error, "nodes[%u].matrix is not 16 finite numbers", index);
    if (matrix) *rest = affine_to_transform(affine_from_matrix(numbers));
    if (!json_floats(json_member(node, "translation"), rest->translation, 3))
        return gltf_malformed(error, "nodes[%u].translation is not 3 finite numbers", index);
    if (!json_floats(json_member(node, "rotation"), rest->rotation, 4))
        return gltf_malformed(error, "nodes[%u].rotation is not 4 finite numbers", index);
    if (!json_floats(json_member(node, "scale"), rest->scale, 3))
        return gltf_malformed(error, "nodes[%u].scale is not 3 finite numbers", index);
    quat_store(quat_unit(quat_load(rest->rotation)), rest->rotation);
    return true;
}

static bool adopt_children(gltf_asset *asset, uint32_t parent, sinew_error *error) {
    json_object *children = json_member(json_item(gltf_list(asset, "nodes"), parent), "children");
    for (uint32_t i = json_count(children); i-- > 0;) {
        int64_t child = json_index(json_item(children, i), asset->node_count);
        if (child < 0) return gltf_malformed(error, "nodes[%u].children[%u] is no node", parent, i);
        if (asset->bones[child].parent >= 0)
            return gltf_malformed(error, "node %d is a child of both node %d and node %u",
                                  (int)child, asset->bones[child].parent, parent);
        asset->bones[child].parent = (int32_t)parent;
        asset->nodes[child].next_sibling = asset->nodes[parent].first_child;
        asset->nodes[parent].first_child = (int32_t)child;
    }
    return true;
}

static int32_t next_in_tree(const gltf_asset *asset, int32_t node) {
    if (asset->nodes[node].first_child >= 0) return asset->nodes[node].first_child;
    while (node >= 0 && asset->nodes[node].next_sibling < 0) node = asset->bones[node].parent;
    return node < 0 ? -1 : asset->nodes[node].next_sibling;
}

static bool sort_parents_first(gltf_asset *asset, sinew_error *error) {
    uint32_t count = 0;
    for (uint32_t root = 0; root < asset->node_count; root++) {
        if (asset->bones[root].parent >= 0) continue;
        for (int32_t node = (int32_t)root; node >= 0; node = next_in_tree(asset, node)) {
            int32_t parent = asset->bones[node].parent;
            affine local = affine_from_transform(&asset->bones[node].rest);
            asset->nodes[node].world =
                parent < 0 ? local : affine_mul(asset->nodes[parent].world, local);
            asset->order[count++] = (uint32_t)node;
        }
    }
    // No root reaches a cycle.
    return count == asset->node_count ||
           gltf_malformed(error, "the nodes form a cycle: one is its own ancestor");
}

// In `node_by_name`, a shared label stands for -1.
static bool name_bones(gltf_asset *asset, sinew_error *error) {
    json_object *names = asset->node_by_name;
    for (uint32_t i = 0; i < asset->node_count; i++) {
        const char *label = asset->nodes[i].label;
        if (label) json_set_integer(names, label, json_member(names, label) ? -1 : (int64_t)i);
    }
    for (uint32_t i = 0; i < asset->node_count; i++) {
        const char *name = asset->nodes[i].label;
        if (!name || json_number(json_member(names, name), -1) < 0) {
            do name = sinew_arena_format(&asset->memory, error, "%s#%u", name ? name : "", i);
            while (name && json_member(names, name));
            if (!name) return false;
            json_set_integer(names, name, i);
        }
        asset->bones[i].name = name;
    }
    return true;
}

static bool mark_joints(gltf_asset *asset, sinew_error *error) {
    json_object *skins = gltf_list(asset, "skins");
    if (json_count(skins) == 0) return true;
    asset->is_joint = sinew_arena_take(&asset->memory, asset->node_count, sizeof(bool), error);
    if (!asset->is_joint) return false;
    for (uint32_t skin = 0; skin < json_count(skins); skin++) {
        json_object *joints = json_member(json_item(skins, skin), "joints");
        for (uint32_t i = 0; i < json_count(joints); i++) {
            int64_t node = json_index(json_item(joints, i), asset->node_count);
            if (node < 0) return gltf_malformed(error, "skins[%u].joints[%u] is no node", skin, i);
            asset->is_joint[node] = true;
        }
    }
    return true;
}

bool gltf_read_nodes(gltf_asset *asset, sinew_error *error) {
    json_object *nodes = gltf_list(asset, "nodes");
    uint32_t count = asset->node_count = json_count(nodes);
    asset->bones = sinew_arena_take(&asset->memory, count, sizeof *asset->bones, error);
    asset->nodes = sinew_arena_take(&asset->memory, count, sizeof *asset->nodes, error);
    asset->order = sinew_arena_take(&asset->memory, count, sizeof *asset->order, error);
    if (!asset->bones || !asset->nodes || !asset->order) return false;
    for (uint32_t i = 0; i < count; i++) {
        const char *label = json_text(json_member(json_item(nodes, i), "name"));
        asset->nodes[i] = (gltf_node){label && label[0] ? label : NULL, -1, -1, AFFINE_IDENTITY};
        asset->bones[i] = sinew_default_bone();
        if (!read_rest(json_item(nodes, i), i, &asset->bones[i].rest, error)) return false;
    }
    for (uint32_t i = 0; i < count; i++)
        if (!adopt_children(asset, i, error)) return false;
    return sort_parents_first(asset, error) && name_bones(asset, error) &&
           mark_joints(asset, error);
}

static void refuse_shared_name(const gltf_asset *asset, const char *name, sinew_error *error) {
    enum { SHOWN = 6 };
    sinew_fail(error, SINEW_INVALID_PARAMS, "several nodes are named %s; say which:", name);
    for (uint32_t i = 0, shown = 0; error && i < asset->node_count && shown < SHOWN; i++) {
        if (!asset->nodes[i].label || strcmp(asset->nodes[i].label, name) != 0) continue;
        int32_t parent = asset->bones[i].parent;
        sinew_fail(error, SINEW_INVALID_PARAMS, "%s%s %s (%s%s)", error->message,
                   shown++ ? "," : "", asset->bones[i].name, parent < 0 ? "a root" : "under ",
                   parent < 0 ? "" : asset->bones[parent].name);
    }
}

static const char *nearest_name(const gltf_asset *asset, const char *name) {
    sinew_spelling spelling = {.wanted = name};
    const char *containing = NULL; // as in "Hips" for "mixamorig:Hips"
    for (uint32_t i = 0; i < asset->node_count; i++) {
        const char *candidate = asset->bones[asset->order[i]].name;
        sinew_spelling_offer(&spelling, candidate);
        if (!containing && strcasestr(candidate, name)) containing = candidate;
    }
    return containing && (!spelling.best || spelling.distance > 1) ? containing : spelling.best;
}

int32_t gltf_find_node(const gltf_asset *asset, const char *name, sinew_error *error) {
    json_object *entry = json_member(asset->node_by_name, name);
    int32_t node = (int32_t)json_number(entry, -1);
    if (node >= 0 || !error) return node;
    const char *nearest = entry ? NULL : nearest_name(asset, name);
    if (entry)
        refuse_shared_name(asset, name, error);
    else if (nearest)
        sinew_fail(error, SINEW_NOT_FOUND, "no bone is named %s; did you mean %s?", name, nearest);
    else
        sinew_fail(error, SINEW_NOT_FOUND, "no bone is named %s; `sinew inspect` lists them", name);
    return -1;
}

void gltf_pose_world(const gltf_asset *asset, const sinew_transform *pose, affine *world) {
    for (uint32_t i = 0; i < asset->node_count; i++) {
        uint32_t node = asset->order[i];
        int32_t parent = asset->bones[node].parent;
        affine local = affine_from_transform(&pose[node]);
        world[node] = parent < 0 ? local : affine_mul(world[parent], local);
    }
}
