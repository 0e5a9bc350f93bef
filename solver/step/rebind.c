// Carries a state over to a revision of its rig, bone by bone.
#include "solver/base/minmax.h"
#include "solver/math/shape.h"
#include "solver/step/frame.h"

// Where a bone's state was.
typedef struct {
    uint32_t strand, row, count; // no count: it was not simulated
    vec3 head, head_velocity;    // the head is relative to the strand's anchor
    uint32_t placement;          // 0 if it had none
} former_bone;

static void index_bones(const sinew_state *old, former_bone *former) {
    const sinew_rig *rig = old->rig;
    for (uint32_t i = 0; i < rig->tracked_count; i++)
        former[rig->tracked[i].bone].placement = FIRST_BONE_PLACEMENT + i;
    for (uint32_t index = 0; index < rig->strand_count; index++) {
        const strand *def = &rig->strands[index];
        vec3 head = load3(old->strands[index].kept.head_offset);
        for (uint32_t row = 0; old->strands[index].kept.anchored && row < def->count; row++) {
            former_bone *bone = &former[rig->segments[def->first + row].bone];
            if (bone->count++ == 0) {
                // The anchor's own speed is not kept; that of the first joint is the best guess.
                vec3 velocity = load3(sinew_get_segment(old, def, row - (row > 0)).velocity);
                *bone = (former_bone){index, row, 1, head, velocity, bone->placement};
            }
            head = add(head, load3(sinew_get_segment(old, def, row).edge));
        }
    }
}

// Straight pieces along the old chord, so that the real joints stay where they are.
static void recut_bone(sinew_state *state, const strand *def, uint32_t first, uint32_t count,
                       const sinew_state *old, const former_bone *former) {
    segment_state last = {0};
    vec3 chord = ZERO3, target = ZERO3;
    for (uint32_t i = 0; i < former->count; i++) {
        last = sinew_get_segment(old, &old->rig->strands[former->strand], former->row + i);
        chord = add(chord, load3(last.edge));
        target = add(target, load3(last.target));
    }
    float share = 1 / (float)count, length = last.aimed != 0 ? norm(target) : norm(chord);
    for (uint32_t i = 0; i < count; i++) {
        segment_state piece = last;
        store3(piece.edge, with_length(chord, length * share));
        store3(piece.target, times(target, share));
        store3(piece.velocity,
               lerp(former->head_velocity, load3(last.velocity), (float)(i + 1) * share));
        sinew_put_segment(state, def, first + i, &piece);
    }
}

static void copy_impulses(sinew_state *state, size_t bar, const sinew_state *old, size_t old_bar) {
    uint32_t count = MIN(old->impulse_counts[old_bar], state->rig->slots);
    state->impulse_counts[bar] = (uint8_t)count;
    memcpy(state->impulses + bar * state->rig->slots, old->impulses + old_bar * old->rig->slots,
           count * sizeof(cached_impulse));
}

static void copy_bone(sinew_state *state, const strand *def, uint32_t first, const sinew_state *old,
                      const former_bone *former) {
    const strand *was = &old->rig->strands[former->strand];
    for (uint32_t i = 0; i < former->count; i++) {
        segment_state piece = sinew_get_segment(old, was, former->row + i);
        sinew_put_segment(state, def, first + i, &piece);
        copy_impulses(state, def->first + first + i, old, was->first + former->row + i);
    }
}

static void carry_strand(sinew_state *state, uint32_t index, const sinew_state *old,
                         const former_bone *former) {
    const strand *def = &state->rig->strands[index];
    const segment *segments = state->rig->segments + def->first;
    strand_state *own = &state->strands[index];
    bool was_vrm = def->vrm;
    for (uint32_t first = 0, end = 0; first < def->count; first = end) {
        const former_bone *bone = &former[segments[first].bone];
        while (end < def->count && segments[end].bone == segments[first].bone) end++;
        if (bone->count == 0) continue;
        was_vrm = old->rig->strands[bone->strand].vrm;
        if (bone->count == end - first)
            copy_bone(state, def, first, old, bone);
        else
            recut_bone(state, def, first, end - first, old, bone);
    }
    const former_bone *top = &former[segments->bone];
    if (top->count) {
        const strand_state *source = &old->strands[top->strand];
        own->solve_seconds = source->solve_seconds;
        if (top->row == 0) {
            own->kept = source->kept;
        } else {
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
    moving->view.vertices = moving->vertices_before =
        memcpy(moving->buffers[0], old->vertices_before, bytes);
    if (old->view.vertices != old->vertices_before)
        moving->view.vertices = memcpy(moving->buffers[1], old->view.vertices, bytes);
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
        a->strand_count != b->strand_count || a->tracked_count != b->tracked_count ||
        a->state_floats != b->state_floats || a->tie_count != b->tie_count ||
        a->tie_layout != b->tie_layout || a->slots != b->slots ||
        a->trail_count != b->trail_count || a->shared_count != b->shared_count)
        return false;
    for (uint32_t i = 0; i < a->strand_count; i++)
        if (a->strands[i].storage != b->strands[i].storage ||
            a->strands[i].stride != b->strands[i].stride)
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
        for (size_t i = 0; revision->tie_layout == state->rig->tie_layout &&
                           i < MIN(revision->tie_count, state->rig->tie_count);
             i++)
            copy_impulses(made, revision->segment_count + i, state, state->rig->segment_count + i);
        carry_meshes(made, state);
        memcpy(made->pins, state->pins, sizeof made->pins);
        made->world = state->world;
        made->world_slot = state->world_slot;
        state->world = NULL;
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
    bool changes = revision->fingerprint != state->rig->fingerprint;
    if (same_topology(state->rig, revision)) {
        state->rig = revision;
        // A shape sets only its own fields, and a sleeping neighbour hashes them all.
        for (uint32_t i = 0; i < revision->collider_count; i++)
            state->obstacles[i] = (obstacle){.kind = KIND_ABSENT};
        for (uint32_t i = 0; i < revision->strand_count; i++) sinew_adapt_motion(state, i);
    } else if (!rebuild(state, revision, error)) {
        return false;
    }
    if (changes) sinew_wake(state);
    sinew_locate_pins(state);
    state->stale = true;
    return true;
}
