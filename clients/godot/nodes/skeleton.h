// A Skeleton3D as the solver's bones. Bone 0 stands for the node itself, and Godot's follow it.
#ifndef SINEW_GODOT_SKELETON_H
#define SINEW_GODOT_SKELETON_H

#include "clients/godot/binding/space.h"

// No name of Godot's has a colon.
#define ROOT_BONE ":skeleton"

// The rest pose, in the open scope.
sinew_bone_def *skeleton_read_bones(godot_object *object, uint32_t *count);
affine *skeleton_rest_frames(const sinew_bone_def *bones, uint32_t count);

void skeleton_read_pose(godot_object *skeleton, sinew_transform *pose, uint32_t count);

// Sets the parts of a bone's pose that differ from `old`. With NULL it sets all. False if none
// does.
bool skeleton_write_bone(godot_object *skeleton, uint32_t bone, const sinew_transform *local,
                         const sinew_transform *old);

// Godot redraws a skeleton only after a pose was set, and would go on showing the last modified
// one.
void skeleton_redraw(godot_object *object);

// A name from a file, as Godot's importers spell it.
const char *skeleton_spelling(const char *name);

#endif
