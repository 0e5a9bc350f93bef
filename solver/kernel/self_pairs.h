// Lists the pairs of bodies that may touch in self collision or between layers. Like the list of
// the broad phase, it holds for as long as the joints' leeways do.
#ifndef SINEW_KERNEL_SELF_PAIRS_H
#define SINEW_KERNEL_SELF_PAIRS_H

#include "solver/kernel/broad_phase.h"
#include "solver/kernel/load.h"

// Room for this many pairs a body. With more, they are tested as they are found, in every substep.
enum { PAIRS_PER_BODY = 12 };

// A joint that lies this many U behind a layer's cloth is drawn back. Any further, it is on the
// other side of the body.
#define LAYER_DEPTH 0.6f

// A segment, or the quad above a rung.
typedef struct {
    float radius, slack, is_ball, friction;
    uint32_t joints[4]; // as a bar's
    bar *own;           // NULL for a strand of an earlier wave, which has moved already
    bool takes_part, in_surface;
} body;

typedef struct {
    uint32_t a, b; // `a` is the lower
} body_pair;

// A joint of an earlier wave. It is replayed at its last speed, and not pushed.
typedef struct {
    float4 end, move;
} ghost;

typedef struct self_pairs self_pairs;

struct self_pairs {
    workspace *work;
    const sinew_rig *rig;
    body *bodies; // NULL if the job has none
    ghost *ghosts;
    uint32_t ghost_count;
    float *lows[3], *highs[3]; // of each body's box
    box *node_bounds;
    body_pair *pairs;
    uint32_t count, sifted, room;
    bool overflowed;
    void (*test)(self_pairs *all);
};

static size_t self_pairs_bytes(size_t bodies, size_t strands) {
    if (bodies == 0) return 0;
    return padded(bodies * sizeof(body)) + padded(2 * bodies * sizeof(ghost)) +
           6 * padded((bodies + LEAF_SIZE) * sizeof(float)) +
           padded(tree_node_room((uint32_t)bodies) * sizeof(box)) +
           padded((bodies * PAIRS_PER_BODY + 4 * (size_t)LEAF_SIZE) * sizeof(body_pair)) +
           padded(strands * sizeof(uint32_t));
}

// Gives its anchor's joint; the others follow it.
static uint32_t seat_ghost(self_pairs *all, const sinew_state *state, uint32_t index) {
    const strand *def = &all->rig->strands[index];
    const strand_state *own = &state->strands[index];
    uint32_t first = all->ghost_count;
    ghost made = {load_float4(own->anchor_now) + load_float4(own->kept.head_offset),
                  (load_float4(own->anchor_now) - load_float4(own->anchor_before)) *
                      all->work->per_substep};
    all->ghosts[all->ghost_count++] = made;
    for (uint32_t i = 0; i < def->count; i++) {
        segment_state kept = sinew_get_segment(state, def, i);
        made = (ghost){made.end + load_float4(kept.edge),
                       load_float4(kept.velocity) * state->frame.step_seconds};
        all->ghosts[all->ghost_count++] = made;
    }
    return all->work->joint_count + first;
}

static void open_ghost_body(self_pairs *all, const self_body *def, uint32_t *ghost_joints,
                            body *made) {
    const sinew_state *state = all->work->seats->state;
    const tie *rung = def->tie == NONE ? NULL : &all->rig->ties[def->tie];
    const uint32_t strands[2] = {rung ? rung->a.strand : def->strand, def->strand};
    for (int i = 0; i < 2; i++) {
        if (!is_shown(state, strands[i])) return;
        if (!ghost_joints[strands[i]])
            ghost_joints[strands[i]] = seat_ghost(all, state, strands[i]);
    }
    uint32_t a = ghost_joints[strands[0]], b = ghost_joints[strands[1]];
    const strand *owner = &all->rig->strands[def->strand];
    made->joints[0] = a + (rung ? rung->top_a : def->row);
    made->joints[1] = a + (rung ? rung->a.row + 1 : def->row);
    made->joints[2] = b + (rung ? rung->top_b : def->row + 1);
    made->joints[3] = b + def->row + 1;
    made->radius = def->radius * *SEGMENT_FIELD(state, owner, def->row, size);
    made->slack = SLACK_PER_RADIUS * made->radius;
    made->takes_part = true;
}

static void open_body(self_pairs *all, const self_body *def, uint32_t *ghost_joints, body *made) {
    workspace *work = all->work;
    const strand *owner = &all->rig->strands[def->strand];
    *made = (body){.is_ball = def->is_ball,
                   .friction = owner->tuning[def->row].friction,
                   .in_surface = owner->in_surface};
    if (owner->wave < work->seats->def->wave) open_ghost_body(all, def, ghost_joints, made);
    seat *place = owner->wave == work->seats->def->wave ? work->seat_of[def->strand] : NULL;
    if (!place) return;
    made->own = bar_of(work, place, def->row);
    memcpy(made->joints, made->own->joints, sizeof made->joints);
    made->radius = made->own->radius;
    made->slack = made->own->slack;
    made->takes_part = true;
    if (def->tie == NONE) return;
    const tie *rung = &all->rig->ties[def->tie];
    const seat *other = work->seat_of[rung->a.strand];
    made->takes_part = other != NULL;
    if (!other) return;
    made->joints[0] = joint_at(other, rung->top_a);
    made->joints[1] = joint_at(other, rung->a.row + 1);
    made->joints[2] = joint_at(place, rung->top_b);
}

