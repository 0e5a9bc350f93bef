// Self collision: a tree lists the pairs of segments that are near, and each substep tests those.
// Segments meet as capsules, or as balls where they are only a sphere at the joint.
#ifndef SINEW_KERNEL_SELF_H
#define SINEW_KERNEL_SELF_H

#include "solver/kernel/joints.h"

// Room for this many pairs a body, near and touching. A denser pile loses the last.
enum { NEAR_PAIRS = 32, TOUCHING_PAIRS = 8 };

typedef struct {
    float radius, friction, is_ball,
        leeway; // leeway: how far it may stray before the list is stale
    float listed_start[4], listed_end[4];
    joint *near, *far; // NULL if it takes no part
    bool moves;
} body;

typedef struct {
    uint32_t a, b;
} body_pair;

typedef struct {
    float normal[3], gap;
    float along_a, along_b, friction, radii;
    float grip[3], push;
    body_pair bodies;
    uint32_t level;
} touching_pair;

typedef struct {
    const sinew_rig *rig;
    body *bodies;
    box *body_bounds, *node_bounds;
    body_pair *near;
    touching_pair *found, *touching; // the same pairs, the second sorted by level
    uint32_t *level_ends, *joint_levels;
    uint32_t near_count, touching_count, level_count;
    joint *first_joint, *ghosts;
    size_t joint_count, ghost_count;
    float4 drift;
    float listed_at;
} throng;

static size_t throng_bytes(const job_extent *extent, size_t joints) {
    size_t bodies = extent->self_bodies, touching = bodies * TOUCHING_PAIRS;
    if (bodies == 0) return 0;
    return padded(bodies * sizeof(body)) + 2 * padded((bodies + 2) * sizeof(box)) +
           padded(bodies * NEAR_PAIRS * sizeof(body_pair)) +
           2 * padded(touching * sizeof(touching_pair)) +
           padded((touching + 2) * sizeof(uint32_t)) + padded(2 * bodies * sizeof(joint)) +
           padded((joints + 2 * bodies + 2) * sizeof(uint32_t));
}

static inline float4 float4_at(const float *at) { return (float4){at[0], at[1], at[2], 0}; }
static inline float square4(float4 a) { return a[0] * a[0] + a[1] * a[1] + a[2] * a[2]; }

static inline void set_float4(float *at, float4 value) {
    for (int axis = 0; axis < 3; axis++) at[axis] = value[axis];
}

// A strand of an earlier wave has ended its frame. It is replayed at its last speed, and not
// pushed.
static void seat_ghost(crowd *all, throng *them, uint32_t index) {
    const strand *def = &them->rig->strands[index];
    const strand_state *own = &all->state->strands[index];
    float seconds = all->state->frame.step_seconds, substeps = (float)all->state->frame.substeps;
    joint *next = them->ghosts + them->ghost_count;
    all->seats[index] = (seat){.first = next, .stride = 1};
    them->ghost_count += def->count + 1;
    float4 end = float4_at(own->anchor_now) + float4_at(own->kept.head_offset);
    float4 move = (float4_at(own->anchor_now) - float4_at(own->anchor_before)) / substeps;
    for (uint32_t i = 0; i <= def->count; i++, next++) {
        if (i > 0) {
            end += float4_at(all->state->segments[def->first + i - 1].edge);
            move = float4_at(all->state->segments[def->first + i - 1].velocity) * seconds;
        }
        *next = (joint){0};
        set_float4(next->start, end - move * substeps);
        set_float4(next->move, move);
    }
}

static void seat_body(crowd *all, throng *them, uint32_t index) {
    const self_body *def = &them->rig->self_bodies[index];
    const strand *owner = &them->rig->strands[def->strand];
    const seat *place = &all->seats[def->strand];
    if (!place->first && owner->wave < them->rig->strands[all->packs->lanes[0].strand].wave &&
        is_shown(all->state, def->strand))
        seat_ghost(all, them, def->strand);
    body *made = &them->bodies[index];
    *made = (body){.friction = owner->tuning[def->row].friction,
                   .is_ball = def->is_ball,
                   .moves = place->vector != NULL};
    if (!place->first) return;
    made->near = joint_at(all, def->strand, def->row);
    made->far = joint_at(all, def->strand, def->row + 1);
    made->radius =
        def->radius * (made->moves ? LANE(place->vector->rows[def->row].size, place->lane)
                                   : all->state->segments[owner->first + def->row].size);
}

