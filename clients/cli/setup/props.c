#include "setup/props.h"

#include "sinew/setup.h"

#include <string.h>

static bool is_named_cape(const character_asset *asset, uint32_t node) {
    const char *preset = sinew_preset_for_name(asset->bones[node].name);
    int32_t parent = asset->bones[node].parent;
    return asset->nodes[node].has_mesh && !asset->nodes[node].has_skin && asset->is_joint &&
           !asset->is_joint[node] && parent >= 0 && asset->is_joint[parent] && preset &&
           strcmp(preset, "cape") == 0;
}

static bool bind_to_node(const character_asset *asset, uint32_t node, sinew_mesh_def *mesh,
                         sinew_arena *memory, sinew_error *error) {
    size_t count = mesh->vertices_count / 3;
    float *vertices = NULL, *weights = NULL;
    uint32_t *joints = NULL;
    if (!TAKE(memory, vertices, 3 * count, error) || !TAKE(memory, weights, count, error) ||
        !TAKE(memory, joints, count, error))
        return false;
    for (size_t i = 0; i < count; i++) {
        vec3_store(affine_point(asset->nodes[node].world, vec3_load(mesh->vertices + 3 * i)),
                   vertices + 3 * i);
        joints[i] = node;
        weights[i] = 1;
    }
    mesh->vertices = vertices;
    mesh->joints = joints;
    mesh->weights = weights;
    mesh->joints_count = mesh->weights_count = (uint32_t)count;
    return true;
}

// A node's origin may be anywhere, and a cape can only swing about its collar.
static bool hangs_from(const sinew_mesh_def *mesh, vec3 pivot) {
    double top = -INFINITY, bottom = INFINITY;
    for (size_t i = 1; i < mesh->vertices_count; i += 3) {
        top = fmax(top, mesh->vertices[i]);
        bottom = fmin(bottom, mesh->vertices[i]);
    }
    return fabs(top - pivot.y) < 0.2 * (top - bottom);
}

bool props_find_capes(character_asset *asset, prop_list *found, sinew_arena *memory,
                      sinew_error *error) {
    found->count = 0;
    for (uint32_t node = 0; node < asset->node_count && found->count < MOST_PROPS; node++) {
        sinew_mesh_def *mesh = &found->skins[found->count];
        if (!is_named_cape(asset, node) || !asset_read_mesh(asset, node, mesh, &(sinew_error){0}))
            continue;
        if (!bind_to_node(asset, node, mesh, memory, error)) return false;
        if (hangs_from(mesh, asset->nodes[node].world.origin)) found->nodes[found->count++] = node;
    }
    return true;
}
