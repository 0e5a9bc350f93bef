#include "clients/assets/gltf/storage.h"

enum { TRIANGLES = 4, STRIP = 5, FAN = 6, SETS = 2, SET_WIDTH = 4 };

// One primitive of one node.
typedef struct mesh_part {
    struct mesh_part *next;
    uint32_t node;
    json_object *primitive;
    int mode;
    gltf_floats positions, indices, joints[SETS], weights[SETS];
    uint32_t triangle_count, set_count;
} mesh_part;

typedef struct {
    character_asset *asset;
    mesh_part *parts, **last;
    size_t vertex_count, triangle_count, influences;
    float *vertices, *weights;
    uint32_t *triangles, *joints;
    sinew_error *error;
} mesh_reader;

static json_object *node_member(const character_asset *asset, uint32_t node, const char *key) {
    return json_member(json_item(gltf_list(asset, "nodes"), node), key);
}

// The item of a top-level list that a node refers to, or NULL.
static json_object *node_item(const character_asset *asset, uint32_t node, const char *key,
                              const char *list_name) {
    json_object *list = gltf_list(asset, list_name);
    return json_item(list, (size_t)json_index(node_member(asset, node, key), json_count(list)));
}

static bool read_influences(mesh_reader *r, mesh_part *part) {
    static const char *const names[SETS][2] = {{"JOINTS_0", "WEIGHTS_0"},
                                               {"JOINTS_1", "WEIGHTS_1"}};
    json_object *attributes = json_member(part->primitive, "attributes");
    for (uint32_t set = 0; set < SETS && json_member(attributes, names[set][0]); set++) {
        if (!gltf_read_floats(r->asset, json_member(attributes, names[set][0]), SET_WIDTH,
                              &part->joints[set], r->error) ||
            !gltf_read_floats(r->asset, json_member(attributes, names[set][1]), SET_WIDTH,
                              &part->weights[set], r->error))
            return false;
        if (part->joints[set].count != part->positions.count ||
            part->weights[set].count != part->positions.count)
            return asset_malformed(r->error, "its joints and weights do not match its vertices");
        part->set_count++;
    }
    size_t influences = part->set_count > 1 ? SETS * SET_WIDTH : SET_WIDTH;
    if (influences > r->influences) r->influences = influences;
    return true;
}

static bool add_part(mesh_reader *r, uint32_t node, json_object *primitive) {
    json_object *given_mode = json_member(primitive, "mode");
    json_object *positions = json_member(json_member(primitive, "attributes"), "POSITION");
    json_object *indices = json_member(primitive, "indices");
    int mode = given_mode ? (int)json_index(given_mode, FAN + 1) : TRIANGLES;
    if (mode < TRIANGLES || !positions) return true;
    mesh_part *part = sinew_arena_take(&r->asset->memory, 1, sizeof *part, r->error);
    if (!part) return false;
    *part = (mesh_part){.node = node, .primitive = primitive, .mode = mode};
    if (!gltf_read_floats(r->asset, positions, 3, &part->positions, r->error) ||
        (indices && !gltf_read_floats(r->asset, indices, 1, &part->indices, r->error)) ||
        (node_item(r->asset, node, "skin", "skins") && !read_influences(r, part)))
        return false;
    uint32_t corners = indices ? part->indices.count : part->positions.count;
    part->triangle_count = mode == TRIANGLES || corners < 3 ? corners / 3 : corners - 2;
    r->vertex_count += part->positions.count;
    r->triangle_count += part->triangle_count;
    *r->last = part;
    r->last = &part->next;
    return true;
}

static bool add_node(mesh_reader *r, uint32_t node) {
    json_object *primitives =
        json_member(node_item(r->asset, node, "mesh", "meshes"), "primitives");
    for (uint32_t i = 0; i < json_count(primitives); i++)
        if (!add_part(r, node, json_item(primitives, i))) return false;
    return true;
}

static bool uses_draco(const character_asset *asset, uint32_t node) {
    json_object *primitives = json_member(node_item(asset, node, "mesh", "meshes"), "primitives");
    for (uint32_t i = 0; i < json_count(primitives); i++)
        if (gltf_extension(json_item(primitives, i), "KHR_draco_mesh_compression")) return true;
    return false;
}

