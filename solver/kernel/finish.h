// Ends a substep, from the anchor outwards: limits, then contact, then length have the last word.
// What is corrected here adds no speed.
#ifndef SINEW_KERNEL_FINISH_H
#define SINEW_KERNEL_FINISH_H

#include "solver/kernel/contact.h"
#include "solver/kernel/limits.h"
#include "solver/kernel/search.h"

// A kink loses 15% in 1/60 s.
#define SMOOTHING_RATE 9.75f

// A deep overlap is left at this many lengths a second. All at once, each segment would take its
// own way out, and crumple the strand.
#define RECOVERY_SPEED 20.0f

// The chord of 45 degrees, on a unit circle.
#define LONGEST_TURN 0.765f

static void open_nudges(pack *vector) {
    if (vector->nudged) return;
    vector->nudged = true;
    vector->rows[-1].nudge = ZERO3;
    FOR_ROWS(own, vector) own->nudge = ZERO3;
}

// From 0 at the edge of the slack to 1 in touch. A plain yes or no would flicker.
INLINE wfloat closeness(const row *own) {
    wfloat gap = own->slack;
    for (const contact *it = own->contacts.slots; it < own->contacts.slots + own->contacts.count;
         it++)
        gap = lesser(gap, pick(it->at.live, it->allowance, FAR));
    return 1.0f - gap / own->slack;
}

INLINE vec3 departure(const row *own, moment now) {
    return times(sub(own->edge, rewind3(own->target, own->target_before, now.left)),
                 own->inverse_length);
}

// Relaxes each free inner segment of a touching strand towards its neighbours.
static void smooth_kinks(pack *vector, moment now) {
    wfloat touching = WIDE(0.0f);
    for (row *own = vector->rows + vector->first_contact; own < vector->rows + vector->end_contact;
         own++)
        if (own->contacts.count) touching = greater(touching, only(own->live, closeness(own)));
    wfloat amount = SMOOTHING_RATE * vector->step_seconds;
    amount = only(vector->smooths, touching * amount / (1.0f + 0.5f * amount));
    if (vector->row_count < 3 || !any(less(0.0f, amount))) return;
    open_nudges(vector);
    vec3 before = departure(vector->rows, now), here = departure(vector->rows + 1, now),
         shift = ZERO3;
    for (row *own = vector->rows + 1; own < vector->rows + vector->row_count; own++) {
        if (own + 1 < vector->rows + vector->row_count) {
            vec3 after = departure(own + 1, now);
            wfloat freedom = own->contacts.count ? 1.0f - closeness(own) : WIDE(1.0f);
            shift = add(shift, only3(own[1].live, times(sub(times(add(before, after), 0.5f), here),
                                                        amount * freedom * own->length)));
            before = here;
            here = after;
        }
        own->nudge = add(own->nudge, shift);
    }
}

// A segment on its way to its final edge.
typedef struct {
    vec3 edge;
    vec3 near_move; // of its near end, which is final
    wfloat length;
    wfloat recovery; // the most of an older overlap that this substep removes
    wmask cut_short;
} landing;

// Swings the segment about its near end until the touch's point is out.
INLINE void swing_out(const row *own, const touch *at, landing *land, wmask lanes,
                      unsigned disabled) {
    vec3 moved =
        sub(add_times(land->near_move, sub(land->edge, own->edge), at->along), at->surface);
    wfloat depth = -(greater(at->gap, -land->recovery) + dot(at->normal, moved));
    lanes &= at->live & less(1e-6f * land->length, depth);
    if (!any(lanes)) return;
    // Near the near end there is no lever to speak of; the segment before must do the work.
    wfloat rise = depth * at->along / greater(at->along * at->along, 0.0625f),
           length = land->length;
    wfloat height = lesser(dot(at->normal, land->edge) + rise, length);
    vec3 aside = across(land->edge, at->normal);
    wmask upright = lanes & less(square(aside), 1e-12f * length * length);
    if (any(upright)) aside = pick3(upright, perpendicular(land->edge), aside);
    vec3 edge =
        add_times(with_length(aside, root(greater(length * length - height * height, 0.0f))),
                  at->normal, height);
    // Standing on its end, a segment would jump far aside for the least overlap.
    wfloat most = lesser(4.0f * rise, LONGEST_TURN * length),
           turned = square(sub(edge, land->edge));
    wmask too_far = lanes & less(most * most, turned) & lanes_if(!(disabled & WITHOUT_FOLD_GUARD));
    if (any(too_far)) {
        wfloat cosine_of = 1.0f - 0.5f * most * most / (length * length);
        vec3 towards = across(edge, times(land->edge, 1.0f / length));
        vec3 part = add_times(with_length(towards, most * root(0.5f + 0.5f * cosine_of)),
                              land->edge, cosine_of);
        edge = pick3(too_far, with_length(part, length), edge);
        land->cut_short |= too_far & less(0.2f * own->slack, depth);
    }
    land->edge = pick3(lanes, edge, land->edge);
}

