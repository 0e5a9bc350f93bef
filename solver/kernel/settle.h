// Passes that do not converge let impulses lag, which can keep a stiff rig humming. Once the pose
// has long been still, a strand that hums against something is braked. One that slides steadily,
// or swings in free air, is not.
#ifndef SINEW_KERNEL_SETTLE_H
#define SINEW_KERNEL_SETTLE_H

#include "solver/kernel/workspace.h"

// A strand hums if its motion changes direction by more than this many radians a second.
#define HUMMING_RATE 20.0f

// It then loses its speed against the anchor at this rate, which fades over this long.
#define BRAKING_RATE 500.0f
#define BRAKING_SECONDS 0.3f

// Compares this substep's moves with the last one's, over all of each strand's joints.
static wmask find_veering(const pack *vector) {
    wfloat before = WIDE(0.0f), now = before, both = before;
    FOR_ROWS (own, vector) {
        vec3 earlier = only3(own->live, sub(own->coast, vector->rows[-1].coast));
        vec3 later = only3(own->live, sub(own->move, vector->rows[-1].move));
        wfloat scale = 1.0f / own->length;
        earlier = times(earlier, scale);
        later = times(later, scale);
        before = before + only(own->live, square(earlier));
        now = now + only(own->live, square(later));
        both = both + only(own->live, dot(earlier, later));
    }
    wfloat turn = HUMMING_RATE * vector->step_seconds;
    return at_most(both, (1.0f - 0.5f * turn * turn) * root(before) * root(now));
}

static void settle(const workspace *work, pack *vector) {
    float rates[WIDTH] = {0};
    for (unsigned lane = 0; lane < vector->strands.lane_count; lane++) {
        const seat *place = &work->seats[vector->first_seat + lane];
        const island *home = place->island;
        float *hum = &place->kept->hum;
        if (home->settling == 0) continue;
        *hum = has_lane(vector->veers, lane) ? 1
                                             : max_float(*hum - home->seconds / BRAKING_SECONDS, 0);
        rates[lane] = BRAKING_RATE * *hum * home->settling * (1 - home->freedom);
    }
    wfloat brake = load_wide(rates) * vector->step_seconds;
    wmask brakes = less(0.0f, brake);
    if (!any(brakes)) return;
    FOR_ROWS (own, vector)
        own->coast = pick3(brakes, lerp(own->coast, vector->rows[-1].coast, brake / (1.0f + brake)),
                           own->coast);
}

#endif
