// Lists the pairs of a bar and a convex collider that may touch during the rest of a frame.
//
// Each joint gets a leeway: how far it may go against the drift of its anchor. The list holds every
// pair that can touch within that, and is made anew when a joint goes further. So it spares work,
// and never shows in a result.
#ifndef SINEW_KERNEL_BROAD_PHASE_H
#define SINEW_KERNEL_BROAD_PHASE_H

#include "solver/kernel/round_contact.h"

// Keeps a bound clear of the rounding in the exact tests.
#define CULLING_MARGIN 1.05f

// A leeway is this much more than the joint's speed needs, and this share of its segment's length.
#define LEEWAY_PER_SPEED 1.25f
#define RANGE_PER_LENGTH 0.05f
#define STRIDE_PER_LENGTH 0.03f

// Room for this many pairs a bar. With more, they are tested as they are found, in every substep.
enum { PAIRS_PER_BAR = 2 };

// A capsule that holds a tie, or its quad, in each lane.
typedef struct {
    vec3 start, end;
    wfloat reach;
    wmask collides;
} tie_bounds;

// What each lane of a pack may reach.
typedef struct {
    vec3 low, high;
    box all;
} pack_bounds;

typedef struct {
    workspace *work;
    pair_batch *batches;
    uint32_t count, room;
    uint32_t listed_at; // a substep
    bool overflowed;
    pack_bounds *packs;
    tie_bounds *ties;
    const pack **near_packs;
    wmask lanes; // of the state at hand

    // The batch that is being filled.
    const void *obstacles[WIDTH];
    obstacle visitors[WIDTH];
    float4 cuts[WIDTH]; // where contact begins; the insets of its two ends, and of its quad
    unsigned swept, filled;
} pair_list;

static size_t batch_room(size_t bars) { return bars * PAIRS_PER_BAR / WIDTH + 2; }

static void open_pair_list(pair_list *list, workspace *work, bump *memory) {
    list->work = work;
    list->count = list->filled = list->swept = 0;
    list->room = (uint32_t)batch_room(work->segment_count + work->tie_count);
    list->batches = BUMP(memory, pair_batch, list->room);
    list->packs = BUMP(memory, pack_bounds, work->pack_count);
    list->ties = BUMP(memory, tie_bounds, work->tie_count / WIDTH + 1);
    list->near_packs = BUMP(memory, const pack *, work->pack_count);
    list->overflowed = true;
}

static void load_batch_bars(const pair_list *list, pair_batch *batch) {
    const void *const *bars = (const void *const *)batch->bars;
    const void *cuts[WIDTH];
    unsigned quads = 0, anchored = 0, tops = 0;
    for (unsigned lane = 0; lane < WIDTH; lane++) {
        const bar *own = batch->bars[lane];
        for (int i = 0; i < 4; i++) batch->joints[i][lane] = own->joints[i];
        quads |= (unsigned)(own->tie && own->tie->is_rung) << lane;
        anchored |= (unsigned)(own->row == 0) << lane;
        tops |= (unsigned)(own->tie ? own->tie->is_rung && own->tie->top_a + own->tie->top_b == 0
                                    : own->row == 0 && own->seats[0]->def->in_surface)
                << lane;
        cuts[lane] = &list->cuts[lane];
    }
    quad radii = GATHER(bars, bar, radius), traits = GATHER(bars, bar, slack);
    quad ends = GATHER(bars, bar, along_near), cut = gather(cuts, 0);
    moving_bar *sizes = &batch->sizes;
    batch->ties = batch->bars[0]->tie != NULL;
    sizes->radius = radii.v.x - cut.v.y;
    sizes->far_radius = radii.v.y - cut.v.z;
    sizes->end_radius = batch->ties ? 0.5f * (radii.v.x + radii.v.y) : radii.v.z - cut.v.z;
    sizes->margin = radii.w;
    sizes->slack = traits.v.x;
    sizes->fastest = FASTEST_UNSWEPT * traits.w + traits.v.x;
    sizes->probes = traits.v.y;
    sizes->spheres = equal(traits.v.z, (float)SINEW_VOLUME_SPHERE);
    sizes->cylinder = equal(traits.v.z, (float)SINEW_VOLUME_CYLINDER);
    sizes->box = equal(traits.v.z, (float)SINEW_VOLUME_BOX);
    sizes->side = ZERO3;
    sizes->horizon = 1;
    batch->along_near = ends.v.x;
    batch->along_far = ends.v.y;
    batch->length = ends.v.z;
    batch->from = cut.v.x;
    batch->quad_inset = cut.w;
    batch->quads = lanes_of(quads);
    batch->tops = lanes_of(tops);
    batch->bare_start = sizes->cylinder | sizes->box | lanes_of(list->work->surveys ? anchored : 0);
}

