#include "clients/assets/gltf/storage.h"

#include <stdlib.h>
#include <string.h>

static bool read_buffer(character_asset *asset, uint32_t index, sinew_error *error) {
    json_object *buffer = json_item(gltf_list(asset, "buffers"), index);
    byte_span *bytes = &asset->storage->buffers[index];
    const char *uri = json_text(json_member(buffer, "uri"));
    int64_t size = json_index(json_member(buffer, "byteLength"), ASSET_MAX_BYTES);
    if (size < 0) return asset_malformed(error, "its byteLength is not a size below 4 GiB");
    if (index == 0) asset->storage->embedded = uri && uri_is_data(uri);
    // Nothing is ever downloaded: once allowed, such a buffer passes through unread.
    if (uri && uri_is_remote(uri) && asset->storage->allow_outside) return true;
    if (!uri && meshopt_extension(buffer)) return true;
    if (uri && !uri_read(asset, uri, bytes, error)) return false;
    if (!uri && index == 0) *bytes = asset->storage->binary_chunk;
    if (!bytes->data && index == 0)
        return asset_malformed(error, "it has no uri, and the file has no binary chunk");
    if (!bytes->data) return true;
    if (bytes->size < (size_t)size)
        return asset_malformed(error, "%s is cut short: it has %zu of its %zu bytes",
                               uri && !uri_is_data(uri) ? uri : "its data", bytes->size,
                               (size_t)size);
    bytes->size = (size_t)size;
    return true;
}

// `bytes->data` is NULL if the buffer has none.
static bool locate_range(const character_asset *asset, json_object *range, uint32_t buffer_count,
                         byte_span *bytes, sinew_error *error) {
    const struct gltf_storage *storage = asset->storage;
    int64_t index = json_index(json_member(range, "buffer"), buffer_count);
    if (index < 0) return asset_malformed(error, "its buffer does not exist");
    byte_span buffer = index < storage->buffer_count
                           ? storage->buffers[index]
                           : (byte_span){storage->added, storage->added_size};
    json_object *given_offset = json_member(range, "byteOffset");
    int64_t offset = given_offset ? json_index(given_offset, ASSET_MAX_BYTES) : 0;
    int64_t size = json_index(json_member(range, "byteLength"), ASSET_MAX_BYTES);
    if (offset < 0 || size < 0 || (buffer.data && (size_t)(offset + size) > buffer.size))
        return asset_malformed(error, "its byteOffset and byteLength do not lie within buffer %d",
                               (int)index);
    *bytes = (byte_span){buffer.data ? (const char *)buffer.data + offset : NULL, (size_t)size};
    return true;
}

bool gltf_read_range(const character_asset *asset, json_object *range, byte_span *bytes,
                     sinew_error *error) {
    if (!locate_range(asset, range, asset->storage->buffer_count + 1, bytes, error)) return false;
    return bytes->data ||
           asset_malformed(error, "its buffer has no data here; if that is on the network, "
                                  "download it beside the asset");
}

static bool check_view(const character_asset *asset, json_object *view, sinew_error *error) {
    uint32_t buffers = asset->storage->buffer_count;
    json_object *packed = meshopt_extension(view);
    byte_span bytes;
    return locate_range(asset, view, buffers, &bytes, error) &&
           (!packed || locate_range(asset, packed, buffers, &bytes, error));
}

