// Reads a glTF as a bake does, and writes it back with a track replaced.
#include "clients/assets/gltf/clip.h"
#include "clients/assets/json_file.h"
#include "clients/assets/load.h"
#include "clients/assets/retarget/import.h"
#include "clients/assets/vrm/vrm.h"

#include <json_visit.h>
#include <stdlib.h>
#include <string.h>

// Longer lists find nothing new, and slow the search.
enum { MOST_ITEMS = 8 };

static void play_clip(character_asset *asset, uint32_t index, sinew_error *error) {
    anim_clip clip;
    sinew_transform *pose =
        sinew_arena_take(&asset->memory, asset->node_count, sizeof *pose, error);
    if (!pose || !asset_read_clip(asset, index, &clip, error)) return;
    if (!(clip.rate > 0 && clip.rate < 2000 && clip.start <= clip.end)) abort();
    for (int step = -1; step <= 4; step++)
        asset_sample_clip(asset, &clip, clip.start + (clip.end - clip.start) * step / 3, pose);
    gltf_write_tracks(asset, index, clip.tracks, clip.track_count > 0, error);
}

static void check_mesh(const character_asset *asset, const sinew_mesh_def *mesh) {
    for (uint32_t i = 0; i < mesh->triangles_count; i++)
        if (mesh->triangles[i] >= mesh->vertices_count / 3) abort();
    for (uint32_t i = 0; i < mesh->joints_count; i++)
        if (mesh->joints[i] >= asset->node_count) abort();
}

static void read_nodes(character_asset *asset, sinew_error *error) {
    sinew_mesh_def mesh;
    if (asset_read_skins(asset, &mesh, error)) check_mesh(asset, &mesh);
    for (uint32_t node = 0; node < asset->node_count; node++) {
        if (asset_find_node(asset, asset->bones[node].name, error) != (int32_t)node) abort();
        if (node < MOST_ITEMS && asset_read_mesh(asset, node, &mesh, error))
            check_mesh(asset, &mesh);
    }
    asset_find_node(asset, "head", error);
}

static void read_springs(character_asset *asset, sinew_error *error) {
    json_object *physics = json_object_new_object();
    vrm_add_springs(asset, physics, error);
    json_object_put(physics);
    if (asset->is_joint) vrm_drop_springs(asset, asset->is_joint);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    sinew_error error;
    character_asset *asset = asset_parse((byte_span){data, size}, &error);
    if (!asset) return 0;
    read_nodes(asset, &error);
    read_springs(asset, &error);
    byte_span image;
    const char *mime_type;
    gltf_read_image(asset, 0, &image, &mime_type, &error);

    character_asset *source = asset_parse((byte_span){data, size}, &error);
    if (source) asset_import_clips(asset, source, NULL, &error);
    asset_destroy(source);
    for (uint32_t i = 0; i < json_count(gltf_list(asset, "animations")) && i < MOST_ITEMS; i++)
        play_clip(asset, i, &error);

    file_set files = {0};
    asset_save(asset, "/dev/null", &files, &error);
    file_set_close(&files);
    asset_destroy(asset);
    return 0;
}

// Most changes to bytes only break the JSON, so half of the mutations edit its tree instead.

typedef struct {
    json_object *owner, *value;
    const char *key; // NULL in a list
    size_t index;
} tree_place;

typedef struct {
    unsigned random;
    int seen;
    tree_place chosen;
} place_picker;

static int offer_place(json_object *value, int flags, json_object *owner, const char *key,
                       size_t *index, void *context) {
    place_picker *picker = context;
    if (owner && flags != JSON_C_VISIT_SECOND && rand_r(&picker->random) % ++picker->seen == 0)
        picker->chosen = (tree_place){owner, value, key, index ? *index : 0};
    return JSON_C_VISIT_RETURN_CONTINUE;
}

static tree_place pick_place(json_object *root, place_picker *picker) {
    picker->seen = 0;
    json_c_visit(root, 0, offer_place, picker);
    return picker->chosen;
}

static void mutate_tree(json_object *root, unsigned seed) {
    static const double extremes[] = {-1, 0.5, 255, 5120, 5123, 5125, 1e6, 4294967294, 3e38, 1e300};
    place_picker picker = {.random = seed};
    tree_place place = pick_place(root, &picker);
    if (!place.owner) return;
    unsigned choice = (unsigned)rand_r(&picker.random);
    json_object *value = NULL, *other = pick_place(root, &picker).value;
    if (choice % 4 == 0) value = json_object_new_int((int)(choice / 4 % 16));
    if (choice % 4 == 1) value = json_object_new_double(extremes[choice / 4 % 10]);
    if (choice % 4 == 2 && other) json_object_deep_copy(other, &value, NULL);
    if (place.key)
        json_object_object_add(place.owner, place.key, value);
    else if (value)
        json_object_array_put_idx(place.owner, place.index, value);
    else if (json_object_deep_copy(place.value, &value, NULL) == 0)
        json_object_array_add(place.owner, value);
}

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed) {
    json_object *root = seed % 2 ? json_parse_object((byte_span){data, size}, 32, NULL) : NULL;
    if (!root) return LLVMFuzzerMutate(data, size, room);
    mutate_tree(root, seed);
    size_t length = 0;
    const char *text = json_object_to_json_string_length(root, JSON_C_TO_STRING_PLAIN, &length);
    if (text && length <= room) memcpy(data, text, size = length);
    json_object_put(root);
    return size;
}
