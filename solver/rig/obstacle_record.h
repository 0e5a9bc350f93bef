// A placed collider, as kernels of any width read it.
#ifndef SINEW_RIG_OBSTACLE_RECORD_H
#define SINEW_RIG_OBSTACLE_RECORD_H

#include "solver/rig/mesh.h"

// A mesh in the frame at hand. Its frames lead from its own space: padded columns, then the origin.
typedef struct {
    float before[16], now[16], bulge[16];
    float facing; // -1 if mirrored
    // A vertex's fourth float is above zero if its triangles are left out.
    const float4 *swept_from, *vertices;
    const box *bounds;    // of the tree's nodes, round both
    uint64_t vertex_hash; // once they deform, in a rig that shares colliders
} mesh_view;

// Where it ends the frame, and how it got there. For a plane, `b` is the normal; for a box, `b` and
// `side` are two of its unit axes.
typedef struct {
    float a[3], radius, b[3], radius_b;
    float move_a[3], kind, move_b[3], extent; // extent: the radius of a bounding capsule
    float bulge_a[4], bulge_b[4];
    float spin[4]; // the axis times the angle of its turn
    float half_extents[4], side[4], move_side[4];
    box bounds;      // round all its way
    uint32_t source; // names it in the keys of contacts. The rig's own have their index
    int32_t priority;
    const mesh *geometry;
    const mesh_view *mesh;
} obstacle;

#endif
