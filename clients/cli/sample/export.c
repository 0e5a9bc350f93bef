// The sample as glTF. Bones are the first nodes, so a bone's index is its node's and its joint's.
#include "clients/assets/gltf/clip.h"
#include "sample/clips.h"
#include "sample/figure.h"
#include "sample/sample.h"

#include <string.h>

static const struct {
    const char *name;
    void (*model)(sample_surface *surface, const sample_skeleton *skeleton);
} parts[] = {
    {"Body", sample_model_body}, {"Legs", sample_model_legs}, {"Skirt", sample_model_skirt},
    {"Face", sample_model_face}, {"Hair", sample_model_hair}, {"Tail", sample_model_tail},
};

// The triangles of one colour, with only the vertices that they use.
typedef struct {
    float positions[VERTEX_CAPACITY][3], normals[VERTEX_CAPACITY][3];
    float weights[VERTEX_CAPACITY][INFLUENCES];
    uint8_t joints[VERTEX_CAPACITY][INFLUENCES];
    uint16_t indices[3 * TRIANGLE_CAPACITY];
    uint16_t slots[VERTEX_CAPACITY]; // by the surface's vertex: its index here plus 1, or 0
    uint32_t vertex_count, index_count;
} primitive;

static json_object *append_to(character_asset *asset, const char *list, const char *name) {
    json_object *item = json_append_object(json_ensure_list(asset->root, list));
    json_set_text(item, "name", name);
    return item;
}

static void append_index(json_object *object, const char *list, uint32_t index) {
    json_object_array_add(json_ensure_list(object, list), json_object_new_int64(index));
}

static bool set_accessor(character_asset *asset, json_object *object, const char *key,
                         gltf_accessor_def def, sinew_error *error) {
    int32_t index = gltf_add_accessor(asset, &def, error);
    json_set_integer(object, key, index);
    return index >= 0;
}

static void add_material(character_asset *asset, const char *name, unsigned rgb) {
    float colour[4] = {0, 0, 0, 1};
    for (int i = 0; i < 3; i++)
        colour[i] = (float)pow((((rgb >> (16 - 8 * i)) & 0xFF) / 255.0 + 0.055) / 1.055, 2.4);
    json_object *material = append_to(asset, "materials", name);
    json_object *surface = json_ensure_object(material, "pbrMetallicRoughness");
    json_set(surface, "baseColorFactor", json_new_floats(colour, 4));
    json_set_number(surface, "metallicFactor", 0);
    json_set_number(surface, "roughnessFactor", 0.8);
    json_set(material, "doubleSided", json_object_new_boolean(true));
}

// Where a bone stands in its parent, after `turn`.
static sinew_transform local_transform(const sample_skeleton *skeleton, int index, quat turn,
                                       vec3 offset) {
    static const sample_bone world = {.orientation = {0, 0, 0, 1}};
    const sample_bone *bone = &skeleton->bones[index];
    const sample_bone *parent = bone->parent < 0 ? &world : &skeleton->bones[bone->parent];
    quat to_parent = quat_inverse(parent->orientation);
    sinew_transform local = {.scale = {1, 1, 1}};
    vec3 place = vec3_add(vec3_sub(bone->position, parent->position), offset);
    vec3_store(quat_rotate(to_parent, place), local.translation);
    quat_store(quat_mul(to_parent, quat_mul(turn, bone->orientation)), local.rotation);
    return local;
}

static void store_inverse_bind(const sample_bone *bone, float matrix[16]) {
    quat back = quat_inverse(bone->orientation);
    const vec3 columns[] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}, vec3_scale(bone->position, -1)};
    for (int i = 0; i < 4; i++) vec3_store(quat_rotate(back, columns[i]), matrix + 4 * i);
    matrix[15] = 1;
}

static bool add_bones(character_asset *asset, const sample_skeleton *skeleton, sinew_error *error) {
    json_object *skin = append_to(asset, "skins", "Sample");
    float inverse_binds[SAMPLE_BONE_CAPACITY][16] = {0};
    for (int i = 0; i < skeleton->count; i++) {
        const sample_bone *bone = &skeleton->bones[i];
        sinew_transform rest = local_transform(skeleton, i, QUAT_IDENTITY, (vec3){0});
        json_object *node = append_to(asset, "nodes", bone->name);
        json_set(node, "translation", json_new_floats(rest.translation, 3));
        json_set(node, "rotation", json_new_floats(rest.rotation, 4));
        if (bone->parent >= 0)
            append_index(json_item(gltf_list(asset, "nodes"), bone->parent), "children", i);
        append_index(skin, "joints", i);
        store_inverse_bind(bone, inverse_binds[i]);
    }
    gltf_accessor_def matrices = {
        .component = GLTF_F32, .width = 16, .count = skeleton->count, .values = inverse_binds};
    return set_accessor(asset, skin, "inverseBindMatrices", matrices, error);
}

static void gather(primitive *p, const sample_surface *surface, sample_colour colour) {
    memset(p->slots, 0, sizeof p->slots);
    p->vertex_count = p->index_count = 0;
    for (int i = 0; i < 3 * surface->triangle_count; i++) {
        if (surface->triangles[i / 3].colour != colour) continue;
        int source = surface->triangles[i / 3].corners[i % 3];
        if (!p->slots[source]) {
            const sample_vertex *vertex = &surface->vertices[source];
            vec3_store(vertex->position, p->positions[p->vertex_count]);
            vec3_store(vertex->normal, p->normals[p->vertex_count]);
            memcpy(p->joints[p->vertex_count], vertex->binding.bones, sizeof *p->joints);
            memcpy(p->weights[p->vertex_count], vertex->binding.weights, sizeof *p->weights);
            p->slots[source] = (uint16_t)++p->vertex_count;
        }
        p->indices[p->index_count++] = p->slots[source] - 1;
    }
}

