#include "exercise.h"

#include "clients/assets/load.h"
#include "clients/assets/retarget/import.h"
#include "clients/assets/vrm/constraint.h"

#include <stdlib.h>
#include <string.h>

// More finds nothing new, and slows the search.
enum { MOST_ITEMS = 8, MOST_FRAMES = 200, FEWEST_FRAMES_A_SECOND = 2 };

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

static bool has_short_clips(character_asset *asset, sinew_error *error) {
    anim_clip clip;
    for (uint32_t i = 0; i < asset_clip_count(asset); i++)
        if (i == MOST_ITEMS || !asset_read_clip(asset, i, &clip, error) ||
            (clip.end - clip.start) * clip.rate > MOST_FRAMES)
            return false;
    return true;
}

static void play_clip(character_asset *asset, uint32_t index, sinew_error *error) {
    anim_clip clip;
    sinew_transform *pose;
    if (!TAKE(&asset->memory, pose, asset->node_count, error) ||
        !asset_read_clip(asset, index, &clip, error) || !vrm_apply_constraints(asset, &clip, error))
        return;
    if (!(clip.rate > 0 && clip.start <= clip.end)) abort();
    for (int step = -1; step <= 4; step++)
        asset_sample_clip(asset, &clip, clip.start + (clip.end - clip.start) * step / 3, pose);
    asset_write_tracks(asset, &clip, error);
}

// Onto the same skeleton at twice the size, which no clip fits as it is.
static void retarget_to_giant(character_asset *asset, sinew_error *error) {
    json_object *root = json_tokener_parse("{\"asset\":{\"version\":\"2.0\"},\"nodes\":[]}");
    for (uint32_t i = 0; i < asset->node_count; i++) {
        json_object *node = json_append_object(json_member(root, "nodes"));
        float place[3];
        vec3_store(vec3_scale(vec3_load(asset->bones[i].rest.translation), 2), place);
        json_set_text(node, "name", asset->bones[i].name);
        json_set(node, "translation", json_new_floats(place, 3));
        for (int32_t child = asset->nodes[i].first_child; child >= 0;
             child = asset->nodes[child].next_sibling)
            json_object_array_add(json_ensure_list(node, "children"), json_object_new_int(child));
    }
    const char *text = json_object_to_json_string(root);
    character_asset *giant = asset_parse((byte_span){text, strlen(text)}, error);
    if (giant) asset_import_clips(giant, asset, NULL, error);
    asset_destroy(giant);
    json_object_put(root);
}

static void play_and_save(character_asset *asset, bool plays, sinew_error *error) {
    for (uint32_t i = 0; plays && i < asset_clip_count(asset); i++) play_clip(asset, i, error);
    file_set files = {0};
    asset_save(asset, "/dev/null", &files, error);
    file_set_close(&files);
}

void exercise_asset(character_asset *asset, byte_span content) {
    sinew_error error;
    read_nodes(asset, &error);
    asset->sample_rate = FEWEST_FRAMES_A_SECOND;
    bool plays = has_short_clips(asset, &error);
    character_asset *source = plays ? asset_parse(content, &error) : NULL;
    if (source) {
        retarget_to_giant(source, &error);
        asset_import_clips(asset, source, NULL, &error);
    }
    asset_destroy(source);
    asset_selection first = {asset_clip_count(asset) > 0, &(uint32_t){0}, content.size % 2};
    character_asset *part = asset_extract(asset, &first, asset->warnings, &error);
    if (part) play_and_save(part, plays, &error);
    asset_destroy(part);
    play_and_save(asset, plays, &error);
}
