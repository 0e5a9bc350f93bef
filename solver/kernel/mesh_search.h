// Finds where one bar is near one mesh. The bar is spread over the lanes, and each lane takes a
// triangle.
#ifndef SINEW_KERNEL_MESH_SEARCH_H
#define SINEW_KERNEL_MESH_SEARCH_H

#include "solver/kernel/leaf_cache.h"
#include "solver/kernel/mesh_spots.h"

// Triangles are tested this many at a time at any width, since that shows in the spots.
enum { TESTED_TOGETHER = BLOCK_LANES };

// A bar touches between its ends only where it slopes against the surface by less than this.
#define STEEPEST_MIDDLE 0.1f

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
    leaf_cache *leaves;

    const placed_mesh *placed;
    spot_source source;
    float4 path[4]; // the bar's ends in the mesh's space, now and at its horizon
    float per_edge; // one over its squared length
    float end_gaps[2];
    uint32_t waiting[2 * TESTED_TOGETHER], waiting_count;
    spot crossing; // where the centre line first goes in; `along` is that place
    int entries;   // into closed surfaces, less the exits
} mesh_search;

static inline bool may_meet_meshes(const sinew_state *state) {
    return state->rig->mesh_count || sinew_world_has_meshes(state);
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
            search->crossing = spot_in_lane(&search->source, &made, 1, lane);
}

INLINE vec3 in_wide_frame(const float4 frame[4], vec3 at) {
    return add(apply((mat3){as_vec3(frame[0]), as_vec3(frame[1]), as_vec3(frame[2])}, at),
               as_vec3(frame[3]));
}

