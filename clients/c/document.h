// Packs what the caller gives as JSON.
#ifndef SINEW_CLIENT_DOCUMENT_H
#define SINEW_CLIENT_DOCUMENT_H

#include "protocol/writer.h"
#include "sinew/client.h"

// The caller owns the result. An error gives the line and column.
struct json_object *sinew_parse_object(const char *text, sinew_error *error);

bool sinew_pack_json_text(sinew_writer *writer, const char *text, sinew_error *error);

// It leaves out `tails`, which belong to the skeleton.
bool sinew_pack_document(sinew_writer *writer, const sinew_document *document, sinew_error *error);

// The params of rig.create. `world` is an id, or 0.
bool sinew_pack_rig(sinew_writer *writer, const sinew_remote_def *def, int64_t world,
                    sinew_error *error);

// Destroy `map` even if this fails.
bool sinew_unpack_map(sinew_bytes bytes, msgpack_unpacked *map, sinew_error *error);

#endif
