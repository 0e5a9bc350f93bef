#include "clients/assets/asset.h"

#include <ctype.h>
#include <string.h>

// What an asset may unpack to: this much, and so many times its own size.
enum { UNPACKED_BYTES = 128 << 20, UNPACKED_RATIO = 64 };

character_asset *asset_create(sinew_error *error) {
    sinew_arena memory = sinew_arena_within(SIZE_MAX / 2, "the unpacked data");
    character_asset *asset;
    if (!TAKE(&memory, asset, 1, error)) return NULL;
    asset->memory = memory;
    asset->path = "";
    asset->warnings = json_object_new_array();
    asset->node_by_name = json_object_new_object();
    return asset;
}

void asset_set_budget(character_asset *asset, size_t file_bytes) {
    asset->memory.limit = UNPACKED_BYTES + UNPACKED_RATIO * file_bytes;
}

void asset_destroy(character_asset *asset) {
    if (!asset) return;
    if (asset->format && asset->format->release) asset->format->release(asset);
    json_object_put(asset->warnings);
    json_object_put(asset->node_by_name);
    sinew_arena_release(&asset->memory);
}

char *asset_copy_label(character_asset *asset, byte_span text, sinew_error *error) {
    char *label;
    if (!TAKE(&asset->memory, label, text.size + 1, error)) return NULL;
    if (text.size) memcpy(label, text.data, text.size);
    json_mask_broken_characters(label, strlen(label));
    return label;
}

bool asset_read_mesh(character_asset *asset, uint32_t node, sinew_mesh_def *mesh,
                     sinew_error *error) {
    *mesh = (sinew_mesh_def){0};
    if (asset->nodes[node].has_mesh && !asset->format->read_mesh(asset, node, mesh, error))
        return false;
    return mesh->triangles_count > 0 ||
           asset_malformed(error, "%s has no triangles; `sinew inspect` lists the meshes",
                           asset->bones[node].name);
}

bool asset_read_skins(character_asset *asset, sinew_mesh_def *mesh, sinew_error *error) {
    *mesh = (sinew_mesh_def){0};
    return !asset->format->read_skins || asset->format->read_skins(asset, mesh, error);
}

bool asset_read_reference(character_asset *asset, reference_pose kind, sinew_transform *pose,
                          sinew_error *error) {
    quat *world; // zero: not known
    if (!TAKE(&asset->memory, world, asset->node_count, error) ||
        (asset->format->read_reference &&
         !asset->format->read_reference(asset, kind, world, error)))
        return false;
    for (uint32_t i = 0; i < asset->node_count; i++) {
        uint32_t node = asset->order[i];
        int32_t parent = asset->bones[node].parent;
        quat above = parent < 0 ? QUAT_IDENTITY : world[parent];
        pose[node] = asset->bones[node].rest;
        if (quat_dot(world[node], world[node]) > 0)
            quat_store(quat_mul(quat_inverse(above), world[node]), pose[node].rotation);
        else
            world[node] = quat_mul(above, quat_load(pose[node].rotation));
    }
    return true;
}

uint32_t asset_clip_count(const character_asset *asset) { return asset->format->clip_count(asset); }

const char *asset_clip_label(const character_asset *asset, uint32_t index) {
    const char *label = asset->format->clip_label(asset, index);
    return label && label[0] ? label : NULL;
}

bool asset_read_clip(character_asset *asset, uint32_t index, anim_clip *clip, sinew_error *error) {
    const char *label = asset_clip_label(asset, index);
    *clip = (anim_clip){.index = index};
    clip->name = label ? sinew_arena_copy_text(&asset->memory, label, error)
                       : sinew_arena_format(&asset->memory, error, "#%u", index);
    return clip->name && asset->format->read_clip(asset, clip, error);
}

void asset_sample_clip(const character_asset *asset, const anim_clip *clip, double time,
                       sinew_transform *pose) {
    for (uint32_t node = 0; node < asset->node_count; node++) pose[node] = asset->bones[node].rest;
    for (const anim_track *track = clip->tracks; track < clip->tracks + clip->track_count; track++)
        track_sample(track, time, transform_property(&pose[track->node], track->property));
}

static bool check_writable(const character_asset *asset, sinew_error *error) {
    return asset->format->save ||
           asset_malformed(error, "a %s file holds no character; play it on one with --anim",
                           asset->format->name);
}

bool asset_add_clip(character_asset *asset, const anim_clip *clip, sinew_error *error) {
    return check_writable(asset, error) && asset->format->add_clip(asset, clip, error);
}

bool asset_write_tracks(character_asset *asset, const anim_clip *clip, sinew_error *error) {
    return check_writable(asset, error) && asset->format->write_tracks(asset, clip, error);
}

character_asset *asset_extract(character_asset *source, const asset_selection *selection,
                               json_object *warnings, sinew_error *error) {
    character_asset *part = check_writable(source, error) ? asset_create(error) : NULL;
    if (!part) return NULL;
    json_object_put(part->warnings);
    part->warnings = json_object_get(warnings);
    part->path = source->path;
    part->sample_rate = source->sample_rate;
    part->memory.limit = source->memory.limit;
    bool ok = true;
    for (uint32_t i = 0; ok && i < source->files.count; i++)
        ok = sinew_text_list_add(&part->files, source->files.items[i], &part->memory, error);
    if (ok && source->format->extract(source, selection, part, error)) return part;
    asset_destroy(part);
    return NULL;
}

static bool lists_extension(const char *list, const char *extension) {
    size_t size = strlen(extension);
    for (const char *at = strchr(list, '.'); at; at = strchr(at + 1, '.')) {
        size_t same = 0;
        while (same < size && at[same] == tolower((unsigned char)extension[same])) same++;
        if (same == size && !isalpha((unsigned char)at[size])) return true;
    }
    return false;
}

bool asset_check_output(const character_asset *asset, const char *path, sinew_error *error) {
    if (!check_writable(asset, error)) return false;
    const char *extension = path_extension(path);
    return !extension[0] || lists_extension(asset->format->extensions, extension) ||
           asset_malformed(error, "cannot write %s: the input is %s, so the output is a %s", path,
                           asset->format->name, asset->format->extensions);
}

bool asset_save(character_asset *asset, const char *path, file_set *files, sinew_error *error) {
    // The budget guards against what a file unpacks to, and the output is no part of that.
    asset->memory.limit = SIZE_MAX / 2;
    return check_writable(asset, error) && asset->format->save(asset, path, files, error);
}
