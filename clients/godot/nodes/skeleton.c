#include "clients/godot/nodes/skeleton.h"

#include <string.h>

// As in the character's own scene, so that it does not matter how that is placed, but at its size
// in the world.
static sinew_transform root_at_rest(const variant *skeleton) {
    affine frame = global_frame(as_object(skeleton));
    const variant *scene = ASK(skeleton, "get_owner");
    affine placed = is_a(scene, "Node3D") ? global_frame(as_object(scene)) : frame;
    mat3 back = transposed(turn_matrix(load4(transform_of(placed).rotation)));
    return transform_of((affine){product(back, frame.linear),
                                 as_point(apply(back, offset_from(frame.origin, placed.origin)))});
}

sinew_bone_def *skeleton_read_bones(godot_object *object, uint32_t *count) {
    const variant *skeleton = of_object(object);
    *count = 1 + (uint32_t)as_integer(ASK(skeleton, "get_bone_count"));
    sinew_bone_def *bones = scope_take(*count, sizeof *bones);
    bones[0] = (sinew_bone_def){.name = ROOT_BONE, .parent = -1, .rest = root_at_rest(skeleton)};
    for (uint32_t i = 1; i < *count; i++) {
        const variant *index = of_integer(i - 1);
        bones[i] = (sinew_bone_def){
            .name = as_text(CALL(skeleton, "get_bone_name", index)),
            .parent = 1 + (int32_t)as_integer(CALL(skeleton, "get_bone_parent", index)),
            .rest = transform_of(as_affine(CALL(skeleton, "get_bone_rest", index))),
        };
    }
    return bones;
}

// A parent may come after its child.
affine *skeleton_rest_frames(const sinew_bone_def *bones, uint32_t count) {
    affine *frames = scope_take(count, sizeof *frames);
    bool *is_placed = scope_take(count, sizeof *is_placed);
    int32_t *path = scope_take(count, sizeof *path);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t depth = 0;
        for (int32_t at = (int32_t)i; at >= 0 && !is_placed[at]; at = bones[at].parent) {
            path[depth++] = at;
            is_placed[at] = true;
        }
        while (depth-- > 0) {
            const sinew_bone_def *bone = &bones[path[depth]];
            frames[path[depth]] =
                child_frame(bone->parent < 0 ? WORLD : frames[bone->parent], &bone->rest);
        }
    }
    return frames;
}

void skeleton_read_pose(godot_object *skeleton, sinew_transform *pose, uint32_t count) {
    pose[0] = transform_of(global_frame(skeleton));
    for (int64_t index = 0; index + 1 < count; index++) {
        sinew_transform *local = &pose[index + 1];
        FAST_CALL(skeleton, get_bone_pose_position, local->translation, &index);
        FAST_CALL(skeleton, get_bone_pose_rotation, local->rotation, &index);
        FAST_CALL(skeleton, get_bone_pose_scale, local->scale, &index);
    }
}

bool skeleton_write_bone(godot_object *skeleton, uint32_t bone, const sinew_transform *local,
                         const sinew_transform *old) {
    int64_t index = (int64_t)bone - 1;
    if (index < 0) return false;
#define DIFFERS(part) (!old || memcmp(local->part, old->part, sizeof local->part) != 0)
    bool moves = DIFFERS(translation), turns = DIFFERS(rotation), grows = DIFFERS(scale);
#undef DIFFERS
    if (moves) FAST_CALL(skeleton, set_bone_pose_position, NULL, &index, local->translation);
    if (turns) FAST_CALL(skeleton, set_bone_pose_rotation, NULL, &index, local->rotation);
    if (grows) FAST_CALL(skeleton, set_bone_pose_scale, NULL, &index, local->scale);
    return moves || turns || grows;
}

void skeleton_redraw(godot_object *object) {
    const variant *skeleton = of_object(object), *first = of_integer(0);
    if (as_integer(ASK(skeleton, "get_bone_count")) > 0)
        CALL(skeleton, "set_bone_pose_scale", first, CALL(skeleton, "get_bone_pose_scale", first));
}

const char *skeleton_spelling(const char *name) {
    char *spelled = (char *)scope_format("%s", name);
    for (char *at = spelled; (at = strpbrk(at, ":/"));) *at = '_';
    return spelled;
}
