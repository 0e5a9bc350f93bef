// Free motion, and the response to pushes.
//
// Springs, damping and lengths couple each joint to the next only, so one substep's equations are
// block tridiagonal, and are solved directly, as in Featherstone's articulated-body algorithm: a
// sweep from the tip sums up what each segment carries, and a sweep from the anchor finds the
// moves. The factors are kept, so that any later push moves the strand as a whole, with its
// lengths and springs. A joint's correction is
//
//     transfer x (the correction of the joint before) + yield x (the force on it and beyond).
#ifndef SINEW_KERNEL_DYNAMICS_H
#define SINEW_KERNEL_DYNAMICS_H

#include "solver/kernel/scratch.h"

// The shares of the frame that are left when a substep starts, and when it ends.
typedef struct {
    wfloat left, left_after;
} moment;

INLINE wfloat length_at(const row *own, moment now) {
    return own->length + (own->length_before - own->length) * now.left_after;
}

// A floating head is a spring of its own that drives the strand, and feels no gravity.
static void move_anchor(pack *vector) {
    row *anchor = &vector->rows[-1];
    anchor->move = vector->travel;
    if (vector->needs & NEEDS_HEAD) {
        wfloat spring = vector->head.spring, half = 0.5f * vector->head.damping,
               base = 1.0f + 0.25f * spring;
        vec3 stray = sub_times(times(sub(vector->head.coast, vector->travel), base - half),
                               vector->head.offset, spring);
        vec3 offset = add_times(vector->head.offset, stray, 1.0f / (base + half));
        offset = only3(vector->head.floats,
                       times(offset, lesser(vector->head.reach / (norm(offset) + TINY), 1.0f)));
        anchor->move = vector->head.coast = add(vector->travel, sub(offset, vector->head.offset));
        vector->head.offset = offset;
    }
    anchor->coast = anchor->move;
}

// A stretchy segment is a spring within its range, and rigid at either end of it. It stays at an
// end for as long as its tension would take the spring further.
static wfloat stretched_length(const row *own, vec3 relative, wfloat length, wfloat *compliance) {
    wfloat most = length + length * own->stretch, least = length - length * own->stretch,
           present = norm(own->edge);
    wfloat heading = present + dot(own->edge, relative) / (present + TINY),
           wanted = length + own->compliance * own->tension;
    wmask long_end =
        less(1.0001f * most, heading) | (less(most, wanted) & less(0.999f * most, present));
    wmask short_end =
        less(heading, 0.9999f * least) | (less(wanted, least) & less(present, 1.001f * least));
    *compliance = only(~(long_end | short_end), own->compliance);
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

// What the segments beyond a joint add to it.
typedef struct {
    sym3 inertia;
    vec3 force;
} burden;

INLINE burden eliminate(const pack *vector, row *own, burden beyond, moment now) {
    vec3 relative = sub(own->coast, own[-1].coast), ahead = add(own->edge, relative);
    wfloat reached = norm(ahead), length = length_at(own, now), compliance = WIDE(0.0f);
    vec3 along = pick3(less(1e-4f * length, reached), times(ahead, 1.0f / reached), UNIT_Y);
    // Tension stiffens a segment sideways. Left out, a heavy strand would rattle.
    wfloat stiffness = own->impedance + greater(own->tension, 0.0f) / length;
    if (vector->needs & NEEDS_STRETCH)
        length = stretched_length(own, relative, length, &compliance);
    wfloat shortfall = length - reached;

    vec3 pull = sub_times(rewind3(own->pull, own->pull_before, now.left), own->edge, own->spring);
    pull = sub_times(pull, relative, own->turn_damping);
    vec3 outer = sub_times(add_times(own->weight, vector->rows[-1].move, own->damping), own->coast,
                           own->resistance);
    vec3 force = add(add(outer, pull), beyond.force);

    sym3 give = sym_inverse(sym_add_diagonal(beyond.inertia, own->inertia + stiffness));
    vec3 axial_give = sym_apply(give, along), passed = sub_times(along, axial_give, stiffness);
    wfloat axial_mass = 1.0f / (dot(along, axial_give) + compliance);
    vec3 axial_share = times(axial_give, axial_mass);
    own->lever = times(passed, axial_mass);
    own->yield = sym_add(give, sym_outer(negate(axial_share), axial_give));
    sym3 sideways = sym_times(give, stiffness);
    mat3 columns = sym_matrix(sideways);
    own->transfer = (mat3){add_times(columns.x, axial_share, passed.x),
                           add_times(columns.y, axial_share, passed.y),
                           add_times(columns.z, axial_share, passed.z)};
    own->free_tension = dot(axial_share, force) - axial_mass * shortfall;
    own->free = sym_apply(give, sub_times(force, along, own->free_tension));

    sym3 inertia = sym_add(sym_add_diagonal(sym_times(sideways, -stiffness), stiffness),
                           sym_outer(own->lever, passed));
    vec3 handed = sub(add_times(times(own->free, stiffness), along, own->free_tension), pull);
    return (burden){only_sym(own->live, inertia), only3(own->live, handed)};
}

static void move_freely(pack *vector, moment now) {
    move_anchor(vector);
    burden beyond = {sym_diagonal(WIDE(0.0f)), ZERO3};
    for (row *own = vector->rows + vector->row_count; own-- > vector->rows;)
        beyond = eliminate(vector, own, beyond, now);
    vec3 correction = ZERO3;
    FOR_ROWS(own, vector) {
        own->tension = own->free_tension - dot(own->lever, correction);
        correction = add(own->free, apply(own->transfer, correction));
        own->move = add(own->coast, correction);
    }
}

// Takes the impulses of the rows before `end`, and adds the strand's response to the field of each
// row that lies `offset` bytes into it.
static void respond(pack *vector, uint32_t end, size_t offset) {
    vec3 beyond = ZERO3;
    for (row *own = vector->rows + end; own-- > vector->rows;) {
        vec3 force = only3(own->live, add(own->impulse, beyond));
        beyond = only3(own->live, apply_transposed(own->transfer, force));
        own->free = sym_apply(own->yield, force);
        own->impulse = ZERO3;
    }
    vec3 correction = ZERO3;
    FOR_ROWS(own, vector) {
        correction = apply(own->transfer, correction);
        if (own < vector->rows + end) correction = add(correction, own->free);
        vec3 *field = (vec3 *)((char *)own + offset);
        *field = add(*field, correction);
    }
}

// Finds how the joints up to `last` yield to pushes, where that is not known yet.
static void find_mobility(pack *vector, const row *last) {
    for (row *own = vector->rows + vector->mobile_rows; own <= last; own++, vector->mobile_rows++) {
        mat3 t = own->transfer, c = own->coupling = product(t, sym_matrix(own[-1].mobility));
        sym3 passed = {c.x.x * t.x.x + c.y.x * t.y.x + c.z.x * t.z.x,
                       c.x.y * t.x.y + c.y.y * t.y.y + c.z.y * t.z.y,
                       c.x.z * t.x.z + c.y.z * t.y.z + c.z.z * t.z.z,
                       c.x.x * t.x.y + c.y.x * t.y.y + c.z.x * t.z.y,
                       c.x.x * t.x.z + c.y.x * t.y.z + c.z.x * t.z.z,
                       c.x.y * t.x.z + c.y.y * t.y.z + c.z.y * t.z.z};
        own->mobility = sym_add(own->yield, passed);
    }
}

#endif
