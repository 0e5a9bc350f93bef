#include "clients/assets/gltf/storage.h"
#include "clients/assets/json_file.h"

#include <string.h>

// Every buffer that has data goes into the first buffer of the output, byte for byte, with the
// added views at its end.
typedef struct {
    character_asset *asset;
    const char *path, *folder;
    bool as_json;
    byte_span *parts; // of that buffer, after room for the headers
    size_t part_count, size;
    uint32_t *new_index; // of each old buffer
    size_t *new_offset;
    sinew_error *error;
} saver;

enum { HEADER_PARTS = 4 };

static size_t padding(size_t size) { return -size & 3; }

static bool point_from_new_folder(const saver *s, json_object *image, const char *uri) {
    if (uri[0] == '/' || uri_is_remote(uri)) return true;
    const char *path = uri_path(s->asset, uri, s->error);
    const char *moved = path ? uri_from_path(path, s->folder, &s->asset->memory, s->error) : NULL;
    if (moved) json_set_text(image, "uri", moved);
    return moved != NULL;
}

// Image files are packed into the output, unless it is JSON that stays beside them.
static bool keep_image(const saver *s, uint32_t index) {
    character_asset *asset = s->asset;
    json_object *image = json_item(gltf_list(asset, "images"), index);
    const char *uri = json_text(json_member(image, "uri"));
    if (!uri || uri_is_data(uri) || uri_is_remote(uri) || !asset->storage->folder) return true;
    bool moved = strcmp(s->folder, asset->storage->folder) != 0;
    if (s->as_json && !moved) return true;
    byte_span bytes;
    const char *mime_type;
    sinew_error cause;
    if (!gltf_read_image(asset, index, &bytes, &mime_type, &cause)) {
        json_append_text(asset->warnings, "image %u stays a reference: %s", index, cause.message);
        return !moved || point_from_new_folder(s, image, uri);
    }
    int32_t view = gltf_add_view(asset, bytes, s->error);
    if (view < 0) return false;
    json_object_object_del(image, "uri");
    json_set_integer(image, "bufferView", view);
    json_set_text(image, "mimeType", mime_type);
    return true;
}

static void add_part(saver *s, uint32_t buffer, byte_span bytes) {
    s->new_offset[buffer] = s->size;
    s->parts[s->part_count++] = bytes;
    s->parts[s->part_count++] = (byte_span){"\0\0\0", padding(bytes.size)};
    s->size += bytes.size + padding(bytes.size);
}

static void move_range(const saver *s, json_object *range) {
    int64_t old = json_index(json_member(range, "buffer"), s->asset->storage->buffer_count + 1);
    if (old < 0) return;
    json_set_integer(range, "buffer", s->new_index[old]);
    int64_t offset = json_index(json_member(range, "byteOffset"), ASSET_MAX_BYTES);
    if (s->new_offset[old])
        json_set_integer(range, "byteOffset",
                         (offset < 0 ? 0 : offset) + (int64_t)s->new_offset[old]);
}

static void move_view(const saver *s, json_object *view) {
    move_range(s, view);
    json_object *extensions = json_member(view, "extensions");
    if (!json_object_is_type(extensions, json_type_object)) return;
    json_object_object_foreach(extensions, name, extension) {
        (void)name;
        move_range(s, extension);
    }
}

static bool merge_buffers(saver *s) {
    character_asset *asset = s->asset;
    const struct gltf_storage *storage = asset->storage;
    size_t count = storage->buffer_count + 1;
    s->parts =
        sinew_arena_take(&asset->memory, HEADER_PARTS + 2 * count + 1, sizeof *s->parts, s->error);
    s->new_index = sinew_arena_take(&asset->memory, count, sizeof *s->new_index, s->error);
    s->new_offset = sinew_arena_take(&asset->memory, count, sizeof *s->new_offset, s->error);
    if (!s->parts || !s->new_index || !s->new_offset) return false;
    s->part_count = HEADER_PARTS;

    json_object *old = gltf_list(asset, "buffers"), *merged = json_object_new_array();
    json_object *first = json_item(old, 0);
    bool keeps_first = first && storage->buffers[0].data && !meshopt_extension(first);
    json_object_array_add(merged, keeps_first ? json_object_get(first) : json_object_new_object());
    for (uint32_t i = 0; i < storage->buffer_count; i++) {
        if (storage->buffers[i].data) {
            add_part(s, i, storage->buffers[i]);
        } else {
            s->new_index[i] = json_count(merged);
            json_object_array_add(merged, json_object_get(json_item(old, i)));
        }
    }
    add_part(s, storage->buffer_count, (byte_span){storage->added, storage->added_size});
    if (s->size == 0) {
        json_object_put(merged);
        return true;
    }
    json_object_object_del(json_item(merged, 0), "uri");
    json_set_integer(json_item(merged, 0), "byteLength", (int64_t)s->size);
    json_set(asset->root, "buffers", merged);
    json_object *views = gltf_list(asset, "bufferViews");
    for (uint32_t i = 0; i < json_count(views); i++) move_view(s, json_item(views, i));
    return true;
}

