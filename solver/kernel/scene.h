// Loads the colliders of a vector's lanes, and moves them from substep to substep.
#ifndef SINEW_KERNEL_SCENE_H
#define SINEW_KERNEL_SCENE_H

#include "solver/kernel/scratch.h"

INLINE wmask is_kind(const obstacle *it, collider_kind kind) {
    return equal(it->moving.start.kind, (float)kind);
}

static void load_mesh_frames(obstacle *it, const lane_source *lanes, uint32_t index, wmask swept) {
    static const mesh_state idle = {.before = {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1},
                                    .now = {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1}};
    const void *at[WIDTH];
    for (unsigned lane = 0; lane < WIDTH; lane++) at[lane] = &idle;
    FOR_LANES(lane, it->meshed) {
        it->defs[lane] = &lanes[lane].state->rig->colliders[index];
        at[lane] = it->meshes[lane] = &lanes[lane].state->meshes[it->defs[lane]->mesh_index];
    }
    it->now = gather_affine(at, offsetof(mesh_state, now));
    wide_affine before = gather_affine(at, offsetof(mesh_state, before));
    it->before = (wide_affine){pick_matrix(swept, before.linear, it->now.linear),
                               pick3(swept, before.origin, it->now.origin)};
}

// The end of the capsule that bounds the obstacle.
INLINE vec3 bound_end(const obstacle *it) {
    const shape *own = &it->moving.start;
    return own->kinds & KIND_BIT(KIND_BOX) ? pick3(is_kind(it, KIND_BOX), own->a, own->b) : own->b;
}

// One rig's collider is the same in every lane, and needs no transposing.
#define COLLIDER_PART(field) \
    (alike ? load4(((const collider_frame *)at[0])->field) : GATHER(at, collider_frame, field))

INLINE void load_obstacle(obstacle *it, const scene *around, const void *const at[WIDTH],
                          bool alike, unsigned kinds) {
    mover *moving = &it->moving;
    quad a = COLLIDER_PART(a), b = COLLIDER_PART(b), move_a = COLLIDER_PART(move_a),
         move_b = COLLIDER_PART(move_b);
    moving->start.a = a.v;
    moving->start.b = b.v;
    moving->start.radius = a.w;
    moving->start.radius_b = b.w;
    moving->start.kind = move_a.w;
    moving->start.kinds = kinds & (KIND_BIT(KIND_MESH) - 1);
    it->extent = move_b.w;
    it->left = 0;
    if (kinds & KIND_BIT(KIND_BOX)) {
        moving->start.half_extents = COLLIDER_PART(half_extents).v;
        moving->start.side = it->end_side = COLLIDER_PART(side).v;
    }
    if (around->frozen) return;
    wfloat share = only(around->swept, WIDE(1 / around->substeps));
    it->end_a = a.v;
    it->end_b = b.v;
    moving->move_a = times(move_a.v, share);
    moving->move_b = times(move_b.v, share);
    moving->spin = times(COLLIDER_PART(spin).v, share);
    if (kinds & KIND_BIT(KIND_BOX)) moving->move_side = times(COLLIDER_PART(move_side).v, share);
}

static void load_mixed_obstacle(obstacle *it, const scene *around, const lane_source *lanes,
                                uint32_t index) {
    static const collider_frame absent = {.kind = KIND_ABSENT};
    const void *at[WIDTH];
    unsigned kinds = 0;
    for (unsigned lane = 0; lane < WIDTH; lane++) {
        const sinew_state *state = lanes[lane].state;
        const collider_frame *own =
            index < state->rig->collider_count ? &state->colliders[index] : &absent;
        kinds |= KIND_BIT((unsigned)own->kind);
        at[lane] = own;
    }
    load_obstacle(it, around, at, false, kinds);
}

INLINE wmask reaches_in(const scene *around, const collider_frame *placed) {
    const float *low = (const float *)&placed->bounds.low,
                *high = (const float *)&placed->bounds.high;
    return at_most3(load3(low), around->high) & at_most3(around->low, load3(high));
}

INLINE void add_obstacle(scene *around, const lane_source *lanes, bool alike, uint32_t index,
                         wfloat from, wmask live) {
    wmask meets = live & less(from, FAR);
    if (!any(meets) || (alike && around->bounded &&
                        !any(meets & reaches_in(around, &lanes->state->colliders[index]))))
        return;
    obstacle *it = &around->obstacles[around->count];
    if (alike) {
        const void *at[WIDTH];
        at[0] = &lanes->state->colliders[index];
        load_obstacle(it, around, at, true,
                      KIND_BIT((unsigned)lanes->state->colliders[index].kind));
    } else {
        load_mixed_obstacle(it, around, lanes, index);
    }
    it->from = from;
    it->source = index;
    it->convex = meets & less(it->moving.start.kind, (float)KIND_MESH);
    it->meshed = meets & is_kind(it, KIND_MESH);
    it->unbounded = is_kind(it, KIND_PLANE) | is_kind(it, KIND_HOLLOW) | it->meshed |
                    lanes_if(around->disabled & WITHOUT_CULLING);
    if (any(it->meshed)) load_mesh_frames(it, lanes, index, around->swept);
    around->count += any(it->convex | it->meshed);
}

