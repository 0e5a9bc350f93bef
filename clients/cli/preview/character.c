#include "preview/character.h"

#include "clients/assets/vrm/vrm.h"
#include "preview/columns.h"

#include <string.h>

enum {
    MOST_CORNERS = 3000000,
    MOST_IMAGE_BYTES = 16 << 20,
    TRIANGLES_MODE = 4,
};

typedef struct {
    character_asset *asset;
    json_object *packed;
    json_object *slots; // "skin N" and "image N" to their places in `packed`
    size_t corners, image_bytes;
    sinew_error error;
} character_packer;

static json_object *referent(const character_asset *asset, const char *list, json_object *index) {
    json_object *items = gltf_list(asset, list);
    int64_t at = json_index(index, json_count(items));
    return at < 0 ? NULL : json_item(items, (size_t)at);
}

static void note_omission(character_packer *packer, const char *what) {
    char text[sizeof packer->error.message + 64];
    snprintf(text, sizeof text, "%s is not shown: %s", what, packer->error.message);
    json_set_text(packer->packed, "omission", text);
}

static bool refuse(character_packer *packer, const char *cause) {
    return sinew_fail(&packer->error, SINEW_INVALID_PARAMS, "%s", cause);
}

typedef json_object *item_packer(character_packer *packer, uint32_t index);

// The place in `list` of an item that several surfaces may share, or -1 if it cannot be packed.
static int64_t pack_once(character_packer *packer, const char *list, item_packer *pack,
                         uint32_t index) {
    char key[32];
    snprintf(key, sizeof key, "%s %u", list, index);
    if (!json_member(packer->slots, key)) {
        json_object *items = json_ensure_list(packer->packed, list);
        json_object *item = pack(packer, index);
        json_set_integer(packer->slots, key, item ? (int64_t)json_count(items) : -1);
        if (item) json_object_array_add(items, item);
    }
    return json_object_get_int64(json_member(packer->slots, key));
}

static json_object *pack_image(character_packer *packer, uint32_t index) {
    byte_span bytes;
    const char *mime;
    bool usable = gltf_read_image(packer->asset, index, &bytes, &mime, &packer->error);
    if (usable && packer->image_bytes + bytes.size > MOST_IMAGE_BYTES)
        usable = refuse(packer, "a preview holds at most 16 MiB of them");
    if (!usable) {
        note_omission(packer, "A texture");
        return NULL;
    }
    packer->image_bytes += bytes.size;
    // Browsers tell the format from the content.
    return json_new_base64("data:image/png;base64,", bytes.data, bytes.size);
}

// Past the file's skins, `index` counts nodes: an unskinned mesh follows its node as its one joint.
static json_object *pack_skin(character_packer *packer, uint32_t index) {
    character_asset *asset = packer->asset;
    uint32_t skin_count = json_count(gltf_list(asset, "skins"));
    json_object *source = json_item(gltf_list(asset, "skins"), index);
    json_object *joints = json_member(source, "joints");
    json_object *accessor = json_member(source, "inverseBindMatrices");
    gltf_floats binds = {0};
    if (accessor && !gltf_read_floats(asset, accessor, 16, &binds, &packer->error)) return NULL;

    json_object *skin = json_object_new_object();
    json_object *bones = json_ensure_list(skin, "bones");
    if (index >= skin_count)
        json_object_array_add(bones, json_object_new_int64(index - skin_count));
    for (uint32_t joint = 0; joint < json_count(joints); joint++) {
        int64_t node = json_index(json_item(joints, joint), asset->node_count);
        json_object_array_add(bones, json_object_new_int64(node < 0 ? 0 : node));
    }
    uint32_t count = binds.count < json_count(bones) ? binds.count : json_count(bones);
    json_set(skin, "inverse_binds", columns_pack(binds.values, 1, 16 * count, 0));
    return skin;
}

