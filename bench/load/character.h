// The reference character, as a client creates and poses it.
#ifndef SINEW_BENCH_CHARACTER_H
#define SINEW_BENCH_CHARACTER_H

#include "protocol/writer.h"
#include "reference.h"
#include "sinew/client.h"

typedef struct {
    reference_character reference;
    sinew_writer physics;
    uint32_t pose_count;
} character;

// Like calloc, but ends the program if memory runs out.
void *bench_allocate(size_t count, size_t size);

character *character_build(reference_settings motion, bool root_only);
void character_destroy(character *model);

sinew_remote_def character_def(const character *model);

// `name` may be NULL.
sinew_remote *character_create(const character *model, sinew_client *client, const char *name,
                               sinew_error *error);

// The poses of the first frames. Release them with free().
sinew_transform *character_poses(const character *model, uint32_t frame_count);

// Moves such poses to other frames.
void character_advance(const character *model, sinew_transform *poses, uint32_t first_frame,
                       uint32_t frame_count);

#endif
