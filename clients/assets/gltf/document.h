// The JSON tree and the binary data of a glTF or VRM asset, for code that is particular to glTF.
#ifndef SINEW_ASSETS_GLTF_DOCUMENT_H
#define SINEW_ASSETS_GLTF_DOCUMENT_H

#include "clients/assets/asset.h"

// A top-level list, such as "nodes", or NULL.
json_object *gltf_list(const character_asset *asset, const char *name);
json_object *gltf_extension(json_object *owner, const char *name);

typedef struct {
    uint32_t count; // elements
    uint32_t width; // numbers in each
    const float *values;
} gltf_floats;

// The accessor that `index` refers to, which must have `width` finite numbers an element.
bool gltf_read_floats(character_asset *asset, json_object *index, uint32_t width,
                      gltf_floats *floats, sinew_error *error);

// An image's bytes, wherever they are stored. Fails unless they are PNG, JPEG, WebP or KTX2.
bool gltf_read_image(character_asset *asset, uint32_t index, byte_span *bytes,
                     const char **mime_type, sinew_error *error);

typedef enum {
    GLTF_I8 = 5120,
    GLTF_U8 = 5121,
    GLTF_I16 = 5122,
    GLTF_U16 = 5123,
    GLTF_U32 = 5125,
    GLTF_F32 = 5126,
} gltf_component;

enum { GLTF_VERTEX_TARGET = 34962, GLTF_INDEX_TARGET = 34963 };

typedef struct {
    gltf_component component;
    uint32_t width; // 1 to 4, or 16
    uint32_t count;
    const void *values; // packed
    bool normalized;
    bool bounds;      // adds min and max, which positions and key times need; floats only
    uint32_t target;  // of its buffer view; 0: none
    bool shares_view; // it extends the buffer view that was added last; floats only
} gltf_accessor_def;

// Copies the values into a buffer view. Returns the accessor's index, or -1.
int32_t gltf_add_accessor(character_asset *asset, const gltf_accessor_def *def, sinew_error *error);
// Returns the buffer view's index, or -1.
int32_t gltf_add_view(character_asset *asset, byte_span bytes, sinew_error *error);

#endif
