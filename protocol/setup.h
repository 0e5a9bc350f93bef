// The `setup` method, between the wire and the solver's set-up.
#ifndef SINEW_PROTOCOL_SETUP_H
#define SINEW_PROTOCOL_SETUP_H

#include "protocol/writer.h"
#include "sinew/setup.h"
#include "solver/base/arena.h"

// `def` starts as sinew_default_setup() gives it, with the limits to obey. Its pointers then lead
// into `arena`.
bool sinew_decode_setup(const sinew_value *params, sinew_setup_def *def, sinew_arena *arena,
                        sinew_error *error);

// The list `skins`, of any method.
bool sinew_decode_skins(const sinew_value *list, const sinew_mesh_def **skins, uint32_t *count,
                        sinew_arena *arena, sinew_error *error);

void sinew_pack_setup(sinew_writer *writer, const sinew_setup *setup);

#endif