static void load_batch_colliders(const pair_list *list, pair_batch *batch) {
    const void *const *at = list->obstacles;
    wmask swept = lanes_of(list->swept);
    unsigned kinds = 0;
    for (unsigned lane = 0; lane < WIDTH; lane++)
        kinds |= KIND_BIT((unsigned)((const obstacle *)at[lane])->kind);
    quad a = GATHER(at, obstacle, a), b = GATHER(at, obstacle, b);
    quad move_a = GATHER(at, obstacle, move_a);
    batch->end = (shape){a.v, b.v, ZERO3, ZERO3, a.w, b.w, move_a.w, kinds};
    batch->move_a = only3(swept, move_a.v);
    batch->move_b = only3(swept, GATHER(at, obstacle, move_b).v);
    batch->bulge_a = only3(swept, GATHER(at, obstacle, bulge_a).v);
    batch->bulge_b = only3(swept, GATHER(at, obstacle, bulge_b).v);
    batch->spin = only3(swept, GATHER(at, obstacle, spin).v);
    if (!(kinds & KIND_BIT(KIND_BOX))) return;
    batch->end.half_extents = GATHER(at, obstacle, half_extents).v;
    batch->end.side = GATHER(at, obstacle, side).v;
    batch->move_side = only3(swept, GATHER(at, obstacle, move_side).v);
}

static void test_batches(pair_list *list) {
    if (list->count) share_joints(list->work);
    for (const pair_batch *batch = list->batches; batch < list->batches + list->count; batch++)
        (batch->round ? test_round_pairs : test_any_pairs)(list->work, batch);
}

static void close_batch(pair_list *list) {
    pair_batch *batch = &list->batches[list->count];
    if (list->filled == 0) return;
    batch->count = list->filled;
    for (unsigned lane = list->filled; lane < WIDTH; lane++) {
        batch->bars[lane] = batch->bars[0];
        list->obstacles[lane] = list->obstacles[0];
        list->cuts[lane] = list->cuts[0];
    }
    load_batch_bars(list, batch);
    load_batch_colliders(list, batch);
    list->filled = list->swept = 0;
    if (++list->count < list->room) return;
    test_batches(list);
    list->count = 0;
    list->overflowed = true;
}

static inline void add_pair(pair_list *list, bar *own, const obstacle *it, float4 cut) {
    bool round = is_round_pair(list->work, own, it);
    if (list->filled && list->batches[list->count].round != round) close_batch(list);
    pair_batch *batch = &list->batches[list->count];
    batch->round = round;
    const seat *place = own->seats[0];
    unsigned lane = list->filled++;
    batch->bars[lane] = own;
    batch->sources[lane] = it->source;
    batch->priorities[lane] = it->priority;
    if (it->source >= FIRST_WORLD_SOURCE) it = memcpy(&list->visitors[lane], it, sizeof *it);
    list->obstacles[lane] = it;
    list->cuts[lane] = cut;
    list->swept |= (unsigned)has_lane(place->vector->swept, place->lane) << lane;
    if (list->filled == WIDTH) close_batch(list);
}

// How many segments along the strand its contact with the collider begins, or FAR.
static inline float contact_from(const strand *def, uint32_t source) {
    if (source < FIRST_WORLD_SOURCE) return def->contact_from[source];
    return def->meets_world ? 0 : FAR;
}

// A capsule that holds a collider now, grown by how far it may yet go against the drift.
typedef struct {
    vec3 start, axis;
    wfloat per_axis, reach;
    bool unbounded;
} collider_bounds;

