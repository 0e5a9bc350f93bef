// Finds where one bar is near one mesh. The bar is spread over the lanes, and each lane takes a
// triangle.
#ifndef SINEW_KERNEL_MESH_SEARCH_H
#define SINEW_KERNEL_MESH_SEARCH_H

#include "solver/kernel/probe.h"

enum { MAX_SPOTS = 5 };

// A bar touches between its ends only where it slopes against the surface by less than this.
#define STEEPEST_MIDDLE 0.1f

// A plane that a point of the bar must stay above.
typedef struct {
    float4 normal, surface;
    float4 point; // where the bar's point would just touch
    float along, gap, distance;
    uint32_t source;
    int32_t priority;
} spot;

typedef struct {
    spot spots[MAX_SPOTS];
    unsigned count;
} spot_set;

// A mesh at both ends of a substep. A frame is three columns, then the origin.
typedef struct {
    const obstacle *it;
    float4 at[2][4], undo[2][4];
    float4 girth; // of a unit sphere, in the mesh's space
    float left[2];
} placed_mesh;

typedef struct {
    moving_bar own;
    float4 ends[2], moves[2];
    float bound; // the radius of a capsule that holds the bar and its slack
    float from;  // where along it contact begins
    bool has_end, bare_start;
    unsigned disabled;
    spot_set *found;

    const placed_mesh *placed;
    uint32_t waiting[2 * WIDTH], waiting_count;
    spot crossing; // where the centre line first goes in; `along` is that place
    int entries;   // into closed surfaces, less the exits
} mesh_search;

static inline float4 in_frame(const float4 frame[4], float4 at) {
    return frame[0] * at[0] + frame[1] * at[1] + (frame[2] * at[2] + frame[3]);
}

static void place_mesh(placed_mesh *made, const obstacle *it, moment now) {
    const mesh_view *view = it->mesh;
    made->it = it;
    for (int end = 0; end < 2; end++) {
        float left = made->left[end] = end ? now.left_after : now.left;
        float4 *at = made->at[end], *undo = made->undo[end];
        for (size_t i = 0; i < 4; i++) {
            float4 last = load_float4(view->now + 4 * i);
            at[i] = last + (load_float4(view->before + 4 * i) - last) * left +
                    load_float4(view->bulge + 4 * i) * ARC_HEIGHT(left);
        }
        float4 rows[3] = {cross_float4(at[1], at[2]), cross_float4(at[2], at[0]),
                          cross_float4(at[0], at[1])};
        float scale = 1 / dot_float4(at[0], rows[0]);
        for (int i = 0; i < 3; i++)
            undo[i] = (float4){rows[0][i], rows[1][i], rows[2][i], 0} * scale;
        undo[3] = -(undo[0] * at[3][0] + undo[1] * at[3][1] + undo[2] * at[3][2]);
        made->girth =
            (float4){norm_float4(rows[0]), norm_float4(rows[1]), norm_float4(rows[2]), 0} *
            fabsf(scale);
    }
}

// On a flat or convex stretch, the deeper of two spots says all: the other's plane would only trip
// the bar at the border of a face. But a bar that lies across two ridges rests on both.
static bool hides(const spot *deeper, const spot *other, float tolerance) {
    float4 apart = other->point - other->normal * (other->distance - other->gap) -
                   (deeper->point - deeper->normal * (deeper->distance - deeper->gap));
    return deeper->source == other->source && (deeper->along == 1) == (other->along == 1) &&
           dot_float4(deeper->normal, apart) <= tolerance &&
           (fabsf(deeper->along - other->along) < 0.05f ||
            dot_float4(deeper->normal, other->normal) < 0.995f);
}

// A bar that lies flat has many spots of equal depth; the one at its end must not be crowded out.
static float shallowness(const spot *own, float tolerance) {
    return own->gap + (own->along < 1 ? tolerance : 0);
}

