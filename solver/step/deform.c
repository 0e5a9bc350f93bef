#include "solver/step/deform.h"

#include "solver/step/kernel.h"
#include "solver/step/placed.h"

int32_t sinew_find_mesh(const sinew_rig *rig, const char *name) {
    for (uint32_t i = 0; i < rig->collider_count; i++) {
        const collider *def = &rig->colliders[i];
        if (def->mesh && def->name && strcmp(def->name, name) == 0) return (int32_t)i;
    }
    return NONE;
}

// The buffer that does not hold the past.
static float4 *spare_buffer(const mesh_state *moving) {
    return moving->buffers[moving->buffers[0] == moving->vertices_before];
}

void sinew_stream_mesh(sinew_state *state, const collider *def, const void *vertices) {
    mesh_state *moving = &state->meshes[def->mesh_index];
    float4 *now = spare_buffer(moving), center = as_float4(load3(def->mesh->center));
    for (size_t i = 0; i < def->mesh->vertex_count; i++) {
        float at[3];
        memcpy(at, (const char *)vertices + i * sizeof at, sizeof at);
        now[i] = as_float4(load3(at)) - center;
    }
    moving->view.vertices = now;
    moving->streamed = moving->changed = true;
}

// The joint nearest the root, of those that no chain moves if there are any.
static const skin_joint *leading_joint(const collider *def) {
    uint32_t found = 0;
    for (uint32_t i = 1; i < def->mesh->joint_count; i++)
        if (!def->simulated_joints[i] && (def->simulated_joints[found] ||
                                          def->joints[i].placement < def->joints[found].placement))
            found = i;
    return &def->joints[found];
}

// Skins into the space of the leading joint, so that the whole body travels on that joint's arc.
static void skin(const sinew_state *state, const collider *def, affine (*placed)(const placement *),
                 float4 *skinned) {
    const mesh *geometry = def->mesh;
    float4 *palette = state->meshes[def->mesh_index].palette;
    const skin_joint *lead = leading_joint(def);
    affine space = placed(&state->placements[lead->placement]);
    point pivot = place(space, lead->origin);
    mat3 undo = inverse(space.linear);
    for (size_t i = 0; i < geometry->joint_count; i++) {
        affine joint = placed(&state->placements[def->joints[i].placement]);
        mat3 m = product(undo, product(joint.linear, load_columns(def->joints[i].columns)));
        point origin = place(joint, def->joints[i].origin);
        palette[4 * i] = as_float4(m.x);
        palette[4 * i + 1] = as_float4(m.y);
        palette[4 * i + 2] = as_float4(m.z);
        palette[4 * i + 3] = as_float4(apply(undo, offset_from(origin, pivot)));
        // A vertex that a simulated bone moves at all gets a fourth float above zero.
        palette[4 * i + 3][3] = def->simulated_joints[i];
    }
    (state->frame.code ? state->frame.code : sinew_best_kernel())->skin(geometry, palette, skinned);
}

static bool frame_skinned(sinew_state *state, const collider *def, mesh_state *moving) {
    const skin_joint *lead = leading_joint(def);
    bool jumped = false, has_past = moving->has_past;
    if (state->placements[lead->placement].flat) return false;
    for (uint32_t i = 0; i < def->mesh->joint_count; i++) {
        jumped |= state->placements[def->joints[i].placement].jumped;
        // A snapshot holds no past for a joint that was scaled to nothing, so none may be used.
        has_past &= state->placements[def->joints[i].placement].has_past;
    }
    if (!has_past) {
        moving->vertices_before = moving->buffers[0];
        skin(state, def, placed_before, moving->buffers[0]);
    }
    float4 *now = spare_buffer(moving);
    skin(state, def, placed_now, now);
    moving->view.vertices = now;
    moving->view.swept_from = jumped ? now : moving->vertices_before;
    moving->changed = true;
    const placement *on = &state->placements[lead->placement];
    bone_path path = jumped ? still_path_of(state, on) : path_of(state, on);
    sinew_frame_view(&moving->view, &path, load_float4(lead->origin));
    if (determinant(load_columns(lead->columns)) < 0) moving->view.facing *= -1;
    return true;
}

static bool vertices_jumped(const mesh_state *moving, uint32_t count, float reach) {
    for (uint32_t i = 0; i < count; i++)
        if (square_float4(moving->view.vertices[i] - moving->vertices_before[i]) > reach * reach)
            return true;
    return false;
}

static void frame_unskinned(sinew_state *state, const collider *def, mesh_state *moving) {
    const placement *on = &state->placements[def->placement];
    bone_path path = path_of(state, on);
    sinew_frame_view(&moving->view, &path, load_float4(def->mesh->center));
    bool sweeps =
        moving->has_past && moving->view.vertices != moving->vertices_before &&
        state->frame.mark == SINEW_JUMP_NONE &&
        !vertices_jumped(moving, def->mesh->vertex_count, state->rig->jump_distance / on->size);
    moving->view.swept_from = sweeps ? moving->vertices_before : moving->view.vertices;
}

bool sinew_frame_mesh(sinew_state *state, const collider *def) {
    mesh_state *moving = &state->meshes[def->mesh_index];
    if (!def->joints)
        frame_unskinned(state, def, moving);
    else if (!frame_skinned(state, def, moving))
        return false;
    bool sweeps = moving->view.swept_from != moving->view.vertices;
    if (!moving->changed && sweeps == moving->bounds_sweep) return true;
    sinew_mesh_refit(def->mesh, moving->view.swept_from, moving->view.vertices, moving->refitted);
    moving->view.bounds = moving->refitted;
    if (state->rig->shared_count)
        moving->view.vertex_hash =
            sinew_hash_words(0, moving->view.vertices, 4 * (size_t)def->mesh->vertex_count);
    moving->changed = false;
    moving->bounds_sweep = sweeps;
    return true;
}

void sinew_commit_mesh(sinew_state *state, const collider *def) {
    mesh_state *moving = &state->meshes[def->mesh_index];
    moving->view.swept_from = moving->vertices_before = moving->view.vertices;
    moving->has_past = true;
}
