#include "setup/patches.h"

#include <stdlib.h>

static vec3 corner(const sinew_mesh_def *skin, int triangle, int which) {
    return vec3_load(skin->vertices + 3 * (size_t)skin->triangles[3 * triangle + which]);
}

static double area(const sinew_mesh_def *skin, int triangle) {
    vec3 origin = corner(skin, triangle, 0);
    double twice = vec3_length(vec3_cross(vec3_sub(corner(skin, triangle, 1), origin),
                                          vec3_sub(corner(skin, triangle, 2), origin)));
    return isfinite(twice) ? twice / 2 : 0;
}

// `totals` is zero for every bone, before and after.
static int strongest_bone(const sinew_mesh_def *skin, int triangle, double *totals) {
    uint32_t stride = skin->joints_count / (skin->vertices_count / 3);
    const uint32_t *corners = skin->triangles + 3 * (size_t)triangle;
    uint32_t strongest = skin->joints[corners[0] * stride];
    for (uint32_t i = 0; i < 3 * stride; i++) {
        uint32_t slot = corners[i / stride] * stride + i % stride, bone = skin->joints[slot];
        totals[bone] += skin->weights[slot];
        if (totals[bone] > totals[strongest]) strongest = bone;
    }
    for (uint32_t i = 0; i < 3 * stride; i++)
        totals[skin->joints[corners[i / stride] * stride + i % stride]] = 0;
    return (int)strongest;
}

// Sets heirs[bone] to the bone that ends up with its patch.
static void merge_small_patches(double *areas, const bone_tree *tree, double least, int *heirs) {
    for (int i = tree->count - 1; i >= 0; i--) {
        int bone = tree->order[i], parent = tree->bones[bone].parent;
        heirs[bone] = bone;
        if (areas[bone] >= least || tree->bones[bone].chain != NO_CHAIN || parent == NO_BONE ||
            areas[parent] == 0)
            continue;
        heirs[bone] = parent;
        areas[parent] += areas[bone];
        areas[bone] = 0;
    }
    for (int i = 0; i < tree->count; i++) heirs[tree->order[i]] = heirs[heirs[tree->order[i]]];
}

static void cut(skin_patches *patches, const bone_tree *tree, int triangle_count,
                double least_share, int *heirs) {
    int *owners = patches->next_triangle; // each is read once, just before its link replaces it
    for (int i = 0; i < triangle_count; i++)
        owners[i] = strongest_bone(patches->skin, i, patches->areas);
    double total = 0;
    for (int i = 0; i < triangle_count; i++) {
        patches->areas[owners[i]] += area(patches->skin, i);
        total += area(patches->skin, i);
    }
    merge_small_patches(patches->areas, tree, least_share * total, heirs);
    for (int bone = 0; bone < tree->count; bone++) patches->first_triangle[bone] = -1;
    for (int i = triangle_count - 1; i >= 0; i--) {
        int *first = &patches->first_triangle[heirs[owners[i]]];
        patches->next_triangle[i] = *first;
        *first = i;
    }
}

bool patches_create(skin_patches *patches, const bone_tree *tree, const sinew_mesh_def *skin,
                    double least_share, sinew_error *error) {
    size_t bones = (size_t)tree->count + 1;
    size_t triangle_count = skin->joints_count > 0 ? skin->triangles_count / 3 : 0;
    *patches = (skin_patches){.skin = skin,
                              .areas = calloc(bones, sizeof(double)),
                              .first_triangle = calloc(bones, sizeof(int)),
                              .next_triangle = calloc(triangle_count + 1, sizeof(int))};
    int *heirs = calloc(bones, sizeof *heirs);
    bool allocated = heirs && patches->areas && patches->first_triangle && patches->next_triangle;
    if (allocated)
        cut(patches, tree, (int)triangle_count, least_share, heirs);
    else
        patches_destroy(patches);
    free(heirs);
    return allocated || sinew_fail(error, SINEW_IO, "out of memory");
}

void patches_destroy(skin_patches *patches) {
    free(patches->areas);
    free(patches->first_triangle);
    free(patches->next_triangle);
}

// The R2 sequence (Roberts, 2018), folded into the triangle.
static vec3 point_in(const sinew_mesh_def *skin, int triangle, int index) {
    double u = fmod(0.7548777 * index, 1), v = fmod(0.5698403 * index, 1);
    if (u + v > 1) {
        u = 1 - u;
        v = 1 - v;
    }
    vec3 origin = corner(skin, triangle, 0);
    return vec3_move(vec3_lerp(origin, corner(skin, triangle, 1), u),
                     vec3_sub(corner(skin, triangle, 2), origin), v);
}

bool patches_sample(const skin_patches *patches, int bone, vec3 points[PATCH_POINTS]) {
    int triangle = patches->first_triangle[bone];
    if (triangle < 0 || !(patches->areas[bone] > 0)) return false;
    double passed = area(patches->skin, triangle);
    for (int i = 0; i < PATCH_POINTS; i++) {
        double due = (i + 0.5) / PATCH_POINTS * patches->areas[bone];
        while (passed < due && patches->next_triangle[triangle] >= 0) {
            triangle = patches->next_triangle[triangle];
            passed += area(patches->skin, triangle);
        }
        points[i] = point_in(patches->skin, triangle, i + 1);
    }
    return true;
}