static void keep_spot(spot_set *set, const spot *found, float tolerance) {
    spot *spots = set->spots;
    for (unsigned i = 0; i < set->count; i++)
        if (spots[i].gap <= found->gap && hides(&spots[i], found, tolerance)) return;
    unsigned count = 0, last = 0;
    for (unsigned i = 0; i < set->count; i++) {
        if (found->gap < spots[i].gap && hides(found, &spots[i], tolerance)) continue;
        spots[count] = spots[i];
        if (shallowness(&spots[count], tolerance) > shallowness(&spots[last], tolerance))
            last = count;
        count++;
    }
    if (count < MAX_SPOTS)
        spots[count++] = *found;
    else if (shallowness(found, tolerance) < shallowness(&spots[last], tolerance))
        spots[last] = *found;
    set->count = count;
}

static inline spot spot_in_lane(const mesh_search *search, const touch *made, float along,
                                unsigned lane) {
    float4 normal = lane_float4(made->normal, lane);
    float gap = LANE(made->gap, lane);
    return (spot){.normal = normal,
                  .surface = lane_float4(made->surface, lane),
                  .point =
                      search->ends[0] + (search->ends[1] - search->ends[0]) * along - normal * gap,
                  .along = LANE(made->along, lane),
                  .gap = gap,
                  .distance = LANE(made->distance, lane),
                  .source = search->placed->it->source,
                  .priority = search->placed->it->priority};
}

// A vector of triangles.
typedef struct {
    mover moving;
    vec3 outwards;
    wmask solid;
} facets;

static touch probe_facets(const mesh_search *search, const facets *them, probe_request ask) {
    if (!any(ask.lanes)) return (touch){0};
    ask.triangles = true;
    touch made = probe(&search->own, &them->moving, ask);
    // A bone inside a closed surface is free to leave it.
    made.live &= ~them->solid | less(-1e-3f, dot(made.normal, them->outwards));
    return made;
}

// The deepest touch of each triangle between the bar's ends.
static touch probe_between_ends(const mesh_search *search, const facets *them, probe_request ask) {
    const moving_bar *own = &search->own;
    touch deepest = {0};
    ask.along = WIDE(search->from);
    for (unsigned number = 1, most = most_probes(own, first_lanes(1)); number <= most; number++) {
        touch made = probe_facets(search, them, sphere_request(own, ask, number));
        deepest =
            pick_touch(made.live & (~deepest.live | less(made.gap, deepest.gap)), &made, &deepest);
    }
    if (any(own->spheres) || search->disabled & WITHOUT_MIDDLES) return deepest;
    ask.kind = PROBE_MIDDLE;
    deepest = probe_facets(search, them, ask);
    deepest.live &= less(deepest.along, 1.0f); // the far end has a probe of its own
    return deepest;
}

// A centre line that passes through a triangle has its far end drawn back to the near end's side.
static void find_crossings(mesh_search *search, const facets *them, wmask lanes) {
    const moving_bar *own = &search->own;
    const mover *moving = &them->moving;
    touch made = {.along = crossing_of_triangle(&moving->start, own->start, own->edge),
                  .surface = moving->move_a};
    lanes &= at_most(search->from, made.along);
    if (!any(lanes)) return;
    wmask enters = less(dot(own->edge, them->outwards), 0.0f);
    made.normal = pick3(enters, them->outwards, negate(them->outwards));
    made.distance = dot(made.normal, sub(add(own->start, own->edge), moving->start.a));
    made.gap = made.distance - reach_along(own, made.normal, own->end_radius);
    search->entries += __builtin_popcount(lane_bits(lanes & them->solid & enters)) -
                       __builtin_popcount(lane_bits(lanes & them->solid & ~enters));
    FOR_LANES (lane, lanes & (enters | ~them->solid))
        if (LANE(made.along, lane) < search->crossing.along)
            search->crossing = spot_in_lane(search, &made, 1, lane);
}

INLINE vec3 in_wide_frame(const float4 frame[4], vec3 at) {
    return add(apply((mat3){as_vec3(frame[0]), as_vec3(frame[1]), as_vec3(frame[2])}, at),
               as_vec3(frame[3]));
}

