#include "solver/setup/skin_check.h"

#include "solver/rig/skeleton.h"

#define REFUSE(...) sinew_fail(error, SINEW_INVALID_PARAMS, __VA_ARGS__)

static bool check_skin(const sinew_mesh_def *mesh, uint32_t index, uint32_t bone_count,
                       sinew_error *error) {
    uint32_t vertices = mesh->vertices_count / 3;
    if (mesh->vertices_count % 3 || mesh->triangles_count % 3)
        return REFUSE("skins[%u]: vertices and triangles each need three numbers apiece", index);
    if (vertices == 0) return mesh->triangles_count == 0 || REFUSE("skins[%u]: no vertices", index);
    if (mesh->joints_count != mesh->weights_count || mesh->joints_count % vertices ||
        mesh->joints_count == 0 || mesh->joints_count / vertices > MOST_INFLUENCES)
        return REFUSE(
            "skins[%u]: %u joints and %u weights; expected equally many, 1 to %d for each "
            "of the %u vertices",
            index, mesh->joints_count, mesh->weights_count, MOST_INFLUENCES, vertices);
    if (sinew_first_not_finite(mesh->vertices, mesh->vertices_count) < mesh->vertices_count ||
        sinew_first_not_finite(mesh->weights, mesh->weights_count) < mesh->weights_count)
        return REFUSE("skins[%u]: a vertex or a weight is not finite", index);
    for (uint32_t i = 0; i < mesh->triangles_count; i++)
        if (mesh->triangles[i] >= vertices)
            return REFUSE("skins[%u].triangles[%u]: %u, and there are %u vertices", index, i,
                          mesh->triangles[i], vertices);
    for (uint32_t i = 0; i < mesh->joints_count; i++)
        if (mesh->joints[i] >= bone_count)
            return REFUSE("skins[%u].joints[%u]: %u, and there are %u bones", index, i,
                          mesh->joints[i], bone_count);
    return true;
}

bool sinew_check_skins(const sinew_mesh_def *skins, uint32_t count, uint32_t bone_count,
                       sinew_error *error) {
    for (uint32_t i = 0; i < count; i++)
        if (!check_skin(&skins[i], i, bone_count, error)) return false;
    return true;
}
