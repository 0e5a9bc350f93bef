// The physics document and the skeleton, between the wire and the solver's definitions.
#ifndef SINEW_PROTOCOL_PHYSICS_H
#define SINEW_PROTOCOL_PHYSICS_H

#include "protocol/writer.h"
#include "sinew/definition.h"
#include "solver/base/arena.h"

// Checks every key, type and range; names of bones, chains and colliders are the solver's to check.
// The definition's pointers lead into `arena`.
bool sinew_decode_physics(const sinew_value *document, sinew_physics_def *physics,
                          sinew_arena *arena, sinew_error *error);

// The same, from what sinew_pack_physics wrote.
bool sinew_unpack_physics(const sinew_writer *packed, sinew_physics_def *physics,
                          sinew_arena *arena, sinew_error *error);

// Replaces those of the `colliders`, `forces` and `wind` of `scenery` that `params` has.
bool sinew_decode_world(const sinew_value *params, sinew_physics_def *scenery, sinew_arena *arena,
                        sinew_error *error);

// Fills the bones of `rig`, and `animated`, which may be NULL. It obeys `rig->limits`.
bool sinew_decode_skeleton(const sinew_value *bones, const sinew_value *animated,
                           sinew_rig_def *rig, sinew_arena *arena, sinew_error *error);

typedef enum {
    SINEW_PACK_CHANGED = 0,          // the settings that differ from their defaults
    SINEW_PACK_DEFAULTS = 1 << 0,    // the others too
    SINEW_PACK_NO_GEOMETRY = 1 << 1, // leaves out what meshes are made of
    SINEW_PACK_FOR_PEOPLE =
        1 << 2, // numbers as the doubles that their shortest spellings stand for
} sinew_pack_flags;

// Packs the settings that apply, so that decoding gives the same definition.
void sinew_pack_physics(sinew_writer *writer, const sinew_physics_def *physics, unsigned flags);

void sinew_pack_bones(sinew_writer *writer, const sinew_bone_def *bones, uint32_t count);

#endif
