#include "solver/rig/mesh.h"

#include <math.h>
#include <string.h>

enum { MAX_INFLUENCES = 8 };

static bool check_surface(const sinew_mesh_def *def, const char *path, sinew_error *error) {
    if (def->vertices_count % 3 || def->vertices_count == 0)
        return sinew_fail(error, SINEW_INVALID_PARAMS,
                          "%s.vertices: %u numbers; a mesh needs 3 for each vertex", path,
                          def->vertices_count);
    if (def->triangles_count % 3 || def->triangles_count == 0)
        return sinew_fail(error, SINEW_INVALID_PARAMS,
                          "%s.triangles: %u numbers; a mesh needs 3 for each triangle", path,
                          def->triangles_count);
    size_t bad = sinew_first_not_finite(def->vertices, def->vertices_count);
    if (bad < def->vertices_count)
        return sinew_fail(error, SINEW_INVALID_PARAMS, "%s.vertices[%zu]: not finite", path, bad);
    for (uint32_t i = 0; i < def->triangles_count; i++)
        if (def->triangles[i] >= def->vertices_count / 3)
            return sinew_fail(error, SINEW_INVALID_PARAMS,
                              "%s.triangles[%u]: %u; the mesh has %u vertices", path, i,
                              def->triangles[i], def->vertices_count / 3);
    return true;
}

static bool check_skin(const sinew_mesh_def *def, uint32_t bone_count, const char *path,
                       sinew_error *error) {
    uint32_t vertices = def->vertices_count / 3, each = def->joints_count / vertices;
    if (def->joints_count != def->weights_count || def->joints_count % vertices ||
        each > MAX_INFLUENCES)
        return sinew_fail(error, SINEW_INVALID_PARAMS,
                          "%s: %u joints and %u weights for %u vertices; give each vertex the same "
                          "number of both, from 1 to %d",
                          path, def->joints_count, def->weights_count, vertices, MAX_INFLUENCES);
    float sum = 0;
    for (uint32_t i = 0; i < def->joints_count; i++) {
        if (!(def->weights[i] >= 0 && def->weights[i] < 1e30f))
            return sinew_fail(error, SINEW_INVALID_PARAMS,
                              "%s.weights[%u]: %g; a weight is finite, and 0 or more", path, i,
                              def->weights[i]);
        if (def->joints[i] >= bone_count)
            return sinew_fail(error, SINEW_INVALID_PARAMS,
                              "%s.joints[%u]: %u; the rig has %u bones", path, i, def->joints[i],
                              bone_count);
        sum = (i % each ? sum : 0) + def->weights[i];
        if (i % each == each - 1 && sum == 0)
            return sinew_fail(error, SINEW_INVALID_PARAMS,
                              "%s.weights: those of vertex %u are all 0, so it follows no bone",
                              path, i / each);
    }
    return true;
}

static float4 vertex_of(const sinew_mesh_def *def, size_t vertex) {
    const float *at = def->vertices + 3 * vertex;
    return (float4){at[0], at[1], at[2], 0};
}

static bool copy_vertices(mesh *geometry, const sinew_mesh_def *def, sinew_error *error) {
    geometry->vertex_count = def->vertices_count / 3;
    if (!TAKE(&geometry->memory, geometry->vertices, geometry->vertex_count, error)) return false;
    box bounds = empty_box();
    for (uint32_t i = 0; i < geometry->vertex_count; i++)
        bounds = box_with(bounds, vertex_of(def, i));
    float4 center = bounds.low * 0.5f + bounds.high * 0.5f;
    for (int axis = 0; axis < 3; axis++) geometry->center[axis] = center[axis];
    for (uint32_t i = 0; i < geometry->vertex_count; i++)
        geometry->vertices[i] = vertex_of(def, i) - center;
    return true;
}

static bool list_leaf_vertices(mesh *geometry, sinew_arena *temporary, sinew_error *error) {
    const tree *shape = &geometry->tree;
    uint32_t *listed_in = NULL, *vertices = NULL, count = 0;
    if (!TAKE(temporary, listed_in, geometry->vertex_count, error) ||
        !TAKE(temporary, vertices, 3 * ((size_t)shape->item_count + 1), error) ||
        !TAKE(&geometry->memory, geometry->leaf_starts, shape->node_count + 1, error))
        return false;
    for (uint32_t node = 0; node < shape->node_count; geometry->leaf_starts[++node] = count) {
        if (!is_leaf(shape, node)) continue;
        for (uint32_t i = 3 * shape->nodes[node].first; i < 3 * leaf_end(shape, node); i++) {
            uint32_t vertex = geometry->triangles[i / 3].corner[i % 3];
            if (listed_in[vertex] != node + 1) vertices[count++] = vertex;
            listed_in[vertex] = node + 1;
        }
        for (; count % 4; count++) vertices[count] = vertices[count - 1];
    }
    if (!TAKE(&geometry->memory, geometry->leaf_vertices, count, error)) return false;
    memcpy(geometry->leaf_vertices, vertices, count * sizeof *vertices);
    return true;
}