static void load_facets(const mesh_search *search, uint32_t count, facets *them) {
    const placed_mesh *placed = search->placed;
    const mesh_view *view = placed->it->mesh;
    uint32_t corners[3][WIDTH];
    unsigned solid = 0;
    for (unsigned lane = 0; lane < WIDTH; lane++) {
        const mesh_triangle *triangle =
            &placed->it->geometry->triangles[search->waiting[lane < count ? lane : 0]];
        solid |= (unsigned)triangle->solid << lane;
        for (int i = 0; i < 3; i++) corners[i][lane] = triangle->corner[i];
    }
    mover *moving = &them->moving;
    vec3 *starts[3] = {&moving->start.a, &moving->start.b, &moving->start.side};
    vec3 *moves[3] = {&moving->move_a, &moving->move_b, &moving->move_side};
    for (int i = 0; i < 3; i++) {
        vec3 to = gather_records(view->vertices, corners[i]).v;
        vec3 from = gather_records(view->swept_from, corners[i]).v;
        *starts[i] = in_wide_frame(placed->at[0], rewind3(to, from, WIDE(placed->left[0])));
        *moves[i] =
            sub(in_wide_frame(placed->at[1], rewind3(to, from, WIDE(placed->left[1]))), *starts[i]);
    }
    moving->start.kinds = 0;
    them->solid = lanes_of(solid);
    them->outwards = with_length(
        cross(sub(moving->start.b, moving->start.a), sub(moving->start.side, moving->start.a)),
        WIDE(view->facing));
}

// Whether a sphere round each triangle comes within reach of the bar.
INLINE wmask may_reach(const mesh_search *search, const mover *moving) {
    const moving_bar *own = &search->own;
    const shape *start = &moving->start;
    vec3 center = times(add(add(start->a, start->b), start->side), 1.0f / 3),
         offset = sub(center, own->start);
    wfloat size = greater(square(sub(start->a, center)),
                          greater(square(sub(start->b, center)), square(sub(start->side, center))));
    wfloat own_move = greater(square(sub(own->move_start, moving->move_a)),
                              square(sub(own->move_end, moving->move_a)));
    wfloat warp = greater(square(sub(moving->move_b, moving->move_a)),
                          square(sub(moving->move_side, moving->move_a)));
    wfloat reach = search->bound + root(size) + (root(own_move) + root(warp)) * own->horizon;
    return less(square(sub_times(offset, own->edge, share_along(offset, own->edge))),
                reach * reach);
}

// Tests the first `count` waiting triangles, in their order, so that it is the same at any width.
static void test_waiting(mesh_search *search, uint32_t count) {
    facets them;
    load_facets(search, count, &them);
    search->waiting_count -= count;
    memmove(search->waiting, search->waiting + count,
            search->waiting_count * sizeof *search->waiting);
    probe_request ask = {.lanes = first_lanes(count) & may_reach(search, &them.moving),
                         .along = WIDE(1.0f),
                         .kind = PROBE_END,
                         .sweeps = !(search->disabled & WITHOUT_SWEEP)};
    if (!any(ask.lanes)) return;
    if (search->has_end && !(search->disabled & WITHOUT_MIDDLES))
        find_crossings(search, &them, ask.lanes);
    touch made[2];
    made[1] = probe_between_ends(search, &them, ask);
    ask.lanes &= lanes_if(search->has_end);
    made[0] = probe_facets(search, &them, ask);
    float tolerance = 0.02f * LANE(search->own.radius, 0);
    FOR_LANES (lane, made[0].live | made[1].live)
        for (int i = 0; i < 2; i++) {
            if (!has_lane(made[i].live, lane)) continue;
            spot found = spot_in_lane(search, &made[i], LANE(made[i].along, lane), lane);
            keep_spot(search->found, &found, tolerance);
        }
}

