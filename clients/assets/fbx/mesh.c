#include "clients/assets/fbx/mesh.h"

#include "clients/assets/fbx/scene.h"

// A vertex keeps its heaviest weights.
enum { INFLUENCES = 8, MAX_ELEMENTS = 1 << 24, MATRIX_NUMBERS = 16 };

typedef struct {
    uint32_t node;
    const fbx_object *geometry;
    fbx_array positions, corners;
    size_t first_vertex;
} mesh_part;

typedef struct {
    character_asset *asset;
    sinew_arena scratch;
    size_t vertex_count, corner_count, triangle_count;
    float *vertices, *weights;
    uint32_t *triangles, *joints;
    sinew_error *error;
} mesh_reader;

static vec3 position_of(const mesh_part *part, size_t vertex) {
    return (vec3){fbx_array_number(&part->positions, 3 * vertex),
                  fbx_array_number(&part->positions, 3 * vertex + 1),
                  fbx_array_number(&part->positions, 3 * vertex + 2)};
}

// From FBX's space of a node to its bone's.
static affine withheld_scale(const fbx_model *model) {
    vec3 scale = model->hands.withheld;
    return (affine){{scale.x, 0, 0}, {0, scale.y, 0}, {0, 0, scale.z}, {0, 0, 0}};
}

// A polygon's last corner is stored inverted. Each is cut into a fan.
static bool add_triangles(mesh_reader *r, const mesh_part *part) {
    uint32_t first = 0, previous = 0;
    for (size_t i = 0, in_polygon = 0; i < part->corners.count; i++) {
        int64_t stored = fbx_array_integer(&part->corners, i),
                index = stored < 0 ? ~stored : stored;
        if (index >= part->positions.count / 3)
            return asset_malformed(r->error, "its corner %zu is no vertex", i);
        uint32_t vertex = (uint32_t)(part->first_vertex + (size_t)index);
        if (in_polygon == 0) first = vertex;
        if (in_polygon >= 2) {
            uint32_t *triangle = r->triangles + 3 * r->triangle_count++;
            triangle[0] = first;
            triangle[1] = previous;
            triangle[2] = vertex;
        }
        previous = vertex;
        in_polygon = stored < 0 ? 0 : in_polygon + 1;
    }
    return true;
}

static void add_weight(const mesh_reader *r, size_t vertex, uint32_t joint, float weight) {
    float *weights = r->weights + vertex * INFLUENCES;
    uint32_t *joints = r->joints + vertex * INFLUENCES;
    size_t slot = INFLUENCES;
    for (; slot > 0 && weights[slot - 1] < weight; slot--) {
        if (slot == INFLUENCES) continue;
        weights[slot] = weights[slot - 1];
        joints[slot] = joints[slot - 1];
    }
    if (slot == INFLUENCES) return;
    weights[slot] = weight;
    joints[slot] = joint;
}

typedef struct {
    vec3 sum;
    double weight;
} blended_vertex;

// A cluster's Transform leads from the mesh's node to the bone, as they were bound.
static bool add_cluster(mesh_reader *r, const mesh_part *part, const fbx_object *cluster,
                        blended_vertex *blended) {
    const fbx_object *bone = fbx_find_source(cluster, "Model", NULL);
    fbx_array indices, weights, bind;
    if (!fbx_read_array(cluster->record, "Indexes", &r->scratch, &indices, r->error) ||
        !fbx_read_array(cluster->record, "Weights", &r->scratch, &weights, r->error) ||
        !fbx_read_array(cluster->record, "Transform", &r->scratch, &bind, r->error))
        return false;
    if (!bone || indices.count == 0) return true;
    if (weights.count != indices.count || bind.count != MATRIX_NUMBERS)
        return asset_malformed(r->error, "the cluster at byte %zu is damaged",
                               cluster->record->offset);
    float matrix[MATRIX_NUMBERS];
    for (size_t i = 0; i < MATRIX_NUMBERS; i++) matrix[i] = (float)fbx_array_number(&bind, i);
    const fbx_model *models = r->asset->fbx->models;
    affine to_rest = affine_mul(
        affine_mul(r->asset->nodes[bone->node].world, withheld_scale(&models[bone->node])),
        affine_mul(affine_from_matrix(matrix), models[part->node].geometry));
    for (size_t i = 0; i < indices.count; i++) {
        int64_t vertex = fbx_array_integer(&indices, i);
        float weight = (float)fbx_array_number(&weights, i);
        // Exporters leave weights for vertices that were deleted.
        if (vertex < 0 || vertex >= part->positions.count / 3 || !(weight > 0)) continue;
        vec3 place = affine_point(to_rest, position_of(part, (size_t)vertex));
        blended[vertex].sum = vec3_move(blended[vertex].sum, place, weight);
        blended[vertex].weight += weight;
        add_weight(r, part->first_vertex + (size_t)vertex, (uint32_t)bone->node, weight);
    }
    return true;
}

static void normalize_weights(float *weights) {
    double total = 0;
    for (size_t i = 0; i < INFLUENCES; i++) total += weights[i];
    for (size_t i = 0; i < INFLUENCES; i++) weights[i] = (float)(weights[i] / total);
}

