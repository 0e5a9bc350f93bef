// Moves mesh colliders: rigidly, by skinning, or by streamed vertices.
#include "solver/step/obstacle.h"

int32_t sinew_find_mesh(const sinew_rig *rig, const char *name) {
    for (uint32_t i = 0; i < rig->collider_count; i++) {
        const collider *def = &rig->colliders[i];
        if (def->mesh && def->name && strcmp(def->name, name) == 0) return (int32_t)i;
    }
    return NONE;
}

static void store_frame(float *at, affine frame, point base) {
    store_columns(at, frame.linear);
    store3(at + 12, offset_from(frame.origin, base));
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
    moving->vertices_now = now;
    moving->streamed = moving->changed = true;
}

// The first joint that no chain moves: the others have no final place yet when a mesh is skinned.
static const skin_joint *leading_joint(const collider *def) {
    uint32_t i = 0;
    while (i + 1 < def->mesh->joint_count && def->simulated_joints[i]) i++;
    return &def->joints[i];
}

// Skins into a space that has the world's axes and moves with the leading joint. Gives its origin.
static point skin(const sinew_state *state, const collider *def,
                  affine (*placed)(const placement *), float4 *skinned) {
    const mesh *geometry = def->mesh;
    float4 *palette = state->meshes[def->mesh_index].palette;
    const skin_joint *leader = leading_joint(def);
    point pivot = place(placed(&state->placements[leader->placement]), leader->origin);
    for (size_t i = 0; i < geometry->joint_count; i++) {
        affine joint = placed(&state->placements[def->joints[i].placement]);
        mat3 m = product(joint.linear, load_columns(def->joints[i].columns));
        point origin = place(joint, def->joints[i].origin);
        palette[4 * i] = as_float4(m.x);
        palette[4 * i + 1] = as_float4(m.y);
        palette[4 * i + 2] = as_float4(m.z);
        palette[4 * i + 3] = as_float4(offset_from(origin, pivot));
        // A vertex that a simulated bone moves at all gets a fourth float above zero.
        palette[4 * i + 3][3] = def->simulated_joints[i];
    }
    const mesh_influence *influence = geometry->influences;
    for (uint32_t i = 0; i < geometry->vertex_count; i++) {
        float4 at = geometry->vertices[i], sum = {0, 0, 0, 0};
        for (uint32_t j = 0; j < geometry->influences_per_vertex; j++, influence++) {
            const float4 *m = palette + 4 * (size_t)influence->joint;
            sum += (m[0] * at[0] + m[1] * at[1] + (m[2] * at[2] + m[3])) * influence->weight;
        }
        skinned[i] = sum;
    }
    return pivot;
}

static void frame_skinned(sinew_state *state, const collider *def, mesh_state *moving) {
    bool jumped = false, has_past = moving->has_past;
    for (uint32_t i = 0; i < def->mesh->joint_count; i++) {
        if (def->simulated_joints[i]) continue;
        jumped |= state->placements[def->joints[i].placement].jumped;
        // A snapshot holds no past for a joint that was scaled to nothing, so none may be used.
        has_past &= state->placements[def->joints[i].placement].has_past;
    }
    if (!has_past) {
        moving->vertices_before = moving->buffers[0];
        store_point(moving->pivot_before, skin(state, def, placed_before, moving->buffers[0]));
    }
    float4 *now = spare_buffer(moving);
    point base = load_point(state->clock.base), pivot = skin(state, def, placed_now, now);
    store_point(moving->pivot_now, pivot);
    moving->vertices_now = now;
    moving->swept_from = jumped ? now : moving->vertices_before;
    moving->changed = true;
    store_frame(moving->now, (affine){IDENTITY, pivot}, base);
    store_frame(moving->before,
                (affine){IDENTITY, jumped ? pivot : load_point(moving->pivot_before)}, base);
    const skin_joint *leader = leading_joint(def);
    mat3 posed = load_columns(state->placements[leader->placement].now);
    moving->facing = determinant(posed) * determinant(load_columns(leader->columns)) < 0 ? -1 : 1;
}

static bool vertices_jumped(const mesh_state *moving, uint32_t count, float reach) {
    for (uint32_t i = 0; i < count; i++) {
        float4 move = moving->vertices_now[i] - moving->vertices_before[i];
        if (square(as_vec3(move)) > reach * reach) return true;
    }
    return false;
}

static void frame_unskinned(sinew_state *state, const collider *def, mesh_state *moving) {
    const placement *on = &state->placements[def->placement];
    affine before = placed_before(on), now = placed_now(on);
    before.origin = place(before, def->mesh->center);
    now.origin = place(now, def->mesh->center);
    store_frame(moving->before, before, load_point(state->clock.base));
    store_frame(moving->now, now, load_point(state->clock.base));
    moving->facing = determinant(now.linear) < 0 ? -1 : 1;
    bool sweeps =
        moving->has_past && moving->vertices_now != moving->vertices_before &&
        !vertices_jumped(moving, def->mesh->vertex_count, state->rig->jump_distance / on->size);
    moving->swept_from = sweeps ? moving->vertices_before : moving->vertices_now;
}

void sinew_frame_mesh(sinew_state *state, const collider *def) {
    mesh_state *moving = &state->meshes[def->mesh_index];
    if (def->joints)
        frame_skinned(state, def, moving);
    else
        frame_unskinned(state, def, moving);
    if (!moving->changed) return;
    sinew_mesh_refit(def->mesh, moving->swept_from, moving->vertices_now, moving->refitted);
    moving->bounds = moving->refitted;
}

void sinew_commit_mesh(sinew_state *state, const collider *def) {
    mesh_state *moving = &state->meshes[def->mesh_index];
    // Bounds round a sweep are fitted once more, when the vertices have come to rest.
    moving->changed = moving->swept_from != moving->vertices_now;
    moving->swept_from = moving->vertices_before = moving->vertices_now;
    memcpy(moving->pivot_before, moving->pivot_now, sizeof moving->pivot_now);
    moving->has_past = true;
}
