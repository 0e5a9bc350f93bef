// The scalar work round a frame's kernels. In order: begin the frame, begin each wave and run its
// jobs, begin one wave more, end the frame.
#ifndef SINEW_FRAME_H
#define SINEW_FRAME_H

#include "solver/step/state.h"

// Takes up frame `done` of the step.
void sinew_begin_frame(const sinew_step *step);

// Places what the last wave moved, and plans this wave's strands.
void sinew_begin_wave(sinew_state *state, uint32_t wave_index);
void sinew_end_frame(sinew_step *step);

// Places the tracked bones that are final in that wave, and their colliders. Wave 0 places all, the
// simulated ones as they were last shown.
void sinew_place_bones(sinew_state *state, uint32_t wave_index);
void sinew_commit_places(sinew_state *state);

// Derives all that an inspection reads from what lasts between frames.
void sinew_refresh_places(sinew_state *state);

static inline sinew_transform read_transform(const void *at) {
    sinew_transform result;
    __builtin_memcpy(&result, at, sizeof result);
    return result;
}

static inline char *output_of(const sinew_state *state, uint32_t output) {
    return state->frame.transforms + (size_t)output * sizeof(sinew_transform);
}

#endif