static void add_material(character_packer *packer, json_object *surface, json_object *index) {
    json_object *material = referent(packer->asset, "materials", index);
    json_object *model = json_member(material, "pbrMetallicRoughness");
    float color[4] = {1, 1, 1, 1};
    json_floats(json_member(model, "baseColorFactor"), color, 4);
    json_set(surface, "color", json_new_floats(color, 4));
    const char *alpha_mode = json_text(json_member(material, "alphaMode"));
    bool opaque = !alpha_mode || strcmp(alpha_mode, "OPAQUE") == 0;
    json_set_number(surface, "cutoff",
                    opaque ? 0 : json_number(json_member(material, "alphaCutoff"), 0.5));

    json_object *use = json_member(model, "baseColorTexture");
    json_object *texture = referent(packer->asset, "textures", json_member(use, "index"));
    json_object *webp = gltf_extension(texture, "EXT_texture_webp");
    int64_t source = json_index(json_member(webp ? webp : texture, "source"),
                                json_count(gltf_list(packer->asset, "images")));
    int64_t image = source < 0 ? -1 : pack_once(packer, "images", pack_image, (uint32_t)source);
    if (image < 0) return;
    json_set_integer(surface, "image", image);
    json_object *transform = gltf_extension(use, "KHR_texture_transform");
    float placement[4] = {0, 0, 1, 1};
    json_floats(json_member(transform, "offset"), placement, 2);
    json_floats(json_member(transform, "scale"), placement + 2, 2);
    json_set(surface, "placement", json_new_floats(placement, 4));
}

typedef struct {
    const char *key, *semantic;
    uint32_t width;
    double levels; // over the largest magnitude; 0: whole numbers
} attribute_kind;

static const attribute_kind ATTRIBUTES[] = {
    {"positions", "POSITION", 3, 32768}, {"normals", "NORMAL", 3, 64},
    {"texels", "TEXCOORD_0", 2, 8192},   {"colors", "COLOR_0", 3, 1024},
    {"colors", "COLOR_0", 4, 1024},      {"joints", "JOINTS_0", 4, 0},
    {"weights", "WEIGHTS_0", 4, 255},
};

static json_object *pack_attribute(gltf_floats floats, double levels) {
    double largest = 0;
    for (size_t at = 0; at < (size_t)floats.count * floats.width; at++)
        largest = fmax(largest, fabsf(floats.values[at]));
    return columns_pack(floats.values, floats.count, floats.width, levels ? largest / levels : 1);
}

// Returns the count of vertices. Only the positions must be readable.
static uint32_t add_attributes(character_packer *packer, json_object *surface,
                               json_object *attributes, bool skinned) {
    uint32_t count = 0;
    for (size_t index = 0; index < sizeof ATTRIBUTES / sizeof *ATTRIBUTES; index++) {
        const attribute_kind *kind = &ATTRIBUTES[index];
        bool of_skin = strcmp(kind->key, "joints") == 0 || strcmp(kind->key, "weights") == 0;
        gltf_floats floats;
        if (of_skin && !skinned) continue;
        if (gltf_read_floats(packer->asset, json_member(attributes, kind->semantic), kind->width,
                             &floats, &packer->error) &&
            (index == 0 || floats.count == count)) {
            count = floats.count;
            json_set(surface, kind->key, pack_attribute(floats, kind->levels));
        }
        if (count == 0) break;
    }
    return count;
}

static bool fill_surface(character_packer *packer, json_object *surface, uint32_t node,
                         json_object *primitive) {
    character_asset *asset = packer->asset;
    if (gltf_extension(primitive, "KHR_draco_mesh_compression"))
        return refuse(packer, "it is compressed with Draco");
    if (json_number(json_member(primitive, "mode"), TRIANGLES_MODE) != TRIANGLES_MODE)
        return refuse(packer, "it is not a list of triangles");
    if (packer->corners > MOST_CORNERS)
        return refuse(packer, "a preview holds about a million triangles");

    uint32_t skin_count = json_count(gltf_list(asset, "skins"));
    json_object *source = json_item(gltf_list(asset, "nodes"), node);
    int64_t skin = json_index(json_member(source, "skin"), skin_count);
    int64_t slot =
        pack_once(packer, "skins", pack_skin, skin < 0 ? skin_count + node : (uint32_t)skin);
    if (slot < 0) return false;
    uint32_t vertex_count =
        add_attributes(packer, surface, json_member(primitive, "attributes"), skin >= 0);
    json_object *indices = json_member(primitive, "indices");
    gltf_floats corners = {0};
    packer->corners += vertex_count;
    if (vertex_count == 0) return false;
    if (indices && !gltf_read_floats(asset, indices, 1, &corners, &packer->error)) return false;
    if (indices) json_set(surface, "triangles", pack_attribute(corners, 0));
    if (corners.count > vertex_count) packer->corners += corners.count - vertex_count;
    json_set_integer(surface, "skin", slot);
    add_material(packer, surface, json_member(primitive, "material"));
    return true;
}

