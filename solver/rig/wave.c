// Sorts strands into waves and islands. A strand runs after those that it hangs from, and after
// those that carry its colliders, unless they wait for it in turn.
#include "solver/math/sets.h"
#include "solver/rig/compiler.h"

#include <stdlib.h>

#define UNSCHEDULED UINT32_MAX

typedef struct {
    bool hangs, waits; // on a group that has not run
    bool awaited;      // for a collider or a centre
    uint32_t size;
    int32_t island;
} group_facts;

typedef struct {
    compiler *build;
    group_facts *groups;
    uint32_t *pending, pending_count;
} scheduler;

static group_facts *group_of(const scheduler *plan, uint32_t index) {
    return &plan->groups[set_leader(plan->build->groups, index)];
}

// The group that has still to move the bone, or NULL.
static group_facts *pending_carrier(const scheduler *plan, int32_t bone) {
    int32_t carrier = bone == NONE ? NONE : plan->build->bones[bone].carrier;
    if (carrier == NONE || plan->build->rig->strands[carrier].wave != UNSCHEDULED) return NULL;
    return group_of(plan, (uint32_t)carrier);
}

static void await_bone(const scheduler *plan, group_facts *own, int32_t bone) {
    group_facts *other = pending_carrier(plan, bone);
    if (other && other != own) own->waits = other->awaited = true;
}

static void find_waits(const scheduler *plan) {
    const compiler *build = plan->build;
    for (uint32_t i = 0; i < plan->pending_count; i++) {
        group_facts *own = group_of(plan, plan->pending[i]);
        own->hangs = own->waits = own->awaited = false;
    }
    for (uint32_t i = 0; i < plan->pending_count; i++) {
        uint32_t index = plan->pending[i];
        const strand *member = &build->rig->strands[index];
        group_facts *own = group_of(plan, index);
        group_facts *above =
            pending_carrier(plan, parent_of(build, first_limb(build, index)->bone));
        if (above) {
            own->hangs = above->awaited = true;
            continue;
        }
        await_bone(plan, own, build->chains[member->chain].center);
        for (uint32_t c = 0; c < build->rig->collider_count; c++)
            if (member->contact_from[c] < FAR) await_bone(plan, own, build->collider_bones[c]);
    }
}

// Gives the first strand that it scheduled, or NONE.
static int32_t schedule_ready(scheduler *plan, bool breaks_cycle) {
    sinew_rig *rig = plan->build->rig;
    int32_t first = NONE;
    uint32_t left = 0;
    for (uint32_t i = 0; i < plan->pending_count; i++) {
        uint32_t index = plan->pending[i];
        const group_facts *own = group_of(plan, index);
        if (own->hangs || (breaks_cycle ? !own->awaited : own->waits)) {
            plan->pending[left++] = index;
            continue;
        }
        rig->strands[index].wave = rig->wave_count;
        if (first == NONE) first = (int32_t)index;
    }
    plan->pending_count = left;
    return first;
}

static const char *chain_of(const sinew_rig *rig, uint32_t index) {
    return rig->chain_names[rig->strands[index].chain];
}

static bool refuse_hanging_link(const scheduler *plan) {
    uint32_t i = 0;
    while (i + 1 < plan->pending_count && group_of(plan, plan->pending[i])->size == 1) i++;
    return REFUSE(plan->build,
                  "links: chain '%s' is tied to one that it hangs from, or that hangs from it",
                  chain_of(plan->build->rig, plan->pending[i]));
}

static bool assign_waves(scheduler *plan) {
    sinew_rig *rig = plan->build->rig;
    for (; plan->pending_count; rig->wave_count++) {
        find_waits(plan);
        if (schedule_ready(plan, false) != NONE) continue;
        int32_t first = schedule_ready(plan, true);
        if (first == NONE) return refuse_hanging_link(plan);
        if (!sinew_warn(plan->build,
                        "chain '%s' and others carry colliders for each other; they meet them in "
                        "the last frame's pose",
                        chain_of(rig, (uint32_t)first)))
            return false;
    }
    return true;
}

static bool self_collides(const compiler *build, const strand *member) {
    return build->physics->self_collision && member->collides != 0 && !member->vrm &&
           member->switched == STRAND_ON;
}

// Under self collision, a wave's colliding strands are one island.
static bool form_islands(scheduler *plan) {
    compiler *build = plan->build;
    sinew_rig *rig = build->rig;
    uint32_t *first_of_wave = NULL;
    if (!BORROW(build, first_of_wave, rig->wave_count)) return false;
    for (uint32_t i = rig->strand_count; i-- > 0;)
        if (self_collides(build, &rig->strands[i])) first_of_wave[rig->strands[i].wave] = i;
    for (uint32_t i = 0; i < rig->strand_count; i++) {
        if (!self_collides(build, &rig->strands[i])) continue;
        join_sets(build->groups, i, first_of_wave[rig->strands[i].wave]);
        group_of(plan, i)->size++;
    }
    for (uint32_t i = 0; i < rig->strand_count; i++) {
        group_facts *own = group_of(plan, i);
        if (own->size > 1 && own->island == NONE) own->island = (int32_t)rig->island_count++;
        rig->strands[i].island = own->island;
    }
    return KEEP(build, rig->islands, rig->island_count);
}

