// Contact with meshes. Here one bar is spread over the lanes, and each lane takes a triangle.
#ifndef SINEW_KERNEL_TRIANGLES_H
#define SINEW_KERNEL_TRIANGLES_H

#include "solver/kernel/probe.h"

typedef struct {
    float normal[3], surface[3], point[3], along, gap;
} spot;

// One lane's visit to one mesh.
typedef struct {
    bar own;
    wfloat from;
    wide_affine at[2];
    float left[2];
    const mesh *geometry;
    const mesh_state *moving;
    unsigned disabled;

    uint32_t waiting[WIDTH], waiting_count;
    spot spots[MAX_CONTACTS];
    unsigned spot_count;
    spot crossing; // where the centre line first goes in; `along` is that place
    int entries;   // into closed surfaces, less the exits
} visit;

// On a flat or convex stretch, the deeper of two spots says all: the other's plane would only trip
// the bar at the border of a face. But a bar that lies across two ridges rests on both.
static bool hides(const spot *deeper, const spot *other, float tolerance) {
    float height = 0, likeness = 0;
    for (int axis = 0; axis < 3; axis++) {
        height += deeper->normal[axis] * (other->point[axis] - deeper->point[axis]);
        likeness += deeper->normal[axis] * other->normal[axis];
    }
    return height <= tolerance && (deeper->along == 1) == (other->along == 1) &&
           (fabsf(deeper->along - other->along) < 0.05f || likeness < 0.995f);
}

// A bar that lies flat has many spots of equal depth; the one at its end must not be crowded out.
static float shallowness(const spot *own, float tolerance) {
    return own->gap + (own->along < 1 ? tolerance : 0);
}

static void keep_spot(visit *tour, const spot *found) {
    float tolerance = 0.02f * LANE(tour->own.radius, 0);
    spot *spots = tour->spots;
    for (unsigned i = 0; i < tour->spot_count; i++)
        if (spots[i].gap <= found->gap && hides(&spots[i], found, tolerance)) return;
    unsigned count = 0, last = 0;
    for (unsigned i = 0; i < tour->spot_count; i++) {
        if (found->gap < spots[i].gap && hides(found, &spots[i], tolerance)) continue;
        spots[count] = spots[i];
        if (shallowness(&spots[count], tolerance) > shallowness(&spots[last], tolerance))
            last = count;
        count++;
    }
    if (count < MAX_CONTACTS)
        spots[count++] = *found;
    else if (shallowness(found, tolerance) < shallowness(&spots[last], tolerance))
        spots[last] = *found;
    tour->spot_count = count;
}

static spot spot_in_lane(const touch *made, vec3 point, unsigned lane) {
    spot found = {.along = LANE(made->along, lane), .gap = LANE(made->gap, lane)};
    store_lane3(found.normal, made->normal, lane);
    store_lane3(found.surface, made->surface, lane);
    store_lane3(found.point, point, lane);
    return found;
}

// A vector of triangles.
typedef struct {
    mover moving;
    vec3 outwards;
    wmask solid;
} facets;

static touch probe_facets(const visit *tour, const facets *them, probe_request ask) {
    if (!any(ask.lanes)) return (touch){0};
    ask.triangles = true;
    touch made = probe(&tour->own, &them->moving, ask);
    // A bone inside a closed surface is free to leave it.
    made.live &= ~them->solid | less(-1e-3f, dot(made.normal, them->outwards));
    return made;
}

// The deepest touch of each triangle between the bar's ends.
static touch probe_between_ends(const visit *tour, const facets *them, probe_request ask) {
    const bar *own = &tour->own;
    touch deepest = {0};
    for (unsigned number = 1; any(own->spheres) && number <= (unsigned)LANE(own->probes, 0);
         number++) {
        touch made = probe_facets(tour, them, sphere_request(own, ask, number, tour->from));
        deepest =
            pick_touch(made.live & (~deepest.live | less(made.gap, deepest.gap)), &made, &deepest);
    }
    if (any(own->spheres) || tour->disabled & WITHOUT_MIDDLES) return deepest;
    return probe_facets(tour, them,
                        (probe_request){ask.lanes, tour->from, own->radius, ask.reach,
                                        .middle = true, .sweeps = ask.sweeps});
}

