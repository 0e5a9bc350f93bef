// Reads a glTF as a bake does, and writes it back with its tracks replaced.
#include "clients/assets/json_file.h"
#include "clients/assets/load.h"
#include "clients/assets/vrm/vrm.h"
#include "exercise.h"

#include <json_visit.h>
#include <stdlib.h>
#include <string.h>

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
    read_springs(asset, &error);
    byte_span image;
    const char *mime_type;
    gltf_read_image(asset, 0, &image, &mime_type, &error);
    exercise_asset(asset, (byte_span){data, size});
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
