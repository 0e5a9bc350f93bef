// Solves contacts by projected Gauss-Seidel on the moves, against the mobility of whole strands.
#ifndef SINEW_KERNEL_CONTACT_H
#define SINEW_KERNEL_CONTACT_H

#include "solver/kernel/dynamics.h"

// One pass moves a bone by at most this share of its length. That also turns it by under 45
// degrees.
#define FOLD_GUARD 0.75f

// The share that a pass gives to all but a bar's deepest contact, so that two faces do not throw it
// to and fro. The last pass gives all in full, or the two would take turns at being the deepest.
#define LESSER_CONTACT 0.6f

// A push along a taut strand meets no give at all. This much is assumed, of what it has sideways.
#define SOFTENING 0.005f

// A contact has settled when it changes by less than this share of its push.
#define SETTLED 0.03f

// An approach slower than this many U a second is no impact, and does not bounce.
#define IMPACT_SPEED 4.0f

static void prepare_contacts(contact_set *set) {
    wfloat deepest = WIDE(FAR);
    for (unsigned i = 0; i < set->count; i++)
        deepest = lesser(deepest, pick(set->slots[i].at.live, set->slots[i].at.gap, FAR));
    for (contact *own = set->slots; own < set->slots + set->count; own++) {
        // Overlap from before the substep is not the passes' to remove: it would become speed.
        own->allowance = greater(own->at.gap, 0.0f);
        own->vigour = pick(equal(own->at.gap, deepest), 1.0f, LESSER_CONTACT);
        own->push = WIDE(0.0f);
        own->grip = ZERO3;
    }
}

INLINE void set_give(contact *own, sym3 give, wfloat softening) {
    own->give = give;
    own->softening = softening;
    own->normal_give = sym_apply(give, own->at.normal);
    own->inverse_give = 1.0f / (dot(own->at.normal, own->normal_give) + softening);
}

static void weigh_contacts(pack *vector, row *own) {
    find_mobility(vector, own);
    mat3 c = own->coupling;
    sym3 both = {c.x.x + c.x.x, c.y.y + c.y.y, c.z.z + c.z.z,
                 c.x.y + c.y.x, c.x.z + c.z.x, c.y.z + c.z.y};
    wfloat softening = SOFTENING * (own->mobility.xx + own->mobility.yy + own->mobility.zz) + TINY;
    for (contact *it = own->contacts.slots; it < own->contacts.slots + own->contacts.count; it++) {
        wfloat far = it->at.along, near = 1.0f - far;
        sym3 give =
            sym_add(sym_times(own[-1].mobility, near * near), sym_times(own->mobility, far * far));
        set_give(it, sym_add(give, sym_times(both, near * far)), softening);
    }
    own->contacts.weighed = true;
}

// The lanes in which the contact is broken, or may be pushing too hard.
INLINE wmask is_engaged(const contact *own, wfloat gap) {
    return own->at.live & (less(gap, 0.0f) | less(0.0f, own->push));
}

// The further impulse that stops a point which moves by `relative`, with Coulomb friction.
INLINE vec3 resolve(const contact *own, vec3 relative, wfloat gap, wfloat vigour, wfloat friction) {
    vec3 normal = own->at.normal;
    wfloat push = greater(-gap * own->inverse_give * vigour, -own->push);
    vec3 slip = across(add_times(relative, own->normal_give, push), normal);
    wfloat slipped = square(slip);
    wfloat effort =
        slipped / (dot(slip, sym_apply(own->give, slip)) + own->softening * slipped + TINY);
    vec3 grip = sub_times(own->grip, slip, effort);
    grip = sub(times(grip, lesser(friction * (own->push + push) / root(square(grip) + TINY), 1.0f)),
               own->grip);
    // Friction may lift or sink the point; the normal has the last word.
    push = greater(push - dot(own->normal_give, grip) * own->inverse_give, -own->push);
    return add_times(grip, normal, push);
}

// A contact that pushes, and is off by only a small share of what it has corrected, is left alone.
INLINE wmask is_settled(const contact *own, vec3 relative, wfloat gap, wfloat friction) {
    wfloat error = gap * gap, most = friction * own->push, allowed = SETTLED * own->push;
    error = error + only(less(square(own->grip), 0.98f * most * most),
                         square(across(relative, own->at.normal)));
    return less(error * own->inverse_give * own->inverse_give, allowed * allowed);
}

