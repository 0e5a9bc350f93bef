// Compiles the colliders. Meshes are shared with the rig's last revision where they can be.
#include "solver/rig/compiler.h"

static mesh *previous_mesh(const compiler *build, const char *name) {
    for (uint32_t i = 0; name && build->previous && i < build->previous->collider_count; i++) {
        const collider *old = &build->previous->colliders[i];
        if (old->mesh && old->name && strcmp(old->name, name) == 0) return old->mesh;
    }
    return NULL;
}

static bool obtain_mesh(compiler *build, uint32_t index, uint32_t *triangles) {
    const sinew_collider_def *def = &build->physics->colliders[index];
    collider *made = &build->rig->colliders[index];
    sinew_arena *memory = &build->rig->memory;
    mesh *kept = def->mesh.vertices_count || def->mesh.triangles_count
                     ? NULL
                     : previous_mesh(build, def->name);
    uint32_t count = kept ? kept->tree.item_count : def->mesh.triangles_count / 3;
    if (count > build->limits.triangles - *triangles)
        return sinew_fail(
            build->error, SINEW_LIMIT_EXCEEDED,
            "colliders[%u].triangles: %u, after %u in other meshes; the limit is %u a rig", index,
            count, *triangles, build->limits.triangles);
    *triangles += count;
    if (kept) atomic_fetch_add(&kept->owners, 1);
    made->mesh = kept ? kept
                      : sinew_mesh_create(&def->mesh, build->skeleton->count,
                                          sinew_path(build, "colliders", index, ""),
                                          memory->limit - memory->used, build->error);
    made->mesh_index = build->rig->mesh_count++;
    build->rig->extent.mesh_leaves += count / LEAF_SIZE + 1;
    return made->mesh && sinew_arena_charge(memory, made->mesh->memory.used, build->error);
}

static int32_t nearest_unsimulated(const compiler *build, int32_t bone) {
    while (bone != NONE && build->bones[bone].carrier != NONE) {
        const strand *carrier = &build->rig->strands[build->bones[bone].carrier];
        bone = build->skeleton->bones[build->rig->segments[carrier->first].bone].parent;
    }
    return bone;
}

static bool bind_skin(compiler *build, uint32_t index) {
    collider *made = &build->rig->colliders[index];
    const mesh *geometry = made->mesh;
    if (build->collider_bones[index] != NONE)
        return REFUSE(build, "colliders[%u].bone: a skinned mesh follows its joints, not a bone",
                      index);
    if (!KEEP(build, made->joints, geometry->joint_count) ||
        !KEEP(build, made->simulated_joints, geometry->joint_count))
        return false;
    for (uint32_t i = 0; i < geometry->joint_count; i++) {
        const bone_facts *bone = &build->bones[geometry->joints[i]];
        if (is_flat(bone->rest.linear, size_of(bone->rest.linear)))
            return REFUSE(build, "colliders[%u].joints: bone '%s' has a scale of zero at rest",
                          index, bone_name(build, geometry->joints[i]));
        int32_t holder = made->joints[i].bone =
            nearest_unsimulated(build, (int32_t)geometry->joints[i]);
        affine rest = holder == NONE ? WORLD : build->bones[holder].rest;
        mat3 undo = inverse(rest.linear);
        vec3 center = offset_from(as_point(load3(geometry->center)), rest.origin);
        store_columns(made->joints[i].columns, undo);
        store3(made->joints[i].origin, apply(undo, center));
        made->simulated_joints[i] = bone->carrier != NONE;
    }
    return true;
}

static bool check_mesh_name(compiler *build, uint32_t index) {
    const collider *colliders = build->rig->colliders;
    for (uint32_t i = 0; colliders[index].name && i < index; i++)
        if (colliders[i].mesh && colliders[i].name &&
            !strcmp(colliders[i].name, colliders[index].name))
            return REFUSE(build, "colliders[%u].name: another mesh is named '%s'", index,
                          colliders[i].name);
    return true;
}

static void copy_shape(collider *made, const sinew_collider_def *def) {
    const float *a = def->a, *b = def->b;
    if (def->shape == SINEW_SHAPE_SPHERE || def->shape == SINEW_SHAPE_BOX) a = b = def->center;
    if (def->shape == SINEW_SHAPE_PLANE) {
        a = def->point;
        b = def->normal;
    }
    made->shape = def->shape;
    made->inside = def->inside;
    made->priority = def->priority;
    made->shared = def->shared;
    made->radius = def->radius;
    made->radius_b =
        def->shape == SINEW_SHAPE_CAPSULE && def->radius_b >= 0 ? def->radius_b : def->radius;
    memcpy(made->a, a, sizeof made->a);
    memcpy(made->b, b, sizeof made->b);
    memcpy(made->half_extents, def->half_extents, sizeof made->half_extents);
    memcpy(made->rotation, def->rotation, sizeof made->rotation);
}

static bool compile_collider(compiler *build, uint32_t index, uint32_t *triangles) {
    const sinew_collider_def *def = &build->physics->colliders[index];
    collider *made = &build->rig->colliders[index];
    int32_t *bone = &build->collider_bones[index];
    copy_shape(made, def);
    build->rig->shared_count += def->shared;
    if (!sinew_find_optional_bone(build, def->bone, sinew_path(build, "colliders", index, ".bone"),
                                  bone))
        return false;
    if (def->name) {
        made->name = sinew_arena_copy_text(&build->rig->memory, def->name, build->error);
        if (!made->name) return false;
    }
    if (def->shape == SINEW_SHAPE_PLANE && !(square(load3(def->normal)) > TINY))
        return REFUSE(build, "colliders[%u].normal: it has no length, so no direction", index);
    if (def->shape == SINEW_SHAPE_CYLINDER && !(square(sub(load3(def->a), load3(def->b))) > TINY))
        return REFUSE(build, "colliders[%u]: a cylinder's `a` and `b` must differ", index);
    if (def->shape != SINEW_SHAPE_MESH) return true;
    return check_mesh_name(build, index) && obtain_mesh(build, index, triangles) &&
           (made->mesh->joint_count == 0 || bind_skin(build, index));
}

bool sinew_compile_colliders(compiler *build) {
    sinew_rig *rig = build->rig;
    uint32_t count = build->physics->collider_count, triangles = 0;
    if (count > MAX_COLLIDERS)
        return sinew_fail(build->error, SINEW_LIMIT_EXCEEDED,
                          "colliders: %u; the limit is %d a rig", count, MAX_COLLIDERS);
    if (!KEEP(build, rig->colliders, count) || !BORROW(build, build->collider_bones, count))
        return false;
    rig->collider_count = count;
    for (uint32_t i = 0; i < count; i++)
        if (!compile_collider(build, i, &triangles)) return false;
    return true;
}
