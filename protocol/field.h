// Reads a value as the type that is due at its place, or fails with an error that names the place.
#ifndef SINEW_PROTOCOL_FIELD_H
#define SINEW_PROTOCOL_FIELD_H

#include "protocol/path.h"
#include "solver/base/arena.h"

// A map whose keys are among `known`, which ends with NULL, and are each there once.
bool sinew_read_keys(const sinew_value *map, const sinew_path *path, const char *const *known,
                     sinew_error *error);

bool sinew_read_bool(const sinew_value *value, const sinew_path *path, bool *out,
                     sinew_error *error);

// UTF-8 without a NUL, copied into the arena and terminated.
bool sinew_read_name(const sinew_value *value, const sinew_path *path, const char **out,
                     sinew_arena *arena, sinew_error *error);

// A list of exactly `count` finite numbers.
bool sinew_read_vector(const sinew_value *value, const sinew_path *path, float *out, uint32_t count,
                       sinew_error *error);

// Three finite numbers, as doubles.
bool sinew_read_point(const sinew_value *value, const sinew_path *path, double out[3],
                      sinew_error *error);

// A flat list of finite numbers, or a bin of f32, whose values the solver checks.
bool sinew_read_floats(const sinew_value *value, const sinew_path *path, const float **out,
                       uint32_t *count, sinew_arena *arena, sinew_error *error);

// A flat list of whole numbers, or a bin of u32.
bool sinew_read_indices(const sinew_value *value, const sinew_path *path, const uint32_t **out,
                        uint32_t *count, sinew_arena *arena, sinew_error *error);

#endif
