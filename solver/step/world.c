#include "solver/step/world.h"

#include "solver/math/shape.h"
#include "solver/step/placed.h"
#include "solver/step/surroundings.h"

#include <assert.h>
#include <stdlib.h>

// The share of a coordinate that is added to a box far from the origin, for its rounding.
#define ROUNDING 1e-6f

enum { FIRST_SLOTS = 16 };

static bool take_tree(box_tree *made, uint32_t count, sinew_arena *memory, sinew_error *error) {
    return TAKE(memory, made->shape.nodes, tree_node_room(count), error) &&
           TAKE(memory, made->node_bounds, tree_node_room(count), error) &&
           TAKE(memory, made->order, count, error) && TAKE(memory, made->centers, count, error);
}

// `first` is the first item's box, and the others follow at `stride` bytes.
static void fill_tree(box_tree *made, const box *first, size_t stride, uint32_t count) {
#define BOX_OF(item) (*(const box *)((const char *)first + (item)*stride))
    for (size_t i = 0; i < count; i++) made->centers[i] = (BOX_OF(i).low + BOX_OF(i).high) * 0.5f;
    sinew_tree_rebuild(&made->shape, made->order, made->centers, count);
    for (uint32_t node = 0; node < made->shape.node_count; node++) {
        if (!is_leaf(&made->shape, node)) continue;
        box bounds = empty_box();
        for (uint32_t i = made->shape.nodes[node].first; i < leaf_end(&made->shape, node); i++)
            bounds = box_union(bounds, BOX_OF(made->order[i]));
        made->node_bounds[node] = bounds;
    }
    sinew_tree_refit(&made->shape, made->node_bounds);
#undef BOX_OF
}

static box shifted(box it, vec3 shift) {
    float4 by = as_float4(shift);
    return box_grown((box){it.low + by, it.high + by}, max_float4(by, -by) * (4 * ROUNDING));
}

static void place_scenery(const sinew_world *world, uint32_t index, point base,
                          shared_obstacle *made) {
    const collider *def = &world->rig->colliders[index];
    const bone_path still = still_path(WORLD, base);
    *made = (shared_obstacle){
        .placed = {.source = FIRST_WORLD_SOURCE + index, .priority = def->priority}};
    if (!def->mesh) {
        sinew_shape_obstacle(&made->placed, def, &still);
        return;
    }
    made->view.swept_from = made->view.vertices = def->mesh->vertices;
    made->view.bounds = def->mesh->bounds;
    sinew_frame_view(&made->view, &still, load_float4(def->mesh->center));
    sinew_shape_mesh_obstacle(&made->placed, def->mesh, &made->view);
}

static bool check_scenery(const sinew_world_def *def, sinew_error *error) {
    for (uint32_t i = 0; i < def->collider_count; i++)
        if (def->colliders[i].bone || def->colliders[i].mesh.joints_count)
            return sinew_fail(error, SINEW_INVALID_PARAMS, "colliders[%u].%s: a world has no bones",
                              i, def->colliders[i].bone ? "bone" : "joints");
    for (uint32_t i = 0; i < def->force_count; i++)
        if (def->forces[i].bone)
            return sinew_fail(error, SINEW_INVALID_PARAMS, "forces[%u].bone: a world has no bones",
                              i);
    return true;
}

static sinew_rig *compile_scenery(const sinew_rig *previous, const sinew_world_def *def,
                                  sinew_error *error) {
    sinew_bone_def ground = sinew_default_bone();
    sinew_rig_def whole = sinew_default_rig();
    ground.name = "world";
    whole.bones = &ground;
    whole.bone_count = 1;
    whole.limits = def->limits;
    whole.limits.bones = 1;
    whole.physics.reference_length = NOMINAL_LENGTH;
    whole.physics.wind = def->wind;
    whole.physics.colliders = def->colliders;
    whole.physics.collider_count = def->collider_count;
    whole.physics.forces = def->forces;
    whole.physics.force_count = def->force_count;
    skeleton *bones = sinew_skeleton_create(&whole, error);
    return bones ? sinew_compile(bones, previous, &whole.physics, def->limits, error) : NULL;
}

bool sinew_world_update(sinew_world *world, const sinew_world_def *def, sinew_error *error) {
    sinew_world made = *world;
    made.scenery_memory = (sinew_arena){0};
    made.rig = check_scenery(def, error) ? compile_scenery(world->rig, def, error) : NULL;
    uint32_t count = def->collider_count;
    bool compiled = made.rig && TAKE(&made.scenery_memory, made.collider_bounds, count, error) &&
                    take_tree(&made.scenery, count, &made.scenery_memory, error);
    bool changes = compiled && world->rig && world->rig->fingerprint != made.rig->fingerprint;
    sinew_world *dropped = compiled ? world : &made;
    sinew_rig_destroy(dropped->rig);
    sinew_arena_release(&dropped->scenery_memory);
    if (!compiled) return false;
    for (uint32_t slot = 0; changes && slot < world->slot_count; slot++)
        if (world->members[slot]) sinew_wake(world->members[slot]);
    *world = made;
    for (uint32_t i = 0; i < count; i++) {
        shared_obstacle it;
        place_scenery(world, i, WORLD.origin, &it);
        world->collider_bounds[i] = it.placed.bounds;
    }
    fill_tree(&world->scenery, world->collider_bounds, sizeof(box), count);
    return true;
}