static collider_bounds bound_collider(const workspace *work, const obstacle *it, const pack *vector,
                                      wmask swept) {
    bool has_axis = it->kind != KIND_BOX;
    wfloat left = WIDE(work->now.left);
    vec3 drift = times(vector->drift, (float)work->substeps);
    vec3 move_a = load3(it->move_a), move_b = load3(has_axis ? it->move_b : it->move_a);
    vec3 bulge_a = load3(it->bulge_a), bulge_b = load3(has_axis ? it->bulge_b : it->bulge_a);
    vec3 start = rewind_arc(load3(it->a), move_a, bulge_a, left);
    vec3 axis = sub(rewind_arc(load3(has_axis ? it->b : it->a), move_b, bulge_b, left), start);
    wfloat travel = root(greater(square(sub(move_a, drift)), square(sub(move_b, drift))));
    // A round shape's spin moves its surface only along itself.
    if (it->kind >= KIND_CYLINDER) travel = travel + 2 * it->extent * norm(load3(it->spin));
    if (any(~swept)) travel = travel + only(~swept, norm(move_a) + norm(move_b) + norm(drift));
    wfloat bulge = root(greater(square(bulge_a), square(bulge_b)));
    return (collider_bounds){start, axis, 1.0f / (square(axis) + TINY),
                             it->extent + CULLING_MARGIN * (travel * left + 2.0f * bulge),
                             it->kind == KIND_PLANE || it->kind == KIND_HOLLOW ||
                                 work->disabled & WITHOUT_CULLING};
}

// The lanes in which a capsule comes within reach of the collider.
INLINE wmask may_touch(const collider_bounds *it, vec3 start, vec3 edge, wfloat half_length,
                       wfloat reach, wmask lanes) {
    if (it->unbounded) return lanes;
    vec3 offset = sub(start, it->start), middle = add_times(offset, edge, 0.5f);
    wfloat along = clamp(dot(middle, it->axis) * it->per_axis, 0.0f, 1.0f);
    wfloat most = it->reach + reach, sphere = most + half_length;
    lanes &= less(square(sub_times(middle, it->axis, along)), sphere * sphere);
    if (!any(lanes)) return lanes;
    closest_shares shares = closest_between(offset, edge, it->axis);
    vec3 apart = sub_times(add_times(offset, edge, shares.first), it->axis, shares.second);
    return lanes & less(square(apart), most * most);
}

INLINE wfloat leeway_of(const row *own) { return own->leeway.range + own->leeway.stride; }

INLINE wfloat reach_of_row(const row *own) {
    return own->volume.bound +
           CULLING_MARGIN * (own->volume.slack + greater(leeway_of(own - 1), leeway_of(own)));
}

static float4 cut_of_segment(const seat *place, const bar *own, uint32_t source) {
    float from = contact_from(place->def, source);
    float4 cut = {from > (float)own->row ? from - (float)own->row : 0, 0, 0, 0};
    if (!place->def->insets || source >= FIRST_WORLD_SOURCE) return cut;
    inset allowed = place->def->insets[source * place->def->count + own->row];
    return cut + (float4){0, allowed.start, allowed.end, 0} * (own->unit / place->def->unit);
}

// Notes for each row the lanes that may touch the collider. Tells whether there are any.
static bool find_near_rows(const workspace *work, pack *vector, const obstacle *it, wmask lanes) {
    float starts[WIDTH];
    for (unsigned lane = 0; lane < WIDTH; lane++)
        starts[lane] =
            has_lane(lanes, lane) ? contact_from(def_of(&vector->strands, lane), it->source) : FAR;
    wfloat from = load_wide(starts), place = WIDE(0.0f);
    if (!any(less(from, FAR))) return false;
    collider_bounds bounds = bound_collider(work, it, vector, vector->swept);
    unsigned near = 0;
    FOR_ROWS (own, vector) {
        place = place + 1.0f;
        near |= own->leeway.near =
            lane_bits(may_touch(&bounds, own[-1].end, own->edge, own->leeway.half_length,
                                own->leeway.reach, own->live & at_most(from, place)));
    }
    return near != 0;
}

