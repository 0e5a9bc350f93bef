// Finds a bar's contacts for one substep.
#ifndef SINEW_KERNEL_SEARCH_H
#define SINEW_KERNEL_SEARCH_H

#include "solver/kernel/scene.h"
#include "solver/kernel/triangles.h"

// A surface within this share of a bar's radius counts as a contact, so that the passes cannot
// push the bar into it unawares.
#define SLACK 0.25f

// A bar that moves by less than this share of its radius in a substep may keep its planes.
#define SLOW 0.125f

// Keeps a bound clear of the rounding in the exact tests.
#define CULLING_MARGIN 1.05f

INLINE void offer_probe(const scene *around, const obstacle *it, const bar *own, probe_request ask,
                        contact_set *set) {
    if (!any(ask.lanes)) return;
    touch made = probe(own, &it->moving, ask);
    made.source = WIDE((float)it->source);
    if (any(made.live)) offer(set, &made, around->disabled);
}

static void meet_with_spheres(const scene *around, const obstacle *it, const bar *own,
                              probe_request ask, wfloat from, contact_set *set) {
    unsigned most = (unsigned)most_of(own->probes, ask.lanes & own->spheres);
    for (unsigned number = 1; number <= most; number++)
        offer_probe(around, it, own, sphere_request(own, ask, number, from), set);
}

// `closing` bounds how much nearer the two can come in a substep. Gives a bound on their gap.
INLINE wfloat meet_convex(const scene *around, const obstacle *it, const bar *own, wmask lanes,
                          wfloat closing, contact_set *set) {
    const shape *start = &it->moving.start;
    vec3 axis = sub(bound_end(it), start->a), offset = sub(own->start, start->a);
    closest_shares shares = closest_between(offset, own->edge, axis);
    wfloat gap = norm(sub_times(add_times(offset, own->edge, shares.first), axis, shares.second)) -
                 it->extent - own->bound;
    wfloat reach = pick(it->unbounded, FAR, closing * own->horizon + CULLING_MARGIN * own->slack);
    lanes &= less(gap, reach);
    if (!any(lanes)) return gap;

    probe_request ask = {lanes, WIDE(1.0f), own->end_radius, reach,
                         .sweeps = !(around->disabled & WITHOUT_SWEEP)};
    if (!own->is_tie) offer_probe(around, it, own, ask, set);
    // Against a plane, or within a hollow, the ends of a round bar are its deepest points.

    if (start->kinds >= KIND_BIT(KIND_HOLLOW))
        ask.lanes &= ~is_kind(it, KIND_HOLLOW) & (~is_kind(it, KIND_PLANE) | own->bare_start);
    wfloat from = greater(it->from - own->row, 0.0f);
    if (any(ask.lanes & own->spheres)) meet_with_spheres(around, it, own, ask, from, set);

    wfloat along = greater(shares.first, from);
    wmask may_count = (less(0.0f, along) & less(along, 1.0f)) | less(0.5f * own->radius, closing) |
                      own->at_end | own->bare_start | ~is_kind(it, KIND_ROUND) | it->unbounded |
                      lanes_if(!ask.sweeps);
    wmask middles =
        ask.lanes & ~own->spheres & may_count & lanes_if(!(around->disabled & WITHOUT_MIDDLES));
    offer_probe(around, it, own,
                (probe_request){middles, from, own->radius, ask.reach, .middle = true,
                                .sweeps = ask.sweeps},
                set);
    return gap;
}

// `stride` bounds the bar's move in a substep, against the drift.
INLINE wfloat watched_reach(const watch *near, wfloat stride, float horizon, wfloat slack) {
    return near->travel + stride * horizon + CULLING_MARGIN * slack;
}

INLINE wmask in_reach(const scene *around, const obstacle *it, wfloat clear, wfloat reach,
                      float horizon) {
    return less(clear, reach + it->speed * (around->substep + horizon));
}

