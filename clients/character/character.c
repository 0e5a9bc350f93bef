#include "sinew/character.h"

#include "clients/assets/colliders.h"
#include "clients/assets/json_file.h"
#include "clients/assets/load.h"
#include "clients/assets/vrm/vrm.h"
#include "clients/c/document.h"
#include "clients/c/link.h"

#include <stdlib.h>

// Each starts with what the caller holds.
typedef struct {
    sinew_clip view;
    anim_clip clip;
} loaded_clip;

typedef struct {
    sinew_character view;
    character_asset *asset;
    loaded_clip *clips;
} loaded_character;

sinew_character *sinew_character_load(const char *path, sinew_error *error) {
    sinew_error unwanted;
    if (!error) error = &unwanted;
    character_asset *asset = asset_load(path, false, error);
    if (!asset) return NULL;
    loaded_character *loaded = NULL;
    if (!vrm_add_tails(asset, error) || !TAKE(&asset->memory, loaded, 1, error) ||
        !TAKE(&asset->memory, loaded->clips, asset_clip_count(asset), error)) {
        asset_destroy(asset);
        return NULL;
    }
    loaded->asset = asset;
    loaded->view = (sinew_character){asset->node_count, asset_clip_count(asset), asset->bones};
    return &loaded->view;
}

void sinew_character_destroy(sinew_character *character) {
    if (character) asset_destroy(((loaded_character *)character)->asset);
}

static json_object *own_document(character_asset *asset, sinew_error *error) {
    const char *beside = path_with_extension(asset->path, ".sinew.json", &asset->memory, error);
    if (!beside) return NULL;
    if (sinew_file_exists(beside)) return json_read_settings(beside, error);
    if (!vrm_has_springs(asset)) {
        sinew_fail(error, SINEW_NOT_FOUND,
                   "%s has no VRM springs, and there is no %s; `sinew init` writes it", asset->path,
                   beside);
        return NULL;
    }
    json_object *physics = json_object_new_object();
    json_set_integer(physics, "version", 1);
    if (vrm_add_springs(asset, physics, error)) return physics;
    json_object_put(physics);
    return NULL;
}

bool sinew_character_define(sinew_character *character, const char *json, sinew_remote_def *def,
                            sinew_error *error) {
    sinew_error unwanted;
    if (!error) error = &unwanted;
    character_asset *asset = ((loaded_character *)character)->asset;
    json_object *physics = json ? sinew_parse_object(json, error) : own_document(asset, error);
    sinew_document document = {0};
    bool is_defined = physics &&
                      asset_attach_meshes(asset, physics, &document, &asset->memory, error) &&
                      (document.json = sinew_arena_copy_text(
                           &asset->memory,
                           json_object_to_json_string_ext(physics, JSON_C_TO_STRING_PLAIN), error));
    json_object_put(physics);
    if (is_defined)
        *def = (sinew_remote_def){
            .bone_count = asset->node_count, .bones = asset->bones, .physics = document};
    return is_defined;
}

const sinew_clip *sinew_character_clip(sinew_character *character, uint32_t index,
                                       sinew_error *error) {
    sinew_error unwanted;
    if (!error) error = &unwanted;
    loaded_character *loaded = (loaded_character *)character;
    if (index >= character->clip_count) {
        sinew_fail(error, SINEW_NOT_FOUND, "there is no clip %u: %s has %u", index,
                   loaded->asset->path, character->clip_count);
        return NULL;
    }
    loaded_clip *clip = &loaded->clips[index];
    if (!clip->view.name && !asset_read_clip(loaded->asset, index, &clip->clip, error)) return NULL;
    clip->view = (sinew_clip){clip->clip.name, clip->clip.end - clip->clip.start};
    return &clip->view;
}

void sinew_character_pose(const sinew_character *character, const sinew_clip *clip, double seconds,
                          sinew_transform *pose) {
    const anim_clip *source = &((const loaded_clip *)clip)->clip;
    asset_sample_clip(((const loaded_character *)character)->asset, source, source->start + seconds,
                      pose);
}