// Row by row across all packs: so the order is the same at any width, and neighbours in the table
// seldom wait for each other's joints.
static void pair_with_segments(void *context, const obstacle *it) {
    pair_list *list = context;
    workspace *work = list->work;
    uint32_t count = 0, rows = 0;
    if (it->kind >= KIND_MESH) return;
    for (uint32_t i = 0; i < work->pack_count; i++) {
        const pack_bounds *near = &list->packs[i];
        pack *vector = &work->packs[i];
        wmask lanes = list->lanes & vector->collides &
                      at_most3(as_vec3(it->bounds.low), near->high) &
                      at_most3(near->low, as_vec3(it->bounds.high));
        if (!any(lanes) || !find_near_rows(work, vector, it, lanes)) continue;
        list->near_packs[count++] = vector;
        rows = vector->strands.row_count > rows ? vector->strands.row_count : rows;
    }
    for (uint32_t index = 0; index < rows; index++)
        for (uint32_t i = 0; i < count; i++) {
            const pack *vector = list->near_packs[i];
            unsigned lanes =
                index < vector->strands.row_count ? vector->rows[index].leeway.near : 0;
            for (; lanes; lanes &= lanes - 1) {
                seat *place = &work->seats[vector->first_seat + (unsigned)__builtin_ctz(lanes)];
                bar *own = bar_of(work, place, index);
                add_pair(list, own, it, cut_of_segment(place, own, it->source));
            }
        }
}

// A tie meets the colliders that both its ends meet.
static bool tie_meets(const bar *own, uint32_t source) {
    const tie *def = own->tie;
    return def->collides &&
           contact_from(own->seats[0]->def, source) <= (float)def->a.row + def->a.along &&
           contact_from(own->seats[1]->def, source) <= (float)def->b.row + def->b.along;
}

static float4 cut_of_tie(const bar *own, uint32_t source) {
    if (!own->tie->insets || source >= FIRST_WORLD_SOURCE) return splat_float4(0);
    const inset *allowed = own->tie->insets + 2 * (size_t)source;
    return (float4){0, allowed[0].start, allowed[0].end, allowed[1].start} *
           (own->unit / own->seats[0]->def->unit);
}

static void pair_with_ties(void *context, const obstacle *it) {
    pair_list *list = context;
    const workspace *work = list->work;
    bool swept = true;
    if (it->kind >= KIND_MESH) return;
    FOR_PACKS (vector, work) swept &= !any(vector->strands.live & ~vector->swept);
    collider_bounds bounds = bound_collider(work, it, work->packs, lanes_if(swept));
    for (uint32_t first = 0; first < work->tie_count; first += WIDTH) {
        const tie_bounds *near = &list->ties[first / WIDTH];
        vec3 edge = sub(near->end, near->start);
        wmask lanes =
            may_touch(&bounds, near->start, edge, 0.5f * norm(edge), near->reach, near->collides);
        FOR_LANES (lane, lanes) {
            bar *own = &work->bars[work->segment_count + first + lane];
            if (tie_meets(own, it->source)) add_pair(list, own, it, cut_of_tie(own, it->source));
        }
    }
}

// Lists the rig's own colliders that reach into `query`, then those of its world.
static void visit_obstacles(const sinew_state *state, box query, obstacle_listener *listen,
                            void *context) {
    for (const obstacle *it = state->obstacles; it < state->obstacles + state->rig->collider_count;
         it++)
        if (it->kind != KIND_ABSENT && boxes_meet(it->bounds, query)) listen(context, it);
    if (state->world) sinew_visit_world(state, query, listen, context);
}

static void give_leeway(const workspace *work, pack *vector, pack_bounds *bounds) {
    float later = substeps_left(work) - 1;
    vec3 low = vector->rows[-1].end, high = low;
    wfloat reach = WIDE(0.0f);
    for (row *own = vector->rows - 1; own < vector->rows + vector->strands.row_count; own++) {
        const row *sized = own < vector->rows ? vector->rows : own;
        wfloat speed = LEEWAY_PER_SPEED * norm(sub(own->coast, vector->drift));
        own->leeway.listed = own->end;
        own->leeway.range = speed * later + RANGE_PER_LENGTH * sized->length;
        own->leeway.stride = speed + STRIDE_PER_LENGTH * sized->length;
        if (own < vector->rows) continue;
        low = pick3(own->live, lesser3(low, own->end), low);
        high = pick3(own->live, greater3(high, own->end), high);
        own->leeway.half_length = 0.5f * norm(own->edge);
        own->leeway.reach = reach_of_row(own);
        reach = greater(reach, only(own->live, own->leeway.reach));
    }
    vec3 drifted = times(vector->drift, later);
    reach =
        work->disabled & WITHOUT_CULLING ? WIDE(FAR) : reach + CULLING_MARGIN * norm(vector->drift);
    bounds->low = sub(add(low, lesser3(drifted, ZERO3)), all3(reach));
    bounds->high = add(add(high, greater3(drifted, ZERO3)), all3(reach));
    bounds->all = box_of_lanes(bounds->low, bounds->high, vector->strands.live);
}

