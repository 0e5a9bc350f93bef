#include "clients/assets/fbx/reference.h"

#include "clients/assets/fbx/scene.h"

enum { MATRIX_NUMBERS = 16 };

static bool read_rotation(character_asset *asset, const fbx_record *owner, const char *name,
                          quat *rotation, sinew_error *error) {
    fbx_array stored;
    float matrix[MATRIX_NUMBERS];
    if (!fbx_read_array(owner, name, &asset->memory, &stored, error)) return false;
    if (stored.count != MATRIX_NUMBERS) return true;
    for (size_t i = 0; i < MATRIX_NUMBERS; i++) matrix[i] = (float)fbx_array_number(&stored, i);
    *rotation =
        quat_mul(asset->fbx->above_roots.rotation, affine_rotation(affine_from_matrix(matrix)));
    return true;
}

// A file of clips has no clusters, but may still list the pose.
static bool read_listed_poses(character_asset *asset, quat *rotations, sinew_error *error) {
    for (const fbx_object *pose = asset->fbx->statics; pose; pose = pose->next_static) {
        FBX_EACH(entry, fbx_object_is(pose, "Pose", "BindPose") ? pose->record : NULL) {
            const fbx_object *model =
                fbx_find_object(asset->fbx, fbx_integer(fbx_child(entry, "Node"), 0, 0));
            if (model && model->node >= 0 &&
                !read_rotation(asset, entry, "Matrix", &rotations[model->node], error))
                return false;
        }
    }
    return true;
}

static bool read_clusters(character_asset *asset, quat *rotations, sinew_error *error) {
    for (uint32_t node = 0; node < asset->node_count; node++) {
        FBX_EACH_TARGET(link, asset->fbx->models[node].object) {
            if (fbx_object_is(link->target, "Deformer", "Cluster") &&
                !read_rotation(asset, link->target->record, "TransformLink", &rotations[node],
                               error))
                return false;
        }
    }
    return true;
}

bool fbx_read_reference(character_asset *asset, reference_pose kind, quat *rotations,
                        sinew_error *error) {
    if (kind == REFERENCE_BIND)
        return read_listed_poses(asset, rotations, error) && read_clusters(asset, rotations, error);
    for (uint32_t i = 0; i < asset->node_count; i++) {
        uint32_t node = asset->order[i];
        int32_t parent = asset->bones[node].parent;
        const fbx_transform *own = &asset->fbx->models[node].transform;
        rotations[node] =
            quat_mul(parent < 0 ? asset->fbx->above_roots.rotation : rotations[parent],
                     quat_mul(own->pre_rotation, quat_inverse(own->post_rotation)));
    }
    return true;
}