// Lists the colliders that some lane meets, where they end the frame. Unless `of_strands`, every
// lane meets all.
static void open_scene(scene *around, bump *memory, const lane_source *lanes, wmask live,
                       bool of_strands) {
    static const float from_start[4];
    const float *contact_from[WIDTH];
    uint32_t counts[WIDTH], most = 0;
    bool alike = true;
    around->count = around->mesh_count = 0;
    for (unsigned lane = 0; lane < WIDTH; lane++) {
        const sinew_rig *rig = lanes[lane].state->rig;
        contact_from[lane] = rig->strands[lanes[lane].strand].contact_from;
        counts[lane] = of_strands ? rig->collider_count : 0;
        alike &= lanes[lane].state == lanes[0].state;
        if (rig->collider_count > most) most = rig->collider_count;
        if (rig->mesh_count > around->mesh_count) around->mesh_count = rig->mesh_count;
    }
    around->obstacles = BUMP(memory, obstacle, most);
    for (uint32_t first = 0; first < most; first += 4) {
        // Past its rig's last collider a lane reads anything: what it then meets is absent.
        const void *at[WIDTH];
        for (unsigned lane = 0; lane < WIDTH; lane++)
            at[lane] = first < counts[lane] ? contact_from[lane] + first : from_start;
        quad four = gather(at, 0);
        const wfloat from[4] = {four.v.x, four.v.y, four.v.z, four.w};
        for (uint32_t i = 0; i < 4 && first + i < most; i++)
            add_obstacle(around, lanes, alike, first + i, from[i], live);
    }
}

INLINE void find_axis(obstacle *it) {
    it->axis = sub(bound_end(it), it->moving.start.a);
    it->per_axis = 1.0f / (square(it->axis) + TINY);
}

// From a point to the axis of the capsule that bounds the obstacle. Needs find_axis.
INLINE vec3 off_axis(const obstacle *it, vec3 at) {
    vec3 offset = sub(at, it->moving.start.a);
    return sub_times(offset, it->axis, clamp(dot(offset, it->axis) * it->per_axis, 0.0f, 1.0f));
}

static void move_mesh(obstacle *it, wfloat left, wfloat left_after) {
    for (int end = 0; end < 2; end++) {
        it->at[end] = rewind_affine(it->now, it->before, end ? left_after : left);
        it->undo[end].linear = inverse(it->at[end].linear);
        it->undo[end].origin = negate(apply(it->undo[end].linear, it->at[end].origin));
    }
}

// Puts an obstacle where it is `left` substeps before the frame's end.
INLINE void rewind_obstacle(obstacle *it, wfloat left) {
    mover *moving = &it->moving;
    moving->start.a = sub_times(it->end_a, moving->move_a, left);
    moving->start.b = sub_times(it->end_b, moving->move_b, left);
    if (moving->start.kinds & KIND_BIT(KIND_BOX))
        moving->start.side = sub_times(it->end_side, moving->move_side, left);
}

// Most obstacles are not looked at in most substeps, so each is moved only when it is.
INLINE void place_obstacle(const scene *around, obstacle *it) {
    float left = around->substeps - around->substep;
    if (it->left == left) return;
    it->left = left;
    rewind_obstacle(it, WIDE(left));
    if (any(it->meshed))
        move_mesh(it, WIDE(left / around->substeps), WIDE((left - 1) / around->substeps));
}

// A contact's plane serves a few substeps where they are short and the bar is slow.
static void move_scene(scene *around, uint32_t substep) {
    uint32_t count = (uint32_t)around->substeps, period = count >= 8 ? 4 : count >= 4 ? 2 : 1;
    uint32_t horizon = period - substep % period;
    around->searches = horizon == period;
    around->horizon = (float)(horizon < count - substep ? horizon : count - substep);
    around->substep = (float)substep;
}

// Puts the obstacles where the frame starts, and bounds how fast each one's surface comes nearer.
static void start_scene(scene *around) {
    move_scene(around, 0);
    for (obstacle *it = around->obstacles; it < around->obstacles + around->count; it++) {
        const mover *moving = &it->moving;
        wmask boxed = is_kind(it, KIND_BOX);
        wfloat fastest = greater(square(sub(moving->move_a, around->drift)),
                                 only(~boxed, square(sub(moving->move_b, around->drift))));
        it->speed = 1.001f * root(fastest);
        // A round shape's spin moves its surface only along itself.
        if (moving->start.kinds >= KIND_BIT(KIND_CYLINDER))
            it->speed = it->speed + only(boxed | is_kind(it, KIND_CYLINDER),
                                         2.0f * it->extent * norm(moving->spin));
        it->speed = only(it->convex, it->speed);
        place_obstacle(around, it);
        find_axis(it);
    }
}

static size_t watch_bytes(const job_extent *extent) {
    return padded(extent->colliders * sizeof(wfloat)) +
           padded((size_t)extent->meshes * WIDTH * sizeof(leaf_list));
}

static void forget_leaves(watch *near, const scene *around) {
    for (size_t i = 0; i < (size_t)around->mesh_count * WIDTH; i++)
        near->lists[i].bounds = empty_box();
}

static void open_watch(watch *near, const scene *around, bump *memory) {
    near->travel = WIDE(0.0f);
    near->nearest = WIDE(FAR);
    near->clear = BUMP(memory, wfloat, around->count);
    near->lists = BUMP(memory, leaf_list, (size_t)around->mesh_count * WIDTH);
    forget_leaves(near, around);
}

// Starts to watch an obstacle in `lanes`, from a sphere that holds the bar.
INLINE void start_watching(watch *near, const scene *around, uint32_t index, wmask lanes,
                           vec3 middle, wfloat reach) {
    const obstacle *it = &around->obstacles[index];
    wfloat gap = norm(off_axis(it, middle)) - it->extent - reach;
    near->clear[index] =
        pick(lanes & (it->convex | it->meshed), pick(it->unbounded, -FAR, gap), FAR);
    near->nearest = lesser(near->nearest, near->clear[index] - it->speed * around->substeps);
}

#endif
