// FBX's transform of a node, to and from a translation, a rotation and a scale.
#ifndef SINEW_ASSETS_FBX_TRANSFORM_H
#define SINEW_ASSETS_FBX_TRANSFORM_H

#include "clients/assets/clip.h"

enum { FBX_ROTATION_ORDERS = 6 };

// The values of InheritType.
typedef enum {
    FBX_SCALE_AFTER_ROTATION, // RrSs: the parent's scale acts along the child's own axes
    FBX_SCALE_AS_MATRIX,      // RSrs: matrices multiply, as everywhere else
    FBX_SCALE_COMPENSATED,    // Rrs: the parent's scale moves the child, and does not resize it
} fbx_inheritance;

// Lcl Translation, Lcl Rotation in degrees, and Lcl Scaling, by track_property.
typedef struct {
    vec3 of[TRACK_PROPERTIES];
} fbx_local;

typedef struct {
    fbx_local rest;
    vec3 rotation_offset, rotation_pivot, scaling_offset, scaling_pivot;
    quat pre_rotation, post_rotation;
    int order;
    fbx_inheritance inheritance;
    // A child inherits its scale in another way than by a matrix. The node's bone then gets an even
    // scale, and the rest is withheld, so that no bone below is sheared.
    bool withholds;
} fbx_transform;

// What a node hands to its children.
typedef struct {
    vec3 withheld; // FBX's world matrix is the bone's, times this scale
    vec3 scaling;  // its Lcl Scaling
    quat rotation; // for a root, from the file's axes to Y up; else the identity
} fbx_parent;

vec3 fbx_multiply(vec3 a, vec3 b);

quat fbx_euler_to_quat(vec3 degrees, int order);
// Of all angles that give the rotation, those nearest to `nearby`.
vec3 fbx_quat_to_euler(quat rotation, int order, vec3 nearby);

// The bone's local transform. `own` is what the node hands on in turn.
sinew_transform fbx_to_bone(const fbx_transform *node, const fbx_local *local,
                            const fbx_parent *parent, fbx_parent *own);
// Changes `local` so that the bone gets the properties of `bone` that `wanted` marks, and keeps the
// others. With pivots, that changes the translation too.
void fbx_from_bone(const fbx_transform *node, const sinew_transform *bone, const bool *wanted,
                   const fbx_parent *parent, vec3 near_angles, fbx_local *local);

bool fbx_has_pivots(const fbx_transform *node);

#endif
