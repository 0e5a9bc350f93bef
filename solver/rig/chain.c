// Finds each chain's bones, their far ends, and the two lengths U and L.
#include "solver/rig/compiler.h"

#include <stdlib.h>

// A bone shorter than this share of its chain's longest has no length.
#define NO_LENGTH 1e-4f

// Squares of other lengths leave the range of a float.
static bool is_usable(float length) { return length > 1e-9f && length < 1e9f; }

static int32_t find_bone(compiler *build, uint32_t chain, const char *key, const char *name) {
    return sinew_skeleton_find(build->skeleton, name, sinew_path(build, "chains", chain, key),
                               build->error);
}

static bool claim(compiler *build, uint32_t chain, uint32_t bone, int32_t next) {
    bone_facts *facts = &build->bones[bone];
    if (facts->chain != NONE)
        return REFUSE(build, "chains[%u]: bone '%s' is already in chain '%s'", chain,
                      bone_name(build, bone), build->rig->chain_names[facts->chain]);
    facts->chain = (int32_t)chain;
    facts->next = next;
    return true;
}

static bool claim_path(compiler *build, uint32_t chain) {
    const sinew_chain_def *def = &build->physics->chains[chain];
    uint32_t start = build->chains[chain].start;
    int32_t end = find_bone(build, chain, ".end", def->end);
    if (end == NONE) return false;
    if (!in_subtree(build, (uint32_t)end, start))
        return REFUSE(build, "chains[%u].end: bone '%s' does not descend from the start, '%s'",
                      chain, def->end, def->start);
    for (int32_t bone = end, next = NONE; next != (int32_t)start;) {
        if (!claim(build, chain, (uint32_t)bone, next)) return false;
        next = bone;
        bone = parent_of(build, (uint32_t)bone);
    }
    return true;
}

static bool claim_subtree(compiler *build, uint32_t chain) {
    const bone_facts *top = &build->bones[build->chains[chain].start];
    for (uint32_t rank = top->rank; rank < top->subtree_end; rank++) {
        uint32_t bone = build->skeleton->order[rank];
        const bone_facts *facts = &build->bones[bone];
        bool aims_apart = facts->child_count > 1 && build->skeleton->bones[bone].has_tail;
        if (!claim(build, chain, bone, aims_apart ? NONE : facts->first_child)) return false;
    }
    return true;
}

static bool mark_skipped(compiler *build, uint32_t chain) {
    sinew_names skip = build->physics->chains[chain].skip;
    for (uint32_t i = 0; i < skip.count; i++) {
        int32_t bone = find_bone(build, chain, ".skip", skip.names[i]);
        if (bone == NONE) return false;
        if (build->bones[bone].chain != (int32_t)chain ||
            bone == (int32_t)build->chains[chain].start)
            return REFUSE(build, "chains[%u].skip: bone '%s' is not in the chain, past its start",
                          chain, skip.names[i]);
        build->bones[bone].skipped = true;
    }
    return true;
}

static bool find_center(compiler *build, uint32_t chain) {
    const char *name = build->physics->chains[chain].center;
    chain_facts *facts = &build->chains[chain];
    facts->center = name ? find_bone(build, chain, ".center", name) : NONE;
    if (facts->center == NONE) return !name;
    if (!in_subtree(build, (uint32_t)facts->center, facts->start)) return true;
    if (build->physics->chains[chain].motion != SINEW_MOTION_VRM)
        return REFUSE(build, "chains[%u].center: the chain itself moves bone '%s'", chain, name);
    // VRM allows it. Before the springs turn it, such a bone moves with the chain's parent.
    facts->center = parent_of(build, facts->start);
    return true;
}