sinew_world *sinew_world_create(const sinew_world_def *def, sinew_error *error) {
    sinew_world *world = calloc(1, sizeof *world);
    if (!world) sinew_fail(error, SINEW_LIMIT_EXCEEDED, "out of memory for a world");
    if (world && sinew_world_update(world, def, error)) return world;
    free(world);
    return NULL;
}

void sinew_world_destroy(sinew_world *world) {
    if (!world) return;
    for (uint32_t slot = 0; slot < world->slot_count; slot++) assert(!world->members[slot]);
    sinew_rig_destroy(world->rig);
    sinew_arena_release(&world->scenery_memory);
    sinew_arena_release(&world->member_memory);
    free(world);
}

size_t sinew_world_bytes(const sinew_world *world) {
    return sizeof *world + world->rig->memory.used + world->scenery_memory.used +
           world->member_memory.used;
}

static bool add_slots(sinew_world *world, sinew_error *error) {
    sinew_world grown = *world;
    sinew_arena *memory = &grown.member_memory;
    *memory = (sinew_arena){0};
    grown.slot_count = world->slot_count ? 2 * world->slot_count : FIRST_SLOTS;
    if (!TAKE(memory, grown.members, grown.slot_count, error) ||
        !TAKE(memory, grown.neighbours, grown.slot_count, error) ||
        !take_tree(&grown.crowd, grown.slot_count, memory, error)) {
        sinew_arena_release(memory);
        return false;
    }
    for (uint32_t slot = 0; slot < world->slot_count; slot++)
        grown.members[slot] = world->members[slot];
    sinew_arena_release(&world->member_memory);
    *world = grown;
    return true;
}

bool sinew_state_join(sinew_state *state, sinew_world *world, sinew_error *error) {
    if (world == state->world) return true;
    while (world && world->first_free < world->slot_count && world->members[world->first_free])
        world->first_free++;
    if (world && world->first_free == world->slot_count && !add_slots(world, error)) return false;
    sinew_world *left = state->world;
    if (left) {
        left->members[state->world_slot] = NULL;
        if (state->world_slot < left->first_free) left->first_free = state->world_slot;
    }
    state->world = world;
    sinew_wake(state);
    if (world) world->members[state->world_slot = world->first_free] = state;
    return true;
}

const sinew_rig *sinew_world_rig(const sinew_state *state) {
    return state->world ? state->world->rig : NULL;
}

bool sinew_world_has_meshes(const sinew_state *state) {
    const sinew_world *world = state->world;
    return world &&
           (world->rig->mesh_count || (state->frame.meets_neighbours && world->shares_meshes));
}

void sinew_share_obstacles(sinew_state *state) {
    shared_obstacle *next = state->shared;
    for (uint32_t i = 0; i < state->rig->collider_count; i++) {
        if (!state->rig->colliders[i].shared) continue;
        next->placed = state->obstacles[i];
        next->placed.source = FIRST_SHARED_SOURCE + (state->world_slot * MAX_COLLIDERS + i) %
                                                        (SOURCE_LIMIT - FIRST_SHARED_SOURCE);
        if (next->placed.kind == KIND_MESH) next->view = *next->placed.mesh;
        next++;
    }
}

// By slot, so that the order of the steps shows nowhere.
void sinew_world_gather(sinew_world *world) {
    uint32_t count = 0;
    world->shares_meshes = false;
    for (uint32_t slot = 0; slot < world->slot_count; slot++) {
        const sinew_state *state = world->members[slot];
        if (!state || !state->frame.meets_neighbours || state->rig->shared_count == 0) continue;
        if (count == 0) store_point(world->base, load_point(state->clock.base));
        box bounds = empty_box();
        for (uint32_t i = 0; i < state->rig->shared_count; i++) {
            const obstacle *own = &state->shared[i].placed;
            if (own->kind != KIND_ABSENT) bounds = box_union(bounds, own->bounds);
            world->shares_meshes |= own->kind == KIND_MESH;
        }
        vec3 shift = offset_from(load_point(state->clock.base), load_point(world->base));
        world->neighbours[count++] =
            (neighbour){state, shifted(bounds, shift), load_point(state->clock.base)};
    }
    fill_tree(&world->crowd, &world->neighbours->bounds, sizeof(neighbour), count);
}

