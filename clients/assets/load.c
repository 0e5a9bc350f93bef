#include "clients/assets/load.h"

#include "clients/assets/bvh/bvh.h"
#include "clients/assets/fbx/fbx.h"
#include "clients/assets/gltf/gltf.h"

static bool read_content(character_asset *asset, byte_span content, const char *folder,
                         bool allow_outside, sinew_error *error) {
    if (content.size == 0) return asset_malformed(error, "the file is empty");
    if (span_starts_with(content, "BLENDER"))
        return asset_malformed(error, "a .blend file is not read. Bake it in Blender with the "
                                      "Sinew add-on, or export it as .glb or .fbx");
    if (span_starts_with(content, "version https://git-lfs"))
        return asset_malformed(error, "it is a Git LFS pointer; run `git lfs pull`");
    if (fbx_recognizes(content)) return fbx_read(asset, content, error);
    if (bvh_recognizes(content)) return bvh_read(asset, content, error);
    return gltf_read(asset, content, folder, allow_outside, error);
}

character_asset *asset_parse(byte_span content, sinew_error *error) {
    character_asset *asset = asset_create(error);
    if (!asset || read_content(asset, content, NULL, false, error)) return asset;
    asset_destroy(asset);
    return NULL;
}

static bool read_file(character_asset *asset, const char *path, bool allow_outside,
                      sinew_error *error) {
    sinew_arena *memory = &asset->memory;
    byte_span content;
    const char *folder = path_folder(path, memory, error);
    if (!folder || !(asset->path = sinew_arena_copy_text(memory, path, error)) ||
        !sinew_text_list_add(&asset->files, asset->path, memory, error) ||
        !file_read(path, ASSET_MAX_BYTES, memory, &content, error))
        return false;
    return read_content(asset, content, folder, allow_outside, error) ||
           sinew_fail(error, error->code, "%s: %s", path, error->message);
}

character_asset *asset_load(const char *path, bool allow_outside, sinew_error *error) {
    character_asset *asset = asset_create(error);
    if (!asset || read_file(asset, path, allow_outside, error)) return asset;
    asset_destroy(asset);
    return NULL;
}
