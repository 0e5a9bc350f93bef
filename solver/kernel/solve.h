// Solves the table of constraints by projected Gauss-Seidel, warm started and slightly soft, as in
// Catto's "Solver2D" and "Soft Constraints". Every entry goes through one routine.
//
// The velocity passes stop what closes in. Overlap beyond the slop is then removed by position
// passes, which add no speed.
#ifndef SINEW_KERNEL_SOLVE_H
#define SINEW_KERNEL_SOLVE_H

#include "solver/kernel/dynamics.h"
#include "solver/kernel/mobility.h"
#include "solver/kernel/table.h"

// An overlap of one U adds this much to the leak, up to the most. Two colliders that close on a
// bar then build no great force.
#define LEAK_PER_DEPTH 0.3f
#define MOST_LEAK 0.3f

// As the position passes fade in a still pose, a constraint stays a spring to this many U deeper,
// and holds its load alone.
#define SETTLED_DEPTH 0.03f

// One pass moves a bar by at most this share of its length, which turns it by under 45 degrees.
#define FOLD_GUARD 0.75f

// The impulse that is carried to the next substep would move a bar by at most this share of U.
#define MOST_CARRIED 0.5f

// An island is settled when no impulse changes by more than this share of itself, and by what would
// move its bar by a share of the slop: in the velocity passes, and in the position passes.
#define SETTLED 0.1f
#define SETTLED_PER_SLOP 0.03f
#define LIFTED_PER_SLOP 0.3f

// An approach slower than this many U a second is no impact, and does not bounce.
#define IMPACT_SPEED 4.0f

// The position passes remove this share of an old overlap in a substep, at no more than this many U
// a second. All at once, each segment would take its own way out, and crumple the strand.
#define RECOVERY_SHARE 0.5f
#define RECOVERY_SPEED 20.0f

// In a still pose they remove only this many times what the substep added, and in the end nothing.
// That holds a load, and leaves a pinch alone: there they would feed a cycle with the forces.
#define STILL_RECOVERY 4.0f

// A segment that still lies this share of U beyond the slop is swung out.
#define RECHECK_DEPTH 0.02f

// The weight of a constraint that is only just near, beside one that touches.
#define LEAST_WEIGHT 0.03f

// A point near an anchor has next to no mobility. This share of its joints' is assumed.
#define LEAST_LEVER 0.1f

static inline float recheck_depth(const bar *own) { return own->slop + RECHECK_DEPTH * own->unit; }

static inline float4 relative_move(const constraint *it, const float4 *moves) {
    return weighted_sum(it, moves) - it->surface;
}

// Sums the impulses that the constraints from `first` on start with, and their weights, by joint.
static void load_joints(workspace *work, uint32_t first, uint32_t joint_count) {
    memset(work->loads, 0, joint_count * sizeof *work->loads);
    for (constraint *it = work->table + first; it < work->table + work->count; it++) {
        const bar *own = it->owner;
        it->approach = -dot_float4(it->normal, relative_move(it, work->moves));
        it->warm_impulse = it->normal_impulse;
        float gap = it->gap - max_float(it->approach, 0);
        float nearness = 1 - min_float(max_float(gap, 0) / own->slack, 1);
        float4 impulse = it->friction_impulse + it->normal * it->normal_impulse;
        float4 weight = {0, 0, 0, LEAST_WEIGHT + nearness * nearness};
        for (int i = 0; i < it->joint_count; i++)
            work->loads[it->joints[i]] += impulse * it->weights[i] + weight * fabsf(it->weights[i]);
        it->island->active = true;
        if (it->kind < CONSTRAINT_PAIR) continue;
        it->island->freedom = min_float(it->island->freedom, 1 - nearness);
        // A pair marks only one of its bars, so smoothing would press the other into it.
        if (it->kind == CONSTRAINT_PAIR || !own->touch || !(nearness > *own->touch)) continue;
        *own->touch = nearness;
        own->seats[0]->vector->touched = true;
    }
}

// How hard a constraint may push, where it must give way to others.
static float most_yielding(const constraint *it) {
    const bar *own = it->owner;
    if (it->kind == CONSTRAINT_LIMIT) return own->most_force / (1 - it->island->freedom + 1e-9f);
    // A blow that has only just landed is no conflict.
    bool strikes = it->gap > -own->slop && it->approach > 0;
    return own->most_force + (strikes ? 2 * it->approach / it->mobility : 0);
}