// Obstacles are sifted a word at a time, since a branch on each would often be mispredicted.
static void find_contacts(const scene *around, const bar *own, watch *near, wfloat stride,
                          contact_set *set) {
    wfloat reach = pick(own->live, watched_reach(near, stride, own->horizon, own->slack), -2 * FAR);
    if (!any(less(near->nearest, reach))) return;
    near->nearest = WIDE(FAR);
    for (uint32_t first = 0; first < around->count; first += 32) {
        uint32_t wanted = 0, end = first + 32 < around->count ? first + 32 : around->count;
        for (uint32_t i = first; i < end; i++) {
            const obstacle *it = &around->obstacles[i];
            wanted |= (uint32_t)any(in_reach(around, it, near->clear[i], reach, own->horizon))
                      << (i - first);
            near->nearest = lesser(near->nearest, near->clear[i] - it->speed * around->substeps);
        }
        for (; wanted; wanted &= wanted - 1) {
            uint32_t i = first + (uint32_t)__builtin_ctz(wanted);
            obstacle *it = &around->obstacles[i];
            place_obstacle(around, it);
            wmask lanes = in_reach(around, it, near->clear[i], reach, own->horizon);
            if (any(lanes & it->meshed)) meet_mesh(around, it, own, lanes & it->meshed, near, set);
            if (!any(lanes & it->convex)) continue;
            wfloat gap = meet_convex(around, it, own, lanes & it->convex, stride + it->speed, set);
            near->clear[i] = pick(lanes & ~it->unbounded,
                                  gap + near->travel + it->speed * around->substep, near->clear[i]);
        }
    }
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
                 .bare_start = vector->cylinder | vector->box |
                               lanes_if(vector->surveyed && own == vector->rows),
                 .at_end = NO_LANES,
                 .horizon = 1,
                 .is_tie = false,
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

// How far a slow segment's ends will have gone halfway through the time that its planes serve.
// Planes from where it starts would lag, and the lag would rock a strand on a round collider.
typedef struct {
    vec3 near, far;
    wfloat reach;
} lead;

INLINE lead lead_of(const scene *around, const row *own, wmask lanes) {
    vec3 near = sub(own[-1].coast, around->drift), far = sub(own->coast, around->drift);
    wfloat speed = root(greater(square(near), square(far))),
           time = WIDE(0.5f * (around->horizon - 1));
    lanes &= less(speed, SLOW * own->radius);
    return (lead){only3(lanes, times(near, time)), only3(lanes, times(far, time)),
                  only(lanes, speed * time)};
}

// Seeks the contacts of `lanes` anew; the other lanes keep theirs.
static void search_row(const pack *vector, row *own, wmask lanes) {
    const scene *around = &vector->around;
    contact_set *set = &own->contacts;
    if (around->searches) set->count = 0;
    for (contact *it = set->slots; it < set->slots + set->count; it++) it->at.live &= ~lanes;
    own->searched = pick3(lanes, own->move, own->searched);
    own->surprise = only3(~lanes, own->surprise);
    wfloat stride = root(
        greater(square(sub(own[-1].move, around->drift)), square(sub(own->move, around->drift))));
    lead ahead = around->horizon > 1 ? lead_of(around, own, lanes & vector->smooths)
                                     : (lead){ZERO3, ZERO3, WIDE(0.0f)};
    own->near.travel = own->near.travel + ahead.reach;
    if (!any(lanes & less(own->near.nearest,
                          watched_reach(&own->near, stride, around->horizon, own->slack))))
        return;
    bar moving = bar_of_row(vector, own, add(own[-1].end, ahead.near), own[-1].move, own->move);
    moving.edge = add(own->edge, sub(ahead.far, ahead.near));
    moving.live = lanes;
    moving.horizon = around->horizon;
    find_contacts(around, &moving, &own->near, stride, set);
    own->near.travel = own->near.travel + ahead.reach;
    for (contact *it = set->slots; it < set->slots + set->count; it++)
        it->at.gap = it->at.gap - dot(it->at.normal, lerp(ahead.near, ahead.far, it->at.along));
}

// Whether a segment that moves so will have left the path for which its contacts were sought.
INLINE wmask strays(const row *own, vec3 move) {
    return less(own->slack * own->slack, square(add(own->surprise, sub(move, own->searched))));
}

static void search_rows(pack *vector) {
    const scene *around = &vector->around;
    vector->first_contact = vector->end_contact = vector->mobile_rows = 0;
    if (around->count == 0) return;
    FOR_ROWS(own, vector) {
        // Springs have too little damping to bear any lag, so theirs are sought in every substep.
        wmask lanes = own->live;
        if (!around->searches) lanes &= own->stale | strays(own, own->move) | ~vector->smooths;
        if (any(lanes)) search_row(vector, own, lanes);
        own->contacts.weighed = false;
        if (own->contacts.count == 0) continue;
        if (vector->end_contact == 0) vector->first_contact = (uint32_t)(own - vector->rows);
        vector->end_contact = (uint32_t)(own - vector->rows) + 1;
    }
}

// Carries a segment's contacts into the next substep, after its ends moved so. They are stale where
// it would slide over half its radius before the next search, or where it overlaps.
INLINE void age_contacts(row *own, vec3 near_move, vec3 far_move) {
    own->surprise = add(own->surprise, sub(far_move, own->searched));
    own->stale = NO_LANES;
    for (contact *it = own->contacts.slots; it < own->contacts.slots + own->contacts.count; it++) {
        vec3 slide = sub(lerp(near_move, far_move, it->at.along), it->at.surface);
        it->at.gap = it->at.gap + dot(it->at.normal, slide);
        own->stale |= it->at.live & (less(SLOW * SLOW * own->radius * own->radius, square(slide)) |
                                     less(it->at.gap, -0.2f * own->slack));
    }
}

#endif