bool gltf_read_buffers(character_asset *asset, sinew_error *error) {
    struct gltf_storage *storage = asset->storage;
    sinew_arena *memory = &asset->memory;
    storage->buffer_count = json_count(gltf_list(asset, "buffers"));
    storage->view_count = json_count(gltf_list(asset, "bufferViews"));
    storage->accessor_count = json_count(gltf_list(asset, "accessors"));
    storage->buffers = sinew_arena_take(memory, storage->buffer_count, sizeof(byte_span), error);
    storage->unpacked = sinew_arena_take(memory, storage->view_count, sizeof(byte_span), error);
    storage->accessors =
        sinew_arena_take(memory, storage->accessor_count, sizeof(gltf_decoded), error);
    if (!storage->buffers || !storage->unpacked || !storage->accessors) return false;
    for (uint32_t i = 0; i < storage->buffer_count; i++)
        if (!read_buffer(asset, i, error))
            return sinew_fail(error, error->code, "buffers[%u]: %s", i, error->message);
    for (uint32_t i = 0; i < storage->view_count; i++)
        if (!check_view(asset, json_item(gltf_list(asset, "bufferViews"), i), error))
            return sinew_fail(error, error->code, "bufferViews[%u]: %s", i, error->message);
    return true;
}

bool gltf_read_view(character_asset *asset, json_object *index, byte_span *bytes,
                    sinew_error *error) {
    json_object *views = gltf_list(asset, "bufferViews");
    int64_t number = json_index(index, json_count(views));
    if (number < 0) return asset_malformed(error, "its bufferView does not exist");
    json_object *view = json_item(views, (size_t)number);
    json_object *packed = meshopt_extension(view);
    bool ok;
    if (packed) {
        byte_span *unpacked = &asset->storage->unpacked[number];
        ok = unpacked->data || meshopt_unpack(asset, packed, unpacked, error);
        *bytes = *unpacked;
    } else {
        ok = gltf_read_range(asset, view, bytes, error);
    }
    return ok || sinew_fail(error, error->code, "bufferViews[%d]: %s", (int)number, error->message);
}

int32_t gltf_add_view(character_asset *asset, byte_span bytes, sinew_error *error) {
    struct gltf_storage *storage = asset->storage;
    size_t offset = storage->added_size, end = offset + (bytes.size + 3) / 4 * 4;
    if (end > ASSET_MAX_BYTES) {
        sinew_fail(error, SINEW_LIMIT_EXCEEDED, "the output would be larger than 4 GiB");
        return -1;
    }
    if (end >= storage->added_capacity) {
        char *grown = realloc(storage->added, end * 2 + 1);
        if (!grown) {
            sinew_fail(error, SINEW_IO, "out of memory");
            return -1;
        }
        storage->added = grown;
        storage->added_capacity = end * 2 + 1;
    }
    memcpy(storage->added + offset, bytes.data, bytes.size);
    memset(storage->added + offset + bytes.size, 0, end - offset - bytes.size);
    storage->added_size = end;

    json_object *views = json_ensure_list(asset->root, "bufferViews");
    json_object *view = json_append_object(views);
    json_set_integer(view, "buffer", storage->buffer_count);
    json_set_integer(view, "byteOffset", (int64_t)offset);
    json_set_integer(view, "byteLength", (int64_t)bytes.size);
    return (int32_t)json_count(views) - 1;
}

static const char *sniff_image(byte_span bytes) {
    const char *data = bytes.data;
    if (bytes.size < 12) return NULL;
    if (memcmp(data, "\x89PNG", 4) == 0) return "image/png";
    if (memcmp(data, "\xFF\xD8\xFF", 3) == 0) return "image/jpeg";
    if (memcmp(data + 8, "WEBP", 4) == 0) return "image/webp";
    if (memcmp(data, "\xABKTX 20", 7) == 0) return "image/ktx2";
    return NULL;
}

bool gltf_read_image(character_asset *asset, uint32_t index, byte_span *bytes,
                     const char **mime_type, sinew_error *error) {
    json_object *image = json_item(gltf_list(asset, "images"), index);
    const char *uri = json_text(json_member(image, "uri"));
    if (uri ? !uri_read(asset, uri, bytes, error)
            : !gltf_read_view(asset, json_member(image, "bufferView"), bytes, error))
        return false;
    *mime_type = sniff_image(*bytes);
    return *mime_type || asset_malformed(error, "it is not PNG, JPEG, WebP or KTX2");
}
