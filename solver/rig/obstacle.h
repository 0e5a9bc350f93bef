// A collider where its bone puts it, on its way through one frame.
#ifndef SINEW_RIG_OBSTACLE_H
#define SINEW_RIG_OBSTACLE_H

#include "solver/math/affine.h"
#include "solver/rig/obstacle_record.h"
#include "solver/rig/rig.h"

// How a bone moves in a frame. A point of it whose offset from the origin changes by d stands off
// its chord, halfway, by `bulge` + d x `arc`.
typedef struct {
    float4 now[4];    // its frame, relative to the base
    float4 change[4]; // of that, since the frame before
    float4 residue;   // what rounding took from the origin, which may be far from its colliders
    float4 arc, bulge;
} bone_path;

INLINE float4 residue_of(const double *origin, const double *base, float4 rounded) {
    return (float4){(float)(origin[0] - base[0] - rounded[0]),
                    (float)(origin[1] - base[1] - rounded[1]),
                    (float)(origin[2] - base[2] - rounded[2]), 0};
}

static inline bone_path still_path(affine frame, point base) {
    double origin[3], from[3];
    store_point(origin, frame.origin);
    store_point(from, base);
    float4 rounded = offset_float4(origin, from);
    return (bone_path){.now = {as_float4(frame.linear.x), as_float4(frame.linear.y),
                               as_float4(frame.linear.z), rounded},
                       .residue = residue_of(origin, from, rounded)};
}

INLINE float4 bulge_at(const bone_path *path, float4 local) {
    return path->bulge + cross_float4(along_frame(path->change, local), path->arc);
}

// The axis times the angle of the turn that has this arc.
INLINE vec3 spin_of(vec3 arc) {
    float tangent_square = 4 * square(arc); // of a quarter of the angle
    return times(arc, 8 * (15 + 4 * tangent_square) / (15 + 9 * tangent_square));
}

// Fills the geometry of a collider that is no mesh. `path->now` is not flat.
void sinew_shape_obstacle(obstacle *made, const collider *def, const bone_path *path);

// Sets the frames of a mesh whose own origin lies at `center` in the bone's space.
void sinew_frame_view(mesh_view *view, const bone_path *path, float4 center);

// Keeps both pointers.
void sinew_shape_mesh_obstacle(obstacle *made, const mesh *geometry, const mesh_view *view);

// Moves an obstacle's points, and its bounds.
void sinew_shift_obstacle(obstacle *it, float4 shift);

#endif
