#include "clients/assets/gltf/gltf.h"

#include "clients/assets/gltf/clip.h"
#include "clients/assets/gltf/storage.h"
#include "clients/assets/json_file.h"

#include <stdlib.h>
#include <string.h>

enum { JSON_DEPTH = 128, GLB_HEADER = 12, CHUNK_HEADER = 8 };

static void release(character_asset *asset) {
    json_object_put(asset->root);
    if (asset->storage) free(asset->storage->added);
}

static const asset_format gltf_format = {
    .name = "glTF",
    .extensions = ".glb, .gltf, .vrm or .vrma",
    .clip_count = gltf_clip_count,
    .clip_label = gltf_clip_label,
    .read_clip = gltf_read_clip,
    .read_mesh = gltf_read_mesh,
    .read_skins = gltf_read_skins,
    .read_reference = gltf_read_reference,
    .release = release,
    .add_clip = gltf_append_clip,
    .write_tracks = gltf_finish_clip,
    .extract = gltf_extract,
    .save = gltf_save,
};

character_asset *gltf_create(sinew_error *error) {
    character_asset *asset = asset_create(error);
    if (!asset || !TAKE(&asset->memory, asset->storage, 1, error)) {
        asset_destroy(asset);
        return NULL;
    }
    asset->format = &gltf_format;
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
        return asset_malformed(error, "the file is cut short: a chunk of %u bytes has only %zu",
                               size, rest->size - CHUNK_HEADER);
    *chunk = (byte_span){(const char *)rest->data + CHUNK_HEADER, size};
    *rest = (byte_span){(const char *)chunk->data + size, rest->size - CHUNK_HEADER - size};
    return true;
}

static bool split_glb(character_asset *asset, byte_span content, byte_span *json,
                      sinew_error *error) {
    if (content.size < GLB_HEADER + CHUNK_HEADER)
        return asset_malformed(error, "the file is cut short: it ends within its header");
    if (word_at(content, 4) != 2)
        return asset_malformed(error, "it is GLB version %u; only version 2 is read",
                               word_at(content, 4));
    uint32_t size = word_at(content, 8);
    if (size > content.size)
        return asset_malformed(error, "the file is cut short: it has %zu of its %u bytes",
                               content.size, size);
    if (size < GLB_HEADER + CHUNK_HEADER || word_at(content, GLB_HEADER + 4) != GLB_JSON_CHUNK)
        return asset_malformed(error, "the GLB does not start with a JSON chunk");
    byte_span rest = {(const char *)content.data + GLB_HEADER, size - GLB_HEADER};
    if (!take_chunk(&rest, json, error)) return false;
    if (rest.size >= CHUNK_HEADER && word_at(rest, 4) == GLB_BINARY_CHUNK &&
        !take_chunk(&rest, &asset->storage->binary_chunk, error))
        return false;
    if (rest.size >= CHUNK_HEADER) asset->storage->other_chunks = rest;
    return true;
}

static bool check_outline(const character_asset *asset, sinew_error *error) {
    const char *version = json_text(json_member(json_member(asset->root, "asset"), "version"));
    if (!version) return asset_malformed(error, "not a glTF file: it has no asset.version");
    if (strncmp(version, "2.", 2) != 0)
        return asset_malformed(error, "it is glTF %s; only version 2 is read", version);
    static const char *const lists[] = {"nodes",   "skins",       "meshes",    "animations",
                                        "buffers", "bufferViews", "accessors", "images"};
    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++) {
        json_object *list = gltf_list(asset, lists[i]);
        if (list && !json_object_is_type(list, json_type_array))
            return asset_malformed(error, "%s is not a list", lists[i]);
        for (uint32_t item = 0; item < json_count(list); item++)
            if (!json_object_is_type(json_item(list, item), json_type_object))
                return asset_malformed(error, "%s[%u] is not an object", lists[i], item);
    }
    return true;
}

// Extensions that move nodes in ways that a bake does not follow.
static void warn_of_extensions(const character_asset *asset) {
    static const char *const moving[] = {
        "KHR_physics_rigid_bodies", "MSFT_rigid_bodies", "OMI_physics_body",  "OMI_physics_joint",
        "KHR_interactivity",        "VRMC_constraints",  "AGI_articulations",
    };
    json_object *used = gltf_list(asset, "extensionsUsed");
    for (uint32_t i = 0; i < json_count(used); i++) {
        const char *name = json_text(json_item(used, i));
        for (size_t m = 0; name && m < sizeof moving / sizeof *moving; m++)
            if (strcmp(name, moving[m]) == 0)
                json_append_text(asset->warnings,
                                 "%s is kept, but the motion that it gives is not evaluated", name);
    }
}

bool gltf_read(character_asset *asset, byte_span content, const char *folder, bool allow_outside,
               sinew_error *error) {
    if (!TAKE(&asset->memory, asset->storage, 1, error)) return false;
    asset->format = &gltf_format;
    asset->storage->folder = folder;
    asset->storage->allow_outside = allow_outside;
    asset->memory.limit = asset->memory.used + ASSET_MAX_BYTES;
    bool is_glb = span_starts_with(content, "glTF");
    byte_span json = content;
    if (is_glb && !split_glb(asset, content, &json, error)) return false;
    asset->root = json_parse_object(json, JSON_DEPTH, error);
    if (!asset->root) {
        bool is_json = is_glb || memchr(json.data, '{', json.size < 64 ? json.size : 64);
        return is_json ? false : asset_malformed(error, "not a glTF, GLB, VRM, FBX or BVH file");
    }
    if (!check_outline(asset, error) || !gltf_read_buffers(asset, error)) return false;
    asset_set_budget(asset, content.size + asset->memory.used);
    warn_of_extensions(asset);
    return gltf_read_nodes(asset, error);
}