// Sets a constraint up for the velocity passes. Needs the joints' mobilities to be shared.
static inline void prepare(const workspace *work, constraint *it) {
    const bar *own = it->owner;
    const float4 *moves = work->moves;
    float4 sizes = max_float4(it->weights, -it->weights);
    float4 mobilities = {moves[it->joints[0]][3], moves[it->joints[1]][3], moves[it->joints[2]][3],
                         moves[it->joints[3]][3]};
    float4 terms = mobilities * sizes * max_float4(sizes, sizes * (1 - LEAST_LEVER) + LEAST_LEVER);
    float mobility = it->mobility = (terms[0] + terms[1]) + (terms[2] + terms[3]) + 1e-12f;
    float depth = max_float(-it->gap, 0), leak = LEAK;
    it->responses = it->weights * mobilities;
    if (it->compliance > 0) {
        // A spring, with just the damper beside it that its lag needs.
        float bias = max_float(1 - LEAK / BIAS * mobility / it->compliance, BIAS);
        it->softness = max_float(bias * it->compliance, LEAK * mobility);
        depth *= bias;
    } else {
        float firm = own->slop + SETTLED_DEPTH * it->island->settling * own->unit;
        if (depth > firm && it->kind != CONSTRAINT_LIMIT) {
            leak += min_float(LEAK_PER_DEPTH * (depth - firm) / own->unit, MOST_LEAK);
            depth = firm;
        }
        it->softness = it->rebound > 0 ? 0 : leak * mobility;
        depth *= BIAS;
    }
    it->allowance =
        it->rebound > 0 ? -it->rebound * it->island->seconds : max_float(it->gap, 0) - depth;
    it->normal_mass = 1 / (mobility + it->softness);
    it->tolerance = SETTLED_PER_SLOP * own->slop * it->normal_mass;
    it->most_impulse =
        work->disabled & WITHOUT_FOLD_GUARD
            ? FAR
            : it->warm_impulse + FOLD_GUARD * (float)work->passes * own->length * it->normal_mass;
    if (it->kind == CONSTRAINT_LIMIT || it->kind == CONSTRAINT_YIELDING)
        it->most_impulse = min_float(it->most_impulse, most_yielding(it));
    if (mobility < 1e-9f) it->most_impulse = 0;
}

// Gives the square of the change in its impulse. A position pass has no friction, and no moving
// surface.
INLINE float solve_constraint(constraint *it, float4 *moves, bool positions) {
    float4 relative = positions ? weighted_sum(it, moves) : relative_move(it, moves);
    float parting = dot_float4(it->normal, relative), before = it->normal_impulse;
    float impulse = before - (parting + it->allowance + it->softness * before) * it->normal_mass;
    if (impulse <= 0 && before == 0) return 0;
    it->normal_impulse = impulse = min_float(max_float(impulse, 0), it->most_impulse);
    float4 change = it->normal * (impulse - before);
    if (!positions && it->kind >= CONSTRAINT_PAIR) {
        float4 friction = it->friction_impulse - (relative - it->normal * parting) / it->mobility;
        float most = it->friction * impulse, size = square_float4(friction);
        if (size > most * most) friction *= most / sqrtf(size);
        change += friction - it->friction_impulse;
        it->friction_impulse = friction;
    }
    moves[it->joints[0]] += change * it->responses[0];
    moves[it->joints[1]] += change * it->responses[1];
    if (it->joint_count > 2) {
        moves[it->joints[2]] += change * it->responses[2];
        moves[it->joints[3]] += change * it->responses[3];
    }
    return square_float4(change);
}

// Runs passes over the active islands until each is settled.
INLINE void run_passes(workspace *work, uint32_t passes, bool positions) {
    for (bool unsettled = true; unsettled && passes > 0; passes--) {
        bool pushed = false;
        for (constraint *it = work->table, *end = it + work->count; it < end; it++) {
            if (!it->island->active) continue;
            float change = solve_constraint(it, work->moves, positions);
            float settled = SETTLED * it->normal_impulse + it->tolerance;
            it->island->unsettled |= change > settled * settled;
            pushed |= change > 0;
        }
        if (pushed)
            FOR_PACKS (vector, work) respond(vector, work->moves + vector->first_joint, positions);
        unsettled = false;
        FOR_ISLANDS (own, work) {
            unsettled |= own->active = own->unsettled;
            own->unsettled = false;
        }
    }
    FOR_ISLANDS (own, work) own->active = false;
}

static void solve_velocities(workspace *work) {
    FOR_PACKS (vector, work) share_mobility(vector, work->moves + vector->first_joint);
    for (constraint *it = work->table; it < work->table + work->count; it++)
        if (it->island->active) prepare(work, it);
    run_passes(work, work->passes, false);
}

static void forget_impulses(workspace *work) {
    FOR_SEATS (place, work)
        memset(place->state->impulse_counts + place->def->first, 0, place->def->count);
    if (work->block) {
        sinew_state *state = work->seats->state;
        memset(state->impulse_counts + state->rig->segment_count + work->block->first_tie, 0,
               work->block->tie_count);
    }
    work->remembers = false;
}

