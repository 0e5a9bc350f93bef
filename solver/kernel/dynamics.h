// Free motion, and a strand's response to impulses.
//
// Springs, damping and lengths couple each joint to the next only, so one substep's equations are
// block tridiagonal, and are solved directly, as in Featherstone's articulated-body algorithm: a
// sweep from the tip sums up what each segment carries, and a sweep from the anchor finds the
// moves. The factors are kept, so that any later impulse moves the strand as a whole, with its
// lengths and springs.
#ifndef SINEW_KERNEL_DYNAMICS_H
#define SINEW_KERNEL_DYNAMICS_H

#include "solver/kernel/scratch.h"

// See undamping.
#define UNDAMPED_SHARE 0.95f
#define RESOLVED_TENSION 0.25f

INLINE wfloat length_at(const row *own, moment now) {
    return own->length + (own->length_before - own->length) * now.left_after;
}

// Where the animation has the anchor, with that share of the frame left.
INLINE vec3 anchor_at(const pack *vector, float left) {
    return rewind_arc(vector->strands.anchor, vector->chord, vector->bulge, WIDE(left));
}

// A floating head is a spring of its own that drives the strand, and feels no gravity.
static vec3 move_head(pack *vector, vec3 travel) {
    wfloat spring = vector->head.spring, half = 0.5f * vector->head.damping;
    wfloat base = 1.0f + 0.25f * spring;
    vec3 stray =
        sub_times(times(sub(vector->head.coast, travel), base - half), vector->head.offset, spring);
    vec3 offset = add_times(vector->head.offset, stray, 1.0f / (base + half));
    offset = only3(vector->head.floats,
                   times(offset, lesser(vector->head.reach / (norm(offset) + TINY), 1.0f)));
    vector->head.coast = add(travel, sub(offset, vector->head.offset));
    vector->head.offset = offset;
    return vector->head.coast;
}

INLINE void move_anchor(pack *vector, moment now, float per_substep) {
    vec3 travel = add_times(times(vector->chord, per_substep), vector->bulge,
                            ARC_HEIGHT(now.left_after) - ARC_HEIGHT(now.left));
    if (vector->strands.needs & NEEDS_HEAD) travel = move_head(vector, travel);
    vector->rows[-1].coast = vector->rows[-1].move = travel;
}

// A stretchy segment is a spring within its range, and rigid at either end of it. It stays at an
// end for as long as its tension would take the spring further.
static wfloat stretched_length(const row *own, vec3 relative, wfloat length, wfloat *compliance) {
    wfloat most = length + length * own->stretch, least = length - length * own->stretch,
           present = norm(own->edge);
    wfloat heading = present + dot(own->edge, relative) / (present + TINY),
           wanted = length + own->axial_compliance * own->tension;
    wmask long_end =
        less(1.0001f * most, heading) | (less(most, wanted) & less(0.999f * most, present));
    wmask short_end =
        less(heading, 0.9999f * least) | (less(wanted, least) & less(present, 1.001f * least));
    *compliance = only(~(long_end | short_end), own->axial_compliance);
    return pick(long_end, most, pick(short_end, least, length));
}

INLINE sym3 sym_inverse(sym3 m) {
    sym3 minors = {m.yy * m.zz - m.yz * m.yz, m.xx * m.zz - m.xz * m.xz, m.xx * m.yy - m.xy * m.xy,
                   m.xz * m.yz - m.xy * m.zz, m.xy * m.yz - m.xz * m.yy, m.xy * m.xz - m.xx * m.yz};
    return sym_times(minors, 1.0f / (m.xx * minors.xx + m.xy * minors.xy + m.xz * minors.xz));
}

INLINE sym3 only_sym(wmask mask, sym3 m) {
    return (sym3){only(mask, m.xx), only(mask, m.yy), only(mask, m.zz),
                  only(mask, m.xy), only(mask, m.xz), only(mask, m.yz)};
}

// `later` substeps of the frame follow this one.
static vec3 pin_force(const row *own, float later) {
    vec3 offset = sub(sub_times(own->pin.target, own->pin.move, later), add(own->end, own->coast));
    offset = times(offset, lesser(own->pin.reach / (norm(offset) + TINY), 1.0f));
    return add_times(times(offset, own->pin.spring), sub(own->pin.move, own->coast),
                     own->pin.damping);
}

// Tension acts along where a segment is heading, which damps its turning by an amount that depends
// on the substep. This much of that is taken back: nearly all where the substep resolves the swing,
// and little where it does not, so that the fastest modes still die out.
INLINE wfloat undamping(wfloat taut, wfloat inertia) {
    wfloat resolved = RESOLVED_TENSION * inertia * inertia;
    return UNDAMPED_SHARE * taut * resolved / (resolved + taut * taut);
}

// What the segments beyond a joint add to it.
typedef struct {
    sym3 inertia;
    vec3 force;
} articulated;

