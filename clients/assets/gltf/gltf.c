#include "clients/assets/gltf/storage.h"
#include "clients/assets/json_file.h"

#include <stdlib.h>
#include <string.h>

enum { JSON_DEPTH = 128, GLB_HEADER = 12, CHUNK_HEADER = 8 };

// What an asset may unpack to: this much, and so many times its own size.
enum { UNPACKED_BYTES = 128 << 20, UNPACKED_RATIO = 64 };

json_object *gltf_list(const gltf_asset *asset, const char *name) {
    return json_member(asset->root, name);
}

json_object *gltf_extension(json_object *owner, const char *name) {
    return json_member(json_member(owner, "extensions"), name);
}

static gltf_asset *new_asset(sinew_error *error) {
    sinew_arena memory = sinew_arena_within(2 * GLTF_FILE_BYTES, "the unpacked data");
    gltf_asset *asset = sinew_arena_take(&memory, 1, sizeof *asset, error);
    if (!asset || !(asset->storage = sinew_arena_take(&memory, 1, sizeof *asset->storage, error))) {
        sinew_arena_release(&memory);
        return NULL;
    }
    asset->memory = memory;
    asset->path = "";
    asset->warnings = json_object_new_array();
    asset->node_by_name = json_object_new_object();
    return asset;
}

void gltf_destroy(gltf_asset *asset) {
    if (!asset) return;
    json_object_put(asset->root);
    json_object_put(asset->warnings);
    json_object_put(asset->node_by_name);
    free(asset->storage->added);
    sinew_arena memory = asset->memory;
    sinew_arena_release(&memory);
}

gltf_asset *gltf_create(sinew_error *error) {
    gltf_asset *asset = new_asset(error);
    if (!asset) return NULL;
    asset->root = json_object_new_object();
    json_object *header = json_ensure_object(asset->root, "asset");
    json_set_text(header, "version", "2.0");
    json_set_text(header, "generator", "Sinew");
    return asset;
}

static uint32_t word_at(byte_span content, size_t offset) {
    uint32_t word;
    memcpy(&word, (const char *)content.data + offset, sizeof word);
    return word;
}

static bool take_chunk(byte_span *rest, byte_span *chunk, sinew_error *error) {
    uint32_t size = word_at(*rest, 0);
    if (size > rest->size - CHUNK_HEADER)
        return gltf_malformed(error, "the file is cut short: a chunk of %u bytes has only %zu",
                              size, rest->size - CHUNK_HEADER);
    *chunk = (byte_span){(const char *)rest->data + CHUNK_HEADER, size};
    *rest = (byte_span){(const char *)chunk->data + size, rest->size - CHUNK_HEADER - size};
    return true;
}

static bool split_glb(gltf_asset *asset, byte_span content, byte_span *json, sinew_error *error) {
    if (content.size < GLB_HEADER + CHUNK_HEADER)
        return gltf_malformed(error, "the file is cut short: it ends within its header");
    if (word_at(content, 4) != 2)
        return gltf_malformed(error, "it is GLB version %u; only version 2 is read",
                              word_at(content, 4));
    uint32_t size = word_at(content, 8);
    if (size > content.size)
        return gltf_malformed(error, "the file is cut short: it has %zu of its %u bytes",
                              content.size, size);
    if (size < GLB_HEADER + CHUNK_HEADER || word_at(content, GLB_HEADER + 4) != GLB_JSON_CHUNK)
        return gltf_malformed(error, "the GLB does not start with a JSON chunk");
    byte_span rest = {(const char *)content.data + GLB_HEADER, size - GLB_HEADER};
    if (!take_chunk(&rest, json, error)) return false;
    if (rest.size >= CHUNK_HEADER && word_at(rest, 4) == GLB_BINARY_CHUNK &&
        !take_chunk(&rest, &asset->storage->binary_chunk, error))
        return false;
    if (rest.size >= CHUNK_HEADER) asset->storage->other_chunks = rest;
    return true;
}

