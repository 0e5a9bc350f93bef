// Contact in `vrm` motion: each collider in turn pushes a tail out, and its length is restored.
#ifndef SINEW_KERNEL_VRM_CONTACT_H
#define SINEW_KERNEL_VRM_CONTACT_H

#include "solver/kernel/lanes.h"
#include "solver/kernel/mesh_search.h"

// The collider that each lane meets at one place in its order.
typedef struct {
    shape now;
    vec3 axis;                   // of the capsule that bounds it
    wfloat per_axis, extent;     // extent: FAR if nothing bounds it
    wmask round, convex, meshed; // round: a sphere or an even capsule
    uint32_t place;
    bool has_axis;                // in some lane
    const void *obstacles[WIDTH]; // only if some lane's is a mesh
} vrm_collider;

typedef struct {
    const lane_set *strands;
    vrm_collider *colliders;
    leaf_cache *leaves; // NULL if there is no mesh
    uint32_t count, places;
    wfloat left;                      // of the frame, at the step at hand
    vec3 low, high;                   // what lies outside these is left out, if `bounded`
    bool bounded, in_order, in_world; // in order: one state, and its colliders as they are numbered
    unsigned disabled;
} vrm_scene;

// A tail on its way out of the colliders.
typedef struct {
    vec3 head, tail;
    wfloat length, radius;
} vrm_tail;

INLINE vec3 at_length(vec3 head, vec3 tail, wfloat length) {
    return add(head, with_length(sub(tail, head), length));
}

static void open_vrm_scene(vrm_scene *scene, const lane_set *strands, bump *memory,
                           unsigned disabled) {
    scene->strands = strands;
    scene->count = scene->places = 0;
    scene->in_order = strands->one_state;
    scene->bounded = scene->in_world = false;
    scene->disabled = disabled;
    for (unsigned lane = 0; lane < strands->lane_count; lane++) {
        const strand *def = def_of(strands, lane);
        const sinew_state *state = strands->lanes[lane].state;
        uint32_t places = def->list ? def->list_count : state->rig->collider_count;
        scene->places = places > scene->places ? places : scene->places;
        scene->in_order &= !def->list;
        scene->in_world |= state->world && def->meets_world;
    }
    scene->colliders = BUMP(memory, vrm_collider, scene->places);
    bool meshes = false;
    FOR_STATES (first, lanes, strands) meshes |= may_meet_meshes(strands->lanes[first].state);
    scene->leaves = meshes ? open_leaf_cache(memory) : NULL;
}

// One collider for all lanes needs no transposing.
#define OBSTACLE_PART(field) \
    (alike ? load4(((const obstacle *)at[0])->field) : GATHER(at, obstacle, field))

INLINE void find_bounding_axis(vrm_collider *it) {
    it->axis = sub(it->now.b, it->now.a);
    if (it->now.kinds & KIND_BIT(KIND_BOX))
        it->axis = only3(~equal(it->now.kind, (float)KIND_BOX), it->axis);
    it->has_axis = any(~equal(square(it->axis), 0.0f));
    if (it->has_axis) it->per_axis = 1.0f / (square(it->axis) + TINY);
}

INLINE void load_vrm_collider(vrm_collider *it, const void *const *at, bool alike, unsigned kinds,
                              wfloat left, wmask lanes) {
    quad a = OBSTACLE_PART(a), b = OBSTACLE_PART(b);
    quad move_a = OBSTACLE_PART(move_a), move_b = OBSTACLE_PART(move_b);
    shape *now = &it->now;
    now->a = a.v;
    now->b = b.v;
    now->radius = a.w;
    now->radius_b = b.w;
    now->kind = move_a.w;
    now->kinds = kinds & (KIND_BIT(KIND_MESH) - 1);
    wmask rewinds = less(0.0f, left);
    if (any(rewinds)) {
        now->a = pick3(rewinds, rewind_arc(a.v, move_a.v, OBSTACLE_PART(bulge_a).v, left), a.v);
        now->b = pick3(rewinds, rewind_arc(b.v, move_b.v, OBSTACLE_PART(bulge_b).v, left), b.v);
    }
    if (kinds & KIND_BIT(KIND_BOX)) {
        now->half_extents = OBSTACLE_PART(half_extents).v;
        now->side = sub_times(OBSTACLE_PART(side).v, OBSTACLE_PART(move_side).v, left);
    }
    it->convex = lanes & less(now->kind, (float)KIND_MESH);
    it->round = lanes & equal(now->kind, (float)KIND_ROUND);
    it->meshed = lanes & equal(now->kind, (float)KIND_MESH);
    it->extent = move_b.w;
    if (kinds >= KIND_BIT(KIND_HOLLOW))
        it->extent =
            pick(equal(now->kind, (float)KIND_HOLLOW) | at_most((float)KIND_PLANE, now->kind),
                 1e15f, move_b.w);
    find_bounding_axis(it);
    for (unsigned lane = 0; any(it->meshed) && lane < WIDTH; lane++)
        it->obstacles[lane] = at[alike ? 0 : lane];
}

