// Finds a bar's contacts for one substep.
#ifndef SINEW_KERNEL_SEARCH_H
#define SINEW_KERNEL_SEARCH_H

#include "scene.h"
#include "triangles.h"

// A surface within this share of a bar's radius counts as a contact, so that the passes cannot
// push the bar into it unawares.
#define SLACK 0.25f

// Keeps a bound clear of the rounding in the exact tests.
#define CULLING_MARGIN 1.05f

INLINE void offer_probe(const scene *around, const obstacle *it, const bar *own, probe_request ask,
                        contact_set *set) {
    if (!any(ask.lanes)) return;
    touch made = probe(own, &it->moving, ask);
    made.source = it->source;
    if (any(made.live)) offer(set, &made, around->disabled);
}

static void meet_with_spheres(const scene *around, const obstacle *it, const bar *own,
                              probe_request ask, wfloat from, contact_set *set) {
    unsigned most = (unsigned)most_of(own->probes, ask.lanes & own->spheres);
    for (unsigned number = 1; number <= most; number++)
        offer_probe(around, it, own, sphere_request(own, ask, number, from), set);
}

// `closing` bounds how much nearer the two can come in this substep. Gives a bound on their gap.
INLINE wfloat meet_convex(const scene *around, const obstacle *it, const bar *own, wmask lanes,
                          wfloat closing, contact_set *set) {
    const shape *start = &it->moving.start;
    vec3 axis = sub(bound_end(it), start->a), offset = sub(own->start, start->a);
    closest_shares shares = closest_between(offset, own->edge, axis);
    wfloat gap = norm(sub_times(add_times(offset, own->edge, shares.first), axis, shares.second)) -
                 it->extent - own->bound;
    wfloat reach = closing + CULLING_MARGIN * own->slack;
    lanes &= less(gap, reach) | it->unbounded;
    if (!any(lanes)) return gap;

    probe_request ask = {lanes, WIDE(1.0f), own->end_radius, WIDE(FAR),
                         .sweeps = !(around->disabled & WITHOUT_SWEEP)};
    if (!own->is_tie) offer_probe(around, it, own, ask, set);
    // Against a plane, or within a hollow, the ends of a round bar are its deepest points.
    wmask flat_ended = own->cylinder | own->box;
    if (start->kinds >= KIND_BIT(KIND_HOLLOW))
        ask.lanes &= ~is_kind(it, KIND_HOLLOW) & (~is_kind(it, KIND_PLANE) | flat_ended);
    wfloat from = greater(it->from - own->row, 0.0f);
    if (any(ask.lanes & own->spheres)) meet_with_spheres(around, it, own, ask, from, set);

    wfloat along = greater(shares.first, from);
    wmask may_count = (less(0.0f, along) & less(along, 1.0f)) | less(0.5f * own->radius, closing) |
                      own->at_end | flat_ended | ~is_kind(it, KIND_ROUND) | it->unbounded |
                      lanes_if(!ask.sweeps);
    wmask middles =
        ask.lanes & ~own->spheres & may_count & lanes_if(!(around->disabled & WITHOUT_MIDDLES));
    offer_probe(around, it, own,
                (probe_request){middles, from, own->radius, ask.reach, .middle = true,
                                .sweeps = ask.sweeps},
                set);
    return gap;
}

// `stride` bounds the bar's move in this substep, against the drift.
INLINE bool may_touch(const watch *near, wfloat stride, wfloat slack, wmask lanes) {
    return any(lanes & less(near->nearest, near->travel + stride + CULLING_MARGIN * slack));
}

static void find_contacts(const scene *around, const bar *own, watch *near, wfloat stride,
                          contact_set *set) {
    wfloat reach = near->travel + stride + CULLING_MARGIN * own->slack, nearest_of_all = WIDE(FAR);
    for (uint32_t i = 0; i < around->count; i++) {
        const obstacle *it = &around->obstacles[i];
        wfloat speed = only(it->convex, it->speed), covered = speed * around->substep;
        wmask lanes = own->live & less(near->clear[i], reach + covered + speed);
        if (any(lanes & it->convex)) {
            wfloat gap = meet_convex(around, it, own, lanes & it->convex, stride + speed, set);
            near->clear[i] =
                pick(lanes & ~it->unbounded, gap + near->travel + covered, near->clear[i]);
        }
        if (any(lanes & it->meshed)) meet_mesh(around, it, own, lanes & it->meshed, near, set);
        nearest_of_all = lesser(nearest_of_all, near->clear[i] - speed * around->substeps);
    }
    near->nearest = nearest_of_all;
}

INLINE bar bar_of_row(const pack *vector, const row *own, vec3 start, vec3 move_start,
                      vec3 move_end) {
    return (bar){.start = start,
                 .edge = own->edge,
                 .move_start = move_start,
                 .move_end = move_end,
                 .side = own->side,
                 .radius = own->radius,
                 .end_radius = own->end_radius,
                 .margin = own->margin,
                 .slack = own->slack,
                 .bound = own->bound,
                 .probes = own->probes,
                 .row = WIDE((float)(own - vector->rows)),
                 .live = own->live,
                 .spheres = vector->spheres,
                 .cylinder = vector->cylinder,
                 .box = vector->box};
}

static void watch_rows(pack *vector, bump *memory) {
    const scene *around = &vector->around;
    FOR_ROWS(own, vector) {
        open_watch(&own->near, around, memory);
        vec3 middle = add_times(own[-1].end, own->edge, 0.5f);
        wfloat reach = 0.5f * norm(own->edge) + own->bound;
        for (uint32_t i = 0; i < around->count; i++)
            start_watching(&own->near, around, i,
                           own->live &
                               at_most(around->obstacles[i].from, (float)(own - vector->rows + 1)),
                           middle, reach);
    }
}

static void search_rows(pack *vector) {
    const scene *around = &vector->around;
    vector->first_contact = vector->end_contact = vector->mobile_rows = 0;
    if (around->count == 0) return;
    wfloat near_stride = norm(sub(vector->rows[-1].move, around->drift));
    FOR_ROWS(own, vector) {
        wfloat far_stride = norm(sub(own->move, around->drift)),
               stride = greater(near_stride, far_stride);
        near_stride = far_stride;
        own->searched = own->move;
        own->contacts.count = 0;
        own->contacts.weighed = false;
        if (!may_touch(&own->near, stride, own->slack, own->live)) continue;
        bar moving = bar_of_row(vector, own, own[-1].end, own[-1].move, own->move);
        find_contacts(around, &moving, &own->near, stride, &own->contacts);
        if (own->contacts.count == 0) continue;
        if (vector->end_contact == 0) vector->first_contact = (uint32_t)(own - vector->rows);
        vector->end_contact = (uint32_t)(own - vector->rows) + 1;
    }
}

#endif