static uint64_t hash_definition(const sinew_mesh_def *def) {
    uint64_t hash = sinew_hash_words(HASH_START, def->vertices, def->vertices_count);
    hash = sinew_hash_words(hash, def->triangles, def->triangles_count);
    hash = sinew_hash_words(hash, def->joints, def->joints_count);
    return sinew_hash_words(hash, def->weights, def->weights_count);
}

static bool sort_triangles(mesh *geometry, const sinew_mesh_def *def, sinew_arena *temporary,
                           sinew_error *error) {
    uint32_t count = def->triangles_count / 3, *order = NULL;
    float4 *centers = NULL;
    if (!TAKE(temporary, order, count, error) || !TAKE(temporary, centers, count, error) ||
        !TAKE(&geometry->memory, geometry->triangles, count, error))
        return false;
    for (uint32_t i = 0; i < def->triangles_count; i++)
        centers[i / 3] += geometry->vertices[def->triangles[i]] * 0.25f;
    if (!sinew_tree_build(&geometry->tree, order, centers, count, &geometry->memory, error) ||
        !TAKE(&geometry->memory, geometry->bounds, geometry->tree.node_count, error))
        return false;
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t *corner = def->triangles + 3 * (size_t)order[i];
        geometry->triangles[i] = (mesh_triangle){.corner = {corner[0], corner[1], corner[2]}};
    }
    if (!list_leaf_vertices(geometry, temporary, error)) return false;
    geometry->hash = hash_definition(def);
    sinew_mesh_refit(geometry, geometry->vertices, geometry->vertices, geometry->bounds);
    return true;
}

static bool copy_skin(mesh *geometry, const sinew_mesh_def *def, uint32_t bone_count,
                      sinew_arena *temporary, sinew_error *error) {
    uint32_t each = def->joints_count / geometry->vertex_count, *joint_after = NULL;
    if (each == 0) return true;
    geometry->influences_per_vertex = each;
    uint32_t most = bone_count < def->joints_count ? bone_count : def->joints_count;
    if (!TAKE(temporary, joint_after, bone_count, error) ||
        !TAKE(&geometry->memory, geometry->joints, most, error) ||
        !TAKE(&geometry->memory, geometry->influences, def->joints_count, error))
        return false;
    for (uint32_t first = 0; first < def->joints_count; first += each) {
        float sum = 0;
        for (uint32_t i = first; i < first + each; i++) sum += def->weights[i];
        uint32_t next = first;
        for (uint32_t i = first; i < first + each; i++) {
            if (!(def->weights[i] / sum > 0)) continue;
            uint32_t bone = def->joints[i];
            if (!joint_after[bone]) {
                geometry->joints[geometry->joint_count] = bone;
                joint_after[bone] = ++geometry->joint_count;
            }
            geometry->influences[next++] =
                (mesh_influence){joint_after[bone] - 1, def->weights[i] / sum};
        }
        // Those of no weight take a joint that counts anyway: another might not be finite.
        for (; next < first + each; next++)
            geometry->influences[next].joint = geometry->influences[first].joint;
    }
    return true;
}

mesh *sinew_mesh_create(const sinew_mesh_def *def, uint32_t bone_count, const char *path,
                        size_t budget, sinew_error *error) {
    sinew_arena memory = sinew_arena_within(budget, "the rig"), temporary = memory;
    mesh *geometry = NULL;
    if (!check_surface(def, path, error) || !check_skin(def, bone_count, path, error) ||
        !TAKE(&memory, geometry, 1, error))
        return NULL;
    geometry->memory = memory;
    atomic_init(&geometry->owners, 1);
    bool built = copy_vertices(geometry, def, error) &&
                 sort_triangles(geometry, def, &temporary, error) &&
                 copy_skin(geometry, def, bone_count, &temporary, error) &&
                 sinew_mesh_find_solids(geometry, &temporary, error);
    sinew_arena_release(&temporary);
    if (built) return geometry;
    sinew_mesh_release(geometry);
    return NULL;
}

void sinew_mesh_release(mesh *geometry) {
    if (geometry && atomic_fetch_sub(&geometry->owners, 1) == 1)
        sinew_arena_release(&geometry->memory);
}

// Four at a time, so that few steps wait for each other.
static inline box box_with_four(box bounds, const float4 *vertices, const uint32_t *index) {
    float4 a = vertices[index[0]], b = vertices[index[1]], c = vertices[index[2]],
           d = vertices[index[3]];
    return box_union(bounds, (box){min_float4(min_float4(a, b), min_float4(c, d)),
                                   max_float4(max_float4(a, b), max_float4(c, d))});
}

void sinew_mesh_refit(const mesh *geometry, const float4 *before, const float4 *now, box *bounds) {
    const tree *shape = &geometry->tree;
    for (uint32_t node = shape->node_count; node-- > 0;) {
        box fitted = empty_box();
        if (!is_leaf(shape, node))
            fitted = box_union(bounds[node + 1], bounds[shape->nodes[node + 1].end]);
        for (uint32_t i = geometry->leaf_starts[node]; i < geometry->leaf_starts[node + 1]; i += 4)
            fitted = box_with_four(box_with_four(fitted, before, geometry->leaf_vertices + i), now,
                                   geometry->leaf_vertices + i);
        bounds[node] = fitted;
    }
}