static void open_self_pairs(self_pairs *all, workspace *work, bump *memory) {
    const sinew_rig *rig = work->seats->state->rig;
    size_t count = rig->self_count;
    *all = (self_pairs){.work = work, .rig = rig, .overflowed = true};
    if (!work->block || !work->block->self_collides) return;
    all->bodies = BUMP(memory, body, count);
    all->ghosts = BUMP(memory, ghost, 2 * count);
    for (int axis = 0; axis < 3; axis++) {
        all->lows[axis] = BUMP(memory, float, count + LEAF_SIZE);
        all->highs[axis] = BUMP(memory, float, count + LEAF_SIZE);
    }
    all->node_bounds = BUMP(memory, box, rig->self_tree.node_count);
    all->room = (uint32_t)count * PAIRS_PER_BODY;
    all->pairs = BUMP(memory, body_pair, all->room + 4 * LEAF_SIZE);
    uint32_t *ghost_joints = BUMP(memory, uint32_t, rig->strand_count);
    memset(ghost_joints, 0, rig->strand_count * sizeof *ghost_joints);
    for (size_t i = 0; i < count; i++)
        open_body(all, &rig->self_bodies[i], ghost_joints, &all->bodies[i]);
}

static void share_ghosts(const self_pairs *all) {
    const workspace *work = all->work;
    float4 drift = lane_float4(work->packs->drift, 0);
    for (uint32_t i = 0; i < all->ghost_count; i++) {
        const ghost *own = &all->ghosts[i];
        float4 *position = &work->positions[work->joint_count + i];
        *position = own->end - own->move * substeps_left(work);
        (*position)[3] = CULLING_MARGIN * norm_float4(own->move - drift) * substeps_left(work);
        work->moves[work->joint_count + i] = own->move;
    }
}

static box bound_body(const self_pairs *all, uint32_t index) {
    const body *own = &all->bodies[index];
    const self_body *def = &all->rig->self_bodies[index];
    box bounds = empty_box();
    if (!own->takes_part) return bounds;
    for (int i = 0; i < 4; i++) bounds = box_with(bounds, all->work->positions[own->joints[i]]);
    float reach = own->radius + CULLING_MARGIN * (own->slack + bounds.high[3]);
    // A joint may lie behind a quad, and a little beside it.
    if (def->tie != NONE)
        reach += own->radius / def->radius * LAYER_DEPTH * all->rig->strands[def->strand].unit +
                 0.25f * norm_float4(bounds.high - bounds.low) + bounds.high[3];
    if (all->work->disabled & WITHOUT_CULLING) reach = 1e15f;
    return box_grown(bounds, splat_float4(reach));
}

static void bound_bodies(self_pairs *all) {
    const tree *hierarchy = &all->rig->self_tree;
    for (uint32_t node = 0; node < hierarchy->node_count; node++) {
        if (!is_leaf(hierarchy, node)) continue;
        all->node_bounds[node] = empty_box();
        for (uint32_t i = hierarchy->nodes[node].first, end = i + LEAF_SIZE; i < end; i++) {
            box bounds = i < hierarchy->item_count ? bound_body(all, i) : empty_box();
            all->node_bounds[node] = box_union(all->node_bounds[node], bounds);
            for (int axis = 0; axis < 3; axis++) {
                all->lows[axis][i] = bounds.low[axis];
                all->highs[axis][i] = bounds.high[axis];
            }
        }
    }
    sinew_tree_refit(hierarchy, all->node_bounds);
}

// Whether the rig lets the two meet. Layers with a cloth surface meet by their quads alone.
static bool may_pair(const self_pairs *all, uint32_t a, uint32_t b) {
    // The empty box of a missing body still meets one that has no bounds.
    if (b >= all->rig->self_count || !all->bodies[a].takes_part || !all->bodies[b].takes_part)
        return false;
    const body *first = &all->bodies[a], *second = &all->bodies[b];
    const self_body *one = &all->rig->self_bodies[a], *other = &all->rig->self_bodies[b];
    if (!first->own && !second->own) return false;
    bool layered = one->layer > 0 && other->layer > 0 && one->layer != other->layer;
    if (one->tie != NONE || other->tie != NONE)
        return layered && (one->tie == NONE || other->tie == NONE);
    if (layered) return !first->in_surface && !second->in_surface;
    return one->meets_all && first->joints[3] != second->joints[1] &&
           first->joints[1] != second->joints[3];
}