static int compare_keys(const void *a, const void *b) {
    const uint64_t *left = a, *right = b;
    int word = left[0] == right[0];
    return (left[word] > right[word]) - (left[word] < right[word]);
}

// Strands of one length lie together, so that few lanes idle. Islands come first: they are the
// longest jobs.
static bool sort_schedule(compiler *build) {
    sinew_rig *rig = build->rig;
    uint64_t(*keys)[2] = NULL;
    if (!BORROW(build, keys, rig->strand_count) || !KEEP(build, rig->schedule, rig->strand_count) ||
        !KEEP(build, rig->waves, rig->wave_count + 2))
        return false;
    for (uint32_t i = 0; i < rig->strand_count; i++) {
        const strand *member = &rig->strands[i];
        keys[i][0] = (uint64_t)member->wave << 32 | (uint32_t)member->island;
        keys[i][1] = (uint64_t)member->vrm << 63 | (uint64_t)(INT32_MAX - member->count) << 32 | i;
    }
    qsort(keys, rig->strand_count, sizeof *keys, compare_keys);
    for (uint32_t at = 0, segments = 0; at < rig->strand_count; at++) {
        rig->schedule[at] = (uint32_t)keys[at][1];
        const strand *member = &rig->strands[rig->schedule[at]];
        rig->waves[member->wave + 1].first_scheduled = at + 1;
        if (member->island == NONE) continue;
        island *home = &rig->islands[member->island];
        if (home->count++ == 0) {
            home->first = at;
            segments = 0;
        }
        home->self_collides |= self_collides(build, member);
        segments += member->count;
        if (home->count > rig->extent.island_strands) rig->extent.island_strands = home->count;
        if (segments > rig->extent.island_segments) rig->extent.island_segments = segments;
    }
    rig->waves[rig->wave_count + 1].first_scheduled = rig->strand_count;
    return true;
}

bool sinew_schedule_strands(compiler *build) {
    sinew_rig *rig = build->rig;
    scheduler plan = {.build = build, .pending_count = rig->strand_count};
    if (!BORROW(build, plan.groups, rig->strand_count) ||
        !BORROW(build, plan.pending, rig->strand_count))
        return false;
    for (uint32_t i = 0; i < rig->strand_count; i++) {
        rig->strands[i].wave = UNSCHEDULED;
        plan.pending[i] = i;
        plan.groups[i].island = NONE;
        group_of(&plan, i)->size++;
    }
    rig->extent.strands = rig->strand_count;
    return assign_waves(&plan) && form_islands(&plan) && sort_schedule(build);
}

bool sinew_list_self_bodies(compiler *build) {
    sinew_rig *rig = build->rig;
    uint32_t count = 0, *order = NULL;
    for (uint32_t i = 0; i < rig->strand_count; i++)
        if (self_collides(build, &rig->strands[i])) count += rig->strands[i].count;
    if (count == 0) return true;
    self_body *bodies = NULL;
    float4 *centers = NULL;
    if (!BORROW(build, bodies, count) || !BORROW(build, centers, count) ||
        !BORROW(build, order, count) || !KEEP(build, rig->self_bodies, count))
        return false;
    point base = rest_point(build, (tie_end){0, 0, 0});
    for (uint32_t i = 0; i < rig->strand_count; i++) {
        const strand *member = &rig->strands[i];
        for (uint32_t row = 0; self_collides(build, member) && row < member->count; row++) {
            const segment_tuning *tuned = &member->tuning[row];
            vec3 start = offset_from(rest_point(build, (tie_end){i, row, 0}), base);
            vec3 end = offset_from(rest_point(build, (tie_end){i, row, 1}), base);
            self_body *body = &bodies[rig->self_count];
            *body =
                (self_body){.radius = (tuned->radius + tuned->margin) * member->unit,
                            .is_ball = member->volume == SINEW_VOLUME_SPHERE && tuned->probes == 0,
                            .strand = i,
                            .row = row};
            store3(body->start, body->is_ball != 0 ? end : start);
            store3(body->end, end);
            centers[rig->self_count++] = as_float4(lerp(start, end, 0.5f));
        }
    }
    if (!sinew_tree_build(&rig->self_tree, order, centers, count, &rig->memory, build->error))
        return false;
    for (uint32_t i = 0; i < count; i++) rig->self_bodies[i] = bodies[order[i]];
    rig->extent.self_bodies = count;
    return true;
}
