#include "solver/cuts/patch.h"

static bool is_taken(const sinew_mesh_def *skin, const bool *is_chosen, size_t triangle) {
    const uint32_t *corners = skin->triangles + 3 * triangle;
    return is_chosen[corners[0]] && is_chosen[corners[1]] && is_chosen[corners[2]];
}

static bool sort_triangles(skin_patch *patch, const bool *is_chosen, sinew_arena *memory,
                           sinew_arena *scratch, sinew_error *error) {
    const sinew_mesh_def *skin = patch->skin;
    uint32_t *sources = NULL, *order = NULL, *places = NULL, count = 0;
    float4 *centers = NULL;
    if (!TAKE(scratch, sources, patch->triangle_count, error) ||
        !TAKE(scratch, order, patch->triangle_count, error) ||
        !TAKE(scratch, centers, patch->triangle_count, error) ||
        !TAKE(scratch, places, skin->vertices_count / 3, error))
        return false;
    for (size_t i = 0; i < skin->triangles_count / 3; i++) {
        if (!is_taken(skin, is_chosen, i)) continue;
        for (size_t k = 3 * i; k < 3 * i + 3; k++)
            centers[count] +=
                float4_from_vec3(vec3_load(skin->vertices + 3 * (size_t)skin->triangles[k]));
        sources[count++] = (uint32_t)i;
    }
    if (!sinew_tree_build(&patch->shape, order, centers, count, memory, error)) return false;
    for (size_t i = 0; i < count; i++)
        for (size_t k = 0; k < 3; k++) {
            uint32_t vertex = skin->triangles[3 * (size_t)sources[order[i]] + k];
            if (!places[vertex]) {
                patch->vertices[patch->vertex_count] = vertex;
                places[vertex] = ++patch->vertex_count;
            }
            patch->triangles[i][k] = places[vertex] - 1;
        }
    return true;
}

bool patch_create(skin_patch *patch, const sinew_mesh_def *skin, const bool *is_chosen,
                  sinew_arena *memory, sinew_error *error) {
    *patch = (skin_patch){.skin = skin};
    size_t chosen = 0;
    for (size_t i = 0; i < skin->vertices_count / 3; i++) chosen += is_chosen[i];
    for (size_t i = 0; i < skin->triangles_count / 3; i++)
        patch->triangle_count += is_taken(skin, is_chosen, i);
    sinew_arena scratch = {0};
    bool is_made = TAKE(memory, patch->vertices, chosen, error) &&
                   TAKE(memory, patch->points, chosen, error) &&
                   TAKE(memory, patch->triangles, patch->triangle_count, error) &&
                   TAKE(memory, patch->boxes, patch->triangle_count, error) &&
                   sort_triangles(patch, is_chosen, memory, &scratch, error) &&
                   TAKE(memory, patch->bounds, patch->shape.node_count, error);
    sinew_arena_release(&scratch);
    return is_made;
}

float4 patch_point(const skin_patch *patch, uint32_t vertex, const skin_matrix *matrices) {
    const sinew_mesh_def *skin = patch->skin;
    size_t source = patch->vertices[vertex], width = skin_width(skin);
    const float *rest = skin->vertices + 3 * source;
    float4 sum = {0};
    for (size_t slot = source * width; slot < (source + 1) * width; slot++) {
        if (skin->weights[slot] == 0) continue;
        const skin_matrix *m = &matrices[skin->joints[slot]];
        sum += (m->x * rest[0] + m->y * rest[1] + m->z * rest[2] + m->origin) * skin->weights[slot];
    }
    return sum;
}

void patch_pose(skin_patch *patch, const skin_matrix *matrices) {
    for (uint32_t i = 0; i < patch->vertex_count; i++)
        patch->points[i] = patch_point(patch, i, matrices);
    for (uint32_t node = 0; node < patch->shape.node_count; node++) {
        if (!is_leaf(&patch->shape, node)) continue;
        patch->bounds[node] = empty_box();
        for (uint32_t i = patch->shape.nodes[node].first; i < leaf_end(&patch->shape, node); i++) {
            box own = empty_box();
            for (int k = 0; k < 3; k++) own = box_with(own, patch->points[patch->triangles[i][k]]);
            patch->boxes[i] = own;
            patch->bounds[node] = box_union(patch->bounds[node], own);
        }
    }
    sinew_tree_refit(&patch->shape, patch->bounds);
}

uint32_t patch_heaviest_bone(const skin_patch *patch, uint32_t vertex) {
    size_t width = skin_width(patch->skin), first = patch->vertices[vertex] * width, best = first;
    for (size_t slot = first + 1; slot < first + width; slot++)
        if (patch->skin->weights[slot] > patch->skin->weights[best]) best = slot;
    return patch->skin->joints[best];
}