static bool copy_triangles(const mesh_reader *r, const mesh_part *part, uint32_t first_vertex,
                           uint32_t *triangles) {
    for (size_t t = 0; t < part->triangle_count; t++) {
        size_t strip[3] = {t, t + 1 + t % 2, t + 2 - t % 2}, fan[3] = {t + 1, t + 2, 0};
        for (size_t k = 0; k < 3; k++) {
            size_t corner = part->mode == STRIP ? strip[k] : part->mode == FAN ? fan[k] : t * 3 + k;
            double vertex = part->indices.values ? part->indices.values[corner] : (double)corner;
            if (vertex < 0 || vertex >= part->positions.count)
                return asset_malformed(r->error, "its index %g is no vertex", vertex);
            triangles[t * 3 + k] = first_vertex + (uint32_t)vertex;
        }
    }
    return true;
}

// With the morph targets at their default weights.
static bool copy_vertices(const mesh_reader *r, const mesh_part *part, float *vertices) {
    size_t numbers = (size_t)part->positions.count * 3;
    for (size_t i = 0; i < numbers; i++) vertices[i] = part->positions.values[i];
    json_object *weights = node_member(r->asset, part->node, "weights");
    if (!weights)
        weights = json_member(node_item(r->asset, part->node, "mesh", "meshes"), "weights");
    json_object *targets = json_member(part->primitive, "targets");
    for (uint32_t target = 0; target < json_count(targets); target++) {
        float weight = (float)json_number(json_item(weights, target), 0);
        json_object *index = json_member(json_item(targets, target), "POSITION");
        gltf_floats offsets;
        if (weight == 0 || !index) continue;
        if (!gltf_read_floats(r->asset, index, 3, &offsets, r->error)) return false;
        if (offsets.count != part->positions.count)
            return asset_malformed(r->error, "its morph target %u does not match it", target);
        for (size_t i = 0; i < numbers; i++) vertices[i] += weight * offsets.values[i];
    }
    return true;
}

typedef struct {
    uint32_t count;
    uint32_t *nodes;
    affine *to_rest; // from the mesh to the world at rest
} skin_joints;

static bool read_skin(const mesh_reader *r, json_object *skin, skin_joints *joints) {
    character_asset *asset = r->asset;
    json_object *list = json_member(skin, "joints");
    json_object *index = json_member(skin, "inverseBindMatrices");
    gltf_floats binds = {0};
    joints->count = json_count(list);
    joints->nodes =
        sinew_arena_take(&asset->memory, joints->count, sizeof *joints->nodes, r->error);
    joints->to_rest = sinew_arena_take(&asset->memory, joints->count, sizeof(affine), r->error);
    if (!joints->nodes || !joints->to_rest) return false;
    if (index && !gltf_read_floats(asset, index, 16, &binds, r->error)) return false;
    if (index && binds.count < joints->count)
        return asset_malformed(r->error, "its skin has fewer inverse bind matrices than joints");
    for (size_t i = 0; i < joints->count; i++) {
        joints->nodes[i] = (uint32_t)json_index(json_item(list, i), asset->node_count);
        affine bind = index ? affine_from_matrix(binds.values + i * 16) : AFFINE_IDENTITY;
        joints->to_rest[i] = affine_mul(asset->nodes[joints->nodes[i]].world, bind);
    }
    return true;
}

static bool skin_vertex(const mesh_reader *r, const mesh_part *part, const skin_joints *skin,
                        size_t index, size_t vertex) {
    uint32_t *joints = r->joints + vertex * r->influences;
    float *weights = r->weights + vertex * r->influences;
    vec3 bound = vec3_load(r->vertices + vertex * 3), sum = {0};
    double total = 0;
    for (size_t k = 0; k < (size_t)part->set_count * SET_WIDTH; k++) {
        size_t at = index * SET_WIDTH + k % SET_WIDTH;
        double joint = part->joints[k / SET_WIDTH].values[at];
        float weight = part->weights[k / SET_WIDTH].values[at];
        if (weight <= 0) continue;
        if (joint < 0 || joint >= skin->count)
            return asset_malformed(r->error, "its joint %g is not in its skin", joint);
        joints[k] = skin->nodes[(size_t)joint];
        weights[k] = weight;
        sum = vec3_add(sum, vec3_scale(affine_point(skin->to_rest[(size_t)joint], bound), weight));
        total += weight;
    }
    if (total == 0) { // it follows its node
        sum = affine_point(r->asset->nodes[part->node].world, bound);
        joints[0] = part->node;
        total = weights[0] = 1;
    }
    for (size_t k = 0; k < r->influences; k++) weights[k] = (float)(weights[k] / total);
    vec3_store(vec3_scale(sum, 1 / total), r->vertices + vertex * 3);
    return true;
}