// Triangle by triangle, so that the order is the same at any width.
static void keep_touches(visit *tour, const touch made[2]) {
    const bar *own = &tour->own;
    if (!any(made[0].live | made[1].live)) return;
    vec3 points[2];
    for (int i = 0; i < 2; i++) {
        wfloat reach = reach_along(own, made[i].normal, i ? own->radius : own->end_radius);
        points[i] = sub_times(add_times(own->start, own->edge, made[i].along), made[i].normal,
                              made[i].gap + reach);
    }
    FOR_LANES(lane, made[0].live | made[1].live)
    for (int i = 0; i < 2; i++) {
        if (!LANE(made[i].live, lane)) continue;
        spot found = spot_in_lane(&made[i], points[i], lane);
        keep_spot(tour, &found);
    }
}

// A centre line that passes through a triangle has its far end drawn back to the near end's side.
static void find_crossings(visit *tour, const facets *them, wmask lanes) {
    const bar *own = &tour->own;
    const mover *moving = &them->moving;
    wfloat when = only(own->at_end, WIDE(1.0f));
    shape now = {.a = add_times(moving->start.a, moving->move_a, when),
                 .b = add_times(moving->start.b, moving->move_b, when),
                 .side = add_times(moving->start.side, moving->move_side, when)};
    vec3 start = add_times(own->start, own->move_start, when);
    vec3 edge = add_times(own->edge, sub(own->move_end, own->move_start), when);
    touch made = {.along = crossing_of_triangle(&now, start, edge), .surface = moving->move_a};
    lanes &= at_most(tour->from, made.along);
    if (!any(lanes)) return;
    wmask enters = less(dot(edge, them->outwards), 0.0f);
    made.normal = pick3(enters, them->outwards, negate(them->outwards));
    made.gap = dot(made.normal, sub(add(own->start, own->edge), moving->start.a)) -
               reach_along(own, made.normal, own->end_radius);
    tour->entries += __builtin_popcount(lane_bits(lanes & them->solid & enters)) -
                     __builtin_popcount(lane_bits(lanes & them->solid & ~enters));
    FOR_LANES(lane, lanes & (enters | ~them->solid))
    if (LANE(made.along, lane) < tour->crossing.along)
        tour->crossing = spot_in_lane(&made, start, lane);
}

// Gives the lanes that are not left out.
static wmask load_facets(const visit *tour, facets *them) {
    const void *before[3][WIDTH], *now[3][WIDTH];
    for (unsigned lane = 0; lane < WIDTH; lane++) {
        const mesh_triangle *triangle =
            &tour->geometry->triangles[tour->waiting[lane < tour->waiting_count ? lane : 0]];
        LANE(them->solid, lane) = -(int32_t)triangle->solid;
        for (int corner = 0; corner < 3; corner++) {
            before[corner][lane] = &tour->moving->swept_from[triangle->corner[corner]];
            now[corner][lane] = &tour->moving->vertices_now[triangle->corner[corner]];
        }
    }
    mover *moving = &them->moving;
    vec3 *starts[3] = {&moving->start.a, &moving->start.b, &moving->start.side};
    vec3 *moves[3] = {&moving->move_a, &moving->move_b, &moving->move_side};
    wmask lanes = first_lanes(tour->waiting_count);
    for (int corner = 0; corner < 3; corner++) {
        quad to = gather(now[corner], 0);
        vec3 from = gather(before[corner], 0).v;
        lanes &= at_most(to.w, 0.0f);
        *starts[corner] = transform(tour->at[0], rewind3(to.v, from, WIDE(tour->left[0])));
        *moves[corner] =
            sub(transform(tour->at[1], rewind3(to.v, from, WIDE(tour->left[1]))), *starts[corner]);
    }
    moving->start.kinds = 0;
    return lanes;
}

