// The sample's bones. The figure stands on y = 0 and faces +Z; lengths are in metres.
#ifndef SINEW_CLI_SAMPLE_SKELETON_H
#define SINEW_CLI_SAMPLE_SKELETON_H

#include "sample/wardrobe.h"

enum { LEFT, RIGHT, SIDES };
enum { TAIL_BONES = 6, PIGTAIL_BONES = 5, LOCK_BONES = 3 };
enum { EAR_BONES = 2, COWLICK_BONES = 2, SCARF_BONES = 3, SAMPLE_BONE_CAPACITY = 128 };

typedef struct {
    char name[24];
    int parent;
    vec3 position;    // in the world
    quat orientation; // in the world, with Y along the bone
} sample_bone;

// A strand is known by its first bone. The others follow it in `bones`, then a marker of its end.
typedef struct {
    sample_bone bones[SAMPLE_BONE_CAPACITY]; // parents first
    int count;
    int root, hips, spine, chest, neck, head;
    int upper_arm[SIDES], forearm[SIDES], hand[SIDES];
    int thigh[SIDES], shin[SIDES], foot[SIDES];
    int pigtail[SIDES], lock[SIDES], ear[SIDES], cowlick, scarf, tail;
    const sample_garment *garment;
    int columns[MOST_CLOTHS][MOST_COLUMNS];
} sample_skeleton;

void sample_build_skeleton(sample_skeleton *skeleton, const sample_garment *garment);

// A point given for the left side, on either.
static inline vec3 on_side(int side, vec3 left) {
    return (vec3){side == LEFT ? left.x : -left.x, left.y, left.z};
}

#endif
