// The bones of a rig: immutable, and shared by all its revisions.
#ifndef SINEW_SKELETON_H
#define SINEW_SKELETON_H

#include "sinew/definition.h"
#include "solver/base/arena.h"

#include <stdatomic.h>

enum { NONE = -1 };

typedef struct {
    const char *name;
    sinew_transform rest;
    float tail[3];
    int32_t parent;
    int32_t pose_slot; // its place in a frame of a pose, or NONE if it stays at rest
    bool has_tail;
} skeleton_bone;

typedef struct {
    sinew_arena memory;
    atomic_uint owners;
    uint32_t count, pose_count;
    skeleton_bone *bones;
    uint32_t *order;   // depth first, so parents come first and a subtree is one stretch
    uint32_t *by_name; // sorted by name
    uint64_t hash;     // of names and parents
} skeleton;

skeleton *sinew_skeleton_create(const sinew_rig_def *def, sinew_error *error);
void sinew_skeleton_release(skeleton *bones);

// The bone of that name, or NONE with an error that begins with `path`.
int32_t sinew_skeleton_find(const skeleton *bones, const char *name, const char *path,
                            sinew_error *error);

// The bone's transform in one frame of a pose, at any alignment.
static inline const void *local_transform(const skeleton *bones, uint32_t bone, const char *pose) {
    const skeleton_bone *found = &bones->bones[bone];
    if (found->pose_slot == NONE) return &found->rest;
    return pose + (size_t)found->pose_slot * sizeof(sinew_transform);
}

#define HASH_START UINT64_C(0xcbf29ce484222325)

// FNV-1a.
uint64_t sinew_hash(uint64_t hash, const void *bytes, size_t size);

// Much faster, for `count` words of four bytes at any alignment.
uint64_t sinew_hash_words(uint64_t hash, const void *words, size_t count);

// The index of the first of `count` floats that is NaN or infinite, or `count`. Any alignment.
size_t sinew_first_not_finite(const void *floats, size_t count);

#endif
