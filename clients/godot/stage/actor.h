// A rig on a stage: a character, or the carrier of a collider that moves.
#ifndef SINEW_GODOT_ACTOR_H
#define SINEW_GODOT_ACTOR_H

#include "clients/godot/binding/class.h"
#include "sinew/client.h"
#include "solver/math/affine.h"

// What the camera sees. Points with dot(normal, point) > distance are outside.
typedef struct {
    bool exists;
    vec3 eye;
    struct {
        vec3 normal;
        float distance;
    } planes[6];
} camera_view;

// One joint step, which the first modifier to be run in a frame sets off.
typedef struct {
    const struct actor *leader;
    int64_t clock; // its skeleton's callback mode
    bool has_shared;
    camera_view camera;
} cue;

typedef struct actor {
    godot_node *owner;
    // Fills `pose` and the controls in `step`. False if it takes no part in this step.
    bool (*gather)(struct actor *self, const cue *turn);
    // Calls stage_load with its definition, or reports why there is none.
    void (*define)(struct actor *self);
    bool is_stale;         // so that is due
    bool shares;           // it has shared colliders
    bool prefers_own_turn; // its pose is only final when its own modifier is run

    uint32_t pose_count, output_count;
    uint32_t *outputs;
    sinew_transform *pose, *results;
    sinew_frames step;
    sinew_pin pins[SINEW_MAX_PINS];
    bool is_ready;    // it can be stepped
    bool has_results; // for these outputs
    bool has_stepped; // and its modifier has not been run since

    // The back end's.
    sinew_rig *rig;
    sinew_state *state;
    sinew_remote *remote;
    uintptr_t awaited_load, awaited_picture; // the marks of calls in flight, or 0
    sinew_reply *picture;
} actor;

// Takes the outputs of a rig that was made or revised, and prints its warnings.
void actor_describe(actor *self, const sinew_rig_info *info);

// Clears the controls that a step has taken with it.
void actor_note_step(actor *self);

#endif
