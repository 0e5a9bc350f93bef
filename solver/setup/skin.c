// Spreads samples evenly over the skin, and tells each bone which of them it moves. Later stages
// see only the samples, so their cost does not depend on the mesh, nor their result on its density.
#include "solver/setup/figure.h"

#include "solver/setup/skin_check.h"

// About one to a square centimetre, on a clothed human.
enum { SAMPLES = 48000 };

// A lighter weight is the rim of a brush stroke.
static const float least_weight = 0.04f;

static vec3 corner_of(const sinew_mesh_def *mesh, size_t corner) {
    return vec3_load(mesh->vertices + 3 * (size_t)mesh->triangles[corner]);
}

static double triangle_area(const sinew_mesh_def *mesh, size_t first) {
    vec3 a = corner_of(mesh, first);
    return vec3_length(vec3_cross(vec3_sub(corner_of(mesh, first + 1), a),
                                  vec3_sub(corner_of(mesh, first + 2), a))) /
           2;
}

typedef struct {
    uint32_t count;
    skin_bond items[3 * MOST_INFLUENCES];
} influences;

static void add_influences(influences *sum, const sinew_mesh_def *mesh, size_t vertex,
                           double share) {
    size_t width = mesh->joints_count / (mesh->vertices_count / 3);
    for (size_t slot = vertex * width; slot < (vertex + 1) * width; slot++) {
        if (!(mesh->weights[slot] > 0)) continue;
        uint32_t at = 0;
        while (at < sum->count && sum->items[at].bone != (int32_t)mesh->joints[slot]) at++;
        if (at == sum->count)
            sum->items[sum->count++] = (skin_bond){(int32_t)mesh->joints[slot], 0};
        sum->items[at].area += (float)(share * mesh->weights[slot]);
    }
}

// False if no bone moves it.
static bool keep_heaviest(skin_sample *sample, influences *sum) {
    float total = 0;
    for (uint32_t i = 0; i < sum->count; i++) total += sum->items[i].area;
    if (!(total > 0 && total < INFINITY)) return false;
    for (int slot = 0; slot < SAMPLE_BONES; slot++) {
        skin_bond *best = sum->items;
        for (uint32_t i = 1; i < sum->count; i++)
            if (sum->items[i].area > best->area) best = &sum->items[i];
        bool counts = best->area >= least_weight * total;
        sample->bones[slot] = counts ? best->bone : NONE;
        sample->weights[slot] = counts ? best->area / total : 0;
        best->area = -1;
    }
    return sample->bones[0] != NONE;
}

// Roberts's R2 sequence, folded into the triangle.
static void add_sample(figure *it, const sinew_mesh_def *mesh, size_t first, uint32_t ordinal,
                       uint32_t island) {
    double u = ordinal * 0.7548776662466927, v = ordinal * 0.5698402909980532;
    u -= floor(u);
    v -= floor(v);
    bool folds = u + v > 1;
    const double shares[3] = {fabs(1 - u - v), folds ? 1 - u : u, folds ? 1 - v : v};
    skin_sample sample = {.island = island};
    influences sum = {0};
    for (size_t i = 0; i < 3; i++) {
        sample.at = vec3_move(sample.at, corner_of(mesh, first + i), shares[i]);
        add_influences(&sum, mesh, mesh->triangles[first + i], shares[i]);
    }
    if (keep_heaviest(&sample, &sum)) it->samples[it->sample_count++] = sample;
}

static bool spread_samples(figure *it) {
    const sinew_mesh_def *end = it->def->skins + it->def->skin_count;
    double total = 0, passed = 0;
    for (const sinew_mesh_def *mesh = it->def->skins; mesh < end; mesh++)
        for (size_t i = 0; i < mesh->triangles_count; i += 3) total += triangle_area(mesh, i);
    if (!(total > 0)) return true;
    if (!BORROW(it, it->samples, SAMPLES)) return false;
    uint32_t taken = 0;
    for (const sinew_mesh_def *mesh = it->def->skins; mesh < end; mesh++) {
        const uint32_t *islands = sinew_setup_find_islands(it, mesh);
        if (!islands) return false;
        for (size_t i = 0; i < mesh->triangles_count; i += 3) {
            passed += triangle_area(mesh, i);
            for (; taken < SAMPLES && (taken + 0.5) * total < passed * SAMPLES; taken++)
                add_sample(it, mesh, i, taken, islands[mesh->triangles[i]]);
        }
    }
    return true;
}

