// The skin, cut into the patches that each bone moves most, as evenly spread points.
#ifndef SINEW_CLI_SETUP_PATCHES_H
#define SINEW_CLI_SETUP_PATCHES_H

#include "setup/tree.h"

enum { PATCH_POINTS = 256 };

typedef struct {
    const sinew_mesh_def *skin;
    double *areas;       // by bone
    int *first_triangle; // by bone, or -1
    int *next_triangle;  // by triangle: the next of the same patch, or -1
} skin_patches;

// A bone that is not simulated and moves less than `least_share` of the skin gives its patch to its
// parent, if that has one: fingers become part of the hand.
bool patches_create(skin_patches *patches, const bone_tree *tree, const sinew_mesh_def *skin,
                    double least_share, sinew_error *error);
void patches_destroy(skin_patches *patches);

// In the world. False if the bone has no patch.
bool patches_sample(const skin_patches *patches, int bone, vec3 points[PATCH_POINTS]);

#endif