static bool claim_chain(compiler *build, uint32_t chain) {
    const sinew_chain_def *def = &build->physics->chains[chain];
    if (!def->start) return REFUSE(build, "chains[%u].start: missing; name the first bone", chain);
    int32_t start = find_bone(build, chain, ".start", def->start);
    if (start == NONE) return false;
    build->chains[chain] = (chain_facts){.start = (uint32_t)start, .main_strand = NONE};
    const char **name = &build->rig->chain_names[chain];
    *name = def->name ? sinew_arena_copy_text(&build->rig->memory, def->name, build->error)
                      : bone_name(build, (uint32_t)start);
    const char **group = &build->rig->chain_groups[chain];
    *group =
        def->group ? sinew_arena_copy_text(&build->rig->memory, def->group, build->error) : *name;
    return *name && *group && (def->end ? claim_path(build, chain) : claim_subtree(build, chain)) &&
           mark_skipped(build, chain) && find_center(build, chain);
}

static bool is_simulated(const bone_facts *facts) {
    return facts->chain != NONE && !facts->skipped;
}

// Where a descendant stands in the bone's own space.
static vec3 origin_within(const compiler *build, uint32_t bone, int32_t descendant) {
    point at = as_point(load3(build->skeleton->bones[descendant].rest.translation));
    for (int32_t rider = parent_of(build, (uint32_t)descendant); rider != (int32_t)bone;
         rider = parent_of(build, (uint32_t)rider))
        at = place_point(child_frame(WORLD, &build->skeleton->bones[rider].rest), at);
    return offset_from(at, WORLD.origin);
}

static void find_far_end(compiler *build, uint32_t bone) {
    bone_facts *facts = &build->bones[bone];
    int32_t next = facts->next;
    while (next != NONE && build->bones[next].skipped) next = build->bones[next].next;
    bool has_tail = build->skeleton->bones[bone].has_tail;
    facts->reach_bone = next != NONE || has_tail ? next : facts->first_child;
    facts->has_tip = facts->reach_bone == NONE && !has_tail;
    facts->reach = facts->reach_bone != NONE ? origin_within(build, bone, facts->reach_bone)
                                             : load3(build->skeleton->bones[bone].tail);
    facts->length = norm(apply(facts->rest.linear, facts->reach));
    if (!is_usable(facts->length)) facts->length = 0;
}

typedef struct {
    uint32_t chain;
    float length;
} chain_length;

static int compare_lengths(const void *a, const void *b) {
    float left = ((const chain_length *)a)->length, right = ((const chain_length *)b)->length;
    return (left > right) - (left < right);
}

static int compare_by_chain(const void *a, const void *b) {
    uint32_t left = ((const chain_length *)a)->chain, right = ((const chain_length *)b)->chain;
    return left != right ? (left > right) - (left < right) : compare_lengths(a, b);
}

static float median(const chain_length *sorted, uint32_t count) {
    return 0.5f * (sorted[(count - 1) / 2].length + sorted[count / 2].length);
}

// From the nearest ancestor that stands apart, by more than `least`.
static vec3 arrival(const compiler *build, uint32_t bone, float least) {
    vec3 way = ZERO3;
    point here = build->bones[bone].rest.origin;
    for (int32_t above = parent_of(build, bone); above != NONE && norm(way) <= least;
         above = parent_of(build, (uint32_t)above))
        way = offset_from(here, build->bones[above].rest.origin);
    return way;
}

static float distance_from_parent(const compiler *build, int32_t chain) {
    uint32_t start = build->chains[chain].start;
    int32_t parent = parent_of(build, start);
    if (parent == NONE) return 0;
    return norm(offset_from(build->bones[start].rest.origin, build->bones[parent].rest.origin));
}

// Fills `lengths` with those that count, and sets the rest to zero.
static uint32_t list_lengths(compiler *build, chain_length *lengths) {
    uint32_t count = 0, bones = build->skeleton->count;
    for (uint32_t bone = 0; bone < bones; bone++) {
        const bone_facts *facts = &build->bones[bone];
        if (!is_simulated(facts)) continue;
        float *longest = &build->chains[facts->chain].unit;
        *longest = greater(*longest, facts->length);
    }
    for (uint32_t bone = 0; bone < bones; bone++) {
        bone_facts *facts = &build->bones[bone];
        if (!is_simulated(facts)) continue;
        float longest = build->chains[facts->chain].unit, length = facts->length;
        if (length <= NO_LENGTH * longest) length = facts->length = 0;
        if (facts->has_tip && longest == 0) length = distance_from_parent(build, facts->chain);
        if (is_usable(length)) lengths[count++] = (chain_length){(uint32_t)facts->chain, length};
    }
    return count;
}

