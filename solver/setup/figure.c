// The bones in the world, at rest.
#include "solver/setup/figure.h"

int32_t sinew_setup_find_bone(const figure *it, const char *name, const char *path) {
    return sinew_skeleton_find(it->skeleton, name ? name : "", path, it->error);
}

static bool choose_axes(figure *it) {
    it->up = vec3_unit(vec3_load(it->def->up));
    if (!(vec3_length(it->up) > 0.5))
        return sinew_fail(it->error, SINEW_INVALID_PARAMS, "up: expected a direction, not zero");
    // glTF and Blender agree that left and right differ in X. A humanoid map may correct this.
    vec3 side = fabs(it->up.x) < 0.7 ? (vec3){1, 0, 0} : (vec3){0, 0, 1};
    it->side = vec3_unit(vec3_across(side, it->up));
    return true;
}

static bool place_bone(figure *it, uint32_t rank) {
    int32_t index = bone_at(it, rank);
    const skeleton_bone *source = &it->skeleton->bones[index];
    affine local = affine_from_transform(&source->rest);
    figure_bone *bone = &it->bones[index];
    *bone = (figure_bone){
        .name = sinew_arena_copy_text(it->kept, source->name, it->error),
        .rest = source->parent == NONE ? local : affine_mul(it->bones[source->parent].rest, local),
        .parent = source->parent,
        .first_child = NONE,
        .next_sibling = NONE,
        .rank = rank,
        .subtree_end = rank + 1,
        .naming = sinew_name_role(source->name),
        .is_eligible = !it->options->bones.names,
        .carrier = NONE,
        .double_of = NONE,
        .strand = NONE,
        .mover = NONE,
        .next = NONE,
    };
    if (vec3_length(bone->rest.origin) + affine_size(bone->rest) < 1e15) return bone->name != NULL;
    return sinew_fail(it->error, SINEW_INVALID_PARAMS,
                      "bones[%d]: bone '%s' is too large, or too far from the origin", index,
                      source->name);
}

static void link_children(figure *it) {
    for (uint32_t rank = it->bone_count; rank-- > 0;) {
        int32_t index = bone_at(it, rank);
        figure_bone *bone = &it->bones[index];
        if (bone->parent == NONE) continue;
        figure_bone *parent = &it->bones[bone->parent];
        bone->next_sibling = parent->first_child;
        parent->first_child = index;
        if (bone->subtree_end > parent->subtree_end) parent->subtree_end = bone->subtree_end;
    }
}

bool sinew_setup_place_bones(figure *it) {
    sinew_rig_def rig = {
        .bone_count = it->def->bone_count, .bones = it->def->bones, .limits = it->def->limits};
    if (!choose_axes(it)) return false;
    it->skeleton = sinew_skeleton_create(&rig, it->error);
    it->bone_count = rig.bone_count;
    if (!it->skeleton || !BORROW(it, it->bones, it->bone_count)) return false;
    for (uint32_t rank = 0; rank < it->bone_count; rank++)
        if (!place_bone(it, rank)) return false;
    link_children(it);
    for (uint32_t i = 0; i < it->options->bones.count; i++) {
        int32_t bone = sinew_setup_find_bone(it, it->options->bones.names[i], "options.bones");
        if (bone == NONE) return false;
        it->bones[bone].is_eligible = true;
    }
    return true;
}