// A triangle is tested if its box, on all its way, meets that of the bar's path.
static void visit_leaf(mesh_search *search, uint32_t leaf, box query) {
    const mesh *geometry = search->placed->it->geometry;
    const float4 *now = search->placed->it->mesh->vertices,
                 *before = search->placed->it->mesh->swept_from;
    for (uint32_t i = geometry->tree.nodes[leaf].first, end = leaf_end(&geometry->tree, leaf);
         i < end; i++) {
        const uint32_t *corner = geometry->triangles[i].corner;
        box bounds = box_with(box_with((box){now[corner[0]], now[corner[0]]}, now[corner[1]]),
                              now[corner[2]]);
        if (before != now)
            bounds = box_with(box_with(box_with(bounds, before[corner[0]]), before[corner[1]]),
                              before[corner[2]]);
        search->waiting[search->waiting_count] = i;
        // A fourth float above zero marks a vertex on a simulated bone.
        search->waiting_count += boxes_meet(bounds, query) & !(bounds.high[3] > 0);
        if (search->waiting_count == WIDTH) test_waiting(search, WIDTH);
    }
}

// A point from which the bar goes on down to the surface is no contact, nor is its start unless
// that is bare. Such a spot has served to hide others.
static void drop_slopes(const mesh_search *search) {
    float4 edge = search->ends[1] - search->ends[0];
    float most = STEEPEST_MIDDLE * norm_float4(edge);
    spot_set *set = search->found;
    unsigned count = 0;
    for (const spot *own = set->spots; own < set->spots + set->count; own++) {
        float slope = dot_float4(own->normal, edge);
        bool touches =
            own->along > search->from ? slope < most : search->from > 0 || search->bare_start;
        if (own->along == 1 || own->source != search->placed->it->source ||
            any(search->own.spheres) || (touches && slope > -most))
            set->spots[count++] = *own;
    }
    set->count = count;
}

// A bar that is fast against a mesh is searched for again after this many of its radii.
#define FURTHEST_SEARCH 2.0f

// Adds the mesh's spots to the search's. May shorten the horizon of its bar.
static void search_mesh(mesh_search *search, const placed_mesh *placed) {
    const tree *hierarchy = &placed->it->geometry->tree;
    float4 starts[2], moves[2], girth = placed->girth * search->bound;
    float speed = 0, *horizon = &search->own.horizon;
    for (int i = 0; i < 2; i++) {
        starts[i] = in_frame(placed->undo[0], search->ends[i]);
        moves[i] = in_frame(placed->undo[1], search->ends[i] + search->moves[i]) - starts[i];
        float own = square_float4(moves[i]);
        speed = own > speed ? own : speed;
    }
    box query = box_with((box){starts[0], starts[0]}, starts[1]);
    box whole =
        box_with(box_with(query, starts[0] + moves[0] * *horizon), starts[1] + moves[1] * *horizon);
    if (!boxes_meet(box_grown(whole, girth), placed->it->mesh->bounds[0])) return;
    float most = FURTHEST_SEARCH * girth[0] / sqrtf(speed + TINY);
    if (most < *horizon) *horizon = most > 1 ? floorf(most) : 1;
    for (int i = 0; i < 2; i++) query = box_with(query, starts[i] + moves[i] * *horizon);
    query = box_grown(query, girth);
    search->placed = placed;
    search->waiting_count = 0;
    search->entries = 0;
    search->crossing.along = 2;
    FOR_LEAVES (leaf, hierarchy, placed->it->mesh->bounds, query) visit_leaf(search, leaf, query);
    if (search->waiting_count) test_waiting(search, search->waiting_count);
    drop_slopes(search);
    // Spheres alone may straddle a surface, as long as the far one is not shut in.
    if (search->crossing.along > 1 || (any(search->own.spheres) && search->entries <= 0)) return;
    spot_set *set = search->found;
    unsigned count = 0;
    for (unsigned i = 0; i < set->count && count + 1 < MAX_SPOTS; i++)
        if (set->spots[i].source != placed->it->source) set->spots[count++] = set->spots[i];
    search->crossing.along = 1;
    set->spots[count] = search->crossing;
    set->count = count + 1;
    *horizon = 1;
}

// Spreads the search's ends and moves over the lanes.
static void spread_ends(mesh_search *search) {
    search->own.start = as_vec3(search->ends[0]);
    search->own.edge = as_vec3(search->ends[1] - search->ends[0]);
    search->own.move_start = as_vec3(search->moves[0]);
    search->own.move_end = as_vec3(search->moves[1]);
}

#endif