static bool measure_chains(compiler *build) {
    chain_length *lengths = NULL;
    if (!BORROW(build, lengths, build->skeleton->count)) return false;
    uint32_t count = list_lengths(build, lengths);
    qsort(lengths, count, sizeof *lengths, compare_by_chain);
    for (uint32_t first = 0, end = 0; first < count; first = end) {
        while (end < count && lengths[end].chain == lengths[first].chain) end++;
        build->chains[lengths[first].chain].unit = median(lengths + first, end - first);
    }
    qsort(lengths, count, sizeof *lengths, compare_lengths);
    float manual = build->physics->reference_length;
    build->rig->info.reference_length = manual > 0 ? manual : count ? median(lengths, count) : 1;
    return true;
}

static bool add_tip(compiler *build, uint32_t bone) {
    bone_facts *facts = &build->bones[bone];
    float unit_length = build->chains[facts->chain].unit;
    if (unit_length == 0)
        return REFUSE(build,
                      "chains[%d]: bone '%s' has no child and stands on its parent, so it has no "
                      "length; give it a `tail`",
                      facts->chain, bone_name(build, bone));
    float length = unit_length * build->physics->chains[facts->chain].tip_length;
    vec3 edge = with_length(arrival(build, bone, NO_LENGTH * unit_length), length);
    facts->reach = unapply(facts->rest.linear, edge);
    bool usable = length > NO_LENGTH * unit_length && is_usable(norm(facts->reach));
    facts->length = usable ? norm(edge) : 0;
    build->rig->info.dummies.tip += facts->length > 0;
    return true;
}

static bool list_outputs(compiler *build) {
    sinew_rig_info *info = &build->rig->info;
    for (uint32_t bone = 0; bone < build->skeleton->count; bone++)
        if (is_simulated(&build->bones[bone]))
            build->bones[bone].output = (int32_t)info->output_count++;
    uint32_t *outputs = NULL;
    if (!KEEP(build, outputs, info->output_count)) return false;
    info->outputs = outputs;
    for (uint32_t bone = 0; bone < build->skeleton->count; bone++) {
        const bone_facts *facts = &build->bones[bone];
        if (facts->output == NONE) continue;
        outputs[facts->output] = bone;
        if (facts->has_tip && !add_tip(build, bone)) return false;
        if (facts->length == 0 &&
            !sinew_warn(build, "bone '%s' has no length, and is carried along",
                        bone_name(build, bone)))
            return false;
    }
    return true;
}

bool sinew_trace_chains(compiler *build) {
    sinew_rig *rig = build->rig;
    rig->chain_count = build->physics->chain_count;
    if (!BORROW(build, build->chains, rig->chain_count) ||
        !KEEP(build, rig->chain_names, rig->chain_count) ||
        !KEEP(build, rig->chain_groups, rig->chain_count))
        return false;
    for (uint32_t chain = 0; chain < rig->chain_count; chain++)
        if (!claim_chain(build, chain)) return false;
    for (uint32_t rank = 0; rank < build->skeleton->count; rank++) {
        uint32_t bone = build->skeleton->order[rank];
        bone_facts *facts = &build->bones[bone];
        if (facts->chain == NONE) continue;
        chain_facts *chain = &build->chains[facts->chain];
        if (bone != chain->start)
            facts->depth = build->bones[parent_of(build, bone)].depth + !facts->skipped;
        if (facts->depth > chain->deepest) chain->deepest = facts->depth;
        if (!facts->skipped) find_far_end(build, bone);
    }
    return measure_chains(build) && list_outputs(build);
}
