#include "clients/assets/gltf/storage.h"

static bool read_rest(json_object *node, uint32_t index, sinew_transform *rest,
                      sinew_error *error) {
    json_object *matrix = json_member(node, "matrix");
    float numbers[16];
    if (!json_floats(matrix, numbers, 16))
        return asset_malformed(error, "nodes[%u].matrix is not 16 finite numbers", index);
    if (matrix) *rest = affine_to_transform(affine_from_matrix(numbers));
    if (!json_floats(json_member(node, "translation"), rest->translation, 3))
        return asset_malformed(error, "nodes[%u].translation is not 3 finite numbers", index);
    if (!json_floats(json_member(node, "rotation"), rest->rotation, 4))
        return asset_malformed(error, "nodes[%u].rotation is not 4 finite numbers", index);
    if (!json_floats(json_member(node, "scale"), rest->scale, 3))
        return asset_malformed(error, "nodes[%u].scale is not 3 finite numbers", index);
    quat_store(quat_unit(quat_load(rest->rotation)), rest->rotation);
    return true;
}

static bool adopt_children(character_asset *asset, uint32_t parent, sinew_error *error) {
    json_object *children = json_member(json_item(gltf_list(asset, "nodes"), parent), "children");
    for (uint32_t i = json_count(children); i-- > 0;) {
        int64_t child = json_index(json_item(children, i), asset->node_count);
        if (child < 0)
            return asset_malformed(error, "nodes[%u].children[%u] is no node", parent, i);
        if (asset->bones[child].parent >= 0)
            return asset_malformed(error, "node %d is a child of both node %d and node %u",
                                   (int)child, asset->bones[child].parent, parent);
        asset_attach_node(asset, (uint32_t)child, parent);
    }
    return true;
}

static bool mark_joints(character_asset *asset, sinew_error *error) {
    json_object *skins = gltf_list(asset, "skins");
    if (json_count(skins) == 0) return true;
    asset->is_joint = sinew_arena_take(&asset->memory, asset->node_count, sizeof(bool), error);
    if (!asset->is_joint) return false;
    for (uint32_t skin = 0; skin < json_count(skins); skin++) {
        json_object *joints = json_member(json_item(skins, skin), "joints");
        for (uint32_t i = 0; i < json_count(joints); i++) {
            int64_t node = json_index(json_item(joints, i), asset->node_count);
            if (node < 0) return asset_malformed(error, "skins[%u].joints[%u] is no node", skin, i);
            asset->is_joint[node] = true;
        }
    }
    return true;
}

bool gltf_read_nodes(character_asset *asset, sinew_error *error) {
    json_object *nodes = gltf_list(asset, "nodes");
    if (!asset_allocate_nodes(asset, json_count(nodes), error)) return false;
    for (uint32_t i = 0; i < asset->node_count; i++) {
        json_object *node = json_item(nodes, i);
        const char *label = json_text(json_member(node, "name"));
        asset->nodes[i].label = label && label[0] ? label : NULL;
        asset->nodes[i].has_mesh = json_member(node, "mesh") != NULL;
        asset->nodes[i].has_skin = json_member(node, "skin") != NULL;
        if (!read_rest(node, i, &asset->bones[i].rest, error) || !adopt_children(asset, i, error))
            return false;
    }
    if (!asset_index_nodes(asset, error)) return false;
    asset_place_nodes(asset);
    return mark_joints(asset, error);
}

bool gltf_read_reference(character_asset *asset, reference_pose kind, quat *rotations,
                         sinew_error *error) {
    json_object *skins = gltf_list(asset, "skins");
    for (uint32_t i = 0; kind == REFERENCE_BIND && i < json_count(skins); i++) {
        json_object *joints = json_member(json_item(skins, i), "joints");
        json_object *accessor = json_member(json_item(skins, i), "inverseBindMatrices");
        gltf_floats binds = {0};
        if (accessor && !gltf_read_floats(asset, accessor, 16, &binds, error)) return false;
        for (size_t joint = 0; joint < json_count(joints) && joint < binds.count; joint++)
            rotations[json_index(json_item(joints, joint), asset->node_count)] =
                affine_rotation(affine_inverse(affine_from_matrix(binds.values + 16 * joint)));
    }
    return true;
}
