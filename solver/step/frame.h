// The scalar work round a frame's kernels. In order: begin the frame, begin each wave and run its
// jobs, begin one wave more, end the frame.
#ifndef SINEW_STEP_FRAME_H
#define SINEW_STEP_FRAME_H

#include "solver/step/placed.h"

// The output of frame `done` starts as the animation; kernels write only what they change.
void sinew_copy_animation(const sinew_step *step);

// Takes up frame `done` of the step, and places the bones and colliders.
void sinew_begin_frame(const sinew_step *step);

// Places what the last wave moved, and plans this wave's strands. Only for a frame that runs.
void sinew_begin_wave(sinew_state *state, uint32_t wave_index);
void sinew_end_frame(sinew_step *step);

// Decides what each of these strands does, and how its anchor travels.
void sinew_plan_strands(sinew_state *state, const uint32_t *indices, uint32_t count);

// Places the tracked bones that are final in that wave, and their colliders. Wave 0 places all, the
// simulated ones as they were last shown.
void sinew_place_bones(sinew_state *state, uint32_t wave_index);
void sinew_commit_places(sinew_state *state);

// False if a shared mesh has a joint that is scaled to nothing. A sleeper could not place it.
bool sinew_can_refresh_shared(const sinew_state *state);

// Derives all that an inspection reads from what lasts between frames.
void sinew_refresh_places(sinew_state *state);

// After a teleport: the ties' impulses go along with their strands, or are forgotten with them.
void sinew_carry_ties(sinew_state *state, uint32_t wave_index);

void sinew_set_pins(sinew_state *state, const sinew_pin *pins, uint32_t count);
void sinew_locate_pins(sinew_state *state);
void sinew_commit_pins(sinew_state *state);

// Tells whether the state sleeps through the frame at hand.
bool sinew_try_sleep(sinew_state *state, bool streams_meshes);

// After sinew_world_gather: makes the frame run if another rig's collider within reach has changed.
void sinew_heed_neighbours(sinew_state *state);

// Sets the frame's liveliness. Needs the bones to be placed.
void sinew_note_stillness(sinew_state *state, bool streams_meshes);

// Writes the output of a frame that sleeps.
void sinew_show_sleeper(sinew_state *state);

// After a frame that ran: counts how long the state has been calm.
void sinew_note_calm(sinew_state *state);

static inline sinew_transform read_transform(const void *at) {
    sinew_transform result;
    __builtin_memcpy(&result, at, sizeof result);
    return result;
}

static inline char *output_of(const sinew_state *state, uint32_t output) {
    return state->frame.transforms + (size_t)output * sizeof(sinew_transform);
}

static inline vec3 field3(const float *at, uint32_t stride) {
    return (vec3){at[0], at[stride], at[2 * (size_t)stride]};
}

static inline quad field4(const float *at, uint32_t stride) {
    return (quad){field3(at, stride), at[3 * (size_t)stride]};
}

#endif
