// Contact with meshes. A search gives a bar a few planes, which serve until it has slid a little,
// has left its path, or the frame ends.
#ifndef SINEW_KERNEL_MESH_CONTACT_H
#define SINEW_KERNEL_MESH_CONTACT_H

#include "solver/kernel/broad_phase.h"
#include "solver/kernel/mesh_search.h"

// A plane serves until its bar has slid over it by this share of its radius.
#define FURTHEST_SLIDE 0.5f

// And until it has left its path by this share of its radius, and its slack.
#define LEEWAY_PER_RADIUS 0.1f

static inline float mesh_leeway(const bar *own) {
    return LEEWAY_PER_RADIUS * own->radius + own->slack;
}

// What a bar knows of the meshes round it.
typedef struct {
    spot_set found;
    float4 ends[2], moves[2]; // as they were at the search
    uint32_t searched;        // a substep
    float horizon;            // for how many that serves
} mesh_watch;

typedef struct {
    workspace *work;
    mesh_watch *watches; // for each bar; NULL if the job can meet no mesh
    leaf_cache *leaves;
    uint32_t *due, due_count;
} mesh_watches;

static void open_mesh_watches(mesh_watches *all, workspace *work, bump *memory) {
    uint32_t count = work->segment_count + work->tie_count;
    bool meets = false;
    FOR_SEATS (place, work) meets |= may_meet_meshes(place->state);
    *all = (mesh_watches){.work = work};
    if (!meets) return;
    all->watches = BUMP(memory, mesh_watch, count);
    all->leaves = open_leaf_cache(memory);
    all->due = BUMP(memory, uint32_t, count);
    for (uint32_t i = 0; i < count; i++) all->watches[i].horizon = 0;
}

// Where along a bar its contact with a collider begins; over 1 if it has none.
static float bar_meets_from(const bar *own, uint32_t source) {
    if (own->tie) return tie_meets(own, source) ? 0 : FAR;
    float from = contact_from(own->seats[0]->def, source) - (float)own->row;
    return from > 0 ? from : 0;
}

// A search looks further by as much as the bar may stray from its path.
static void begin_search(const workspace *work, const bar *own, mesh_watch *watch,
                         mesh_search *search) {
    moving_bar *spread = &search->own;
    float slack = work->surveys ? own->slack : own->slack + mesh_leeway(own);
    memcpy(search->ends, watch->ends, sizeof search->ends);
    memcpy(search->moves, watch->moves, sizeof search->moves);
    spread_ends(search);
    spread->radius = WIDE(own->radius);
    spread->far_radius = WIDE(own->far_radius);
    spread->end_radius = WIDE(own->end_radius);
    spread->margin = WIDE(own->margin);
    spread->slack = WIDE(slack);
    spread->fastest = WIDE(FASTEST_UNSWEPT * own->bound + own->slack);
    spread->probes = WIDE(own->probes);
    spread->spheres = lanes_if(own->volume == SINEW_VOLUME_SPHERE);
    spread->cylinder = lanes_if(own->volume == SINEW_VOLUME_CYLINDER);
    spread->box = lanes_if(own->volume == SINEW_VOLUME_BOX);
    spread->side = any(spread->box) ? as_vec3(work->sides[own->joints[3]]) : ZERO3;
    spread->horizon = watch->horizon;
    search->bound = own->bound + slack;
    search->has_end = !own->tie;
    search->bare_start = any(spread->cylinder | spread->box) || (work->surveys && own->row == 0);
    search->disabled = work->disabled;
    search->found = &watch->found;
}

static box bound_path(const bar *own, const mesh_watch *watch) {
    box bounds = box_with((box){watch->ends[0], watch->ends[0]}, watch->ends[1]);
    for (int i = 0; i < 2; i++)
        bounds = box_with(bounds, watch->ends[i] + watch->moves[i] * watch->horizon);
    return box_grown(bounds, splat_float4(own->bound + own->slack + mesh_leeway(own)));
}

static void search_due(void *context, const obstacle *it) {
    mesh_watches *all = context;
    const workspace *work = all->work;
    placed_mesh moving, still;
    if (it->kind != KIND_MESH) return;
    place_mesh(&moving, it, work->now);
    still.it = NULL;
    for (const uint32_t *index = all->due; index < all->due + all->due_count; index++) {
        const bar *own = &work->bars[*index];
        mesh_watch *watch = &all->watches[*index];
        mesh_search search;
        search.from = bar_meets_from(own, it->source);
        if (search.from > 1 || !boxes_meet(bound_path(own, watch), it->bounds)) continue;
        bool swept = has_lane(own->seats[0]->vector->swept, own->seats[0]->lane);
        if (!swept && !still.it) place_mesh(&still, it, (moment){0, 0});
        begin_search(work, own, watch, &search);
        search.leaves = all->leaves;
        search_mesh(&search, swept ? &moving : &still);
        watch->horizon = search.own.horizon;
    }
}

