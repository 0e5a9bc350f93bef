// Lists the bones whose place in the world matters. No other bone is ever posed.
#include "solver/rig/compiler.h"

enum { WANTED = 0 };

static void want(compiler *build, int32_t bone) {
    for (; bone != NONE && build->bones[bone].placement == NONE;
         bone = parent_of(build, (uint32_t)bone))
        build->bones[bone].placement = WANTED;
}

static void want_all(compiler *build) {
    const sinew_rig *rig = build->rig;
    for (uint32_t i = 0; i < rig->strand_count; i++) {
        want(build, parent_of(build, first_limb(build, i)->bone));
        want(build, build->chains[rig->strands[i].chain].center);
        for (uint32_t j = 0; j < rig->strands[i].leader_count; j++)
            want(build, (int32_t)rig->strands[i].leaders[j].bone);
    }
    for (uint32_t i = 0; i < rig->zone_count; i++) want(build, build->zone_bones[i]);
    for (uint32_t i = 0; i < rig->pin_count; i++) want(build, build->pin_targets[i]);
    for (uint32_t i = 0; i < rig->collider_count; i++) {
        const mesh *geometry = rig->colliders[i].mesh;
        want(build, build->collider_bones[i]);
        for (uint32_t j = 0; geometry && j < geometry->joint_count; j++)
            want(build, (int32_t)geometry->joints[j]);
    }
}

static uint32_t final_wave(const compiler *build, uint32_t bone) {
    int32_t carrier = build->bones[bone].carrier;
    return carrier == NONE ? 0 : build->rig->strands[carrier].wave + 1;
}

static uint32_t placement_of(const compiler *build, int32_t bone, uint32_t otherwise) {
    return bone == NONE ? otherwise : (uint32_t)build->bones[bone].placement;
}

static tracked_bone make_tracked(const compiler *build, uint32_t bone) {
    const bone_facts *facts = &build->bones[bone];
    tracked_bone made = {.bone = bone,
                         .parent = placement_of(build, parent_of(build, bone), ORIGIN_PLACEMENT),
                         .wave = final_wave(build, bone),
                         .output = facts->output,
                         .strand = NONE,
                         .trail = NONE,
                         .rest_size = size_of(facts->rest.linear)};
    if (facts->limb != NONE) {
        const limb *own = &build->limbs[facts->limb];
        made.strand = (int32_t)own->strand;
        made.row = own->row + own->pieces - 1;
    }
    return made;
}

static void point_to_placements(const compiler *build) {
    sinew_rig *rig = build->rig;
    const char *base_name = NULL;
    for (uint32_t i = rig->strand_count; i-- > 0;) {
        strand *member = &rig->strands[i];
        int32_t parent = parent_of(build, first_limb(build, i)->bone);
        member->parent = placement_of(build, parent, ORIGIN_PLACEMENT);
        member->center = placement_of(build, build->chains[member->chain].center, WORLD_PLACEMENT);
        const chain_facts *chain = &build->chains[member->chain];
        member->chain_parent =
            placement_of(build, parent_of(build, chain->start), ORIGIN_PLACEMENT);
        for (uint32_t j = 0; j < member->leader_count; j++)
            chain->leaders[j].placement = (uint32_t)build->bones[chain->leaders[j].bone].placement;
        // By name, so that neither the order of the bones nor that of the chains moves the gusts.
        const char *name = bone_name(build, first_limb(build, i)->bone);
        if ((parent != NONE && build->bones[parent].carrier != NONE) ||
            (base_name && strcmp(name, base_name) > 0))
            continue;
        base_name = name;
        rig->base_strand = i;
    }
    for (uint32_t i = 0; i < rig->collider_count; i++) {
        collider *def = &rig->colliders[i];
        def->placement = placement_of(build, build->collider_bones[i], WORLD_PLACEMENT);
        for (uint32_t j = 0; def->joints && j < def->mesh->joint_count; j++)
            def->joints[j].placement = placement_of(build, def->joints[j].bone, ORIGIN_PLACEMENT);
    }
}

static void point_to_others(const compiler *build) {
    sinew_rig *rig = build->rig;
    for (uint32_t i = 0; i < rig->zone_count; i++)
        rig->zones[i].placement = placement_of(build, build->zone_bones[i], WORLD_PLACEMENT);
    for (uint32_t i = 0; i < rig->pin_count; i++)
        rig->pins[i].placement = placement_of(build, build->pin_targets[i], WORLD_PLACEMENT);
}

// Gives a trail to each bone between a `vrm` strand and the top of the `vrm` strands above it.
static void lay_trails(const compiler *build, const strand *hanging) {
    sinew_rig *rig = build->rig;
    for (uint32_t at = hanging->parent; at >= FIRST_BONE_PLACEMENT;) {
        tracked_bone *own = &rig->tracked[at - FIRST_BONE_PLACEMENT];
        int32_t carrier = build->bones[own->bone].carrier;
        if (carrier == NONE || !rig->strands[carrier].vrm || own->trail != NONE) return;
        own->trail = (int32_t)rig->trail_count++;
        rig->strands[carrier].needs |= NEEDS_TRAIL;
        if (own->strand != NONE)
            rig->segments[rig->strands[own->strand].first + own->row].trail = own->trail;
        at = own->parent;
    }
}

bool sinew_track_bones(compiler *build) {
    sinew_rig *rig = build->rig;
    uint32_t *next = NULL;
    if (!BORROW(build, next, rig->wave_count + 2)) return false;
    want_all(build);
    for (uint32_t bone = 0; bone < build->skeleton->count; bone++)
        if (build->bones[bone].placement == WANTED) next[final_wave(build, bone) + 1]++;
    for (uint32_t i = 1; i < rig->wave_count + 2; i++)
        rig->waves[i].first_tracked = next[i] += next[i - 1];
    rig->tracked_count = next[rig->wave_count + 1];
    if (!KEEP(build, rig->tracked, rig->tracked_count)) return false;
    for (uint32_t rank = 0; rank < build->skeleton->count; rank++) {
        uint32_t bone = build->skeleton->order[rank];
        if (build->bones[bone].placement == NONE) continue;
        uint32_t index = next[final_wave(build, bone)]++;
        build->bones[bone].placement = (int32_t)(FIRST_BONE_PLACEMENT + index);
        rig->tracked[index] = make_tracked(build, bone);
    }
    point_to_placements(build);
    point_to_others(build);
    for (uint32_t i = 0; i < rig->strand_count; i++)
        if (rig->strands[i].vrm) lay_trails(build, &rig->strands[i]);
    return true;
}