// A full table gives up its weakest bond.
static void strengthen_bond(figure_bone *bone, int32_t other, float area) {
    skin_bond *weakest = bone->bonds;
    for (skin_bond *bond = bone->bonds; bond < bone->bonds + MOST_BONDS; bond++) {
        if (bond->area > 0 && bond->bone == other) {
            bond->area += area;
            return;
        }
        if (bond->area < weakest->area) weakest = bond;
    }
    *weakest = (skin_bond){other, area};
}

static void count_sample(figure *it, const skin_sample *sample) {
    for (int i = 0; i < SAMPLE_BONES && sample->bones[i] != NONE; i++) {
        figure_bone *bone = &it->bones[sample->bones[i]];
        bone->skin += sample->weights[i];
        bone->sample_count++;
        for (int heavier = 0; heavier < i; heavier++) {
            strengthen_bond(bone, sample->bones[heavier], sample->weights[i]);
            strengthen_bond(&it->bones[sample->bones[heavier]], sample->bones[i],
                            sample->weights[i]);
        }
    }
}

static bool list_by_bone(figure *it) {
    uint32_t *room = NULL;
    if (!BORROW(it, room, (size_t)it->sample_count * SAMPLE_BONES)) return false;
    for (uint32_t i = 0; i < it->sample_count; i++) count_sample(it, &it->samples[i]);
    for (uint32_t rank = it->bone_count; rank-- > 0;) {
        figure_bone *bone = &it->bones[bone_at(it, rank)];
        bone->samples = room;
        room += bone->sample_count;
        bone->sample_count = 0;
        bone->skin_below += bone->skin;
        if (bone->parent != NONE) it->bones[bone->parent].skin_below += bone->skin_below;
    }
    for (uint32_t i = 0; i < it->sample_count; i++)
        for (int slot = 0; slot < SAMPLE_BONES && it->samples[i].bones[slot] != NONE; slot++) {
            figure_bone *bone = &it->bones[it->samples[i].bones[slot]];
            bone->samples[bone->sample_count++] = i;
        }
    return true;
}

bool sinew_setup_sample_skin(figure *it) {
    return sinew_check_skins(it->def->skins, it->def->skin_count, it->bone_count, it->error) &&
           spread_samples(it) && list_by_bone(it);
}

// The middle of the samples that lie farthest along `way`, favouring those that are most the
// bone's.
static vec3 far_rim(const figure *it, int32_t index, vec3 way) {
    const figure_bone *bone = &it->bones[index];
    double heaviest = 0, reach = 0, total = 0;
    vec3 sum = {0};
    for (uint32_t i = 0; i < bone->sample_count; i++)
        heaviest = fmax(heaviest, weight_in(&it->samples[bone->samples[i]], index));
    for (int pass = 0; pass < 2; pass++)
        for (uint32_t i = 0; i < bone->sample_count; i++) {
            const skin_sample *sample = &it->samples[bone->samples[i]];
            vec3 offset = vec3_sub(sample->at, bone->rest.origin);
            double weight = weight_in(sample, index), along = vec3_dot(offset, way);
            if (weight < 0.5 * heaviest) continue;
            reach = fmax(reach, along);
            if (pass == 0 || along < 0.8 * reach) continue;
            weight *= weight * weight * weight;
            sum = vec3_move(sum, offset, weight);
            total += weight;
        }
    double along = vec3_dot(sum, way);
    return total > 0 && along > 0 ? vec3_scale(sum, reach / along) : (vec3){0};
}

bool sinew_setup_skin_end(const figure *it, int32_t index, vec3 *end) {
    enum { FEWEST_SAMPLES = 6 };
    const figure_bone *bone = &it->bones[index];
    if (bone->sample_count < FEWEST_SAMPLES) return false;
    vec3 sum = {0};
    for (uint32_t i = 0; i < bone->sample_count; i++) {
        const skin_sample *sample = &it->samples[bone->samples[i]];
        double weight = weight_in(sample, index);
        sum = vec3_move(sum, vec3_sub(sample->at, bone->rest.origin), weight * weight);
    }
    vec3 reach = far_rim(it, index, vec3_unit(sum));
    *end = vec3_add(bone->rest.origin, reach);
    return vec3_length(reach) > 1e-3 * it->size;
}
