#include "solver/cuts/meter.h"

#include <string.h>

// Weights of one half are common, and may have been rounded down.
static const float half = 0.4999f;

// Less is rounding, as a share of the figure's size.
static const double least_cut = 1e-4;

typedef struct {
    vec3 corners[3], normal;
} triangle;

static triangle triangle_of(const skin_patch *patch, uint32_t index) {
    triangle own;
    for (int k = 0; k < 3; k++)
        own.corners[k] = vec3_from_float4(patch->points[patch->triangles[index][k]]);
    own.normal = vec3_cross(vec3_sub(own.corners[1], own.corners[0]),
                            vec3_sub(own.corners[2], own.corners[0]));
    return own;
}

// The two points at which a triangle's edges pass through another's plane, if they do.
static bool find_chord(const triangle *own, const triangle *other, vec3 ends[2]) {
    double heights[3];
    for (int k = 0; k < 3; k++)
        heights[k] = vec3_dot(vec3_sub(own->corners[k], other->corners[0]), other->normal);
    int count = 0;
    for (int k = 0, before = 2; k < 3; before = k++)
        if ((heights[k] > 0) != (heights[before] > 0))
            ends[count++] = vec3_lerp(own->corners[k], own->corners[before],
                                      heights[k] / (heights[k] - heights[before]));
    return count == 2;
}

// Both chords lie on the line that the planes share, and the cut is their overlap (Möller, 1997).
static double cut_between(const triangle *a, const triangle *b, vec3 *middle) {
    vec3 first[2], second[2];
    if (!find_chord(a, b, first) || !find_chord(b, a, second)) return 0;
    vec3 way = vec3_unit(vec3_sub(first[1], first[0]));
    double one = vec3_dot(vec3_sub(second[0], first[0]), way);
    double two = vec3_dot(vec3_sub(second[1], first[0]), way);
    double from = fmax(fmin(one, two), 0);
    double to = fmin(fmax(one, two), vec3_distance(first[0], first[1]));
    *middle = vec3_move(first[0], way, (from + to) / 2);
    return to > from ? to - from : 0;
}

static void cut_leaves(cut_meter *meter, const metered_garment *own, uint32_t cloth_leaf,
                       uint32_t body_leaf) {
    const skin_patch *cloth = &own->cloth, *body = &own->body;
    for (uint32_t i = cloth->shape.nodes[cloth_leaf].first; i < leaf_end(&cloth->shape, cloth_leaf);
         i++)
        for (uint32_t j = body->shape.nodes[body_leaf].first; j < leaf_end(&body->shape, body_leaf);
             j++) {
            if (!boxes_meet(cloth->boxes[i], body->boxes[j])) continue;
            const triangle a = triangle_of(cloth, i), b = triangle_of(body, j);
            vec3 middle;
            double length = cut_between(&a, &b, &middle);
            if (!(length > 0)) continue;
            uint32_t bone = patch_heaviest_bone(body, body->triangles[j][0]);
            meter->lengths[bone] += length;
            meter->moments[bone] = vec3_move(meter->moments[bone], middle, length);
        }
}

static void sum_by_bone(cut_meter *meter, metered_garment *own) {
    memset(meter->lengths, 0, meter->bone_count * sizeof *meter->lengths);
    memset(meter->moments, 0, meter->bone_count * sizeof *meter->moments);
    patch_pose(&own->cloth, meter->matrices);
    patch_pose(&own->body, meter->matrices);
    if (own->body.triangle_count == 0) return;
    FOR_LEAVES (leaf, &own->cloth.shape, own->cloth.bounds, own->body.bounds[0]) {
        FOR_LEAVES (other, &own->body.shape, own->body.bounds, own->cloth.bounds[leaf]) {
            cut_leaves(meter, own, leaf, other);
        }
    }
}

