#include "solver/loop/hierarchy.h"

// Kahn's algorithm, from the leaves up. `waiting` counts each bone's children that are not placed.
static bool sort_bones(sinew_hierarchy *self, uint32_t *waiting, sinew_error *error) {
    for (uint32_t bone = 0; bone < self->bone_count; bone++) {
        int32_t parent = self->bones[bone].parent;
        if (parent >= (int64_t)self->bone_count)
            return sinew_fail(error, SINEW_INVALID_PARAMS, "bones[%u].parent: %d is no bone", bone,
                              parent);
        if (parent >= 0) waiting[parent]++;
    }
    uint32_t unplaced = self->bone_count;
    for (uint32_t bone = 0; bone < self->bone_count; bone++)
        if (waiting[bone] == 0) self->order[--unplaced] = bone;
    for (uint32_t i = self->bone_count; i-- > unplaced;) {
        int32_t parent = self->bones[self->order[i]].parent;
        if (parent < 0) continue;
        self->outputs_below[parent] += self->outputs_below[self->order[i]];
        if (--waiting[parent] == 0) self->order[--unplaced] = (uint32_t)parent;
    }
    return unplaced == 0 ||
           sinew_fail(error, SINEW_INVALID_PARAMS, "bones: the parents form a circle");
}

bool sinew_hierarchy_create(sinew_hierarchy *self, const sinew_bone_def *bones, uint32_t bone_count,
                            const uint32_t *outputs, uint32_t output_count, sinew_arena *memory,
                            sinew_error *error) {
    *self =
        (sinew_hierarchy){.bone_count = bone_count, .output_count = output_count, .bones = bones};
    if (!TAKE(memory, self->order, bone_count, error) ||
        !TAKE(memory, self->output_of, bone_count, error) ||
        !TAKE(memory, self->outputs_below, bone_count, error) ||
        !TAKE(memory, self->root_of, bone_count, error))
        return false;
    for (uint32_t bone = 0; bone < bone_count; bone++) self->output_of[bone] = -1;
    for (uint32_t i = 0; i < output_count; i++) {
        if (outputs[i] >= bone_count || self->output_of[outputs[i]] >= 0)
            return sinew_fail(error, SINEW_INVALID_PARAMS,
                              "outputs[%u]: %u is no bone, or is there twice", i, outputs[i]);
        self->output_of[outputs[i]] = (int32_t)i;
        self->outputs_below[outputs[i]] = 1;
    }
    if (!sort_bones(self, self->root_of, error)) return false;
    for (uint32_t i = 0; i < bone_count; i++) {
        uint32_t bone = self->order[i];
        self->root_of[bone] = bones[bone].parent < 0 ? bone : self->root_of[bones[bone].parent];
    }
    return true;
}
