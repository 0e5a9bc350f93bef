// Writes a vector of strands back as a frame ends: their state, and their bones' rotations.
#ifndef SINEW_KERNEL_STORE_H
#define SINEW_KERNEL_STORE_H

#include "solver/kernel/frames.h"

// Parts of a vector that are smaller than this share of the segment's length are stored as zero.
#define SMALLEST_PART 1e-9f

// Gives a sum that is finite if all that it stored is. A row that is not live stores zeros.
INLINE wfloat store_row(const pack *vector, const row *own) {
    wfloat tiny = pick(own->live, SMALLEST_PART * own->length, FAR);
    wfloat per_second = 1.0f / vector->step_seconds;
    vec3 velocity = times(sub(own->coast, own->carry), per_second);
    wfloat tension = own->tension * per_second * per_second;
    PUT_STATE(own->sources, edge, snap4((quad){own->edge, tension}, tiny));
    PUT_STATE(own->sources, velocity, ((quad){snap3(velocity, tiny), only(own->live, own->size)}));
    PUT_STATE(own->sources, turn, snap4(own->turn, WIDE(SMALLEST_TURN)));
    PUT_STATE(own->sources, posed, own->pose.rotation);
    PUT_STATE(own->sources, target,
              ((quad){snap3(own->target, tiny), only(own->live, WIDE(1.0f))}));
    vec3 side = only3(vector->box, own->volume.side);
    PUT_STATE(own->sources, aside, ((quad){snap3(side, WIDE(SMALLEST_TURN)), WIDE(0.0f)}));
    return square(own->edge) + square(velocity) + absolute(tension) + own->size + square(side) +
           quad_dot(own->turn, own->turn);
}

// Gives a sum that is finite if all that it stored is.
static wfloat store_head(const pack *vector, wmask *stirred) {
    const lane_set *strands = &vector->strands;
    wfloat tiny = SMALLEST_PART * vector->rows->length;
    vec3 offset = snap3(vector->head.offset, tiny);
    vec3 velocity = only3(vector->head.floats, times(sub(vector->head.coast, vector->anchor_carry),
                                                     1.0f / vector->step_seconds));
    velocity = snap3(velocity, tiny);
    *stirred |= less(CALM_SPEED * strands->unit * vector->rows->size, norm(velocity));
    FOR_LANES (lane, strands->live) {
        strand_state *own = state_of(strands, lane);
        if (own->plan == PLAN_SHOW) continue;
        store_lane3(own->kept.head_offset, offset, lane);
        store_lane3(own->kept.head_velocity, velocity, lane);
    }
    return square(velocity) + square(offset);
}

static void store_pack(pack *vector, bool advanced) {
    const lane_set *strands = &vector->strands;
    wmask unaimed = ~vector->framed & lanes_if(advanced), stirred = NO_LANES;
    wfloat untwist = untwist_share(vector->seconds), sum = WIDE(0.0f);
    mat3 parent = strands->parent_now;
    vec3 chord = ZERO3;
    FOR_ROWS (own, vector) {
        mat3 rest_frame = product(parent, turn_matrix(own->pose.rotation));
        chord = extend_chord(vector, own, chord, own->edge);
        own->turn = pick4(unaimed, aim(own, rest_frame, chord, untwist), own->turn);
        parent = next_frame(vector, own, parent, rest_frame);
        if (strands->watches_calm)
            stirred |= own->live & has_stirred(strands, &own->sources, vector->seconds, own->edge,
                                               own->turn, own->size);
        // Of a bone's pieces, the last has its whole chord.
        output_rotation(strands, &own->sources, own->pose.rotation, own->turn, own->influence,
                        own->laid, own->live & own->ends_bone);
        sum = sum + only(own->live, store_row(vector, own));
    }
    if (strands->needs & NEEDS_HEAD) sum = sum + store_head(vector, &stirred);
    close_lanes(strands, ~less(sum, FAR), stirred);
}

#endif