INLINE void load_facets(const mesh_search *search, const uint32_t *indices, uint32_t count,
                        facets *them) {
    const placed_mesh *placed = search->placed;
    const mesh_view *view = placed->it->mesh;
    uint32_t corners[3][WIDTH];
    unsigned solid = 0;
    for (unsigned lane = 0; lane < WIDTH; lane++) {
        const mesh_triangle *triangle =
            &placed->it->geometry->triangles[indices[lane < count ? lane : 0]];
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
}

// Whether each triangle may come within reach of the bar. If not, the line from its middle to the
// bar's nearest point separates them on all their ways.
INLINE wmask may_reach(const mesh_search *search, const leaf_triangles *them, bool deforms) {
    const moving_bar *own = &search->own;
    const float4 *frame = search->placed->at[0];
    const vec3 *at = them->now;
    vec3 middle = in_wide_frame(frame, times(add(add(at[0], at[1]), at[2]), 1.0f / 3));
    vec3 offset = sub(middle, own->start);
    vec3 way =
        sub(times(own->edge, clamp(dot(offset, own->edge) * search->per_edge, 0.0f, 1.0f)), offset);
    vec3 measure = {dot(way, as_vec3(frame[0])), dot(way, as_vec3(frame[1])),
                    dot(way, as_vec3(frame[2]))};
    wfloat highest = WIDE(-FAR), lowest = WIDE(FAR);
    for (int i = 0; i < 3; i++) {
        highest = greater(highest, dot(measure, at[i]));
        if (deforms) highest = greater(highest, dot(measure, them->before[i]));
    }
    for (int i = 0; i < 4; i++) lowest = lesser(lowest, dot(measure, as_vec3(search->path[i])));
    return them->present & at_most(lowest - highest, search->bound * norm(way));
}

// Whether the sphere at the bar's end may reach each triangle.
INLINE wmask end_may_reach(const mesh_search *search, const mover *moving) {
    const shape *start = &moving->start;
    vec3 end = as_vec3(search->ends[1]), a = sub(start->a, end), b = sub(start->b, end),
         c = sub(start->side, end);
    vec3 way = unit(add(add(a, b), c));
    wfloat distance = lesser(dot(way, a), lesser(dot(way, b), dot(way, c)));
    wfloat rise = lesser(dot(way, moving->move_a),
                         lesser(dot(way, moving->move_b), dot(way, moving->move_side)));
    return less(distance -
                    greater(dot(way, search->own.move_end) - rise, 0.0f) * search->own.horizon,
                search->bound);
}

// Finds each triangle's touch at the bar's end, and its deepest between the ends.
static void touch_triangles(mesh_search *search, const uint32_t *indices, uint32_t count,
                            touch *at_end, touch *between) {
    facets them;
    load_facets(search, indices, count, &them);
    const shape *start = &them.moving.start;
    them.outwards = with_length(cross(sub(start->b, start->a), sub(start->side, start->a)),
                                WIDE(search->placed->it->mesh->facing));
    probe_request ask = {.lanes = first_lanes(count),
                         .along = WIDE(1.0f),
                         .kind = PROBE_END,
                         .sweeps = !(search->disabled & WITHOUT_SWEEP)};
    if (search->has_end && !(search->disabled & WITHOUT_MIDDLES))
        find_crossings(search, &them, ask.lanes);
    *between = probe_between_ends(search, &them, ask);
    ask.lanes &= search->has_end ? end_may_reach(search, &them.moving) : NO_LANES;
    *at_end = probe_facets(search, &them, ask);
}

static void test_waiting(mesh_search *search) {
    touch at_end[TESTED_TOGETHER / WIDTH], between[TESTED_TOGETHER / WIDTH];
    uint32_t count = MIN(search->waiting_count, TESTED_TOGETHER), vectors = 0;
    wfloat start_gaps = WIDE(search->end_gaps[0]), end_gaps = WIDE(search->end_gaps[1]);
    for (uint32_t first = 0; first < count; first += WIDTH, vectors++) {
        touch *end = &at_end[vectors], *middle = &between[vectors];
        touch_triangles(search, search->waiting + first, MIN(count - first, WIDTH), end, middle);
        end_gaps = lesser(pick(end->live, end->gap, FAR), end_gaps);
        start_gaps =
            lesser(pick(middle->live & equal(middle->along, 0.0f), middle->gap, FAR), start_gaps);
    }
    search->end_gaps[0] = least_lane(start_gaps);
    search->end_gaps[1] = least_lane(end_gaps);
    keep_deepest(search->found, &search->source, at_end, vectors);
    keep_deepest(search->found, &search->source, between, vectors);
    search->waiting_count -= count;
    memcpy(search->waiting, search->waiting + TESTED_TOGETHER, sizeof search->waiting / 2);
}

static void visit_leaf(mesh_search *search, uint32_t leaf) {
    const obstacle *it = search->placed->it;
    uint32_t first = it->geometry->tree.nodes[leaf].first, near = 0;
    const leaf_triangles *them = cached_leaf(search->leaves, it, first);
    for (unsigned i = 0; i < LEAF_VECTORS; i++)
        if (any(them[i].present))
            near |=
                lane_bits(may_reach(search, &them[i], it->mesh->swept_from != it->mesh->vertices))
                << i * WIDTH;
    for (; near; near &= near - 1)
        search->waiting[search->waiting_count++] = first + (uint32_t)__builtin_ctz(near);
    if (search->waiting_count >= TESTED_TOGETHER) test_waiting(search);
}

// A point from which the bar goes on down to the surface is no contact, nor is its start unless
// that is bare. Such a spot has served to hide others.
static void drop_slopes(const mesh_search *search) {
    float4 edge = search->ends[1] - search->ends[0];
    float most = STEEPEST_MIDDLE * norm_float4(edge);
    float shallowest = search->bare_start ? FAR
                                          : max_float(search->end_gaps[0], search->end_gaps[1]) -
                                                MIDDLE_HANDICAP * norm_float4(edge);
    spot_set *set = search->found;
    unsigned count = 0;
    for (const spot *own = set->spots; own < set->spots + set->count; own++) {
        float slope = dot_float4(own->normal, edge);
        bool touches =
            own->along > search->from ? slope < most : search->from > 0 || search->bare_start;
        if (own->along == 1 || own->source != search->placed->it->source ||
            any(search->own.spheres) || (touches && slope > -most && own->gap < shallowest))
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
    for (int i = 0; i < 2; i++) {
        search->path[i] = starts[i];
        query = box_with(query, search->path[i + 2] = starts[i] + moves[i] * *horizon);
    }
    search->end_gaps[0] = search->end_gaps[1] = FAR;
    query = box_grown(query, girth);
    search->placed = placed;
    search->source = (spot_source){search->ends[0], search->ends[1] - search->ends[0],
                                   0.02f * LANE(search->own.radius, 0), placed->it};
    search->per_edge = 1 / (square_float4(search->source.edge) + TINY);
    search->waiting_count = 0;
    search->entries = 0;
    search->crossing.along = 2;
    FOR_LEAVES (leaf, hierarchy, placed->it->mesh->bounds, query) visit_leaf(search, leaf);
    if (search->waiting_count) test_waiting(search);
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
