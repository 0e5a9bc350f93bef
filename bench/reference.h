// The reference character, on which speed is quoted: 20 chains of hair and 20 of skirt, each of 8
// bones of 6 cm and radius 2 cm, against 8 capsules and 4 spheres on a root that sways and yaws.
#ifndef SINEW_BENCH_REFERENCE_H
#define SINEW_BENCH_REFERENCE_H

#include "sinew/definition.h"

enum {
    REFERENCE_CHAINS = 40,
    REFERENCE_CHAIN_BONES = 8,
    REFERENCE_SIMULATED = REFERENCE_CHAINS * REFERENCE_CHAIN_BONES,
    REFERENCE_BONES = 1 + REFERENCE_SIMULATED, // the root, then chain after chain
    REFERENCE_COLLIDERS = 12,
    REFERENCE_FPS = 60,
    REFERENCE_EASE_FRAMES = 60,    // the motion fades in over these,
    REFERENCE_PERIOD_FRAMES = 600, // and then repeats after these
};

typedef enum { REFERENCE_FULL, REFERENCE_VRM } reference_settings;

// `def` points into the struct, so do not copy it.
typedef struct {
    sinew_rig_def def;
    sinew_bone_def bones[REFERENCE_BONES];
    sinew_chain_def chains[REFERENCE_CHAINS];
    sinew_collider_def colliders[REFERENCE_COLLIDERS];
    char bone_names[REFERENCE_BONES][8], chain_names[REFERENCE_CHAINS][8];
} reference_character;

void reference_build(reference_character *character, reference_settings settings);

// The root is the only bone that the animation moves.
sinew_transform reference_root(uint32_t frame);

// Writes a transform for each of the REFERENCE_BONES.
void reference_pose(const reference_character *character, uint32_t frame, sinew_transform *pose);

#endif
