// A mesh collider's geometry: immutable, and shared by the revisions of a rig.
#ifndef SINEW_MESH_H
#define SINEW_MESH_H

#include "solver/math/tree.h"
#include "solver/rig/skeleton.h"

typedef struct {
    uint32_t corner[3];
    uint32_t surface : 31; // the connected part that it belongs to
    uint32_t solid : 1;    // that part is closed, and wound outwards
} mesh_triangle;

typedef struct {
    uint32_t joint; // an index into the mesh's joints
    float weight;
} mesh_influence;

typedef struct {
    sinew_arena memory;
    atomic_uint owners;
    uint32_t vertex_count, joint_count, influences_per_vertex;
    float center[3];
    float4 *vertices;         // less the centre, so that a mesh far away keeps its precision
    mesh_triangle *triangles; // in the order of the tree's leaves
    tree tree;
    box *bounds;
    // The vertices of each node that is a leaf, from leaf_starts[node] to the next. The last is
    // repeated up to a multiple of four.
    uint32_t *leaf_starts, *leaf_vertices;
    uint64_t hash;    // of its definition
    uint32_t *joints; // bones; none unless it is skinned
    mesh_influence *influences;
} mesh;

mesh *sinew_mesh_create(const sinew_mesh_def *def, uint32_t bone_count, const char *path,
                        size_t budget, sinew_error *error);
void sinew_mesh_release(mesh *geometry);

// Fits `bounds` round every triangle on its way from one set of vertices to another.
void sinew_mesh_refit(const mesh *geometry, const float4 *before, const float4 *now, box *bounds);

// Whether a vertex follows one of the flagged joints.
static inline bool follows_any(const mesh *geometry, uint32_t vertex, const bool *joints) {
    size_t count = geometry->influences_per_vertex;
    for (size_t i = vertex * count; i < (vertex + 1) * count; i++)
        if (geometry->influences[i].weight > 0 && joints[geometry->influences[i].joint])
            return true;
    return false;
}

// Marks the triangles of closed surfaces as solid, and winds them outwards.
bool sinew_mesh_find_solids(mesh *geometry, sinew_arena *temporary, sinew_error *error);

#endif
