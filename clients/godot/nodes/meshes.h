// Godot's meshes as the solver's. They last as long as the scope.
#ifndef SINEW_GODOT_MESHES_H
#define SINEW_GODOT_MESHES_H

#include "clients/godot/nodes/skeleton.h"

// From three vertices a triangle, in a PackedVector3Array. Those that coincide become one.
sinew_mesh_def mesh_of_faces(const variant *faces, affine frame);

// The visible meshes that the skeleton deforms, as one, in the rest pose. With `only`, that one.
sinew_mesh_def mesh_of_skins(godot_object *skeleton, const sinew_bone_def *bones,
                             uint32_t bone_count, const variant *only);

// The node under which a skeleton's meshes are sought.
variant *character_of(godot_object *skeleton);

#endif
