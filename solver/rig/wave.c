// Sorts strands into waves. A strand runs after those that it hangs from, and after those that
// carry a collider within its reach, unless they wait for it in turn.
#include "solver/math/sets.h"
#include "solver/rig/compiler.h"

#define UNSCHEDULED UINT32_MAX

typedef struct {
    bool hangs, waits; // on a group that has not run
    bool awaited;      // for a collider or a centre
    uint32_t size;
} group_facts;

// Where a strand, and what it carries, can get to while the pose is near its rest.
typedef struct {
    point center;
    float radius;
} ball;

typedef struct {
    compiler *build;
    group_facts *groups;
    uint32_t *pending, pending_count;
    uint32_t *carried, carried_count; // the colliders on simulated bones
    ball *ranges;                     // of each strand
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

// A collider beyond this is met all the same, but in the last frame's pose.
static bool is_within_reach(const scheduler *plan, uint32_t index, uint32_t collider_index) {
    const compiler *build = plan->build;
    const collider *def = &build->rig->colliders[collider_index];
    const bone_facts *bone = &build->bones[build->collider_bones[collider_index]];
    if (def->mesh || def->shape == SINEW_SHAPE_PLANE || def->inside) return true;
    float size = greater(norm(load3(def->a)), norm(load3(def->b))) +
                 norm(load3(def->half_extents)) + greater(def->radius, def->radius_b);
    ball own = plan->ranges[index], other = plan->ranges[bone->carrier];
    return norm(offset_from(own.center, other.center)) <
           own.radius + other.radius + size * size_of(bone->rest.linear);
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
        for (const uint32_t *c = plan->carried; c < plan->carried + plan->carried_count; c++)
            if (member->contact_from[*c] < FAR && is_within_reach(plan, index, *c))
                await_bone(plan, own, build->collider_bones[*c]);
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

static int32_t strand_above(const compiler *build, uint32_t index) {
    int32_t parent = parent_of(build, first_limb(build, index)->bone);
    return parent == NONE ? NONE : build->bones[parent].carrier;
}

static float own_reach(const compiler *build, uint32_t index) {
    const strand *owner = &build->rig->strands[index];
    const limb *limbs = first_limb(build, index);
    float length = 0, girth = 0;
    for (const limb *own = limbs; own < limbs + build->strands[index].limb_count; own++) {
        const segment_tuning *tuned = &owner->tuning[own->row];
        length += norm(own->edge) * (1 + tuned->stretch);
        girth = greater(girth, (tuned->radius + tuned->margin) * (owner->vrm ? 1 : owner->unit));
    }
    return length + 2 * girth + (owner->head_floats != 0 ? lesser(owner->head_reach, length) : 0);
}

// A strand's range is about the anchor of the topmost strand that it hangs from.
static void measure_ranges(const scheduler *plan) {
    const compiler *build = plan->build;
    for (uint32_t rank = 0; rank < build->skeleton->count; rank++) {
        const bone_facts *bone = &build->bones[build->skeleton->order[rank]];
        if (!bone->starts_strand) continue;
        uint32_t index = (uint32_t)bone->carrier;
        int32_t above = strand_above(build, index);
        ball *range = &plan->ranges[index];
        *range = above == NONE ? (ball){bone->rest.origin, 0} : plan->ranges[above];
        range->radius += build->rig->strands[index].reach = own_reach(build, index);
    }
}

bool sinew_schedule_strands(compiler *build) {
    sinew_rig *rig = build->rig;
    scheduler plan = {.build = build, .pending_count = rig->strand_count};
    if (!BORROW(build, plan.groups, rig->strand_count) ||
        !BORROW(build, plan.pending, rig->strand_count) ||
        !BORROW(build, plan.ranges, rig->strand_count) ||
        !BORROW(build, plan.carried, rig->collider_count))
        return false;
    for (uint32_t i = 0; i < rig->strand_count; i++) {
        rig->strands[i].wave = UNSCHEDULED;
        plan.pending[i] = i;
        group_of(&plan, i)->size++;
    }
    for (uint32_t c = 0; c < rig->collider_count; c++)
        if (build->collider_bones[c] != NONE &&
            build->bones[build->collider_bones[c]].carrier != NONE)
            plan.carried[plan.carried_count++] = c;
    measure_ranges(&plan);
    return assign_waves(&plan);
}