static bool skin_part(const mesh_reader *r, const mesh_part *part, size_t first_vertex) {
    skin_joints skin;
    if (!read_skin(r, node_item(r->asset, part->node, "skin", "skins"), &skin)) return false;
    for (size_t i = 0; i < part->positions.count; i++)
        if (!skin_vertex(r, part, &skin, i, first_vertex + i)) return false;
    return true;
}

static bool blame_node(const mesh_reader *r, uint32_t node) {
    return sinew_fail(r->error, r->error->code, "the mesh of %s: %s", r->asset->bones[node].name,
                      r->error->message);
}

static bool join_parts(mesh_reader *r, sinew_mesh_def *mesh) {
    // Indices pass through floats, which count exactly up to here.
    enum { MOST = 1 << 24 };
    if (r->vertex_count > MOST || r->triangle_count > MOST)
        return sinew_fail(r->error, SINEW_LIMIT_EXCEEDED,
                          "the mesh has more than %d vertices or triangles", MOST);
    sinew_arena *memory = &r->asset->memory;
    size_t weight_count = r->vertex_count * r->influences;
    r->vertices = sinew_arena_take(memory, r->vertex_count * 3, sizeof(float), r->error);
    r->triangles = sinew_arena_take(memory, r->triangle_count * 3, sizeof(uint32_t), r->error);
    r->joints = sinew_arena_take(memory, weight_count, sizeof(uint32_t), r->error);
    r->weights = sinew_arena_take(memory, weight_count, sizeof(float), r->error);
    if (!r->vertices || !r->triangles || !r->joints || !r->weights) return false;
    size_t vertex = 0, triangle = 0;
    for (const mesh_part *part = r->parts; part; part = part->next) {
        if (!copy_vertices(r, part, r->vertices + vertex * 3) ||
            !copy_triangles(r, part, (uint32_t)vertex, r->triangles + triangle * 3) ||
            (r->influences && !skin_part(r, part, vertex)))
            return blame_node(r, part->node);
        vertex += part->positions.count;
        triangle += part->triangle_count;
    }
    *mesh = (sinew_mesh_def){
        .vertices_count = (uint32_t)vertex * 3,
        .triangles_count = (uint32_t)triangle * 3,
        .joints_count = (uint32_t)weight_count,
        .weights_count = (uint32_t)weight_count,
        .vertices = r->vertices,
        .triangles = r->triangles,
        .joints = weight_count ? r->joints : NULL,
        .weights = weight_count ? r->weights : NULL,
    };
    return true;
}

bool gltf_read_mesh(character_asset *asset, uint32_t node, sinew_mesh_def *mesh,
                    sinew_error *error) {
    mesh_reader r = {.asset = asset, .last = &r.parts, .error = error};
    const char *name = asset->bones[node].name;
    if (uses_draco(asset, node))
        return asset_malformed(error,
                               "the mesh of %s is compressed with Draco, which is passed through "
                               "but not read; export it without, or use capsules",
                               name);
    if (!add_node(&r, node)) return blame_node(&r, node);
    return join_parts(&r, mesh);
}

bool gltf_read_skins(character_asset *asset, sinew_mesh_def *mesh, sinew_error *error) {
    mesh_reader r = {.asset = asset, .last = &r.parts, .error = error};
    for (uint32_t node = 0; node < asset->node_count; node++) {
        if (!node_item(asset, node, "skin", "skins")) continue;
        if (uses_draco(asset, node))
            json_append_text(asset->warnings, "the mesh of %s is compressed with Draco: not read",
                             asset->bones[node].name);
        else if (!add_node(&r, node))
            return blame_node(&r, node);
    }
    return join_parts(&r, mesh);
}
