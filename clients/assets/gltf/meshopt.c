#include "clients/assets/gltf/storage.h"

json_object *meshopt_extension(json_object *owner) {
    json_object *extension = gltf_extension(owner, "EXT_meshopt_compression");
    return extension ? extension : gltf_extension(owner, "KHR_meshopt_compression");
}

#ifdef SINEW_HAS_MESHOPT

#include <meshoptimizer.h>
#include <string.h>

// The library asserts its preconditions, so each is checked here first.
static bool decode(const char *mode, void *data, size_t count, size_t stride, byte_span packed) {
    if (strcmp(mode, "ATTRIBUTES") == 0)
        return stride % 4 == 0 &&
               meshopt_decodeVertexBuffer(data, count, stride, packed.data, packed.size) == 0;
    if (stride != 2 && stride != 4) return false;
    if (strcmp(mode, "TRIANGLES") == 0)
        return count % 3 == 0 &&
               meshopt_decodeIndexBuffer(data, count, stride, packed.data, packed.size) == 0;
    return strcmp(mode, "INDICES") == 0 &&
           meshopt_decodeIndexSequence(data, count, stride, packed.data, packed.size) == 0;
}

static bool unfilter(const char *filter, void *data, size_t count, size_t stride) {
    if (strcmp(filter, "OCTAHEDRAL") == 0 && (stride == 4 || stride == 8))
        meshopt_decodeFilterOct(data, count, stride);
    else if (strcmp(filter, "QUATERNION") == 0 && stride == 8)
        meshopt_decodeFilterQuat(data, count, stride);
    else if (strcmp(filter, "EXPONENTIAL") == 0 && stride % 4 == 0)
        meshopt_decodeFilterExp(data, count, stride);
    else
        return strcmp(filter, "NONE") == 0;
    return true;
}

bool meshopt_unpack(character_asset *asset, json_object *extension, byte_span *bytes,
                    sinew_error *error) {
    byte_span packed;
    if (!gltf_read_range(asset, extension, &packed, error)) return false;
    int64_t count = json_index(json_member(extension, "count"), UINT32_MAX);
    int64_t stride = json_index(json_member(extension, "byteStride"), 257);
    const char *mode = json_text(json_member(extension, "mode"));
    const char *filter = json_text(json_member(extension, "filter"));
    if (count <= 0 || stride <= 0 || !mode)
        return asset_malformed(error, "its meshopt count, byteStride or mode is wrong");
    void *data = sinew_arena_take(&asset->memory, (size_t)count, (size_t)stride, error);
    if (!data) return false;
    if (!decode(mode, data, (size_t)count, (size_t)stride, packed))
        return asset_malformed(
            error,
            "its meshopt data is damaged, or newer than the meshoptimizer library of this build. "
            "Unpack the file with `gltfpack -noq`, or pack it with EXT_meshopt_compression");
    if (filter && !unfilter(filter, data, (size_t)count, (size_t)stride))
        return asset_malformed(error, "its meshopt filter %s does not fit it", filter);
    *bytes = (byte_span){data, (size_t)(count * stride)};
    return true;
}

#else

bool meshopt_unpack(character_asset *asset, json_object *extension, byte_span *bytes,
                    sinew_error *error) {
    (void)asset, (void)extension, (void)bytes;
    return asset_malformed(error,
                           "it is compressed with meshopt, and this sinew was built "
                           "without the meshoptimizer library. Unpack it with `gltfpack -noq`");
}

#endif
