// The joints of an island, one record each, for the constraints that reach across lanes.
//
// These constraints take each joint to yield as a free mass. Their impulses then go through the
// strands' own response, which is never larger: a pass falls short rather than overshoots.
#ifndef SINEW_KERNEL_JOINTS_H
#define SINEW_KERNEL_JOINTS_H

#include "solver/kernel/finish.h"

typedef struct {
    float move[3], inverse_mass;
    float start[3], unused;
} joint;

// Where a strand's joints are, from its anchor on.
typedef struct {
    joint *first; // NULL if it takes no part
    uint32_t stride, lane;
    const pack *vector; // NULL for a strand of an earlier wave, which has moved already
} seat;

typedef struct {
    sinew_state *state;
    const island *def;
    pack *packs;
    uint32_t pack_count;
    joint *joints, *idle;
    seat *seats;
    wfloat step_seconds;
} crowd;

// Two points a lane, each on a segment.
typedef struct {
    void *at[4][WIDTH];
    wfloat along_a, along_b;
} point_pairs;

typedef struct {
    quad joints[4];
    vec3 a, b;
    wfloat give_a, give_b;
    vec3 impulse_a, impulse_b;
} pair_moves;

static inline joint *joint_at(const crowd *all, uint32_t strand_index, uint32_t index) {
    return all->seats[strand_index].first + (size_t)index * all->seats[strand_index].stride;
}

INLINE quad gather_joint(const point_pairs *pairs, int index, size_t offset) {
    return gather((const void *const *)pairs->at[index], offset);
}

INLINE wfloat give_between(quad near, quad far, wfloat along) {
    return (1.0f - along) * (1.0f - along) * near.w + along * along * far.w;
}

INLINE pair_moves gather_moves(const point_pairs *pairs) {
    pair_moves got;
    for (int i = 0; i < 4; i++) got.joints[i] = gather_joint(pairs, i, offsetof(joint, move));
    got.a = lerp(got.joints[0].v, got.joints[1].v, pairs->along_a);
    got.b = lerp(got.joints[2].v, got.joints[3].v, pairs->along_b);
    got.give_a = give_between(got.joints[0], got.joints[1], pairs->along_a);
    got.give_b = give_between(got.joints[2], got.joints[3], pairs->along_b);
    got.impulse_a = got.impulse_b = ZERO3;
    return got;
}

INLINE void push_pair(pair_moves *moves, vec3 on_a, vec3 on_b) {
    moves->a = add_times(moves->a, on_a, moves->give_a);
    moves->b = add_times(moves->b, on_b, moves->give_b);
    moves->impulse_a = add(moves->impulse_a, on_a);
    moves->impulse_b = add(moves->impulse_b, on_b);
}

INLINE void scatter_moves(const point_pairs *pairs, const pair_moves *moves) {
    const wfloat shares[4] = {1.0f - pairs->along_a, pairs->along_a, 1.0f - pairs->along_b,
                              pairs->along_b};
    for (int i = 0; i < 4; i++) {
        quad own = moves->joints[i];
        own.v = add_times(own.v, i < 2 ? moves->impulse_a : moves->impulse_b, shares[i] * own.w);
        SCATTER(pairs->at[i], joint, move, own);
    }
}

INLINE void joints_of_row(joint *first, void *at[WIDTH]) {
    for (unsigned lane = 0; lane < WIDTH; lane++) at[lane] = first + lane;
}

typedef enum { SHARE_STARTS, SHARE_MOVES, SHARE_NO_MOVES } shared_part;

static void share_joints(const crowd *all, shared_part part) {
    joint *next = all->joints;
    for (pack *vector = all->packs; vector < all->packs + all->pack_count; vector++)
        for (row *own = vector->rows - 1; own < vector->rows + vector->row_count;
             own++, next += WIDTH) {
            void *at[WIDTH];
            joints_of_row(next, at);
            if (part == SHARE_STARTS) SCATTER(at, joint, start, ((quad){own->end, WIDE(0.0f)}));
            SCATTER(at, joint, move,
                    ((quad){part == SHARE_NO_MOVES ? ZERO3 : own->move, own->inverse_mass}));
        }
}

// Hands what changed since share_joints to the strands: to their moves, or to their nudges.
static void take_impulses(const crowd *all, shared_part part) {
    joint *next = all->joints;
    for (pack *vector = all->packs; vector < all->packs + all->pack_count; vector++) {
        next += WIDTH;
        FOR_ROWS(own, vector) {
            void *at[WIDTH];
            joints_of_row(next, at);
            next += WIDTH;
            vec3 move = GATHER((const void *const *)at, joint, move).v;
            own->impulse = times(part == SHARE_NO_MOVES ? move : sub(move, own->move), own->mass);
        }
        if (part == SHARE_NO_MOVES) open_nudges(vector);
        respond(vector, vector->row_count,
                part == SHARE_NO_MOVES ? offsetof(row, nudge) : offsetof(row, move));
    }
}

static void seat_packs(crowd *all, bump *memory) {
    uint32_t strand_count = all->state->rig->strand_count;
    size_t rows = 0;
    for (uint32_t i = 0; i < all->pack_count; i++) rows += all->packs[i].row_count + 1;
    all->joints = BUMP(memory, joint, rows * WIDTH);
    all->idle = BUMP(memory, joint, 1);
    *all->idle = (joint){0};
    // Only the seats that will be read are cleared: a rig may have many small islands.
    all->seats = BUMP(memory, seat, strand_count);
    if (all->def->self_collides) memset(all->seats, 0, strand_count * sizeof(seat));
    for (uint32_t i = 0; i < all->def->count; i++)
        all->seats[all->state->rig->schedule[all->def->first + i]].first = NULL;
    joint *next = all->joints;
    for (const pack *vector = all->packs; vector < all->packs + all->pack_count; vector++) {
        for (uint32_t lane = 0; lane < vector->lane_count; lane++)
            all->seats[vector->lanes[lane].strand] = (seat){next + lane, WIDTH, lane, vector};
        next += (size_t)(vector->row_count + 1) * WIDTH;
    }
}

#endif