// `outer` is the force on the far end from outside the strand.
INLINE articulated eliminate(const pack *vector, row *own, articulated beyond, vec3 outer,
                             moment now) {
    const row_forces *forces = &own->forces;
    row_factors *factors = &own->factors;
    vec3 relative = sub(own->coast, own[-1].coast), ahead = add(own->edge, relative);
    wfloat reached = norm(ahead), length = length_at(own, now), compliance = WIDE(0.0f);
    wfloat per_reached = 1.0f / reached;
    vec3 along = times(ahead, per_reached);
    wmask lost = ~less(1e-4f * length, reached);
    if (any(lost)) along = pick3(lost, UNIT_Y, along);
    // Tension stiffens a segment sideways. Left out, a heavy strand would rattle.
    wfloat taut = greater(own->tension, 0.0f) / length, stiffness = forces->impedance + taut;
    if (vector->strands.needs & NEEDS_STRETCH)
        length = stretched_length(own, relative, length, &compliance);
    wfloat shortfall = length - reached;

    vec3 pull = sub_times(rewind3(forces->pull, forces->pull_before, WIDE(now.left)), own->edge,
                          forces->spring);
    pull = sub_times(pull, relative, forces->turn_damping - undamping(taut, forces->inertia));
    vec3 force = add(add(outer, pull), beyond.force);

    sym3 give = sym_inverse(sym_add_diagonal(beyond.inertia, forces->inertia + stiffness));
    vec3 axial_give = sym_apply(give, along), passed = sub_times(along, axial_give, stiffness);
    wfloat axial_mass = 1.0f / (dot(along, axial_give) + compliance);
    vec3 axial_share = times(axial_give, axial_mass);
    sym3 yield = sym_add(give, sym_outer(negate(axial_share), axial_give));
    *factors = (row_factors){yield, along, axial_share, force, stiffness, axial_mass, shortfall};

    sym3 inertia = sym_add(sym_add_diagonal(sym_times(give, -stiffness * stiffness), stiffness),
                           sym_outer(times(passed, axial_mass), passed));
    vec3 free = add_times(sym_apply(yield, force), axial_share, shortfall);
    wfloat tension = dot(axial_share, force) - axial_mass * shortfall;
    vec3 handed = sub(add_times(times(free, stiffness), along, tension), pull);
    return (articulated){only_sym(own->live, inertia), only3(own->live, handed)};
}

// From the correction of a segment's near end to that of its far end, and its tension.
INLINE quad substitute(const row_factors *factors, vec3 correction, wfloat shortfall) {
    vec3 force = add_times(factors->force, correction, factors->stiffness);
    wfloat stretch = dot(factors->along, correction) + shortfall;
    return (quad){add_times(sym_apply(factors->yield, force), factors->axial_share, stretch),
                  dot(factors->axial_share, force) - factors->axial_mass * stretch};
}

// `loads` are the pack's records of impulses from the last substep, or NULL.
static void move_freely(pack *vector, const float4 *loads, moment now, float later) {
    articulated beyond = {sym_diagonal(WIDE(0.0f)), ZERO3};
    vec3 anchor_move = vector->rows[-1].move;
    for (uint32_t i = vector->strands.row_count; i-- > 0;) {
        row *own = &vector->rows[i];
        vec3 outer = sub_times(add_times(own->forces.weight, anchor_move, own->forces.damping),
                               own->coast, own->forces.resistance);
        if (vector->pinned) outer = add(outer, pin_force(own, later));
        quad load = {ZERO3, WIDE(0.0f)};
        if (loads) load = load_records(loads + (size_t)(i + 1) * WIDTH);
        own->mobility.load = load.w;
        beyond = eliminate(vector, own, beyond, add(outer, load.v), now);
    }
    quad correction = {ZERO3, WIDE(0.0f)};
    FOR_ROWS (own, vector) {
        correction = substitute(&own->factors, correction.v, own->factors.shortfall);
        own->tension = correction.w;
        own->move = add(own->coast, correction.v);
    }
}

// A pass has changed the pack's records of moves, as if each joint were a lone mass. This takes the
// impulses that it applied, and puts the strands' true response in their place.
INLINE void respond(pack *vector, float4 *moves, bool nudges) {
    vec3 beyond = ZERO3;
    for (uint32_t i = vector->strands.row_count; i-- > 0;) {
        row *own = &vector->rows[i];
        row_factors *factors = &own->factors;
        vec3 change =
            sub(load_records(moves + (size_t)(i + 1) * WIDTH).v, nudges ? own->nudge : own->move);
        vec3 force = factors->force = add_times(beyond, change, own->mobility.inverse);
        beyond =
            only3(own->live, add_times(times(sym_apply(factors->yield, force), factors->stiffness),
                                       factors->along, dot(factors->axial_share, force)));
    }
    quad correction = {ZERO3, WIDE(0.0f)};
    FOR_ROWS (own, vector) {
        vec3 *sum = nudges ? &own->nudge : &own->move;
        correction = substitute(&own->factors, correction.v, WIDE(0.0f));
        if (!nudges) own->tension = own->tension + correction.w;
        *sum = add(*sum, correction.v);
        store_records(moves += WIDTH, (quad){*sum, WIDE(0.0f)});
    }
}

#endif
