// The binary side of an asset, which the files of this folder share.
#ifndef SINEW_ASSETS_GLTF_STORAGE_H
#define SINEW_ASSETS_GLTF_STORAGE_H

#include "clients/assets/gltf/document.h"

enum { GLB_MAGIC = 0x46546C67, GLB_JSON_CHUNK = 0x4E4F534A, GLB_BINARY_CHUNK = 0x004E4942 };

typedef struct {
    gltf_floats floats; // `values` NULL: not read yet
    bool ascending;
} gltf_decoded;

struct gltf_storage {
    const char *folder; // resolved; NULL if no file may be opened
    bool allow_outside;
    bool embedded; // its first buffer is a data URI
    byte_span binary_chunk, other_chunks;

    // As many as the file had.
    uint32_t buffer_count, view_count, accessor_count;
    byte_span *buffers;  // `data` NULL: a placeholder, or on the network
    byte_span *unpacked; // compressed views, once read
    gltf_decoded *accessors;

    // Until the asset is saved, new views lie in this buffer, whose index is `buffer_count`.
    char *added;
    size_t added_size, added_capacity;
};

// The format's side of asset.h.
bool gltf_read_mesh(character_asset *asset, uint32_t node, sinew_mesh_def *mesh,
                    sinew_error *error);
bool gltf_read_skins(character_asset *asset, sinew_mesh_def *mesh, sinew_error *error);
bool gltf_read_reference(character_asset *asset, reference_pose kind, quat *rotations,
                         sinew_error *error);
bool gltf_extract(character_asset *from, const asset_selection *selection, character_asset *to,
                  sinew_error *error);
// As JSON if `path` ends in .gltf, else as GLB.
bool gltf_save(character_asset *asset, const char *path, file_set *files, sinew_error *error);

bool gltf_read_nodes(character_asset *asset, sinew_error *error);
bool gltf_read_buffers(character_asset *asset, sinew_error *error);

// Valid until the next view is added.
bool gltf_read_view(character_asset *asset, json_object *index, byte_span *bytes,
                    sinew_error *error);
// The bytes that `range` names by `buffer`, `byteOffset` and `byteLength`.
bool gltf_read_range(const character_asset *asset, json_object *range, byte_span *bytes,
                     sinew_error *error);

// An accessor of key times, which must not run backwards.
bool gltf_read_times(character_asset *asset, json_object *index, gltf_floats *times,
                     sinew_error *error);

// The meshopt extension of a buffer or a view, or NULL.
json_object *meshopt_extension(json_object *owner);
bool meshopt_unpack(character_asset *asset, json_object *extension, byte_span *bytes,
                    sinew_error *error);

bool uri_is_data(const char *uri);
bool uri_is_remote(const char *uri);
// The content of a data URI, or of a file that the asset may reach.
bool uri_read(character_asset *asset, const char *uri, byte_span *bytes, sinew_error *error);
// The resolved path of a URI that names a file.
char *uri_path(character_asset *asset, const char *uri, sinew_error *error);
// The relative URI of `path` from `folder`, both resolved.
char *uri_from_path(const char *path, const char *folder, sinew_arena *memory, sinew_error *error);
char *uri_from_data(const byte_span *parts, size_t count, sinew_arena *memory, sinew_error *error);

#endif