static void open_throng(crowd *all, throng *them, bump *memory) {
    const sinew_rig *rig = all->state->rig;
    size_t count = rig->self_count;
    *them = (throng){
        .rig = rig, .first_joint = all->joints, .drift = lane_float4(all->packs->travel, 0)};
    if (!all->def->self_collides) return;
    them->ghosts = BUMP(memory, joint, 2 * count);
    them->joint_count = (size_t)(all->idle - all->joints);
    them->bodies = BUMP(memory, body, count);
    them->body_bounds = BUMP(memory, box, count);
    them->node_bounds = BUMP(memory, box, rig->self_tree.node_count);
    them->near = BUMP(memory, body_pair, count * NEAR_PAIRS);
    them->found = BUMP(memory, touching_pair, count * TOUCHING_PAIRS);
    them->touching = BUMP(memory, touching_pair, count * TOUCHING_PAIRS);
    them->level_ends = BUMP(memory, uint32_t, count * TOUCHING_PAIRS + 2);
    them->joint_levels = BUMP(memory, uint32_t, them->joint_count);
    for (uint32_t i = 0; i < count; i++) seat_body(all, them, i);
}

// Drops the last `count` near pairs that overlap at rest, or that cannot meet within their leeway.
static void sift_near(throng *them, uint32_t count) {
    body_pair *pairs = them->near + (them->near_count -= count);
    const void *rest[2][WIDTH], *own[2][WIDTH];
    for (unsigned lane = 0; lane < WIDTH; lane++) {
        body_pair pair = pairs[lane < count ? lane : 0];
        rest[0][lane] = &them->rig->self_bodies[pair.a];
        rest[1][lane] = &them->rig->self_bodies[pair.b];
        own[0][lane] = &them->bodies[pair.a];
        own[1][lane] = &them->bodies[pair.b];
    }
    quad a = GATHER(rest[0], self_body, start), b = GATHER(rest[1], self_body, start);
    wmask keeps = less(a.w + b.w, distance_between(a.v, GATHER(rest[0], self_body, end).v, b.v,
                                                   GATHER(rest[1], self_body, end).v));
    a = GATHER(own[0], body, radius);
    b = GATHER(own[1], body, radius);
    wfloat distance =
        distance_between(GATHER(own[0], body, listed_start).v, GATHER(own[0], body, listed_end).v,
                         GATHER(own[1], body, listed_start).v, GATHER(own[1], body, listed_end).v);
    keeps &= less(distance, (1 + SLACK) * (a.v.x + b.v.x) + a.w + b.w) & first_lanes(count);
    FOR_LANES(lane, keeps) them->near[them->near_count++] = pairs[lane];
}

static void bound_bodies(throng *them, float left) {
    const tree *shape_of = &them->rig->self_tree;
    for (uint32_t i = 0; i < shape_of->item_count; i++) {
        body *own = &them->bodies[i];
        them->body_bounds[i] = empty_box();
        if (!own->near) continue;
        float near = square4(float4_at(own->near->move) - them->drift),
              far = square4(float4_at(own->far->move) - them->drift);
        own->leeway = 1.25f * left * sqrtf(near > far ? near : far) + 0.5f * own->radius;
        float4 start = float4_at(own->near->start), end = float4_at(own->far->start);
        set_float4(own->listed_start, start);
        set_float4(own->listed_end, end);
        float girth = (1 + SLACK) * own->radius + own->leeway;
        them->body_bounds[i] =
            box_grown(box_with((box){start, start}, end), (float4){girth, girth, girth, 0});
    }
    for (uint32_t node = 0; node < shape_of->node_count; node++) {
        if (!is_leaf(shape_of, node)) continue;
        them->node_bounds[node] = empty_box();
        for (uint32_t i = shape_of->nodes[node].first; i < leaf_end(shape_of, node); i++)
            them->node_bounds[node] = box_union(them->node_bounds[node], them->body_bounds[i]);
    }
    sinew_tree_refit(shape_of, them->node_bounds);
}

static bool may_pair(const throng *them, uint32_t a, uint32_t b) {
    const body *first = &them->bodies[a], *second = &them->bodies[b];
    return (first->moves || second->moves) && first->far != second->near &&
           first->near != second->far && boxes_meet(them->body_bounds[a], them->body_bounds[b]);
}

// Each leaf is held against itself and the leaves after it.
static void list_near(throng *them, const scene *around) {
    const tree *shape_of = &them->rig->self_tree;
    uint32_t room = shape_of->item_count * NEAR_PAIRS, unsifted = 0;
    bound_bodies(them, around->substeps - around->substep);
    them->listed_at = around->substep;
    them->near_count = 0;
    for (uint32_t leaf = 0; leaf < shape_of->node_count; leaf++) {
        if (!is_leaf(shape_of, leaf)) continue;
        box query = them->node_bounds[leaf];
        for (uint32_t other = next_leaf(shape_of, them->node_bounds, leaf, query);
             other < shape_of->node_count;
             other = next_leaf(shape_of, them->node_bounds, other + 1, query))
            for (uint32_t a = shape_of->nodes[leaf].first; a < leaf_end(shape_of, leaf); a++)
                for (uint32_t b = other == leaf ? a + 1 : shape_of->nodes[other].first;
                     b < leaf_end(shape_of, other); b++) {
                    if (!may_pair(them, a, b)) continue;
                    them->near[them->near_count++] = (body_pair){a, b};
                    if (++unsifted < WIDTH && them->near_count < room) continue;
                    sift_near(them, unsifted);
                    unsifted = 0;
                    if (them->near_count == room) return;
                }
    }
    if (unsifted) sift_near(them, unsifted);
}