// Gives how much further than the segments any tie reaches.
static float bound_ties(pair_list *list) {
    const workspace *work = list->work;
    const bar *ties = work->bars + work->segment_count;
    float furthest = -1;
    for (uint32_t first = 0; first < work->tie_count; first += WIDTH) {
        const void *bars[WIDTH];
        uint32_t joints[4][WIDTH];
        unsigned collides = 0, rungs = 0;
        for (unsigned lane = 0; lane < WIDTH; lane++) {
            const bar *own = bars[lane] =
                &ties[first + lane < work->tie_count ? first + lane : first];
            for (int i = 0; i < 4; i++) joints[i][lane] = own->joints[i];
            if (first + lane >= work->tie_count || !own->tie->collides) continue;
            collides |= 1U << lane;
            rungs |= (unsigned)own->tie->is_rung << lane;
            furthest = own->bound + own->slack > furthest ? own->bound + own->slack : furthest;
        }
        quad at[4], traits = GATHER(bars, bar, slack), ends = GATHER(bars, bar, along_near);
        for (int i = 0; i < 4; i++) at[i] = gather_records(work->positions, joints[i]);
        wmask quads = lanes_of(rungs);
        wfloat height = root(greater(square(sub(at[1].v, at[0].v)), square(sub(at[3].v, at[2].v))));
        wfloat leeway = greater(greater(at[0].w, at[1].w), greater(at[2].w, at[3].w));
        list->ties[first / WIDTH] = (tie_bounds){
            lerp(at[0].v, at[1].v, pick(quads, 0.5f, ends.v.x)),
            lerp(at[2].v, at[3].v, pick(quads, 0.5f, ends.v.y)),
            traits.w + only(quads, 0.5f * height) + CULLING_MARGIN * (traits.v.x + leeway),
            lanes_of(collides)};
    }
    return furthest;
}

// Whether every joint has stayed within its leeway, and will in this substep.
static bool leeways_hold(const workspace *work, uint32_t listed_at) {
    wmask beyond = NO_LANES;
    FOR_PACKS (vector, work) {
        vec3 drifted = times(vector->drift, (float)(work->substep - listed_at));
        for (const row *own = vector->rows - 1; own < vector->rows + vector->strands.row_count;
             own++) {
            const row_leeway *leeway = &own->leeway;
            beyond |= own->live & (less(leeway->range * leeway->range,
                                        square(sub(sub(own->end, leeway->listed), drifted))) |
                                   less(leeway->stride * leeway->stride,
                                        square(sub(own->coast, vector->drift))));
        }
    }
    return !any(beyond);
}

// Tells whether the joints got new leeways.
static bool renew_leeways(pair_list *list) {
    workspace *work = list->work;
    if (!list->overflowed && leeways_hold(work, list->listed_at)) return false;
    for (uint32_t i = 0; i < work->pack_count; i++)
        give_leeway(work, &work->packs[i], &list->packs[i]);
    list->listed_at = work->substep;
    work->shared = false;
    return true;
}

static void list_pairs(pair_list *list) {
    workspace *work = list->work;
    const lane_set *strands = &work->packs->strands;
    box query = empty_box();
    list->count = 0;
    list->overflowed = false;
    for (uint32_t i = 0; i < work->pack_count; i++) query = box_union(query, list->packs[i].all);
    FOR_STATES (first, lanes, strands) {
        list->lanes = strands->one_state ? ALL_LANES : lanes_of(lanes);
        visit_obstacles(strands->lanes[first].state,
                        strands->one_state
                            ? query
                            : box_of_lanes(list->packs->low, list->packs->high, list->lanes),
                        pair_with_segments, list);
    }
    close_batch(list);
    if (work->tie_count == 0) return;
    share_joints(work);
    float furthest = bound_ties(list);
    if (furthest < 0) return;
    visit_obstacles(work->seats->state, box_grown(query, splat_float4(CULLING_MARGIN * furthest)),
                    pair_with_ties, list);
    close_batch(list);
}

#endif