void cut_meter_measure(cut_meter *meter, garment_cut *cuts) {
    for (uint32_t i = 0; i < meter->garment_count; i++) {
        metered_garment *own = &meter->garments[i];
        sum_by_bone(meter, own);
        double total = 0, most = 0;
        uint32_t worst = 0;
        for (uint32_t bone = 0; bone < meter->bone_count; bone++) {
            double more = meter->lengths[bone] - own->rest_lengths[bone];
            total += more;
            if (more > most) worst = bone;
            most = fmax(most, more);
        }
        cuts[i] = (garment_cut){.bone = -1};
        if (!(total > least_cut * meter->figure_size)) continue;
        cuts[i] = (garment_cut){.length = (float)total, .bone = (int32_t)worst};
        vec3_store(vec3_scale(meter->moments[worst], 1 / meter->lengths[worst]), cuts[i].at);
    }
}

static skin_matrix matrix_of(affine map) {
    return (skin_matrix){float4_from_vec3(map.x), float4_from_vec3(map.y), float4_from_vec3(map.z),
                         float4_from_vec3(map.origin)};
}

void cut_meter_pose(cut_meter *meter, const affine *world) {
    for (uint32_t i = 0; i < meter->bone_count; i++)
        meter->matrices[i] = matrix_of(affine_mul(world[i], meter->from_rest[i]));
}

// Cloth is what mostly follows the garment. The body is what mostly follows the covered bones and
// no garment at all, so that a seam between the two is neither.
static void sort_vertices(const sinew_mesh_def *skin, const sinew_garments *garments,
                          uint32_t index, bool *is_cloth, bool *is_body) {
    size_t width = skin_width(skin);
    for (size_t vertex = 0; vertex < skin->vertices_count / 3; vertex++) {
        float worn = 0, covered = 0, any = 0;
        for (size_t slot = vertex * width; slot < (vertex + 1) * width; slot++) {
            uint32_t bone = skin->joints[slot];
            if (garments->worn[bone] == (int32_t)index) worn += skin->weights[slot];
            if (garments->worn[bone] >= 0) any += skin->weights[slot];
            if (garments->covered_by[bone] >> index & 1) covered += skin->weights[slot];
        }
        is_cloth[vertex] = worn > half;
        is_body[vertex] = covered > half && any == 0;
    }
}

bool cut_meter_create(cut_meter *meter, const affine *rest, uint32_t bones,
                      const sinew_mesh_def *skin, const sinew_garments *garments,
                      sinew_arena *memory, sinew_error *error) {
    *meter = (cut_meter){.bone_count = bones, .figure_size = garments->figure_size};
    bool *is_cloth = NULL, *is_body = NULL;
    if (!TAKE(memory, meter->garments, garments->names.count, error) ||
        !TAKE(memory, meter->from_rest, bones, error) ||
        !TAKE(memory, meter->matrices, bones, error) ||
        !TAKE(memory, meter->lengths, bones, error) ||
        !TAKE(memory, meter->moments, bones, error) ||
        !TAKE(memory, is_cloth, skin->vertices_count / 3, error) ||
        !TAKE(memory, is_body, skin->vertices_count / 3, error))
        return false;
    for (uint32_t i = 0; i < bones; i++) {
        meter->from_rest[i] = affine_inverse(rest[i]);
        meter->matrices[i] = matrix_of(AFFINE_IDENTITY);
    }
    for (uint32_t i = 0; i < garments->names.count; i++) {
        metered_garment *own = &meter->garments[meter->garment_count];
        sort_vertices(skin, garments, i, is_cloth, is_body);
        if (!patch_create(&own->cloth, skin, is_cloth, memory, error)) return false;
        if (own->cloth.triangle_count == 0) continue;
        own->name = sinew_arena_copy_text(memory, garments->names.names[i], error);
        if (!own->name || !patch_create(&own->body, skin, is_body, memory, error) ||
            !TAKE(memory, own->rest_lengths, bones, error))
            return false;
        sum_by_bone(meter, own);
        memcpy(own->rest_lengths, meter->lengths, bones * sizeof *meter->lengths);
        meter->garment_count++;
    }
    return true;
}
