// Decides which colliders each strand meets. The part of it that lies in one at rest, such as the
// root of a hair in the scalp, ignores that collider.
#include "solver/rig/clearance.h"

enum { SAMPLES_PER_SEGMENT = 8 };

// Contact begins where the volume comes clear. It begins sooner if the centre line has been outside
// for two radii: a chain that merely lies along a collider is not buried in it.
static float buried_length(const compiler *build, uint32_t index, const resting *it) {
    const strand *owner = &build->rig->strands[index];
    point last = rest_point(build, (tie_end){index, 0, 0});
    float outside = 0;
    for (uint32_t sample = 0; sample <= owner->count * SAMPLES_PER_SEGMENT; sample++) {
        uint32_t row = sample ? (sample - 1) / SAMPLES_PER_SEGMENT : 0;
        float along = (float)(sample - row * SAMPLES_PER_SEGMENT) / SAMPLES_PER_SEGMENT;
        const segment_tuning *tuned = &owner->tuning[row];
        float radius = (tuned->radius + tuned->margin) * owner->unit;
        point at = rest_point(build, (tie_end){index, row, along});
        float clear = sinew_clearance(it, at, 1.1f * radius + 1e-3f * owner->unit);
        if (clear > -1e-3f * owner->unit) outside += norm(offset_from(at, last));
        if (clear >= radius || outside > 2 * radius) return (float)row + along;
        last = at;
    }
    return FAR;
}

// A floor or a room that stands in the world, with all of a strand on its wrong side at rest, is
// meant for where the rig will be.
static bool awaits_rig(const compiler *build, uint32_t index) {
    const collider *def = &build->rig->colliders[index];
    return build->collider_bones[index] == NONE && (def->shape == SINEW_SHAPE_PLANE || def->inside);
}

static bool answers_to(const sinew_collider_def *def, const char *name) {
    for (uint32_t i = 0; i < def->groups.count; i++)
        if (strcmp(def->groups.names[i], name) == 0) return true;
    return def->name && strcmp(def->name, name) == 0;
}

static bool refuse_name(compiler *build, uint32_t chain, const char *name) {
    sinew_spelling spelling = {.wanted = name};
    for (uint32_t i = 0; i < build->physics->collider_count; i++) {
        const sinew_collider_def *def = &build->physics->colliders[i];
        if (def->name) sinew_spelling_offer(&spelling, def->name);
        for (uint32_t j = 0; j < def->groups.count; j++)
            sinew_spelling_offer(&spelling, def->groups.names[j]);
    }
    return sinew_fail_unknown(build->error, sinew_path(build, "chains", chain, ".colliders"),
                              "collider or group", &spelling);
}

// Sets 0 for the colliders that the chain meets, and FAR for the rest.
static bool select_colliders(compiler *build, uint32_t chain, float *from) {
    const sinew_chain_def *def = &build->physics->chains[chain];
    uint32_t count = build->rig->collider_count;
    for (uint32_t i = 0; i < count; i++) from[i] = def->colliders.names ? FAR : 0;
    for (uint32_t n = 0; n < def->colliders.count; n++) {
        bool known = false;
        for (uint32_t i = 0; i < count; i++) {
            if (!answers_to(&build->physics->colliders[i], def->colliders.names[n])) continue;
            known = true;
            from[i] = 0;
        }
        if (!known) return refuse_name(build, chain, def->colliders.names[n]);
    }
    for (uint32_t i = 0; i < count; i++) {
        int32_t bone = build->collider_bones[i];
        if (!def->collide ||
            (bone != NONE && in_subtree(build, (uint32_t)bone, build->chains[chain].start)))
            from[i] = FAR;
    }
    return true;
}

// Adds a collider to a `vrm` strand's list. One that a chain names counts even on its own bones.
static bool list_collider(const compiler *build, uint32_t index, uint32_t number,
                          listed_collider *made) {
    const strand *owner = &build->rig->strands[index];
    const collider *def = &build->rig->colliders[number];
    int32_t bone = build->collider_bones[number];
    *made = (listed_collider){.collider = number, .row = NONE};
    if (owner->contact_from[number] < FAR) return true;
    if (owner->collides == 0 || bone == NONE || build->bones[bone].carrier != (int32_t)index ||
        (def->shape != SINEW_SHAPE_SPHERE && def->shape != SINEW_SHAPE_CAPSULE))
        return false;
    int32_t carrying = bone;
    while (build->bones[carrying].limb == NONE) carrying = parent_of(build, (uint32_t)carrying);
    affine from = build->bones[bone].rest, to = build->bones[carrying].rest;
    made->row = (int32_t)build->limbs[build->bones[carrying].limb].row;
    store3(made->a, unapply(to.linear, offset_from(place(from, def->a), to.origin)));
    store3(made->b, unapply(to.linear, offset_from(place(from, def->b), to.origin)));
    return true;
}

// Gives the count; fills `list` if there is one. `plain` tells whether the order is the usual one.
static uint32_t walk_list(const compiler *build, uint32_t index, listed_collider *list,
                          bool *plain) {
    sinew_names names = build->physics->chains[build->rig->strands[index].chain].colliders;
    uint32_t count = 0, next = 0;
    listed_collider made;
    *plain = true;
    for (uint32_t n = 0; n < names.count; n++)
        for (uint32_t i = 0; i < build->rig->collider_count; i++) {
            if (!answers_to(&build->physics->colliders[i], names.names[n]) ||
                !list_collider(build, index, i, &made))
                continue;
            *plain &= i >= next && made.row == NONE;
            next = i + 1;
            if (list) list[count] = made;
            count++;
        }
    return count;
}

// In the VRM algorithm each push starts where the last one ended, so their order shows.
static bool order_colliders(compiler *build, uint32_t index) {
    strand *owner = &build->rig->strands[index];
    listed_collider *list = NULL;
    bool plain = true;
    uint32_t count = walk_list(build, index, NULL, &plain);
    if (plain) return true;
    if (!KEEP(build, list, count)) return false;
    owner->list_count = walk_list(build, index, list, &plain);
    owner->list = list;
    if (count > build->rig->extent.listed) build->rig->extent.listed = count;
    owner->needs |= NEEDS_CONTACT;
    return true;
}

bool sinew_choose_contacts(compiler *build) {
    sinew_rig *rig = build->rig;
    size_t count = rig->collider_count;
    float *table = NULL;
    // Kernels read it four at a time.
    if (!KEEP(build, table, rig->strand_count * count + 3)) return false;
    for (uint32_t i = 0; i < rig->strand_count; i++) {
        rig->strands[i].contact_from = table + i * count;
        rig->strands[i].top_priority = INT32_MIN;
        if (!select_colliders(build, rig->strands[i].chain, table + i * count) ||
            (rig->strands[i].vrm && !order_colliders(build, i)))
            return false;
    }
    for (uint32_t c = 0; c < count; c++) {
        resting it = sinew_rest_collider(build, c);
        for (uint32_t i = 0; i < rig->strand_count; i++) {
            strand *owner = &rig->strands[i];
            float *from = &table[i * count + c];
            // The VRM algorithm ignores nothing, and a cloth surface has its insets.
            if (*from == 0 && it.has_size && !owner->vrm && (!owner->in_surface || it.def->mesh)) {
                float buried = buried_length(build, i, &it);
                if (buried < FAR || !awaits_rig(build, c)) *from = buried;
            }
            if (*from == FAR) continue;
            owner->needs |= NEEDS_CONTACT;
            if (it.def->priority > owner->top_priority) owner->top_priority = it.def->priority;
        }
    }
    return true;
}