static void swing_out_of(const row *own, const contact_set *set, landing *land, wmask lanes,
                         unsigned disabled) {
    for (const contact *it = set->slots; it < set->slots + set->count; it++)
        swing_out(own, &it->at, land, lanes, disabled);
}

// A segment that ended far from where its contacts were sought, or whose push was cut short, is
// tested once more: the first along its true path, the second where it now is.
static void recheck(const pack *vector, row *own, vec3 start, landing *land, wmask strayed) {
    const scene *around = &vector->around;
    bar path = bar_of_row(vector, own, start, land->near_move,
                          add(land->near_move, sub(land->edge, own->edge)));
    path.live &= strayed | land->cut_short;
    path.at_end = land->cut_short & ~strayed;
    wfloat stride = root(greater(square(sub(path.move_start, around->drift)),
                                 square(sub(path.move_end, around->drift))));

    contact_set found;
    found.count = 0;
    find_contacts(around, &path, &own->near, stride, &found);
    swing_out_of(own, &found, land, path.live, around->disabled);
}

INLINE vec3 keep_out(const pack *vector, row *own, vec3 start, vec3 near_move, vec3 edge,
                     wfloat length) {
    landing land = {edge, near_move, length,
                    own->slack + RECOVERY_SPEED * length * vector->step_seconds, NO_LANES};
    unsigned disabled = vector->around.disabled;
    if (own->contacts.count) swing_out_of(own, &own->contacts, &land, own->live, disabled);
    wmask strayed = own->live & strays(own, add(near_move, sub(land.edge, own->edge)));
    if (any(strayed | land.cut_short) && !(disabled & WITHOUT_RECHECK))
        recheck(vector, own, start, &land, strayed);
    return land.edge;
}

static void finish(pack *vector, moment now) {
    row *anchor = &vector->rows[-1];
    const scene *around = &vector->around;
    bool framed = vector->needs & NEEDS_FRAMES;
    vec3 start = anchor->end, near_move = anchor->move, nudged = ZERO3, braking = ZERO3,
         chord = ZERO3;
    wfloat near_stride = square(sub(near_move, around->drift));
    mat3 parent = IDENTITY, rest_frame = IDENTITY;
    if (framed) parent = rewind_matrix(vector->parent_now, vector->parent_before, now.left_after);
    anchor->end = add(sub_times(vector->anchor, vector->travel, now.left_after * around->substeps),
                      vector->head.offset);
    FOR_ROWS(own, vector) {
        if (vector->needs & NEEDS_LIMITS) {
            // The rest of the strand answers a braked joint as it would a moving anchor.
            braking = apply(own->transfer, braking);
            own->move = add(own->move, braking);
        }
        vec3 edge = add(own->edge, sub(own->move, own[-1].move));
        if (vector->nudged) {
            edge = add(edge, sub(own->nudge, nudged));
            nudged = own->nudge;
        }
        wfloat length = length_at(own, now), reached = root(square(edge) + TINY);
        if (vector->needs & NEEDS_STRETCH)
            length = clamp(reached, length - length * own->stretch, length + length * own->stretch);
        edge = times(edge, length / reached);
        if (framed) rest_frame = rest_frame_at(own, parent, now.left_after);
        if (vector->needs & NEEDS_LIMITS) {
            vec3 braked = ZERO3;
            edge = enforce_limits(vector, own, rest_frame, edge, now, &braked);
            own->move = add(own->move, braked);
            braking = add(braking, braked);
        }
        if (around->count) {
            edge = keep_out(vector, own, start, near_move, edge, length);
            vec3 far_move = add(near_move, sub(edge, own->edge));
            if (around->horizon > 1) age_contacts(own, near_move, far_move);
            near_move = far_move;
            wfloat far_stride = square(sub(near_move, around->drift));
            own->near.travel = own->near.travel + root(greater(near_stride, far_stride));
            near_stride = far_stride;
        }
        start = own->end;
        own->edge = edge;
        own->end = add(own[-1].end, edge);
        if (!framed) continue;
        chord = extend_chord(vector, own, chord, edge);
        own->turn =
            pick4(vector->framed, aim(own, rest_frame, chord, untwist_share(vector->step_seconds)),
                  own->turn);
        parent = next_frame(vector, own, parent, rest_frame);
    }
}

#endif
