// Compiles what guides a chain beside its springs: `follow`, `backstop` and pins.
#include "solver/rig/clearance.h"

// Along a bone in its own space: to its tail, else to its furthest child that no chain moves.
static vec3 axis_of(const compiler *build, uint32_t bone) {
    const skeleton *bones = build->skeleton;
    if (bones->bones[bone].has_tail) return unit(load3(bones->bones[bone].tail));
    vec3 axis = ZERO3;
    for (uint32_t rank = build->bones[bone].rank + 1; rank < build->bones[bone].subtree_end;
         rank = build->bones[bones->order[rank]].subtree_end) {
        uint32_t child = bones->order[rank];
        vec3 offset = load3(bones->bones[child].rest.translation);
        if (build->bones[child].chain == NONE && square(offset) > square(axis)) axis = offset;
    }
    return unit(axis);
}

static bool compile_leader(compiler *build, uint32_t chain, const sinew_follow_def *def,
                           leader *made) {
    const chain_facts *facts = &build->chains[chain];
    int32_t bone = sinew_skeleton_find(build->skeleton, def->bone ? def->bone : "",
                                       sinew_path(build, "chains", chain, ".follow"), build->error);
    if (bone == NONE) return false;
    if (in_subtree(build, (uint32_t)bone, facts->start))
        return REFUSE(build, "chains[%u].follow: the chain itself moves bone '%s'", chain,
                      def->bone);
    uint32_t index = (uint32_t)facts->main_strand;
    affine own = build->bones[bone].rest;
    mat3 parent = rest_frame(build, parent_of(build, facts->start)).linear;
    vec3 top = offset_from(rest_point(build, joint_on(index, 0)), own.origin);
    vec3 end = offset_from(rest_point(build, joint_on(index, build->rig->strands[index].count)),
                           own.origin);
    vec3 axis = axis_of(build, (uint32_t)bone), hanging = sub(end, top);
    if (!(square(axis) > 0.5f)) axis = unit(unapply(own.linear, hanging));
    // Hips point up, and swing a skirt as a bone that points down would.
    if (dot(apply(own.linear, axis), hanging) < 0) axis = negate(axis);
    vec3 along = unit(apply(own.linear, axis));
    *made = (leader){.weight = def->weight, .bone = (uint32_t)bone};
    store3(made->axis, axis);
    store3(made->rest, unit(unapply(parent, along)));
    for (int i = 0; i < 3; i++)
        store3(made->outward[i], unit(unapply(parent, across(lerp(top, end, 0.5f), along))));
    return true;
}

static bool compile_leaders(compiler *build, uint32_t chain) {
    const sinew_chain_def *def = &build->physics->chains[chain];
    chain_facts *facts = &build->chains[chain];
    if (def->follow_count == 0 || facts->main_strand == NONE || def->motion == SINEW_MOTION_VRM)
        return true;
    if (!KEEP(build, facts->leaders, def->follow_count)) return false;
    for (uint32_t i = 0; i < def->follow_count; i++)
        if (!compile_leader(build, chain, &def->follow[i], &facts->leaders[i])) return false;
    return true;
}

// The level direction from a bone to the middle of a strand, in the space of `parent`.
static vec3 way_to_strand(const compiler *build, int32_t bone, uint32_t index, mat3 parent,
                          vec3 axis) {
    point origin = rest_frame(build, bone).origin;
    vec3 top = offset_from(rest_point(build, joint_on(index, 0)), origin);
    vec3 end =
        offset_from(rest_point(build, joint_on(index, build->rig->strands[index].count)), origin);
    return unit(across(unapply(parent, lerp(top, end, 0.5f)), axis));
}

// A column of a surface carries the cloth halfway to its neighbour. In a skirt of four, the one at
// the side must rise with a thigh that goes forward. Where columns stand within 60 degrees of each
// other round the hips, contact does that well enough.
static void widen_leaders(const compiler *build, uint32_t index, uint32_t neighbour, int side) {
    uint32_t chain = build->rig->strands[index].chain;
    const chain_facts *facts = &build->chains[chain];
    mat3 parent = rest_frame(build, parent_of(build, facts->start)).linear;
    for (uint32_t i = 0; facts->leaders && i < build->physics->chains[chain].follow_count; i++) {
        leader *own = &facts->leaders[i];
        int32_t hips = parent_of(build, own->bone);
        vec3 axis = load3(own->rest);
        float cosine = dot(way_to_strand(build, hips, index, parent, axis),
                           way_to_strand(build, hips, neighbour, parent, axis));
        vec3 beside = way_to_strand(build, (int32_t)own->bone, neighbour, parent, axis);
        store3(own->outward[side],
               unit(add_times(load3(own->outward[0]), beside, clamp(1 - 2 * cosine, 0.0f, 1.0f))));
    }
}