static void visit_neighbour(const sinew_state *state, const neighbour *near, box query,
                            obstacle_listener *listen, void *context) {
    const sinew_state *other = near->state;
    vec3 shift = offset_from(near->base, load_point(state->clock.base));
    query = shifted(query, negate(shift));
    for (const shared_obstacle *own = other->shared; own < other->shared + other->rig->shared_count;
         own++) {
        if (own->placed.kind == KIND_ABSENT || !boxes_meet(own->placed.bounds, query)) continue;
        shared_obstacle moved = *own;
        sinew_shift_obstacle(&moved.placed, as_float4(shift));
        if (own->placed.kind == KIND_MESH) {
            store3(moved.view.before + 12, add(load3(own->view.before + 12), shift));
            store3(moved.view.now + 12, add(load3(own->view.now + 12), shift));
            moved.placed.mesh = &moved.view;
        }
        listen(context, &moved.placed);
    }
}

#define FOR_ITEMS(item, boxes, query)                                                  \
    FOR_LEAVES (leaf, &(boxes)->shape, (boxes)->node_bounds, query)                    \
        for (const uint32_t *item = (boxes)->order + (boxes)->shape.nodes[leaf].first; \
             (item) < (boxes)->order + leaf_end(&(boxes)->shape, leaf); (item)++)

static void visit_neighbours(const sinew_state *state, box query, obstacle_listener *listen,
                             void *context) {
    const sinew_world *world = state->world;
    box wanted =
        shifted(query, offset_from(load_point(state->clock.base), load_point(world->base)));
    FOR_ITEMS (item, &world->crowd, wanted) {
        const neighbour *other = &world->neighbours[*item];
        if (other->state != state && boxes_meet(other->bounds, wanted))
            visit_neighbour(state, other, query, listen, context);
    }
}

void sinew_visit_world(const sinew_state *state, box query, obstacle_listener *listen,
                       void *context) {
    const sinew_world *world = state->world;
    point base = load_point(state->clock.base);
    box wanted = shifted(query, offset_from(base, WORLD.origin));
    FOR_ITEMS (item, &world->scenery, wanted) {
        if (!boxes_meet(world->collider_bounds[*item], wanted)) continue;
        shared_obstacle it;
        place_scenery(world, *item, base, &it);
        listen(context, &it.placed);
    }
    if (state->frame.meets_neighbours) visit_neighbours(state, query, listen, context);
}

static void hash_obstacle(void *context, const obstacle *it) {
    uint64_t *hash = context;
    *hash = sinew_hash_words(*hash, it, offsetof(obstacle, bounds) / sizeof(uint32_t));
    *hash = sinew_hash_words(*hash, &it->bounds, sizeof it->bounds / sizeof(uint32_t));
    if (it->kind != KIND_MESH) return;
    // A mesh can turn, or move a limb, within the same bounds.
    const uint64_t contents[] = {it->geometry->hash, it->mesh->vertex_hash};
    *hash = sinew_hash_words(*hash, it->mesh->now, sizeof it->mesh->now / (sizeof(uint32_t)));
    *hash = sinew_hash_words(*hash, contents, sizeof contents / (sizeof(uint32_t)));
}

// Round where the strands are, with a margin of their whole reach.
static box bound_strands(const sinew_state *state) {
    box bounds = empty_box();
    for (uint32_t i = 0; i < state->rig->strand_count; i++) {
        const strand *def = &state->rig->strands[i];
        const strand_memory *kept = &state->strands[i].kept;
        if (!def->meets_world || !kept->anchored) continue;
        float4 anchor =
            as_float4(offset_from(load_point(kept->anchor), load_point(state->clock.base)));
        float reach = def->reach * *SEGMENT_FIELD(state, def, 0, size);
        bounds = box_union(bounds, box_grown((box){anchor, anchor}, splat_float4(reach)));
    }
    return bounds;
}

uint64_t sinew_hash_neighbours(const sinew_state *state) {
    uint64_t hash = 0;
    visit_neighbours(state, bound_strands(state), hash_obstacle, &hash);
    return hash;
}

static void note_move(void *context, const obstacle *it) {
    float *furthest = context;
    float move = greater(norm(load3(it->move_a)), norm(load3(it->move_b))) +
                 it->extent * norm(load3(it->spin));
    if (it->kind == KIND_MESH) {
        const mesh_view *view = it->mesh;
        bool deforms = view->swept_from != view->vertices &&
                       memcmp(view->swept_from, view->vertices,
                              it->geometry->vertex_count * sizeof *view->vertices) != 0;
        bool moves = deforms || memcmp(view->before, view->now, sizeof view->now) != 0;
        move = moves ? FAR : 0;
    }
    *furthest = greater(*furthest, move);
}

bool sinew_neighbours_move(const sinew_state *state, float furthest) {
    float found = 0;
    visit_neighbours(state, bound_strands(state), note_move, &found);
    return found > furthest;
}
