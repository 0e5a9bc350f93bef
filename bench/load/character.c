#include "character.h"

#include "protocol/physics.h"

#include <stdio.h>
#include <stdlib.h>

void *bench_allocate(size_t count, size_t size) {
    void *memory = calloc(count, size);
    if (memory) return memory;
    fputs("sinew-bench: out of memory\n", stderr);
    _Exit(1);
}

character *character_build(reference_settings motion, bool root_only) {
    character *model = bench_allocate(1, sizeof *model);
    reference_build(&model->reference, motion);
    sinew_pack_physics(&model->physics, &model->reference.def.physics, SINEW_PACK_CHANGED);
    model->pose_count = root_only ? 1 : REFERENCE_BONES;
    return model;
}

void character_destroy(character *model) {
    sinew_writer_release(&model->physics);
    free(model);
}

sinew_remote_def character_def(const character *model) {
    static const uint32_t root = 0;
    return (sinew_remote_def){
        .bone_count = REFERENCE_BONES,
        .bones = model->reference.bones,
        .animated_count = model->pose_count == 1,
        .animated = &root,
        .physics = {.msgpack = model->physics.data, .msgpack_size = model->physics.size},
    };
}

sinew_remote *character_create(const character *model, sinew_client *client, const char *name,
                               sinew_error *error) {
    sinew_remote_def def = character_def(model);
    def.name = name;
    return sinew_remote_create(client, &def, error);
}

sinew_transform *character_poses(const character *model, uint32_t frame_count) {
    size_t count = (size_t)frame_count * model->pose_count;
    sinew_transform *poses = bench_allocate(count, sizeof *poses);
    for (size_t i = 0; i < count; i++)
        poses[i] = model->reference.bones[i % model->pose_count].rest;
    character_advance(model, poses, 0, frame_count);
    return poses;
}

void character_advance(const character *model, sinew_transform *poses, uint32_t first_frame,
                       uint32_t frame_count) {
    for (uint32_t i = 0; i < frame_count; i++)
        poses[(size_t)i * model->pose_count] = reference_root(first_frame + i);
}