// A format other than glTF shows its skins, without materials. They lie in the world at rest.
static bool pack_plain_skins(character_packer *packer) {
    enum { SHOWN_WEIGHTS = 4 };
    character_asset *asset = packer->asset;
    sinew_mesh_def mesh;
    if (!asset_read_skins(asset, &mesh, &packer->error)) return false;
    if (mesh.triangles_count == 0) return true;
    if (mesh.triangles_count > MOST_CORNERS)
        return refuse(packer, "a preview holds about a million triangles");
    uint32_t count = mesh.vertices_count / 3, stride = mesh.joints_count / count;
    float *binds, *corners, *joints, *weights;
    if (!TAKE(&asset->memory, binds, (size_t)16 * asset->node_count, &packer->error) ||
        !TAKE(&asset->memory, corners, mesh.triangles_count, &packer->error) ||
        !TAKE(&asset->memory, joints, (size_t)SHOWN_WEIGHTS * count, &packer->error) ||
        !TAKE(&asset->memory, weights, (size_t)SHOWN_WEIGHTS * count, &packer->error))
        return false;
    json_object *skin = json_append_object(json_member(packer->packed, "skins"));
    for (size_t node = 0; node < asset->node_count; node++) {
        affine bind = affine_inverse(asset->nodes[node].world);
        const vec3 columns[] = {bind.x, bind.y, bind.z, bind.origin};
        for (size_t i = 0; i < 4; i++) vec3_store(columns[i], binds + 16 * node + 4 * i);
        binds[16 * node + 15] = 1;
        json_object_array_add(json_ensure_list(skin, "bones"),
                              json_object_new_int64((int64_t)node));
    }
    json_set(skin, "inverse_binds", columns_pack(binds, 1, 16 * asset->node_count, 0));
    for (uint32_t i = 0; i < mesh.triangles_count; i++) corners[i] = (float)mesh.triangles[i];
    for (size_t i = 0; i < (size_t)SHOWN_WEIGHTS * count; i++) {
        const size_t first = i / SHOWN_WEIGHTS * stride;
        const float *heaviest = mesh.weights + first;
        joints[i] = (float)mesh.joints[first + i % SHOWN_WEIGHTS];
        weights[i] =
            heaviest[i % SHOWN_WEIGHTS] / (heaviest[0] + heaviest[1] + heaviest[2] + heaviest[3]);
    }
    json_object *surface = json_append_object(json_member(packer->packed, "surfaces"));
    json_set(surface, "positions",
             pack_attribute((gltf_floats){count, 3, mesh.vertices}, ATTRIBUTES[0].levels));
    json_set(surface, "joints", pack_attribute((gltf_floats){count, SHOWN_WEIGHTS, joints}, 0));
    json_set(surface, "weights",
             pack_attribute((gltf_floats){count, SHOWN_WEIGHTS, weights}, UINT8_MAX));
    json_set(surface, "triangles",
             pack_attribute((gltf_floats){mesh.triangles_count, 1, corners}, 0));
    json_set_integer(surface, "skin", 0);
    add_material(packer, surface, NULL);
    return true;
}

json_object *pack_character(character_asset *asset) {
    character_packer packer = {
        .asset = asset, .packed = json_object_new_object(), .slots = json_object_new_object()};
    json_object *surfaces = json_ensure_list(packer.packed, "surfaces");
    json_ensure_list(packer.packed, "skins");
    json_ensure_list(packer.packed, "images");
    json_set(packer.packed, "faces_back", json_object_new_boolean(vrm_faces_backwards(asset)));
    for (uint32_t node = 0; node < asset->node_count; node++) {
        json_object *index = json_member(json_item(gltf_list(asset, "nodes"), node), "mesh");
        json_object *primitives = json_member(referent(asset, "meshes", index), "primitives");
        for (uint32_t part = 0; part < json_count(primitives); part++) {
            json_object *surface = json_object_new_object();
            if (fill_surface(&packer, surface, node, json_item(primitives, part))) {
                json_object_array_add(surfaces, surface);
            } else {
                json_object_put(surface);
                note_omission(&packer, "A mesh");
            }
        }
    }
    if (!asset->root && !pack_plain_skins(&packer)) note_omission(&packer, "The skin");
    json_object_put(packer.slots);
    return packer.packed;
}