static bool watch_holds(const workspace *work, const bar *own, const mesh_watch *watch,
                        const float4 ends[2], const float4 moves[2]) {
    if (watch->horizon == 0) return false;
    float elapsed = (float)(work->substep - watch->searched + 1);
    for (int i = 0; i < 2; i++)
        if (square_float4(ends[i] + moves[i] - (watch->ends[i] + watch->moves[i] * elapsed)) >
            mesh_leeway(own) * mesh_leeway(own))
            return false;
    return elapsed <= watch->horizon;
}

static void check_watch(mesh_watches *all, const bar *own, box *query) {
    const workspace *work = all->work;
    uint32_t index = (uint32_t)(own - work->bars);
    mesh_watch *watch = &all->watches[index];
    const float4 ends[2] = {near_end(own, work->positions), far_end(own, work->positions)};
    const float4 moves[2] = {near_end(own, work->moves), far_end(own, work->moves)};
    if ((work->second_look && !own->seats[0]->island->strayed) ||
        watch_holds(work, own, watch, ends, moves))
        return;
    memcpy(watch->ends, ends, sizeof ends);
    memcpy(watch->moves, moves, sizeof moves);
    watch->searched = work->substep;
    watch->horizon = substeps_left(work);
    watch->found.count = 0;
    all->due[all->due_count++] = index;
    *query = box_union(*query, bound_path(own, watch));
}

static void limit_slide(const bar *own, mesh_watch *watch) {
    for (const spot *it = watch->found.spots; it < watch->found.spots + watch->found.count; it++) {
        float4 slide =
            watch->moves[0] + (watch->moves[1] - watch->moves[0]) * it->along - it->surface;
        float most =
            FURTHEST_SLIDE * (own->radius + 4 * own->slack) / sqrtf(square_float4(slide) + TINY);
        if (most < watch->horizon) watch->horizon = most > 1 ? floorf(most) : 1;
    }
}

static void run_searches(mesh_watches *all, const sinew_state *state, box query) {
    if (all->due_count) visit_obstacles(state, query, search_due, all);
    for (uint32_t i = 0; i < all->due_count; i++)
        limit_slide(&all->work->bars[all->due[i]], &all->watches[all->due[i]]);
    all->due_count = 0;
}

static void add_spots(workspace *work, bar *own, const mesh_watch *watch) {
    if (watch->horizon == 0 || watch->found.count == 0) return;
    float4 start = near_end(own, work->positions), edge = far_end(own, work->positions) - start;
    float4 move = near_end(own, work->moves), turn = far_end(own, work->moves) - move;
    float elapsed = (float)(work->substep - watch->searched);
    for (const spot *it = watch->found.spots; it < watch->found.spots + watch->found.count; it++) {
        float gap =
            dot_float4(it->normal, start + edge * it->along - (it->point + it->surface * elapsed));
        float closing = dot_float4(it->normal, it->surface - (move + turn * it->along));
        if (!(gap - (closing > 0 ? closing : 0) < own->slack)) continue;
        add_contact(work, own,
                    &(contact_point){.normal = it->normal,
                                     .surface = it->surface,
                                     .gap = gap,
                                     .along = it->along,
                                     .level = -1,
                                     .distance = it->distance + (gap - it->gap),
                                     .source = it->source,
                                     .part = FEATURE_MESH + (unsigned)(it->along * MESH_STEPS),
                                     .priority = it->priority});
    }
}

static void add_mesh_contacts(mesh_watches *all) {
    workspace *work = all->work;
    box query = empty_box();
    if (!all->watches) return;
    share_joints(work);
    FOR_SEATS (place, work) {
        bool meets = place->def->needs & NEEDS_CONTACT && may_meet_meshes(place->state);
        for (uint32_t i = 0; meets && i < place->def->count; i++)
            check_watch(all, bar_of(work, place, i), &query);
        if (place + 1 < work->seats + work->seat_count && place[1].state == place->state) continue;
        for (uint32_t i = 0; i < work->tie_count; i++)
            if (work->bars[work->segment_count + i].tie->collides)
                check_watch(all, &work->bars[work->segment_count + i], &query);
        run_searches(all, place->state, query);
        query = empty_box();
    }
    for (uint32_t i = 0; i < work->segment_count + work->tie_count; i++)
        add_spots(work, &work->bars[i], &all->watches[i]);
}

#endif
