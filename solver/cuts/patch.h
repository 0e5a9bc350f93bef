// A part of a character's skin, posed on the CPU, with a tree of boxes round its triangles.
#ifndef SINEW_CUTS_PATCH_H
#define SINEW_CUTS_PATCH_H

#include "solver/math/geometry.h"
#include "solver/math/tree.h"

// From the world at rest to the world in a pose.
typedef struct {
    float4 x, y, z, origin;
} skin_matrix;

typedef struct {
    const sinew_mesh_def *skin;
    uint32_t vertex_count, triangle_count;
    uint32_t *vertices;       // indices into the skin
    uint32_t (*triangles)[3]; // into `vertices`, in the tree's order
    float4 *points;           // as last posed
    tree shape;
    box *bounds, *boxes; // by node, and by triangle
} skin_patch;

// Of the triangles whose three corners are chosen.
bool patch_create(skin_patch *patch, const sinew_mesh_def *skin, const bool *is_chosen,
                  sinew_arena *memory, sinew_error *error);

void patch_pose(skin_patch *patch, const skin_matrix *matrices);

// Where one of the patch's vertices would be.
float4 patch_point(const skin_patch *patch, uint32_t vertex, const skin_matrix *matrices);

uint32_t patch_heaviest_bone(const skin_patch *patch, uint32_t vertex);

static inline uint32_t skin_width(const sinew_mesh_def *skin) {
    return skin->joints_count / (skin->vertices_count / 3);
}

static inline vec3 vec3_from_float4(float4 v) { return (vec3){v[0], v[1], v[2]}; }
static inline float4 float4_from_vec3(vec3 v) {
    return (float4){(float)v.x, (float)v.y, (float)v.z, 0};
}

#endif