static void list_in_order(vrm_scene *scene) {
    const lane_set *strands = scene->strands;
    for (uint32_t place = 0; place < scene->places; place++) {
        const obstacle *it = &strands->lanes->state->obstacles[place];
        wmask lanes = strands->live;
        if (scene->bounded)
            lanes &= at_most3(as_vec3(it->bounds.low), scene->high) &
                     at_most3(scene->low, as_vec3(it->bounds.high));
        if (!any(lanes) || it->kind == KIND_ABSENT) continue;
        wmask meets = strands->live & less(contact_starts(strands, place), FAR);
        if (!any(lanes & meets)) continue;
        vrm_collider *made = &scene->colliders[scene->count++];
        made->place = place;
        load_vrm_collider(made, (const void *[]){it}, true, KIND_BIT((unsigned)it->kind),
                          scene->left, meets);
    }
}

static void list_by_lane(vrm_scene *scene, uint32_t place) {
    static const obstacle absent = {.kind = KIND_ABSENT};
    const lane_set *strands = scene->strands;
    const void *at[WIDTH];
    unsigned kinds = 0;
    for (unsigned lane = 0; lane < WIDTH; lane++) {
        const strand *def = def_of(strands, lane);
        const sinew_state *state = strands->lanes[lane].state;
        const obstacle *it = &absent;
        if (def->list && place < def->list_count) it = &state->obstacles[def->list[place].collider];
        if (!def->list && place < state->rig->collider_count && def->contact_from[place] < FAR)
            it = &state->obstacles[place];
        kinds |= KIND_BIT((unsigned)it->kind);
        at[lane] = it;
    }
    if (kinds == KIND_BIT(KIND_ABSENT)) return;
    vrm_collider *made = &scene->colliders[scene->count++];
    made->place = place;
    load_vrm_collider(made, at, false, kinds, scene->left, strands->live);
}

static void list_vrm_colliders(vrm_scene *scene, bool bounded) {
    scene->bounded = bounded && scene->in_order && !(scene->disabled & WITHOUT_CULLING);
    scene->count = 0;
    if (scene->in_order)
        list_in_order(scene);
    else
        for (uint32_t place = 0; place < scene->places; place++) list_by_lane(scene, place);
}

// A collider on a spring's own bone moves with it at once, for the tails that follow.
static void carry_own_colliders(vrm_scene *scene, uint32_t row_index, mat3 frame, vec3 head) {
    for (vrm_collider *it = scene->colliders; it < scene->colliders + scene->count; it++)
        FOR_LANES (lane, it->convex) {
            const strand *def = def_of(scene->strands, lane);
            if (!def->list || def->list[it->place].row != (int32_t)row_index) continue;
            const listed_collider *own = &def->list[it->place];
            set_lane3(&it->now.a, lane, lane_float4(add(head, apply(frame, load3(own->a))), lane));
            set_lane3(&it->now.b, lane, lane_float4(add(head, apply(frame, load3(own->b))), lane));
            find_bounding_axis(it);
        }
}

