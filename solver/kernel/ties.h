// Ties between strands. Each is a bar too, for its bridges or as the rung of a cloth surface.
#ifndef SINEW_KERNEL_TIES_H
#define SINEW_KERNEL_TIES_H

#include "solver/base/minmax.h"
#include "solver/kernel/table.h"

// A tie looks for contact this share of its length further than its ends do: nothing re-checks it.
#define TIE_SLACK 0.01f

// Cloth is held from many sides, so it is left to the forces for longer: its slop is greater by
// twice what gravity moves it in a substep, up to this many U, and less with more than these
// passes.
#define MOST_TIE_SLOP 0.02f
#define USUAL_PASSES 3

static float tie_slop(const workspace *work, const bar *end) {
    float seconds = end->seats[0]->island->seconds;
    float slop = MIN(end->slop / end->unit + 2 * USUAL_GRAVITY * seconds * seconds, MOST_TIE_SLOP);
    return slop * end->unit * USUAL_PASSES / (float)MAX(work->passes, USUAL_PASSES);
}

static void open_tie(workspace *work, uint32_t index) {
    sinew_state *state = work->seats->state;
    const sinew_rig *rig = state->rig;
    const tie *def = &rig->ties[index];
    seat *a = work->seat_of[def->a.strand], *b = work->seat_of[def->b.strand];
    if (!a || !b) return;
    const bar *near = bar_of(work, a, def->a.row), *far = bar_of(work, b, def->b.row);
    size_t number = (size_t)rig->segment_count + index;
    float size = 0.5f * (near->unit / a->def->unit + far->unit / b->def->unit);
    bar *made = &work->bars[work->segment_count + work->tie_count++];
    *made = *near;
    made->radius = (def->is_rung ? near->end_radius : near->radius) * def->clearance;
    made->far_radius = made->end_radius =
        (def->is_rung ? far->end_radius : far->radius) * def->clearance;
    made->bound = made->radius > made->far_radius ? made->radius : made->far_radius;
    made->length = def->length * size;
    made->slack = 0.5f * (near->slack + far->slack) + TIE_SLACK * made->length;
    made->slop = tie_slop(work, near);
    made->probes = def->bridges;
    made->volume = def->is_rung ? SINEW_VOLUME_CAPSULE : SINEW_VOLUME_SPHERE;
    made->along_near = def->a.along;
    made->along_far = def->b.along;
    made->between_joints = def->a.along < 1 || def->b.along < 1;
    made->far_friction = far->friction;
    made->compliance = def->collides ? def->feedback_compliance * a->island->per_square : 0;
    made->joints[0] = joint_at(a, def->is_rung ? def->top_a : def->a.row);
    made->joints[1] = near->joints[3];
    made->joints[2] = joint_at(b, def->is_rung ? def->top_b : def->b.row);
    made->joints[3] = far->joints[3];
    made->seats[1] = b;
    made->tie = def;
    made->touch = NULL;
    made->cache = state->impulses + number * rig->slots;
    made->cached = state->impulse_counts + number;
    a->tied = b->tied = true;
}

static void open_ties(workspace *work) {
    for (uint32_t i = 0; work->block && i < work->block->tie_count; i++)
        open_tie(work, work->block->first_tie + i);
}

// A strand that is abandoned starts afresh, and so do its ties.
static void close_ties(const workspace *work) {
    const bar *first = work->bars + work->segment_count;
    for (const bar *own = first; own < first + work->tie_count; own++) {
        const strand_state *strands = own->seats[0]->state->strands;
        if (strands[own->tie->a.strand].abandoned || strands[own->tie->b.strand].abandoned)
            *own->cached = 0;
    }
}

// `outwards` is 1 where the tie resists squeezing, and -1 where it resists stretching.
static inline void add_length(workspace *work, bar *own, feature part, float outwards,
                              float compliance, float4 along, float present, float ahead) {
    float gap = outwards * (present - own->length), predicted = outwards * (ahead - own->length);
    if (compliance >= FAR || (gap >= own->slack && predicted >= own->slack)) return;
    constraint *it = add_constraint(work, own, CONSTRAINT_TIE, key_of(0, part), along * outwards,
                                    gap, find_cached(own, key_of(0, part)));
    it->compliance = compliance * it->island->per_square;
    join_ends(it, own, -1, 1);
    predict_gap(work, it, predicted);
}

static void add_ties(workspace *work) {
    bar *first = work->bars + work->segment_count;
    for (bar *own = first; own < first + work->tie_count; own++) {
        float4 span = far_end(own, work->positions) - near_end(own, work->positions);
        float4 coasted = span + (far_end(own, work->moves) - near_end(own, work->moves));
        float present = norm_float4(span), ahead = sqrtf(square_float4(coasted) + TINY);
        float4 along = coasted * (1 / ahead);
        add_length(work, own, FEATURE_STRETCH, -1, own->tie->stretch_compliance, along, present,
                   ahead);
        add_length(work, own, FEATURE_SQUEEZE, 1, own->tie->squeeze_compliance, along, present,
                   ahead);
    }
}

#endif
