// Where the body cuts each garment, measured on the skinned mesh: the length of the line along
// which their triangles cross, beyond what it is at rest.
#ifndef SINEW_CUTS_METER_H
#define SINEW_CUTS_METER_H

#include "sinew/setup.h"
#include "solver/cuts/patch.h"

// As a share of the figure's size: 5 cm on a human, which rings a patch as wide as a finger.
#define VISIBLE_CUT (1.0 / 32)

typedef struct {
    float length; // in the world's units
    int32_t bone; // whose skin cuts most, or -1
    float at[3];  // the middle of that bone's cut, in the world
} garment_cut;

typedef struct {
    const char *name;
    skin_patch cloth, body;
    double *rest_lengths; // by bone
} metered_garment;

typedef struct {
    uint32_t garment_count, bone_count;
    metered_garment *garments;
    double figure_size;
    affine *from_rest;
    skin_matrix *matrices;
    double *lengths; // by bone, like the next
    vec3 *moments;
} cut_meter;

// `rest` has each bone's world matrix at rest. A garment without triangles of its own is left out.
// The meter points into `skin`.
bool cut_meter_create(cut_meter *meter, const affine *rest, uint32_t bones,
                      const sinew_mesh_def *skin, const sinew_garments *garments,
                      sinew_arena *memory, sinew_error *error);

// Takes the world matrices of all bones.
void cut_meter_pose(cut_meter *meter, const affine *world);

// One for each garment, in the last pose.
void cut_meter_measure(cut_meter *meter, garment_cut *cuts);

#endif
