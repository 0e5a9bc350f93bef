// Carries a state over to a revision of its rig, bone by bone.
#include "solver/math/affine.h"
#include "solver/step/frame.h"

// Where a bone's state was.
typedef struct {
    uint32_t strand, first, count; // no count: it was not simulated
    vec3 head, head_velocity;      // the head is relative to the strand's anchor
    uint32_t placement;            // 0 if it had none
} former_bone;

static void index_bones(const sinew_state *old, former_bone *former) {
    const sinew_rig *rig = old->rig;
    for (uint32_t i = 0; i < rig->tracked_count; i++)
        former[rig->tracked[i].bone].placement = FIRST_BONE_PLACEMENT + i;
    for (uint32_t index = 0; index < rig->strand_count; index++) {
        const strand *def = &rig->strands[index];
        vec3 head = load3(old->strands[index].kept.head_offset);
        for (uint32_t i = def->first;
             old->strands[index].kept.anchored && i < def->first + def->count; i++) {
            former_bone *bone = &former[rig->segments[i].bone];
            if (bone->count++ == 0) {
                // The anchor's own speed is not kept; that of the first joint is the best guess.
                vec3 velocity = load3(old->segments[i - (i > def->first)].velocity);
                *bone = (former_bone){index, i, 1, head, velocity, bone->placement};
            }
            head = add(head, load3(old->segments[i].edge));
        }
    }
}

// Straight pieces along the old chord, so that the real joints stay where they are.
static void recut_bone(segment_state *pieces, uint32_t count, const segment_state *old,
                       const former_bone *former) {
    const segment_state *last = &old[former->count - 1];
    vec3 chord = ZERO3, target = ZERO3;
    for (uint32_t i = 0; i < former->count; i++) {
        chord = add(chord, load3(old[i].edge));
        target = add(target, load3(old[i].target));
    }
    float share = 1 / (float)count, length = last->aimed != 0 ? norm(target) : norm(chord);
    for (uint32_t i = 0; i < count; i++) {
        pieces[i] = *last;
        store3(pieces[i].edge, with_length(chord, length * share));
        store3(pieces[i].target, times(target, share));
        store3(pieces[i].velocity,
               lerp(former->head_velocity, load3(last->velocity), (float)(i + 1) * share));
    }
}

static void carry_strand(sinew_state *state, uint32_t index, const sinew_state *old,
                         const former_bone *former) {
    const sinew_rig *rig = state->rig;
    const strand *def = &rig->strands[index];
    strand_state *own = &state->strands[index];
    bool was_vrm = def->vrm;
    for (uint32_t first = def->first, end = first; first < def->first + def->count; first = end) {
        const former_bone *bone = &former[rig->segments[first].bone];
        while (end < def->first + def->count &&
               rig->segments[end].bone == rig->segments[first].bone)
            end++;
        if (bone->count == 0) continue;
        was_vrm = old->rig->strands[bone->strand].vrm;
        if (bone->count == end - first)
            memcpy(state->segments + first, old->segments + bone->first,
                   bone->count * sizeof(segment_state));
        else
            recut_bone(state->segments + first, end - first, old->segments + bone->first, bone);
    }
    const former_bone *top = &former[rig->segments[def->first].bone];
    if (top->count) {
        const strand_state *source = &old->strands[top->strand];
        own->solve_seconds = source->solve_seconds;
        if (top->first == old->rig->strands[top->strand].first)
            own->kept = source->kept;
        else {
            store_point(own->kept.anchor,
                        place_point((affine){IDENTITY, load_point(source->kept.anchor)},
                                    as_point(top->head)));
            own->kept.anchored = true;
        }
    }
    own->kept.vrm = was_vrm;
    sinew_adapt_motion(state, index);
}

static void carry_stream(mesh_state *moving, const mesh_state *old, uint32_t vertex_count) {
    size_t bytes = vertex_count * sizeof(float4);
    moving->vertices_now = moving->vertices_before =
        memcpy(moving->buffers[0], old->vertices_before, bytes);
    if (old->vertices_now != old->vertices_before)
        moving->vertices_now = memcpy(moving->buffers[1], old->vertices_now, bytes);
    moving->streamed = moving->changed = true;
}

static void carry_meshes(sinew_state *state, const sinew_state *old) {
    for (const collider *def = state->rig->colliders;
         def < state->rig->colliders + state->rig->collider_count; def++)
        for (uint32_t i = 0; def->mesh && !def->joints && i < old->rig->collider_count; i++) {
            const collider *was = &old->rig->colliders[i];
            if (was->mesh != def->mesh) continue;
            const mesh_state *source = &old->meshes[was->mesh_index];
            state->meshes[def->mesh_index].has_past = source->has_past;
            if (source->streamed)
                carry_stream(&state->meshes[def->mesh_index], source, def->mesh->vertex_count);
        }
}

static bool same_colliders(const sinew_rig *a, const sinew_rig *b) {
    if (a->collider_count != b->collider_count) return false;
    for (uint32_t i = 0; i < a->collider_count; i++) {
        const collider *left = &a->colliders[i], *right = &b->colliders[i];
        if (left->mesh != right->mesh || (left->mesh && !left->name != !right->name)) return false;
    }
    return true;
}

// Whether the state's arrays fit the revision as they are.
static bool same_topology(const sinew_rig *a, const sinew_rig *b) {
    if (a->layout != b->layout || a->segment_count != b->segment_count ||
        a->strand_count != b->strand_count || a->tracked_count != b->tracked_count)
        return false;
    for (uint32_t i = 0; i < a->tracked_count; i++)
        if (a->tracked[i].bone != b->tracked[i].bone) return false;
    return same_colliders(a, b);
}

static bool rebuild(sinew_state *state, const sinew_rig *revision, sinew_error *error) {
    sinew_arena temporary = {0};
    former_bone *former = NULL;
    if (!TAKE(&temporary, former, revision->skeleton->count, error)) return false;
    sinew_state *made = sinew_state_create(revision, error);
    if (made) {
        index_bones(state, former);
        made->clock = state->clock;
        memcpy(made->placements, state->placements, FIRST_BONE_PLACEMENT * sizeof(placement));
        for (uint32_t i = 0; i < revision->tracked_count; i++) {
            uint32_t was = former[revision->tracked[i].bone].placement;
            if (was) made->placements[FIRST_BONE_PLACEMENT + i] = state->placements[was];
        }
        for (uint32_t i = 0; i < revision->strand_count; i++) carry_strand(made, i, state, former);
        carry_meshes(made, state);
        // The caller's pointer stays good: it is the old contents that are destroyed.
        sinew_state old = *state;
        *state = *made;
        *made = old;
        sinew_state_destroy(made);
    }
    sinew_arena_release(&temporary);
    return state->rig == revision;
}

bool sinew_state_rebind(sinew_state *state, const sinew_rig *revision, sinew_error *error) {
    if (revision->skeleton != state->rig->skeleton)
        return sinew_fail(error, SINEW_INVALID_PARAMS, "the rig is no revision of the state's own");
    if (same_topology(state->rig, revision)) {
        state->rig = revision;
        for (uint32_t i = 0; i < revision->strand_count; i++) sinew_adapt_motion(state, i);
    } else if (!rebuild(state, revision, error)) {
        return false;
    }
    state->stale = true;
    return true;
}