// Whether a sphere round each triangle comes within reach of the bar.
INLINE wmask may_reach(const bar *own, const mover *moving) {
    const shape *start = &moving->start;
    vec3 center = times(add(add(start->a, start->b), start->side), 1.0f / 3),
         offset = sub(center, own->start);
    wfloat size = greater(square(sub(start->a, center)),
                          greater(square(sub(start->b, center)), square(sub(start->side, center))));
    wfloat own_move = greater(square(sub(own->move_start, moving->move_a)),
                              square(sub(own->move_end, moving->move_a)));
    wfloat warp = greater(square(sub(moving->move_b, moving->move_a)),
                          square(sub(moving->move_side, moving->move_a)));
    wfloat reach =
        own->bound + own->slack + root(size) + (root(own_move) + root(warp)) * own->horizon;
    return less(square(sub_times(offset, own->edge, share_along(offset, own->edge))),
                reach * reach);
}

static void test_waiting(visit *tour) {
    const bar *own = &tour->own;
    facets them;
    wmask lanes = load_facets(tour, &them);
    tour->waiting_count = 0;
    lanes &= may_reach(own, &them.moving);
    if (!any(lanes)) return;
    const shape *start = &them.moving.start;
    them.outwards = with_length(cross(sub(start->b, start->a), sub(start->side, start->a)),
                                WIDE(tour->moving->facing));
    probe_request ask = {lanes, WIDE(1.0f), own->end_radius, WIDE(FAR),
                         .sweeps = !(tour->disabled & WITHOUT_SWEEP)};
    if (!own->is_tie && !(tour->disabled & WITHOUT_MIDDLES)) find_crossings(tour, &them, lanes);
    touch made[2];
    made[1] = probe_between_ends(tour, &them, ask);
    ask.lanes &= lanes_if(!own->is_tie);
    made[0] = probe_facets(tour, &them, ask);
    keep_touches(tour, made);
}

static void visit_leaf(visit *tour, uint32_t leaf) {
    const tree *shape_of = &tour->geometry->tree;
    for (uint32_t i = shape_of->nodes[leaf].first; i < leaf_end(shape_of, leaf); i++) {
        tour->waiting[tour->waiting_count++] = i;
        if (tour->waiting_count == WIDTH) test_waiting(tour);
    }
}

static void list_leaves(leaf_list *list, const mesh *geometry, const box *bounds, box wanted) {
    list->bounds = wanted;
    list->count = 0;
    FOR_LEAVES(leaf, &geometry->tree, bounds, wanted) {
        list->leaves[list->count++] = leaf;
        if (list->count > LISTED_LEAVES) return;
    }
}

static bar spread_bar(const bar *own, unsigned lane) {
#define SPREAD(field) .field = WIDE(LANE(own->field, lane))
#define SPREAD_MASK(field) .field = lanes_if(LANE(own->field, lane))
#define SPREAD3(field) .field = spread3(own->field, lane)
    return (bar){SPREAD3(start),          SPREAD3(edge),           SPREAD3(move_start),
                 SPREAD3(move_end),       SPREAD3(side),           SPREAD(radius),
                 SPREAD(end_radius),      SPREAD(margin),          SPREAD(slack),
                 SPREAD(bound),           SPREAD(probes),          SPREAD_MASK(spheres),
                 SPREAD_MASK(cylinder),   SPREAD_MASK(box),        SPREAD_MASK(at_end),
                 SPREAD_MASK(bare_start), .horizon = own->horizon, .is_tie = own->is_tie};
}

static wide_affine spread_affine(const wide_affine *frame, unsigned lane) {
    return (wide_affine){{spread3(frame->linear.x, lane), spread3(frame->linear.y, lane),
                          spread3(frame->linear.z, lane)},
                         spread3(frame->origin, lane)};
}

static void begin_visit(visit *tour, const scene *around, const obstacle *it, const bar *own,
                        unsigned lane) {
    tour->own = spread_bar(own, lane);
    tour->from = greater(LANE(it->from, lane) - LANE(own->row, lane), 0.0f);
    for (int end = 0; end < 2; end++) {
        tour->at[end] = spread_affine(&it->at[end], lane);
        float left = (around->substeps - around->substep - (float)end) / around->substeps;
        tour->left[end] = LANE(around->swept, lane) ? left : 0;
    }
    tour->geometry = it->defs[lane]->mesh;
    tour->moving = it->meshes[lane];
    tour->disabled = around->disabled;
    tour->waiting_count = tour->spot_count = 0;
    tour->entries = 0;
    tour->crossing.along = 2;
}