// The body is the nearest of the strand's colliders of the highest priority. With none, it is the
// line through the parent's origin along which the strand hangs.
static vec3 way_to_body(const compiler *build, uint32_t index, uint32_t row) {
    const strand *owner = &build->rig->strands[index];
    point at = rest_point(build, joint_on(index, row + 1));
    nearest closest = {.distance = FAR};
    for (uint32_t c = 0; c < build->rig->collider_count; c++) {
        const collider *def = &build->rig->colliders[c];
        if (owner->contact_from[c] == FAR || def->priority != owner->top_priority || def->mesh)
            continue;
        resting it = sinew_rest_collider(build, c);
        nearest found = nearest_at_rest(&it, at);
        if (it.has_size && found.distance < closest.distance) closest = found;
    }
    if (closest.distance < FAR) return negate(closest.normal);
    affine parent = rest_frame(build, parent_of(build, build->chains[owner->chain].start));
    vec3 hanging = offset_from(rest_point(build, joint_on(index, owner->count)),
                               rest_point(build, joint_on(index, 0)));
    return across(offset_from(parent.origin, at), unit(hanging));
}

static bool aim_backstops(compiler *build, uint32_t index) {
    strand *owner = &build->rig->strands[index];
    float4 *inwards = NULL;
    if (!(owner->needs & NEEDS_TETHER)) return true;
    if (!KEEP(build, inwards, owner->count)) return false;
    for (uint32_t row = 0; row < owner->count; row++) {
        uint32_t bone = build->rig->segments[owner->first + row].bone;
        if (owner->tuning[row].backstop < FAR)
            store3((float *)&inwards[row],
                   unit(unapply(build->bones[bone].rest.linear, way_to_body(build, index, row))));
    }
    owner->inwards = inwards;
    return true;
}

static bool compile_pin(compiler *build, uint32_t chain, const sinew_pin_def *def) {
    const char *path = sinew_path(build, "chains", chain, ".pins");
    int32_t bone =
        sinew_skeleton_find(build->skeleton, def->bone ? def->bone : "", path, build->error);
    int32_t *target = &build->pin_targets[build->rig->pin_count];
    if (bone == NONE || !sinew_find_optional_bone(build, def->target, path, target)) return false;
    const bone_facts *facts = &build->bones[bone];
    if (facts->chain != (int32_t)chain || facts->limb == NONE)
        return REFUSE(build, "%s: bone '%s' is not in the chain, or has no length", path,
                      def->bone);
    if (*target != NONE && in_subtree(build, (uint32_t)*target, build->chains[chain].start))
        return REFUSE(build, "%s: the chain itself moves the target, '%s'", path, def->target);
    const limb *own = &build->limbs[facts->limb];
    stored_pin *made = &build->rig->pins[build->rig->pin_count++];
    *made = (stored_pin){
        .strand = own->strand, .row = own->row + own->pieces - 1, .strength = def->strength};
    store3(made->offset, load3(def->offset));
    return true;
}

static bool compile_pins(compiler *build) {
    const sinew_physics_def *physics = build->physics;
    size_t count = 0;
    for (uint32_t i = 0; i < physics->chain_count; i++) count += physics->chains[i].pin_count;
    if (!KEEP(build, build->rig->pins, count) || !BORROW(build, build->pin_targets, count))
        return false;
    for (uint32_t i = 0; i < physics->chain_count; i++)
        for (uint32_t j = 0; j < physics->chains[i].pin_count; j++)
            if (!compile_pin(build, i, &physics->chains[i].pins[j])) return false;
    return true;
}

bool sinew_compile_guides(compiler *build) {
    sinew_rig *rig = build->rig;
    for (uint32_t chain = 0; chain < rig->chain_count; chain++)
        if (!compile_leaders(build, chain)) return false;
    for (uint32_t i = 0; i < rig->tie_count; i++) {
        const tie *own = &rig->ties[i];
        if (!own->is_rung || own->top_a + own->top_b > 0) continue;
        widen_leaders(build, own->a.strand, own->b.strand, 1);
        widen_leaders(build, own->b.strand, own->a.strand, 2);
    }
    for (uint32_t i = 0; i < rig->strand_count; i++) {
        strand *owner = &rig->strands[i];
        if (!aim_backstops(build, i)) return false;
        owner->leaders = build->chains[owner->chain].leaders;
        if (!owner->leaders) continue;
        owner->leader_count = build->physics->chains[owner->chain].follow_count;
        owner->needs |= NEEDS_FOLLOW;
    }
    return compile_pins(build);
}
