// Shows the asset library's view of a file, without the physics.
//
//     play_asset FILE        prints JSON: the nodes, the skin, and each frame's world matrices
//     play_asset FILE OUT    writes every clip's tracks back as a bake would, into OUT
#include "clients/assets/load.h"

#include <stdio.h>

static json_object *list_matrices(const affine *world, uint32_t count) {
    json_object *list = json_object_new_array();
    for (const affine *matrix = world; matrix < world + count; matrix++) {
        float numbers[12];
        const vec3 columns[] = {matrix->x, matrix->y, matrix->z, matrix->origin};
        for (size_t i = 0; i < 4; i++) vec3_store(columns[i], numbers + 3 * i);
        json_object_array_add(list, json_new_floats(numbers, 12));
    }
    return list;
}

static bool describe_clip(character_asset *asset, uint32_t index, json_object *entry,
                          sinew_error *error) {
    anim_clip clip;
    frame_grid grid;
    sinew_transform *pose;
    affine *world;
    if (!asset_read_clip(asset, index, &clip, error) ||
        !frame_grid_plan(&grid, &clip, clip.rate, error) ||
        !TAKE(&asset->memory, pose, asset->node_count, error) ||
        !TAKE(&asset->memory, world, asset->node_count, error))
        return false;
    json_set_text(entry, "name", clip.name);
    for (uint32_t frame = 0; frame < grid.count; frame++) {
        asset_sample_clip(asset, &clip, frame_time(&grid, frame), pose);
        asset_pose_world(asset, pose, world);
        json_object_array_add(json_ensure_list(entry, "times"),
                              json_object_new_double(clip.origin + frame_time(&grid, frame)));
        json_object_array_add(json_ensure_list(entry, "frames"),
                              list_matrices(world, asset->node_count));
    }
    return true;
}

static bool describe(character_asset *asset, json_object *view, sinew_error *error) {
    affine *world;
    sinew_mesh_def skin;
    if (!TAKE(&asset->memory, world, asset->node_count, error) ||
        !asset_read_skins(asset, &skin, error))
        return false;
    for (uint32_t node = 0; node < asset->node_count; node++) {
        json_append_text(json_ensure_list(view, "names"), "%s", asset->bones[node].name);
        world[node] = asset->nodes[node].world;
    }
    json_set(view, "rest", list_matrices(world, asset->node_count));
    json_set(view, "skin", json_new_floats(skin.vertices, skin.vertices_count));
    json_object *clips = json_ensure_list(view, "clips");
    for (uint32_t i = 0; i < asset_clip_count(asset); i++)
        if (!describe_clip(asset, i, json_append_object(clips), error)) return false;
    return puts(json_object_to_json_string_ext(view, JSON_C_TO_STRING_PLAIN)) >= 0;
}

static bool write_back(character_asset *asset, const char *path, sinew_error *error) {
    anim_clip clip;
    for (uint32_t i = 0; i < asset_clip_count(asset); i++)
        if (!asset_read_clip(asset, i, &clip, error) || !asset_write_tracks(asset, &clip, error))
            return false;
    file_set files = {0};
    bool ok = asset_save(asset, path, &files, error) && file_set_commit(&files, error);
    file_set_close(&files);
    return ok;
}

int main(int count, char **arguments) {
    sinew_error error = {.message = "usage: play_asset FILE [OUT]"};
    character_asset *asset = count > 1 ? asset_load(arguments[1], false, &error) : NULL;
    json_object *view = json_object_new_object();
    bool ok = asset &&
              (count > 2 ? write_back(asset, arguments[2], &error) : describe(asset, view, &error));
    if (!ok) fprintf(stderr, "%s\n", error.message);
    json_object_put(view);
    asset_destroy(asset);
    return !ok;
}