static bool list_is_stale(const throng *them, const scene *around) {
    float4 drifted = them->drift * (around->substep + 1 - them->listed_at);
    for (const body *own = them->bodies; own < them->bodies + them->rig->self_count; own++) {
        if (!own->near) continue;
        float4 near = float4_at(own->near->start) + float4_at(own->near->move) -
                      float4_at(own->listed_start) - drifted;
        float4 far = float4_at(own->far->start) + float4_at(own->far->move) -
                     float4_at(own->listed_end) - drifted;
        if (square4(near) > own->leeway * own->leeway || square4(far) > own->leeway * own->leeway)
            return true;
    }
    return false;
}

INLINE void seat_pair(point_pairs *pairs, unsigned lane, const body *a, const body *b) {
    pairs->at[0][lane] = a->near;
    pairs->at[1][lane] = a->far;
    pairs->at[2][lane] = b->near;
    pairs->at[3][lane] = b->far;
}

static void test_near(throng *them, const body_pair *near, uint32_t count) {
    point_pairs pairs;
    const void *own[2][WIDTH];
    for (unsigned lane = 0; lane < WIDTH; lane++) {
        body_pair pair = near[lane < count ? lane : 0];
        own[0][lane] = &them->bodies[pair.a];
        own[1][lane] = &them->bodies[pair.b];
        seat_pair(&pairs, lane, own[0][lane], own[1][lane]);
    }
    quad a = GATHER(own[0], body, radius), b = GATHER(own[1], body, radius);
    wmask ball_a = less(0.0f, a.v.z), ball_b = less(0.0f, b.v.z);
    vec3 at[4];
    for (int i = 0; i < 4; i++) at[i] = gather_joint(&pairs, i, offsetof(joint, start)).v;
    vec3 edge_a = only3(~ball_a, sub(at[1], at[0])), edge_b = only3(~ball_b, sub(at[3], at[2]));
    vec3 offset = sub(pick3(ball_a, at[1], at[0]), pick3(ball_b, at[3], at[2]));
    closest_shares shares = closest_between(offset, edge_a, edge_b);
    vec3 apart = sub_times(add_times(offset, edge_a, shares.first), edge_b, shares.second);
    wfloat radii = a.v.x + b.v.x, gap = norm(apart) - radii;
    wmask crossed = less(gap, -0.9999f * radii);
    if (any(crossed)) apart = pick3(crossed, perpendicular(sub(at[1], at[0])), apart);
    vec3 normal = unit(apart);
    pairs.along_a = pick(ball_a, 1.0f, shares.first);
    pairs.along_b = pick(ball_b, 1.0f, shares.second);
    pair_moves moves = gather_moves(&pairs);
    wmask touches = first_lanes(count) &
                    less(gap + lesser(dot(normal, sub(moves.a, moves.b)), 0.0f), SLACK * radii) &
                    less(0.0f, moves.give_a + moves.give_b);
    wfloat friction = 0.5f * (a.v.y + b.v.y);
    FOR_LANES(lane, touches) {
        if (them->touching_count == them->rig->self_count * TOUCHING_PAIRS) return;
        touching_pair *made = &them->found[them->touching_count++];
        *made = (touching_pair){.gap = LANE(gap, lane),
                                .along_a = LANE(pairs.along_a, lane),
                                .along_b = LANE(pairs.along_b, lane),
                                .friction = LANE(friction, lane),
                                .radii = LANE(radii, lane),
                                .bodies = near[lane]};
        store_lane3(made->normal, normal, lane);
    }
}