static bool was_read(const character_asset *asset, const char *path) {
    for (uint32_t i = 0; i < asset->files.count; i++)
        if (path_same_file(asset->files.items[i], path)) return true;
    return false;
}

// Never one of the input's own files, which must stay whole whatever becomes of this output.
static const char *binary_path(const saver *s) {
    sinew_arena *memory = &s->asset->memory;
    const char *stem = path_with_extension(path_file_name(s->path), "", memory, s->error);
    if (!stem) return NULL;
    const char *folder = s->folder[1] ? s->folder : "";
    const char *path = sinew_arena_format(memory, s->error, "%s/%s.bin", folder, stem);
    for (unsigned number = 2; path && was_read(s->asset, path); number++)
        path = sinew_arena_format(memory, s->error, "%s/%s.%u.bin", folder, stem, number);
    return path;
}

static bool point_at(const saver *s, const char *uri) {
    if (uri) json_set_text(json_item(gltf_list(s->asset, "buffers"), 0), "uri", uri);
    return uri != NULL;
}

static bool point_at_file(const saver *s, const char *path) {
    return path && point_at(s, uri_from_path(path, s->folder, &s->asset->memory, s->error));
}

// Two files cannot be replaced at once. So an old .gltf first gives way to one whose data has a
// name of its own, and whenever the process dies, the .gltf matches the data that it names.
static bool save_json(const saver *s, file_set *files) {
    sinew_arena *memory = &s->asset->memory;
    const byte_span *parts = s->parts + HEADER_PARTS;
    size_t count = s->part_count - HEADER_PARTS;
    if (s->size && s->asset->storage->embedded &&
        !point_at(s, uri_from_data(parts, count, memory, s->error)))
        return false;
    if (s->size && !s->asset->storage->embedded) {
        const char *path = binary_path(s);
        if (!path) return false;
        if (file_exists(path) && file_exists(s->path) &&
            (!point_at_file(s, file_set_add_scratch(files, path, parts, count, s->error)) ||
             !json_add_file(files, s->path, s->asset->root, s->error)))
            return false;
        if (!file_set_add(files, path, parts, count, s->error) || !point_at_file(s, path))
            return false;
    }
    return json_add_file(files, s->path, s->asset->root, s->error);
}

static bool save_glb(saver *s, file_set *files) {
    byte_span json, others = s->asset->storage->other_chunks;
    json.data = json_object_to_json_string_length(s->asset->root, JSON_C_TO_STRING_NOSLASHESCAPE,
                                                  &json.size);
    if (!json.data) return sinew_fail(s->error, SINEW_IO, "out of memory");
    size_t json_size = json.size + padding(json.size);
    uint32_t header[] = {GLB_MAGIC, 2, 0, (uint32_t)json_size, GLB_JSON_CHUNK};
    uint32_t binary_header[] = {(uint32_t)s->size, GLB_BINARY_CHUNK};
    s->parts[0] = (byte_span){header, sizeof header};
    s->parts[1] = json;
    s->parts[2] = (byte_span){"   ", padding(json.size)};
    s->parts[3] = (byte_span){binary_header, s->size ? sizeof binary_header : 0};
    s->parts[s->part_count++] = others;
    size_t total = sizeof header + json_size + s->parts[3].size + s->size + others.size;
    if (total > ASSET_MAX_BYTES)
        return sinew_fail(s->error, SINEW_LIMIT_EXCEEDED, "the output would be larger than 4 GiB");
    header[2] = (uint32_t)total;
    return file_set_add(files, s->path, s->parts, s->part_count, s->error);
}

bool gltf_save(character_asset *asset, const char *path, file_set *files, sinew_error *error) {
    saver s = {.asset = asset, .path = path, .error = error};
    s.as_json = path_has_extension(path, ".gltf");
    s.folder = path_folder(path, &asset->memory, error);
    if (!s.folder) return false;
    for (uint32_t i = 0; i < json_count(gltf_list(asset, "images")); i++)
        if (!keep_image(&s, i)) return false;
    return merge_buffers(&s) && (s.as_json ? save_json(&s, files) : save_glb(&s, files));
}