static bool starts_with(byte_span content, const char *text) {
    return content.size >= strlen(text) && memcmp(content.data, text, strlen(text)) == 0;
}

static bool refuse_other_formats(byte_span content, sinew_error *error) {
    if (content.size == 0) return gltf_malformed(error, "the file is empty");
    if (starts_with(content, "Kaydara FBX") || starts_with(content, "; FBX"))
        return gltf_malformed(error, "FBX is not read. Import it into Blender, then bake there "
                                     "with the Sinew add-on or export it as .glb");
    if (starts_with(content, "BLENDER"))
        return gltf_malformed(error, "a .blend file is not read. Bake it in Blender with the "
                                     "Sinew add-on, or export it as .glb");
    if (starts_with(content, "version https://git-lfs"))
        return gltf_malformed(error, "it is a Git LFS pointer; run `git lfs pull`");
    return true;
}

static bool check_outline(const gltf_asset *asset, sinew_error *error) {
    const char *version = json_text(json_member(json_member(asset->root, "asset"), "version"));
    if (!version) return gltf_malformed(error, "not a glTF file: it has no asset.version");
    if (strncmp(version, "2.", 2) != 0)
        return gltf_malformed(error, "it is glTF %s; only version 2 is read", version);
    static const char *const lists[] = {"nodes",   "skins",       "meshes",    "animations",
                                        "buffers", "bufferViews", "accessors", "images"};
    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++) {
        json_object *list = gltf_list(asset, lists[i]);
        if (list && !json_object_is_type(list, json_type_array))
            return gltf_malformed(error, "%s is not a list", lists[i]);
        for (uint32_t item = 0; item < json_count(list); item++)
            if (!json_object_is_type(json_item(list, item), json_type_object))
                return gltf_malformed(error, "%s[%u] is not an object", lists[i], item);
    }
    return true;
}

static bool read_content(gltf_asset *asset, byte_span content, sinew_error *error) {
    if (!refuse_other_formats(content, error)) return false;
    bool is_glb = starts_with(content, "glTF");
    byte_span json = content;
    if (is_glb && !split_glb(asset, content, &json, error)) return false;
    asset->root = json_parse_object(json, JSON_DEPTH, error);
    if (!asset->root) {
        bool is_json = is_glb || memchr(json.data, '{', json.size < 64 ? json.size : 64);
        return is_json ? false : gltf_malformed(error, "not a glTF, GLB or VRM file");
    }
    if (!check_outline(asset, error) || !gltf_read_buffers(asset, error)) return false;
    size_t size = content.size + asset->memory.used;
    asset->memory.limit = UNPACKED_BYTES + UNPACKED_RATIO * size;
    return gltf_read_nodes(asset, error);
}

gltf_asset *gltf_parse(byte_span content, sinew_error *error) {
    gltf_asset *asset = new_asset(error);
    if (!asset || read_content(asset, content, error)) return asset;
    gltf_destroy(asset);
    return NULL;
}

static bool read_file(gltf_asset *asset, const char *path, sinew_error *error) {
    sinew_arena *memory = &asset->memory;
    byte_span content;
    if (!(asset->storage->folder = path_folder(path, memory, error)) ||
        !(asset->path = sinew_arena_format(memory, error, "%s", path)) ||
        !sinew_text_list_add(&asset->files, asset->path, memory, error) ||
        !file_read(path, GLTF_FILE_BYTES, memory, &content, error))
        return false;
    return read_content(asset, content, error) ||
           sinew_fail(error, error->code, "%s: %s", path, error->message);
}

gltf_asset *gltf_load(const char *path, bool allow_outside, sinew_error *error) {
    gltf_asset *asset = new_asset(error);
    if (!asset) return NULL;
    asset->storage->allow_outside = allow_outside;
    if (read_file(asset, path, error)) return asset;
    gltf_destroy(asset);
    return NULL;
}