// A rest pose hides them, and a clip that travels draws them out into spikes.
static void warn_of_unweighted(const mesh_reader *r, const mesh_part *part,
                               const blended_vertex *blended, size_t count) {
    size_t unweighted = 0;
    for (size_t i = 0; i < count; i++) unweighted += blended[i].weight == 0;
    fbx_model *model = &r->asset->fbx->models[part->node];
    if (unweighted == 0 || unweighted == count || model->has_warned) return;
    model->has_warned = true;
    json_append_text(r->asset->warnings,
                     "the mesh of %s has no weights on %zu of its vertices, which stay behind "
                     "when the body moves; weight them in the source",
                     r->asset->bones[part->node].name, unweighted);
}

static bool add_vertices(mesh_reader *r, const mesh_part *part) {
    const fbx_model *model = &r->asset->fbx->models[part->node];
    const fbx_object *skin = fbx_find_source(part->geometry, "Deformer", "Skin");
    affine unskinned = affine_mul(withheld_scale(model), model->geometry);
    size_t count = part->positions.count / 3;
    blended_vertex *blended;
    if (!TAKE(&r->scratch, blended, count, r->error)) return false;
    if (skin) {
        unskinned = affine_mul(r->asset->nodes[part->node].world, unskinned);
        FBX_EACH_SOURCE(link, skin) {
            if (fbx_object_is(link->source, "Deformer", "Cluster") &&
                !add_cluster(r, part, link->source, blended))
                return false;
        }
        warn_of_unweighted(r, part, blended, count);
    }
    for (size_t i = 0, vertex = part->first_vertex; i < count; i++, vertex++) {
        bool follows_node = blended[i].weight == 0;
        vec3 place = follows_node ? affine_point(unskinned, position_of(part, i))
                                  : vec3_scale(blended[i].sum, 1 / blended[i].weight);
        if (!isfinite((float)vec3_length(place)))
            return asset_malformed(r->error, "its vertex %zu is not finite", i);
        vec3_store(place, r->vertices + 3 * vertex);
        if (skin && follows_node) add_weight(r, vertex, part->node, 1);
        if (skin) normalize_weights(r->weights + vertex * INFLUENCES);
    }
    return true;
}

static bool blame_node(const mesh_reader *r, uint32_t node) {
    return sinew_fail(r->error, r->error->code, "the mesh of %s: %s", r->asset->bones[node].name,
                      r->error->message);
}

static bool open_part(mesh_reader *r, mesh_part *part) {
    part->geometry = fbx_find_source(r->asset->fbx->models[part->node].object, "Geometry", "Mesh");
    const fbx_record *record = part->geometry->record;
    if (!fbx_read_array(record, "Vertices", &r->scratch, &part->positions, r->error) ||
        !fbx_read_array(record, "PolygonVertexIndex", &r->scratch, &part->corners, r->error))
        return false;
    part->first_vertex = r->vertex_count;
    r->vertex_count += part->positions.count / 3;
    r->corner_count += part->corners.count;
    return (r->vertex_count <= MAX_ELEMENTS && r->corner_count / 3 <= MAX_ELEMENTS) ||
           sinew_fail(r->error, SINEW_LIMIT_EXCEEDED, "it has more than %d vertices or triangles",
                      MAX_ELEMENTS);
}

// The parts are all skinned, or there is only one.
static bool join_parts(mesh_reader *r, mesh_part *parts, size_t count, sinew_mesh_def *mesh) {
    for (size_t i = 0; i < count; i++)
        if (!open_part(r, &parts[i])) return blame_node(r, parts[i].node);
    sinew_arena *memory = &r->asset->memory;
    size_t weight_count = r->asset->nodes[parts->node].has_skin ? r->vertex_count * INFLUENCES : 0;
    if (!TAKE(memory, r->vertices, 3 * r->vertex_count, r->error) ||
        !TAKE(memory, r->triangles, 3 * r->corner_count, r->error) ||
        !TAKE(memory, r->joints, weight_count, r->error) ||
        !TAKE(memory, r->weights, weight_count, r->error))
        return false;
    for (size_t i = 0; i < count; i++)
        if (!add_vertices(r, &parts[i]) || !add_triangles(r, &parts[i]))
            return blame_node(r, parts[i].node);
    *mesh = (sinew_mesh_def){
        .vertices_count = (uint32_t)(3 * r->vertex_count),
        .triangles_count = (uint32_t)(3 * r->triangle_count),
        .joints_count = (uint32_t)weight_count,
        .weights_count = (uint32_t)weight_count,
        .vertices = r->vertices,
        .triangles = r->triangles,
        .joints = weight_count ? r->joints : NULL,
        .weights = weight_count ? r->weights : NULL,
    };
    return true;
}

static mesh_reader start_reader(character_asset *asset, sinew_error *error) {
    return (mesh_reader){asset, sinew_arena_within(asset->memory.limit, "the mesh"),
                         .error = error};
}

bool fbx_read_mesh(character_asset *asset, uint32_t node, sinew_mesh_def *mesh,
                   sinew_error *error) {
    mesh_reader reader = start_reader(asset, error);
    bool ok = join_parts(&reader, &(mesh_part){.node = node}, 1, mesh);
    sinew_arena_release(&reader.scratch);
    return ok;
}

bool fbx_read_skins(character_asset *asset, sinew_mesh_def *mesh, sinew_error *error) {
    mesh_reader reader = start_reader(asset, error);
    mesh_part *parts;
    if (!TAKE(&reader.scratch, parts, asset->node_count, error)) return false;
    size_t count = 0;
    for (uint32_t node = 0; node < asset->node_count; node++)
        if (asset->nodes[node].has_skin) parts[count++].node = node;
    bool ok = count == 0 || join_parts(&reader, parts, count, mesh);
    sinew_arena_release(&reader.scratch);
    return ok;
}
