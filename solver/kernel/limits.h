// Cone, bend and axis limits. The passes make the strand feel them; the finish makes them exact.
#ifndef SINEW_KERNEL_LIMITS_H
#define SINEW_KERNEL_LIMITS_H

#include "solver/kernel/dynamics.h"
#include "solver/kernel/frames.h"

// Each of these takes a unit direction, and gives the nearest that is allowed.
typedef struct {
    vec3 direction;
    wmask changed;
} limited;

static limited within_cone(const row *own, vec3 direction, wfloat left) {
    vec3 middle = unit(rewind3(own->target, own->target_before, left));
    wmask outside = own->live & less(dot(direction, middle), own->cone_cosine);
    if (!any(outside)) return (limited){direction, outside};
    vec3 aside = across(direction, middle);
    aside = pick3(less(1e-12f, square(aside)), aside, perpendicular(middle));
    vec3 rim = add_times(with_length(aside, own->cone_sine), middle, own->cone_cosine);
    return (limited){pick3(outside, rim, direction), outside};
}

// In the bone's own space.
static limited within_swing(const pack *vector, const row *own, vec3 direction) {
    vec3 swing = swing_between(own->axis, direction);
    wfloat x = dot(swing, own->axis_x), z = dot(swing, own->axis_z);
    wfloat kept_x = clamp(x, vector->limits.v.x, vector->limits.v.y),
           kept_z = clamp(z, vector->limits.v.z, vector->limits.w);
    wfloat size = root(kept_x * kept_x + kept_z * kept_z + TINY);
    // A collapsed strand has no frames, and would break even limits that it does not have.
    wmask outside =
        own->live & ~vector->collapsed &
        (less(0.0f, absolute(kept_x - x) + absolute(kept_z - z)) | less(own->bend, size));
    if (!any(outside)) return (limited){direction, outside};
    swing = times(add_times(times(own->axis_x, kept_x), own->axis_z, kept_z),
                  lesser(own->bend, size) / size);
    return (limited){pick3(outside, swung(own->axis, swing), direction), outside};
}

static limited within_bend(const pack *vector, const row *own, mat3 rest_frame, vec3 direction) {
    limited local = within_swing(vector, own, unit(unapply(rest_frame, direction)));
    return (limited){pick3(local.changed, unit(apply(rest_frame, local.direction)), direction),
                     local.changed};
}

INLINE wfloat excess_of(limited allowed, vec3 direction) {
    return only(allowed.changed, norm(cross(direction, allowed.direction)));
}

// Finds where the limits will stand if no bone turns, and how far each is broken already: by a
// contact, or by new settings. The passes leave that part alone, or it would become speed.
static void prepare_limits(pack *vector, moment now) {
    mat3 parent = rewind_matrix(vector->parent_now, vector->parent_before, now.left_after);
    FOR_ROWS(own, vector) {
        vec3 local = rotate(own->turn, own->axis), direction = unit(own->edge);
        own->rest_frame = rest_frame_at(own, parent, now.left_after);
        own->carried = unit(apply(own->rest_frame, local));
        own->local_excess = excess_of(within_swing(vector, own, local), local);
        own->cone_excess = excess_of(within_cone(own, direction, now.left), direction);
        mat3 beyond =
            frame_beyond(vector, &own->pose, product(own->rest_frame, turn_matrix(own->turn)));
        parent = pick_matrix(own->ends_bone, beyond, parent);
    }
}

INLINE vec3 trial_edge(const row *own) { return add(own->edge, sub(own->trial, own[-1].trial)); }

INLINE void try_impulse(row *own, vec3 impulse) {
    own->impulse = add(own->impulse, impulse);
    own->trial = add_times(own->trial, impulse, own->inverse_mass);
}