static void end_visit(visit *tour, touch *found, unsigned *found_count, unsigned lane) {
    if (tour->waiting_count) test_waiting(tour);
    // Spheres alone may straddle a surface, as long as the far one is not shut in.
    if (tour->crossing.along <= 1 && (!any(tour->own.spheres) || tour->entries > 0)) {
        tour->spots[0] = tour->crossing;
        tour->spots[0].along = 1;
        tour->spot_count = 1;
    }
    for (; *found_count < tour->spot_count; ++*found_count) found[*found_count] = (touch){0};
    for (unsigned i = 0; i < tour->spot_count; i++) {
        const spot *own = &tour->spots[i];
        wmask mine = first_lanes(lane + 1) & ~first_lanes(lane);
        touch made = {load3(own->normal), load3(own->surface), WIDE(own->along), WIDE(own->gap),
                      .live = mine};
        found[i] = pick_touch(mine, &made, &found[i]);
    }
}

INLINE float4 lane_float4(vec3 value, unsigned lane) {
    return (float4){LANE(value.x, lane), LANE(value.y, lane), LANE(value.z, lane), 0};
}

// A triangle counts if its leaf meets the box of the bar's path. The list only spares the walk.
static void meet_mesh(const scene *around, const obstacle *it, const bar *own, wmask lanes,
                      watch *near, contact_set *set) {
    vec3 end = add(own->start, own->edge);
    vec3 first = transform(it->undo[0], own->start), second = transform(it->undo[0], end);
    vec3 third = transform(it->undo[1], add(own->start, own->move_start)),
         fourth = transform(it->undo[1], add(end, own->move_end));
    third = lerp(first, third, WIDE(own->horizon));
    fourth = lerp(second, fourth, WIDE(own->horizon));
    mat3 rows = transposed(it->undo[1].linear);
    vec3 girth = times(((vec3){norm(rows.x), norm(rows.y), norm(rows.z)}), own->bound + own->slack);
    vec3 low = sub(lesser3(lesser3(first, second), lesser3(third, fourth)), girth);
    vec3 high = add(greater3(greater3(first, second), greater3(third, fourth)), girth);
    vec3 onward =
        times(sub(fourth, second), (around->substeps - around->substep) / own->horizon - 1);
    touch found[MAX_CONTACTS];
    unsigned found_count = 0;
    FOR_LANES(lane, lanes) {
        const mesh *geometry = it->defs[lane]->mesh;
        const box *bounds = it->meshes[lane]->bounds;
        box query = {lane_float4(low, lane), lane_float4(high, lane)};
        leaf_list *list = &near->lists[it->defs[lane]->mesh_index * WIDTH + lane];
        if (!box_holds(list->bounds, query)) {
            box later = {query.low + lane_float4(onward, lane),
                         query.high + lane_float4(onward, lane)};
            list_leaves(list, geometry, bounds,
                        box_grown(box_union(query, later), lane_float4(girth, lane) * 0.15f));
        }
        if (list->count == 0) continue;
        visit tour;
        begin_visit(&tour, around, it, own, lane);
        if (list->count > LISTED_LEAVES || around->disabled & WITHOUT_CULLING) {
            FOR_LEAVES(leaf, &geometry->tree, bounds, query) visit_leaf(&tour, leaf);
        } else {
            for (uint32_t i = 0; i < list->count; i++)
                if (boxes_meet(bounds[list->leaves[i]], query)) visit_leaf(&tour, list->leaves[i]);
        }
        end_visit(&tour, found, &found_count, lane);
    }
    for (unsigned i = 0; i < found_count; i++) {
        found[i].source = WIDE((float)it->source);
        offer(set, &found[i], around->disabled);
    }
}

#endif