// The segments of some pairs, one pair a lane.
typedef struct {
    const void *bodies[2][WIDTH];
    uint32_t near[2][WIDTH], far[2][WIDTH];
    unsigned quads; // the lanes in which one body is none
} pair_lanes;

static inline void list_pair_lanes(const self_pairs *all, const body_pair *pairs, uint32_t count,
                                   pair_lanes *lanes) {
    lanes->quads = 0;
    for (unsigned lane = 0; lane < WIDTH; lane++) {
        body_pair pair = pairs[lane < count ? lane : 0];
        for (int i = 0; i < 2; i++) {
            const body *own = lanes->bodies[i][lane] = &all->bodies[i ? pair.b : pair.a];
            lanes->near[i][lane] = own->joints[own->is_ball != 0 ? 3 : 1];
            lanes->far[i][lane] = own->joints[3];
            lanes->quads |= (unsigned)(own->joints[0] != own->joints[1]) << lane;
        }
    }
}

// Drops the next `count` pairs that overlap at rest, or that cannot meet within their leeways.
static void sift_pairs(self_pairs *all, uint32_t count) {
    body_pair *pairs = all->pairs + all->sifted;
    pair_lanes lanes;
    const void *rest[2][WIDTH];
    list_pair_lanes(all, pairs, count, &lanes);
    for (unsigned lane = 0; lane < WIDTH; lane++) {
        rest[0][lane] = &all->rig->self_bodies[pairs[lane < count ? lane : 0].a];
        rest[1][lane] = &all->rig->self_bodies[pairs[lane < count ? lane : 0].b];
    }
    quad a = GATHER(rest[0], self_body, start), b = GATHER(rest[1], self_body, start);
    wmask keeps = less(a.w + b.w, distance_between(a.v, GATHER(rest[0], self_body, end).v, b.v,
                                                   GATHER(rest[1], self_body, end).v));
    quad ends[4];
    wfloat reach = WIDE(0.0f);
    for (int i = 0; i < 2; i++) {
        quad sizes = GATHER(lanes.bodies[i], body, radius);
        ends[i] = gather_records(all->work->positions, lanes.near[i]);
        ends[i + 2] = gather_records(all->work->positions, lanes.far[i]);
        reach =
            reach + sizes.v.x + CULLING_MARGIN * (sizes.v.y + greater(ends[i].w, ends[i + 2].w));
    }
    if (!(all->work->disabled & WITHOUT_CULLING))
        keeps &= less(distance_between(ends[0].v, ends[2].v, ends[1].v, ends[3].v), reach);
    uint32_t kept = 0;
    FOR_LANES (lane, (keeps | lanes_of(lanes.quads)) & first_lanes(count))
        pairs[kept++] = pairs[lane];
    memmove(pairs + kept, pairs + count, (all->count - all->sifted - count) * sizeof *pairs);
    all->count -= count - kept;
    all->sifted += kept;
}

static void sift_all(self_pairs *all) {
    while (all->count > all->sifted)
        sift_pairs(all, all->count - all->sifted < WIDTH ? all->count - all->sifted : WIDTH);
}

static void pair_with_leaf(self_pairs *all, uint32_t a, box bounds, uint32_t first) {
    for (uint32_t at = first; at < first + LEAF_SIZE; at += WIDTH) {
        wmask meets = ALL_LANES;
        for (int axis = 0; axis < 3; axis++)
            meets &= at_most(load_wide(all->lows[axis] + at), bounds.high[axis]) &
                     at_most(bounds.low[axis], load_wide(all->highs[axis] + at));
        FOR_LANES (lane, meets)
            if (at + lane > a && may_pair(all, a, at + lane))
                all->pairs[all->count++] = (body_pair){a, at + lane};
    }
    while (all->count - all->sifted >= WIDTH) sift_pairs(all, WIDTH);
    if (all->count < all->room) return;
    sift_all(all);
    all->test(all);
    all->count = all->sifted = 0;
    all->overflowed = true;
}

// Each leaf is held against itself and the leaves after it.
static void list_self_pairs(self_pairs *all) {
    const tree *hierarchy = &all->rig->self_tree;
    bound_bodies(all);
    all->count = all->sifted = 0;
    all->overflowed = false;
    for (uint32_t leaf = 0; leaf < hierarchy->node_count; leaf++) {
        if (!is_leaf(hierarchy, leaf)) continue;
        box query = all->node_bounds[leaf];
        for (uint32_t other = next_leaf(hierarchy, all->node_bounds, leaf, query);
             other < hierarchy->node_count;
             other = next_leaf(hierarchy, all->node_bounds, other + 1, query))
            for (uint32_t a = hierarchy->nodes[leaf].first; a < leaf_end(hierarchy, leaf); a++) {
                box bounds = {{all->lows[0][a], all->lows[1][a], all->lows[2][a]},
                              {all->highs[0][a], all->highs[1][a], all->highs[2][a]}};
                if (boxes_meet(bounds, all->node_bounds[other]))
                    pair_with_leaf(all, a, bounds, hierarchy->nodes[other].first);
            }
    }
    sift_all(all);
}

#endif