// Turns a segment towards `allowed`, and in the `reacting` lanes the one before it the other way.
static void push_turn(const pack *vector, row *own, vec3 direction, limited allowed, wfloat excess,
                      wmask reacting) {
    row *before = own > vector->rows ? own - 1 : own;
    vec3 axis = cross(direction, allowed.direction), edge = trial_edge(own),
         edge_before = trial_edge(before);
    wfloat angle = clamp(norm(axis) - excess, 0.0f, 0.75f);
    axis = unit(axis);
    vec3 lever = times(cross(axis, edge), 1.0f / (square(edge) + TINY));
    vec3 lever_before =
        only3(reacting, times(cross(axis, edge_before), 1.0f / (square(edge_before) + TINY)));
    vec3 middle = add(lever, lever_before);
    wfloat give = own->inverse_mass * square(lever) + own[-1].inverse_mass * square(middle) +
                  before[-1].inverse_mass * square(lever_before);
    wfloat amount = angle / (give + TINY);
    try_impulse(own, only3(allowed.changed, times(lever, amount)));
    try_impulse(own - 1, only3(allowed.changed, times(middle, -amount)));
    try_impulse(before - 1, only3(allowed.changed, times(lever_before, amount)));
}

// Gives the lanes in which a limit pushed. Each joint is taken to yield as a free mass: it yields
// no more than that, so the pass falls short rather than overshoots.
static wmask push_limits(pack *vector, wmask lanes, moment now) {
    wmask pushed = NO_LANES;
    vec3 parent_turn = ZERO3, chord = ZERO3;
    vector->rows[-1].trial = vector->rows[-1].move;
    FOR_ROWS(own, vector) {
        own->trial = own->move;
        vec3 direction = unit(trial_edge(own));
        limited cone = within_cone(own, direction, now.left_after);
        cone.changed &= lanes;
        if (any(cone.changed)) push_turn(vector, own, direction, cone, own->cone_excess, NO_LANES);
        direction = unit(sub(trial_edge(own), cross(parent_turn, trial_edge(own))));
        limited bend = within_bend(vector, own, own->rest_frame, direction);
        bend.changed &= lanes;
        if (any(bend.changed))
            push_turn(vector, own, direction, bend, own->local_excess,
                      own->starts_bone & lanes_if(own > vector->rows));
        chord = extend_chord(vector, own, chord, trial_edge(own));
        parent_turn = pick3(
            own->ends_bone,
            add(parent_turn, cross(own->carried, unit(sub(chord, cross(parent_turn, chord))))),
            parent_turn);
        pushed |= cone.changed | bend.changed;
    }
    if (any(pushed)) respond(vector, vector->row_count, offsetof(row, move));
    return pushed;
}

// How fast a limit takes away the speed that the passes left, per second. With none, what hangs
// beyond a limit is weightless; all at once, a long strand trembles.
#define BRAKING_RATE 100.0f

// Clamps an edge. What the passes fell short of, though not what was broken before, is a move like
// any other, and is given as `braking`.
static vec3 enforce_limits(const pack *vector, const row *own, mat3 rest_frame, vec3 edge,
                           moment now, vec3 *braking) {
    limited cone = within_cone(own, unit(edge), now.left_after);
    limited bend = within_bend(vector, own, rest_frame, cone.direction);
    wmask changed = cone.changed | bend.changed;
    if (!any(changed)) return edge;
    wfloat length = norm(edge);
    vec3 allowed = times(bend.direction, length), change = sub(allowed, edge);
    wfloat amount =
        greater(norm(change) - 1.5f * length * (own->cone_excess + own->local_excess), 0.0f);
    // It may stop the segment, but not fling it the other way.
    vec3 relative = sub(own->move, own[-1].move);
    amount = lesser(amount, greater(-dot(relative, unit(change)), 0.0f));
    amount = amount * lesser(BRAKING_RATE * vector->step_seconds, 0.5f);
    *braking = only3(changed, with_length(change, amount));
    return pick3(changed, allowed, edge);
}

#endif