// Signed zeros and denormals depend on what else was in the vector.
static inline void store_snapped(float *at, float4 value, float tiny) {
    float4 size = max_float4(value, -value);
    value = (float4)((int4)value & (size > tiny) & (size < FAR));
    memcpy(at, &value, 3 * sizeof(float));
}

// The impulse of an impact would push the bar off again, so only what held before it is carried.
static inline void cache_impulse(workspace *work, const constraint *it) {
    bar *own = it->owner;
    const island *home = it->island;
    bool strikes = it->kind >= CONSTRAINT_LIMIT && it->normal_impulse > 0 &&
                   it->approach > IMPACT_SPEED * own->unit * home->seconds;
    float most = MOST_CARRIED * own->unit * it->normal_mass;
    if (strikes || it->rebound > 0) most = it->warm_impulse;
    float4 impulse = it->friction_impulse + it->normal * it->normal_impulse;
    if (it->compliance == 0 && it->normal_impulse > most) impulse *= most / it->normal_impulse;
    cached_impulse *made = &own->cache[(*own->cached)++];
    store_snapped(made->force, impulse * home->per_square, 1e-9f * own->unit);
    store_snapped(made->normal, it->normal, 1e-12f);
    made->key = it->key;
    bool bounces =
        strikes && it->kind >= CONSTRAINT_CONTACT && it->rebound == 0 && it->approach < FAR;
    made->rebound = bounces ? own->bounce * it->approach / home->seconds : 0;
    work->remembers = true;
}

// Keeps the impulses for the next substep, and finds the overlap that the passes left: that becomes
// each constraint's allowance. Tells whether any is beyond the slop.
static bool close_constraints(workspace *work) {
    bool overlaps = false;
    if (work->remembers) forget_impulses(work);
    for (constraint *it = work->table; it < work->table + work->count; it++) {
        const bar *own = it->owner;
        if ((it->normal_impulse > 0 || it->gap < -own->slop) && *own->cached < own->slots)
            cache_impulse(work, it);
        it->allowance = it->gap + dot_float4(it->normal, relative_move(it, work->moves));
        if (!(it->allowance < -own->slop) || it->compliance > 0) continue;
        if (it->kind == CONSTRAINT_LIMIT && it->island->freedom == 0) continue;
        overlaps = it->island->active = true;
        it->island->rechecks |=
            it->kind == CONSTRAINT_CONTACT && !own->tie && it->allowance < -recheck_depth(own);
    }
    return overlaps;
}

// Overlap that this substep made goes at once, and older overlap by degrees. That is also softer,
// so that demands which cannot all be met settle on a compromise.
static inline void prepare_lift(const workspace *work, constraint *it) {
    const bar *own = it->owner;
    float depth = -(it->allowance + own->slop);
    float old = min_float(max_float(-(it->gap + own->slop), 0), depth);
    float softness = LEAK, freedom = it->island->freedom;
    if (depth > 0) {
        float fresh = depth - old, fastest = RECOVERY_SPEED * own->unit * it->island->seconds;
        depth = fresh + min_float(RECOVERY_SHARE * old,
                                  STILL_RECOVERY * fresh + fastest * it->island->liveliness);
        depth = min_float(depth, fresh + fastest) * (1 - it->island->settling);
        softness += min_float(2 * LEAK_PER_DEPTH * old / own->unit, 2 * MOST_LEAK);
    }
    if (it->kind == CONSTRAINT_YIELDING) softness += 1;
    if (it->kind == CONSTRAINT_LIMIT) softness += (1 - freedom) / (freedom + 1e-6f);
    it->allowance = -depth;
    it->softness = softness * it->mobility;
    it->normal_mass = 1 / (it->mobility + it->softness);
    it->tolerance = LIFTED_PER_SLOP * own->slop * it->normal_mass;
    it->normal_impulse = 0;
    it->most_impulse = it->compliance > 0 || it->mobility < 1e-9f ? 0
                       : work->disabled & WITHOUT_FOLD_GUARD
                           ? FAR
                           : FOLD_GUARD * own->length * it->normal_mass;
}

static void open_nudges(pack *vector) {
    if (!vector->nudged)
        FOR_ROWS (own, vector) own->nudge = ZERO3;
    vector->nudged = true;
}

static void solve_positions(workspace *work, uint32_t joint_count) {
    memset(work->moves, 0, joint_count * sizeof *work->moves);
    FOR_PACKS (vector, work) open_nudges(vector);
    for (constraint *it = work->table; it < work->table + work->count; it++)
        if (it->island->active) prepare_lift(work, it);
    run_passes(work, work->passes, true);
}

#endif
