// A substep, phase by phase.
#ifndef SINEW_KERNEL_SUBSTEP_H
#define SINEW_KERNEL_SUBSTEP_H

#include "solver/kernel/finish.h"
#include "solver/kernel/mesh_contact.h"
#include "solver/kernel/recheck.h"
#include "solver/kernel/self_contact.h"
#include "solver/kernel/settle.h"
#include "solver/kernel/ties.h"

// A job's strands, and all that finds their contacts.
typedef struct {
    workspace work;
    pair_list convex;
    mesh_watches meshes;
    self_pairs self;
    bool collides;
} simulation;

// The packs must be loaded.
static void open_simulation(simulation *it, bump *memory) {
    workspace *work = &it->work;
    const sinew_rig *rig = work->packs->strands.lanes->state->rig;
    uint32_t ties = work->block ? work->block->tie_count : 0;
    bool self_collides = work->block && work->block->self_collides;
    seat_strands(work, memory, self_collides ? 2 * rig->self_count : 0);
    work->bars = BUMP(memory, bar, (size_t)work->segment_count + ties);
    work->room = (work->segment_count + ties) * CONSTRAINTS_PER_BAR;
    work->table = BUMP(memory, constraint, work->room);
    work->remembers = true;
    it->collides = self_collides;
    FOR_SEATS (place, work) {
        it->collides |= place->def->needs & NEEDS_CONTACT &&
                        (place->state->rig->collider_count || place->state->world);
    }
    open_ties(work);
    open_pair_list(&it->convex, work, memory);
    open_mesh_watches(&it->meshes, work, memory);
    open_self_pairs(&it->self, work, memory);
}

static inline uint32_t all_joints(const simulation *it) {
    return it->work.joint_count + it->self.ghost_count;
}

static void begin_substep(workspace *work, uint32_t substep) {
    float left = (float)(work->substeps - substep);
    work->substep = substep;
    work->now = (moment){left / (float)work->substeps, (left - 1) / (float)work->substeps};
    work->shared = work->second_look = false;
    clear_table(work);
    FOR_ISLANDS (own, work) {
        own->freedom = 1;
        own->strayed = own->rechecks = false;
    }
    FOR_PACKS (vector, work) move_anchor(vector, work->now, work->per_substep);
}

static void add_contacts(simulation *it) {
    bool renewed = renew_leeways(&it->convex);
    add_self_contacts(&it->self, renewed);
    if (renewed) list_pairs(&it->convex);
    test_batches(&it->convex);
    add_mesh_contacts(&it->meshes);
}

// Constraints are solved in the table's order, and a later one wins a conflict. So contacts go
// last.
static void fill_table(simulation *it) {
    workspace *work = &it->work;
    if (work->tie_count || work->needs & (NEEDS_LIMITS | NEEDS_TETHER)) {
        share_joints(work);
        add_limits(work);
        add_ties(work);
    }
    if (it->collides) add_contacts(it);
}

// Contacts were sought for the moves that inertia would make. Tells whether a joint's true move is
// far from that, as under the crack of a whip.
static bool find_strays(workspace *work) {
    bool strayed = false;
    FOR_PACKS (vector, work) {
        wmask lanes = NO_LANES;
        FOR_ROWS (own, vector) {
            wfloat most = STRAY_PER_RADIUS * own->volume.radius + own->volume.slack;
            lanes |= own->live & less(most * most, square(sub(own->move, own->coast)));
        }
        FOR_LANES (lane, lanes)
            strayed = work->seats[vector->first_seat + lane].island->strayed = true;
    }
    return strayed;
}

static void look_again(simulation *it) {
    workspace *work = &it->work;
    uint32_t first = work->count;
    FOR_PACKS (vector, work)
        FOR_ROWS (own, vector) own->coast = own->move;
    work->shared = false;
    work->second_look = true;
    add_contacts(it);
    if (first) share_joints(work);
    if (work->count == first) return;
    load_joints(work, first, all_joints(it));
    FOR_PACKS (vector, work)
        FOR_ROWS (own, vector)
            own->mobility.load =
                own->mobility.load +
                load_records(work->loads + vector->first_joint + (own - vector->rows + 1) * WIDTH)
                    .w;
    solve_velocities(work);
}

static void finish_strands(const workspace *work) {
    FOR_PACKS (vector, work) {
        if (vector->strands.needs & (NEEDS_LIMITS | NEEDS_TETHER)) {
            vector->freedom = WIDE(0.0f);
            for (unsigned lane = 0; lane < vector->strands.lane_count; lane++)
                LANE(vector->freedom, lane) =
                    work->seats[vector->first_seat + lane].island->freedom;
        }
        if (vector->touched && !(work->disabled & WITHOUT_SMOOTHING))
            smooth_kinks(vector, work->now);
        finish(vector, work->now);
        if (work->settles) settle(work, vector);
    }
}

static void run_substep(simulation *it, uint32_t substep) {
    workspace *work = &it->work;
    begin_substep(work, substep);
    fill_table(it);
    if (work->count) load_joints(work, 0, all_joints(it));
    FOR_PACKS (vector, work)
        move_freely(vector, work->count ? work->loads + vector->first_joint : NULL, work->now,
                    substeps_left(work) - 1);
    if (work->count) solve_velocities(work);
    // A second look overwrites the last substep's moves, in the lanes that did not stray too.
    if (work->settles)
        FOR_PACKS (vector, work) vector->veers = find_veering(vector);
    if (it->collides && find_strays(work)) look_again(it);
    bool overlaps = close_constraints(work);
    if (overlaps) solve_positions(work, all_joints(it));
    finish_strands(work);
    if (overlaps) recheck(work);
    if (work->releases) take_hold_again(work);
}

#endif