static void leave_mesh(const vrm_scene *scene, const obstacle *it, vrm_tail *own, unsigned lane) {
    float radius = LANE(own->radius, lane), left = LANE(scene->left, lane);
    spot_set found = {.count = 0};
    placed_mesh placed;
    mesh_search search = {.own = {.radius = WIDE(radius),
                                  .far_radius = WIDE(radius),
                                  .end_radius = WIDE(radius),
                                  .spheres = ALL_LANES,
                                  .horizon = 1},
                          .ends = {lane_float4(own->head, lane), lane_float4(own->tail, lane)},
                          .bound = radius,
                          .has_end = true,
                          .disabled = scene->disabled,
                          .found = &found,
                          .leaves = scene->leaves};
    spread_ends(&search);
    place_mesh(&placed, it, (moment){left, left});
    search_mesh(&search, &placed);
    float4 head = search.ends[0], tail = search.ends[1];
    for (const spot *near = found.spots; near < found.spots + found.count; near++) {
        float gap = dot_float4(near->normal, tail - near->point);
        if (!(gap < 0)) continue;
        float4 edge = tail - near->normal * gap - head;
        tail = head + edge * (LANE(own->length, lane) / sqrtf(square_float4(edge) + TINY));
    }
    set_lane3(&own->tail, lane, tail);
}

static vec3 leave_other_shape(const vrm_scene *scene, const vrm_collider *it, vrm_tail own,
                              wmask lanes) {
    FOR_LANES (lane, lanes & it->meshed) leave_mesh(scene, it->obstacles[lane], &own, lane);
    nearest found = nearest_on_shape(&it->now, own.tail);
    wfloat gap = found.distance - own.radius;
    return pick3(lanes & it->convex & less(gap, 0.0f),
                 at_length(own.head, sub_times(own.tail, found.normal, gap), own.length), own.tail);
}

// Tells whether a tail may have moved. Most miss most capsules, which shows without a root or a
// division.
INLINE bool leave_collider(const vrm_scene *scene, const vrm_collider *it, vrm_tail *own,
                           wmask lanes) {
    vec3 away = sub(own->tail, it->now.a);
    if (it->has_axis)
        away = sub_times(away, it->axis, clamp(dot(away, it->axis) * it->per_axis, 0.0f, 1.0f));
    wfloat reach = it->extent + own->radius, apart = square(away);
    lanes &= less(apart, reach * reach) & (it->convex | it->meshed);
    if (!any(lanes)) return false;
    if (any(lanes & ~it->round)) own->tail = leave_other_shape(scene, it, *own, lanes & ~it->round);
    // On the axis there is no way out to prefer.
    lanes &= it->round & less(1e-8f * it->extent * it->extent + TINY, apart);
    vec3 edge = add_times(sub(own->tail, own->head), away, reach / root(apart) - 1.0f);
    own->tail = pick3(lanes, add(own->head, with_length(edge, own->length)), own->tail);
    return true;
}

// A tail that leaves the bounds opens all colliders. Gives the index to go on from, which is that
// of the first from `place` on.
INLINE uint32_t keep_in_bounds(vrm_scene *scene, const vrm_tail *own, wmask live, uint32_t index,
                               uint32_t place) {
    if (!scene->bounded) return index;
    wmask within = at_most3(scene->low, sub(own->tail, all3(own->radius))) &
                   at_most3(add(own->tail, all3(own->radius)), scene->high);
    if (!any(live & ~within)) return index;
    list_vrm_colliders(scene, false);
    while (index < scene->count && scene->colliders[index].place < place) index++;
    return index;
}

typedef struct {
    const vrm_scene *scene;
    vrm_tail *own;
    wmask lanes;
} world_visit;

static void leave_visitor(void *context, const obstacle *it) {
    const world_visit *visit = context;
    vrm_collider loaded;
    load_vrm_collider(&loaded, (const void *[]){it}, true, KIND_BIT((unsigned)it->kind),
                      visit->scene->left, visit->lanes);
    leave_collider(visit->scene, &loaded, visit->own, visit->lanes);
}

static vec3 leave_world(const vrm_scene *scene, vrm_tail own, wmask live) {
    const lane_set *strands = scene->strands;
    vec3 reach = all3(1.001f * (own.length + own.radius));
    unsigned meets = 0;
    for (unsigned lane = 0; lane < WIDTH; lane++)
        meets |= (unsigned)def_of(strands, lane)->meets_world << lane;
    FOR_STATES (first, lanes, strands) {
        world_visit visit = {scene, &own, live & lanes_of(lanes & meets)};
        if (strands->lanes[first].state->world && any(visit.lanes))
            sinew_visit_world(strands->lanes[first].state,
                              box_of_lanes(sub(own.head, reach), add(own.head, reach), visit.lanes),
                              leave_visitor, &visit);
    }
    return own.tail;
}

#endif