INLINE void record(contact *own, vec3 impulse) {
    wfloat push = dot(impulse, own->at.normal);
    own->push = greater(own->push + push, 0.0f);
    own->grip = add(own->grip, sub_times(impulse, own->at.normal, push));
}

typedef enum { PASS_EARLY, PASS_LAST, PASS_REBOUND } pass_kind;

// What the pushes so far in a sweep have added to the moves of a segment's two ends.
typedef struct {
    vec3 near, far;
} drift;

// Gives the lanes in which the push still changed markedly.
INLINE wmask push_contact(pack *vector, row *own, contact *it, drift *added, wmask lanes,
                          pass_kind kind, bool *pushed) {
    vec3 relative =
        sub(lerp(add(own[-1].move, added->near), add(own->move, added->far), it->at.along),
            it->at.surface);
    wfloat gap = it->allowance + dot(it->at.normal, relative);
    lanes &= is_engaged(it, gap);
    if (kind != PASS_REBOUND && own->contacts.weighed && any(lanes))
        lanes &= ~is_settled(it, relative, gap, own->friction);
    if (!any(lanes)) return NO_LANES;
    if (!own->contacts.weighed) weigh_contacts(vector, own);
    vec3 impulse = kind == PASS_REBOUND
                       ? times(it->at.normal, greater(-gap * it->inverse_give, 0.0f))
                       : resolve(it, relative, gap, kind == PASS_LAST ? WIDE(1.0f) : it->vigour,
                                 own->friction);
    impulse = only3(lanes, impulse);
    vec3 far = only3(lanes, times(impulse, it->at.along)), near = sub(impulse, far);
    drift moved = {add(sym_apply(own[-1].mobility, near), apply_transposed(own->coupling, far)),
                   add(apply(own->coupling, near), sym_apply(own->mobility, far))};
    wfloat furthest = greater(square(moved.far), square(sub(moved.far, moved.near))),
           most = FOLD_GUARD * own->length;
    wmask folds = lanes & less(most * most, furthest);
    if (any(folds) && !(vector->around.disabled & WITHOUT_FOLD_GUARD)) {
        wfloat share = pick(folds, most / root(furthest), 1.0f);
        moved = (drift){times(moved.near, share), times(moved.far, share)};
        impulse = times(impulse, share);
        near = times(near, share);
        far = times(far, share);
    }
    record(it, impulse);
    *added = (drift){add(added->near, moved.near), add(added->far, moved.far)};
    own[-1].impulse = add(own[-1].impulse, near);
    own->impulse = add(own->impulse, far);
    *pushed = true;
    return lanes & less(SETTLED * SETTLED * it->push * it->push, square(impulse));
}

// Gives the lanes that need another pass.
static wmask push_contacts(pack *vector, wmask lanes, pass_kind kind) {
    drift added = {ZERO3, ZERO3};
    wmask unsettled = NO_LANES;
    bool pushed = false;
    for (row *own = vector->rows + vector->first_contact; own < vector->rows + vector->end_contact;
         own++) {
        if (pushed) added = (drift){added.far, apply(own->transfer, added.far)};
        for (contact *it = own->contacts.slots; it < own->contacts.slots + own->contacts.count;
             it++)
            unsettled |= push_contact(vector, own, it, &added, lanes, kind, &pushed);
    }
    if (pushed) respond(vector, vector->end_contact, offsetof(row, move));
    return unsettled;
}

// Runs after the positions are final, so it changes only the speed that the next substep starts
// with.
static void rebound(pack *vector) {
    wmask struck = NO_LANES;
    for (row *own = vector->rows + vector->first_contact; own < vector->rows + vector->end_contact;
         own++) {
        if (!own->contacts.weighed) continue;
        wfloat least = IMPACT_SPEED * vector->unit * own->size * vector->step_seconds;
        for (contact *it = own->contacts.slots; it < own->contacts.slots + own->contacts.count;
             it++) {
            wfloat approach = dot(
                it->at.normal, sub(it->at.surface, lerp(own[-1].coast, own->coast, it->at.along)));
            // A joint that smoothing holds up has a speed with which it never arrives.
            if (vector->nudged)
                approach = approach - greater(dot(it->at.normal,
                                                  lerp(own[-1].nudge, own->nudge, it->at.along)),
                                              0.0f);
            wmask impact = it->at.live & less(0.0f, it->push) & less(least, approach) &
                           less(0.0f, own->bounce);
            it->allowance = pick(impact, -own->bounce * approach, it->allowance);
            struck |= impact;
        }
    }
    if (any(struck)) push_contacts(vector, struck, PASS_REBOUND);
}

#endif
