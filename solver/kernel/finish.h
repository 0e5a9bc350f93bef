// Ends a substep, from the anchor outwards. What is corrected here adds no speed.
#ifndef SINEW_KERNEL_FINISH_H
#define SINEW_KERNEL_FINISH_H

#include "solver/kernel/limits.h"

// A kink loses 15% in 1/60 s.
#define SMOOTHING_RATE 9.75f

// Bends to and fro of less than this many radians are no kink.
#define LEAST_KINK 0.06f

// From its animated direction.
INLINE vec3 departure(const row *own, moment now) {
    return times(sub(own->edge, target_at(own, now.left)), 1.0f / own->length);
}

// Where a touching strand bends away from its animated shape and then back, this relaxes the
// segment between towards its neighbours. A plain bend is left alone: straightening that would work
// against gravity for ever.
static void smooth_kinks(pack *vector, moment now) {
    uint32_t count = vector->strands.row_count;
    if (count < 3 || !any(vector->smooths)) return;
    wfloat touching = WIDE(0.0f);
    FOR_ROWS (own, vector) touching = greater(touching, own->touch);
    wfloat amount = SMOOTHING_RATE * vector->step_seconds;
    amount = only(vector->smooths, touching * vector->liveliness * amount / (1.0f + 0.5f * amount));
    vec3 here = departure(vector->rows + 1, now), before = sub(here, departure(vector->rows, now));
    for (row *own = vector->rows + 1, *end = vector->rows + count; own + 1 < end; own++) {
        vec3 next = departure(own + 1, now), after = sub(next, here);
        wfloat opposed = -dot(before, after);
        wmask kinked = own[1].live & less(LEAST_KINK * LEAST_KINK, opposed) & less(0.0f, amount) &
                       less(dot(after, here), dot(before, here));
        if (any(kinked)) {
            wfloat share = lesser(root(opposed) / LEAST_KINK - 1.0f, 1.0f) * (1.0f - own->touch);
            vec3 shift =
                only3(kinked, times(sub(after, before), 0.5f * share * amount * own->length));
            open_nudges(vector);
            for (row *moved = own; moved < end; moved++) moved->nudge = add(moved->nudge, shift);
        }
        here = next;
        before = after;
    }
}

INLINE vec3 moved_edge(const pack *vector, const row *own, moment now) {
    vec3 edge = add(own->edge, sub(own->move, own[-1].move));
    if (vector->nudged) edge = add(edge, sub(own->nudge, own[-1].nudge));
    wfloat length = length_at(own, now), reached = root(square(edge) + TINY);
    if (vector->strands.needs & NEEDS_STRETCH)
        length = clamp(reached, length - length * own->stretch, length + length * own->stretch);
    return times(edge, length / reached);
}

// With limits, or boxes: each bone's frame is carried from substep to substep.
static void finish_guided(pack *vector, moment now) {
    uint32_t needs = vector->strands.needs;
    mat3 parent = IDENTITY, rest_frame = IDENTITY;
    vec3 chord = ZERO3, away = ZERO3;
    if (needs & NEEDS_FRAMES) parent = parent_frame_at(vector, now.left_after);
    FOR_ROWS (own, vector) {
        vec3 edge = moved_edge(vector, own, now);
        if (needs & NEEDS_FRAMES) rest_frame = rest_frame_at(own, parent, now.left_after);
        if (needs & (NEEDS_LIMITS | NEEDS_TETHER))
            edge = enforce_limits(vector, own, rest_frame, edge, away, now.left_after);
        away = add(away, sub(edge, target_at(own, now.left_after)));
        own->edge = edge;
        own->end = add(own[-1].end, edge);
        own->coast = own->move;
        if (!(needs & NEEDS_FRAMES)) continue;
        chord = extend_chord(vector, own, chord, edge);
        own->turn =
            pick4(vector->framed, aim(own, rest_frame, chord, untwist_share(vector->step_seconds)),
                  own->turn);
        parent = next_frame(vector, own, parent, rest_frame);
    }
}

static void finish(pack *vector, moment now) {
    vector->rows[-1].end = add(anchor_at(vector, now.left_after), vector->head.offset);
    if (vector->strands.needs & (NEEDS_FRAMES | NEEDS_LIMITS | NEEDS_TETHER)) {
        finish_guided(vector, now);
    } else {
        FOR_ROWS (own, vector) {
            own->edge = moved_edge(vector, own, now);
            own->end = add(own[-1].end, own->edge);
            own->coast = own->move;
        }
    }
    vector->nudged = vector->touched = false;
}

#endif