// Gives each pair the first level at which its joints are free. The pairs of a level share none,
// so solving them by the vector equals solving all in turn.
static void order_touching(throng *them) {
    memset(them->joint_levels, 0, them->joint_count * sizeof *them->joint_levels);
    them->level_count = them->level_ends[0] = 0;
    for (touching_pair *pair = them->found; pair < them->found + them->touching_count; pair++) {
        const body *bodies[2] = {&them->bodies[pair->bodies.a], &them->bodies[pair->bodies.b]};
        uint32_t unshared = 0, *levels[4];
        for (int i = 0; i < 4; i++) {
            const body *own = bodies[i / 2];
            levels[i] =
                own->moves ? &them->joint_levels[(i % 2 ? own->far : own->near) - them->first_joint]
                           : &unshared;
            if (*levels[i] > pair->level) pair->level = *levels[i];
        }
        for (int i = 0; i < 4; i++) *levels[i] = pair->level + 1;
        if (pair->level == them->level_count) them->level_ends[++them->level_count] = 0;
        them->level_ends[pair->level + 1]++;
    }
    for (uint32_t level = 1; level < them->level_count; level++)
        them->level_ends[level] += them->level_ends[level - 1];
    for (uint32_t i = 0; i < them->touching_count; i++)
        them->touching[them->level_ends[them->found[i].level]++] = them->found[i];
}

// Needs the joints' starts and moves to be shared.
static void find_touching(throng *them, const scene *around) {
    if (!them->bodies) return;
    for (joint *ghost = them->ghosts;
         around->substep > 0 && ghost < them->ghosts + them->ghost_count; ghost++)
        set_float4(ghost->start, float4_at(ghost->start) + float4_at(ghost->move));
    if (around->substep == 0 || list_is_stale(them, around)) list_near(them, around);
    them->touching_count = 0;
    for (uint32_t i = 0; i < them->near_count; i += WIDTH)
        test_near(them, them->near + i,
                  them->near_count - i < WIDTH ? them->near_count - i : WIDTH);
    order_touching(them);
}

typedef enum {
    SELF_PUSH,    // stops the approach, with friction
    SELF_MEASURE, // turns each gap into the overlap that the passes left
    SELF_LIFT,    // removes that overlap; needs the joints shared with no moves
} self_task;

INLINE bool solve_touching(const crowd *all, const throng *them, touching_pair *first,
                           uint32_t count, self_task task) {
    static const body idle;
    touching_pair spare = *first;
    point_pairs pairs;
    void *records[WIDTH];
    for (unsigned lane = 0; lane < WIDTH; lane++) {
        records[lane] = lane < count ? &first[lane] : &spare;
        if (lane < count)
            seat_pair(&pairs, lane, &them->bodies[first[lane].bodies.a],
                      &them->bodies[first[lane].bodies.b]);
        for (int i = 0; i < 4; i++) {
            // A ghost's own move is part of the overlap already.
            const body *own =
                lane < count ? &them->bodies[i < 2 ? first[lane].bodies.a : first[lane].bodies.b]
                             : &idle;
            if (lane >= count || (task == SELF_LIFT && !own->moves)) pairs.at[i][lane] = all->idle;
        }
    }
    const void *const *at = (const void *const *)records;
    quad plane = GATHER(at, touching_pair, normal), shares = GATHER(at, touching_pair, along_a),
         held = GATHER(at, touching_pair, grip);
    pairs.along_a = shares.v.x;
    pairs.along_b = shares.v.y;
    pair_moves moves = gather_moves(&pairs);
    vec3 relative = sub(moves.a, moves.b);
    contact it = {.at = {.normal = plane.v, .live = first_lanes(count)},
                  .push = task == SELF_PUSH ? held.w : WIDE(0.0f),
                  .grip = held.v};
    wfloat gap = (task == SELF_PUSH ? greater(plane.w, 0.0f) : plane.w) + dot(plane.v, relative);
    wmask lanes = is_engaged(&it, gap);
    if (task == SELF_MEASURE)
        SCATTER(records, touching_pair, normal, ((quad){plane.v, greater(gap, -0.5f * shares.w)}));
    if (task == SELF_MEASURE || !any(lanes)) return any(lanes);
    wfloat give = moves.give_a + moves.give_b;
    set_give(&it, sym_diagonal(give), 0.01f * (moves.joints[1].w + moves.joints[3].w) + TINY);
    vec3 impulse =
        only3(lanes, task == SELF_LIFT ? times(plane.v, -gap * it.inverse_give)
                                       : resolve(&it, relative, gap, WIDE(1.0f), shares.v.z));
    record(&it, impulse);
    SCATTER(records, touching_pair, grip, ((quad){it.grip, it.push}));
    push_pair(&moves, impulse, negate(impulse));
    scatter_moves(&pairs, &moves);
    return true;
}

// Tells whether any pair overlapped.
static bool solve_self(const crowd *all, const throng *them, self_task task) {
    bool overlaps = false;
    for (uint32_t level = 0, at = 0; level < them->level_count; at = them->level_ends[level++])
        for (uint32_t end = them->level_ends[level]; at < end; at += WIDTH)
            overlaps |= solve_touching(all, them, them->touching + at,
                                       end - at < WIDTH ? end - at : WIDTH, task);
    return overlaps;
}

#endif
