// A collider where its bone puts it, on its way through one frame.
#ifndef SINEW_RIG_OBSTACLE_H
#define SINEW_RIG_OBSTACLE_H

#include "solver/math/affine.h"
#include "solver/rig/obstacle_record.h"
#include "solver/rig/rig.h"

// How a bone moves in a frame. A point of it whose offset from the origin changes by d stands off
// its chord, halfway, by `bulge` + d x `arc`.
typedef struct {
    affine before, now;
    vec3 arc, bulge;
} bone_path;

INLINE vec3 bulge_at(const bone_path *path, vec3 local) {
    vec3 change = apply(matrix_difference(path->now.linear, path->before.linear), local);
    return add(path->bulge, cross(change, path->arc));
}

// The axis times the angle of the turn that has this arc.
INLINE vec3 spin_of(vec3 arc) {
    float tangent_square = 4 * square(arc); // of a quarter of the angle
    return times(arc, 8 * (15 + 4 * tangent_square) / (15 + 9 * tangent_square));
}

// Fills the geometry of a collider that is no mesh, relative to `base`. `path->now` is not flat.
void sinew_shape_obstacle(obstacle *made, const collider *def, const bone_path *path, point base);

// Sets the frames of a mesh whose own origin lies at `center` in the bone's space.
void sinew_frame_view(mesh_view *view, const bone_path *path, vec3 center, point base);

// Keeps both pointers.
void sinew_shape_mesh_obstacle(obstacle *made, const mesh *geometry, const mesh_view *view);

// Moves an obstacle's points, and its bounds.
void sinew_shift_obstacle(obstacle *it, float4 shift);

#endif