static bool add_primitive(character_asset *asset, json_object *mesh, const primitive *p,
                          sample_colour colour, sinew_error *error) {
    const struct {
        const char *name;
        gltf_component component;
        uint32_t width;
        const void *values;
    } attributes[] = {{"POSITION", GLTF_F32, 3, p->positions},
                      {"NORMAL", GLTF_F32, 3, p->normals},
                      {"JOINTS_0", GLTF_U8, INFLUENCES, p->joints},
                      {"WEIGHTS_0", GLTF_F32, INFLUENCES, p->weights}};
    json_object *entry = json_append_object(json_ensure_list(mesh, "primitives"));
    json_set_integer(entry, "material", colour);
    for (int i = 0; i < COUNT_OF(attributes); i++) {
        gltf_accessor_def def = {attributes[i].component, attributes[i].width,
                                 p->vertex_count,         attributes[i].values,
                                 .bounds = i == 0,        .target = GLTF_VERTEX_TARGET};
        if (!set_accessor(asset, json_ensure_object(entry, "attributes"), attributes[i].name, def,
                          error))
            return false;
    }
    gltf_accessor_def indices = {GLTF_U16, 1, p->index_count, p->indices,
                                 .target = GLTF_INDEX_TARGET};
    return set_accessor(asset, entry, "indices", indices, error);
}

static bool add_meshes(character_asset *asset, const sample_skeleton *skeleton, json_object *scene,
                       sinew_error *error) {
    sample_surface *surface = sinew_arena_take(&asset->memory, 1, sizeof *surface, error);
    primitive *p = sinew_arena_take(&asset->memory, 1, sizeof *p, error);
    if (!surface || !p) return false;
    for (int i = 0; i < COUNT_OF(parts); i++) {
        surface->vertex_count = surface->triangle_count = 0;
        parts[i].model(surface, skeleton);
        if (surface->vertex_count == 0) continue;
        surface_finish(surface);
        uint32_t index = json_count(gltf_list(asset, "meshes"));
        json_object *mesh = append_to(asset, "meshes", parts[i].name);
        for (sample_colour colour = 0; colour < COLOUR_COUNT; colour++) {
            gather(p, surface, colour);
            if (p->index_count > 0 && !add_primitive(asset, mesh, p, colour, error)) return false;
        }
        json_object *node = append_to(asset, "nodes", parts[i].name);
        json_set_integer(node, "mesh", index);
        json_set_integer(node, "skin", 0);
        append_index(scene, "nodes", skeleton->count + index);
    }
    return true;
}

typedef struct {
    float times[SAMPLE_MOST_FRAMES + 1];
    float hips[SAMPLE_MOST_FRAMES + 1][3];
    float rotations[SAMPLE_BONE_CAPACITY][SAMPLE_MOST_FRAMES + 1][4];
    bool moves[SAMPLE_BONE_CAPACITY];
} clip_keys;

static void key_frame(clip_keys *keys, const sample_skeleton *skeleton, const sample_clip *clip,
                      int frame) {
    sample_pose pose;
    sample_pose_clip(&pose, skeleton, clip, frame);
    keys->times[frame] = (float)frame / SAMPLE_FPS;
    for (int bone = 0; bone < skeleton->count; bone++) {
        sinew_transform local = local_transform(skeleton, bone, pose.turns[bone], pose.hips_offset);
        if (bone == skeleton->hips)
            memcpy(keys->hips[frame], local.translation, sizeof *keys->hips);
        quat rotation = quat_load(local.rotation);
        if (frame > 0 && quat_dot(rotation, quat_load(keys->rotations[bone][frame - 1])) < 0)
            rotation = quat_scale(rotation, -1);
        quat_store(rotation, keys->rotations[bone][frame]);
        keys->moves[bone] |= pose.turns[bone].w != 1;
    }
}

static bool add_clip(character_asset *asset, const sample_skeleton *skeleton,
                     const sample_clip *clip, sinew_error *error) {
    clip_keys *keys = sinew_arena_take(&asset->memory, 1, sizeof *keys, error);
    if (!keys) return false;
    for (int frame = 0; frame <= clip->frames; frame++) key_frame(keys, skeleton, clip, frame);
    uint32_t key_count = clip->frames + 1, count = 0;
    anim_track tracks[SAMPLE_BONE_CAPACITY + 1];
    tracks[count++] = (anim_track){skeleton->hips, TRACK_TRANSLATION, TRACK_LINEAR,
                                   key_count,      keys->times,       keys->hips[0]};
    for (int bone = 0; bone < skeleton->count; bone++)
        if (keys->moves[bone])
            tracks[count++] = (anim_track){bone,      TRACK_ROTATION, TRACK_LINEAR,
                                           key_count, keys->times,    keys->rotations[bone][0]};
    return gltf_write_tracks(asset, gltf_add_clip(asset, clip->name), tracks, count, error);
}

bool sample_fill_asset(character_asset *asset, const sample_skeleton *skeleton,
                       sinew_error *error) {
    json_object *scene = append_to(asset, "scenes", "Sample");
    json_set_integer(asset->root, "scene", 0);
    append_index(scene, "nodes", skeleton->root);
#define ADD_MATERIAL(colour, name, rgb) add_material(asset, name, rgb);
    SAMPLE_COLOURS(ADD_MATERIAL)
#undef ADD_MATERIAL
    bool filled = add_bones(asset, skeleton, error) && add_meshes(asset, skeleton, scene, error);
    for (int i = 0; filled && i < SAMPLE_CLIP_COUNT; i++)
        filled = add_clip(asset, skeleton, &sample_clips[i], error);
    return filled;
}
