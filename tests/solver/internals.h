// All that the tests know of the solver beyond its public headers: the WITHOUT_ flags, where a
// team keeps its scratch memory, and whether a state sleeps or settles.
#ifndef SINEW_TESTS_INTERNALS_H
#define SINEW_TESTS_INTERNALS_H

#include "solver/step/team.h"

#include <string.h>

static inline void fill_scratch(sinew_team *team, int byte) {
    for (uint32_t i = 0; i < team->threads; i++)
        memset(team->workers[i].memory.memory, byte, team->workers[i].memory.bytes);
}

static inline bool is_asleep(const sinew_state *state) { return state->frame.kind == FRAME_SLEEPS; }
static inline bool is_lively(const sinew_state *state) { return state->frame.liveliness == 1; }

#endif
