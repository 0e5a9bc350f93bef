// What a SinewModifier3D does in each frame.
#ifndef SINEW_GODOT_CHARACTER_H
#define SINEW_GODOT_CHARACTER_H

#include "clients/godot/nodes/follower.h"
#include "clients/godot/nodes/tuning.h"
#include "clients/godot/stage/stage.h"

// A SinewPin3D's hold on a character.
typedef struct {
    godot_node *owner;
    const variant *bone_name;
    const double *strength;
    bool is_resolved;
    uint32_t bone; // 0 if it is not simulated
} grip;

typedef struct {
    godot_node base;
    variant document, rig_name, follow_rig;
    bool share_colliders, debug_draw;
    double detail, full_detail_distance, no_detail_distance, unseen_detail;

    stage *stage; // NULL outside the world
    actor actor;
    tuning tuning;
    variant watched, overlay;
    list grips;
    bool is_following, is_drawn, has_changed_pose;
    follower *follower;
    uint64_t follower_epoch;

    // The skeleton that the rig was made for.
    godot_object *skeleton;
    int64_t skeleton_version, place; // `place` is this node's index among its children
    float reach;                     // of its bones at rest, from the first
    char *tails; // as JSON. They belong to the skeleton, so no update changes them

    // With other modifiers before it: the pose before them, and what they made of it, last frame.
    sinew_transform *animated, *modified;
} character;

void character_enter(character *self);
void character_leave(character *self);
void character_modify(character *self, double dt);

// Its rig starts anew.
void character_restart(character *self);

#endif
