// Sizes from the skin: capsules for the body, and radii for the chains.
#include "setup/document.h"
#include "setup/fit.h"
#include "setup/patches.h"

#include <string.h>

// Below this share of the skin, a bone is a detail of its parent.
static const double least_share = 0.006;

// In U. Thinner bones need many dummies to close a gap; thicker ones jam against the body.
static const double thinnest_bone = 0.15, thickest_bone = 1;

typedef void volume_fitter(json_object *physics, const bone_tree *tree,
                           const skin_patches *patches);

static bool fit_to_skin(json_object *physics, const setup_character *character, volume_fitter *fit,
                        sinew_error *error) {
    bone_tree tree;
    skin_patches patches;
    if (!tree_create(&tree, character, physics, error)) return false;
    bool cut = patches_create(&patches, &tree, &character->skin, least_share, error);
    if (cut) {
        fit(physics, &tree, &patches);
        patches_destroy(&patches);
    }
    tree_destroy(&tree);
    return cut;
}

static json_object *capsule_on(const tree_bone *bone, fitted_capsule capsule) {
    affine to_local = affine_inverse(bone->world);
    double scale = cbrt(fabs(vec3_dot(bone->world.x, vec3_cross(bone->world.y, bone->world.z))));
    double precision = capsule.radii[0] / scale / 100;
    if (!isnormal(precision)) return NULL;
    json_object *collider = json_object_new_object();
    json_set_text(collider, "name", bone->name);
    document_append(collider, "groups", json_object_new_string(SETUP_BODY_GROUP));
    json_set_text(collider, "shape", "capsule");
    json_set_text(collider, "bone", bone->name);
    static const char *const keys[2][2] = {{"a", "radius"}, {"b", "radius_b"}};
    for (int end = 0; end < 2; end++)
        json_set(collider, keys[end][0],
                 document_point(affine_point(to_local, capsule.ends[end]), precision));
    for (int end = 0; end < 2; end++)
        json_set(collider, keys[end][1], document_number(capsule.radii[end] / scale, precision));
    return collider;
}

static void add_capsules(json_object *physics, const bone_tree *tree, const skin_patches *patches) {
    for (int i = 0; i < tree->count; i++) {
        const tree_bone *bone = &tree->bones[tree->order[i]];
        vec3 points[PATCH_POINTS];
        if (bone->carried || !patches_sample(patches, tree->order[i], points)) continue;
        vec3 along = vec3_sub(tree_far_end(tree, tree->order[i]), bone->position);
        json_object *collider = capsule_on(bone, fit_capsule(points, PATCH_POINTS, along));
        if (collider) document_append(physics, "colliders", collider);
    }
}

bool setup_add_capsules(json_object *physics, const setup_character *character,
                        sinew_error *error) {
    return fit_to_skin(physics, character, add_capsules, error);
}

// NULL if the chain moves no skin, or is thin all along.
static json_object *fit_radii(const bone_tree *tree, const skin_patches *patches, tree_run run) {
    json_object *radii = json_object_new_array();
    double radius = thinnest_bone, thickest = 0;
    for (int bone = run.start; bone != NO_BONE; bone = tree_next_in_chain(tree, bone)) {
        vec3 points[PATCH_POINTS];
        vec3 axis = vec3_unit(vec3_sub(tree_far_end(tree, bone), tree->bones[bone].position));
        if (patches_sample(patches, bone, points))
            radius = fit_thickness(points, PATCH_POINTS, axis) / run.unit;
        radius = fmin(fmax(radius, thinnest_bone), thickest_bone);
        thickest = fmax(thickest, radius);
        json_object_array_add(radii, document_number(radius, 0.01));
    }
    if (thickest > sinew_default_chain().radius.value) return radii;
    json_object_put(radii);
    return NULL;
}

static void add_radii(json_object *physics, const bone_tree *tree, const skin_patches *patches) {
    for (int i = 0; i < document_count(physics, "chains"); i++) {
        json_object *chain = document_item(physics, "chains", i);
        int start = tree_find(tree, document_text(chain, "start"));
        const char *preset = document_text(chain, "preset");
        // The folds of cloth are no thickness, and vrm motion has a radius of its own.
        if (start == NO_BONE || (preset && strcmp(preset, "cloth") == 0) ||
            json_member(chain, "radius") || document_is_vrm(chain))
            continue;
        tree_run run = tree_measure_run(tree, start);
        json_object *radii = run.unit > 0 ? fit_radii(tree, patches, run) : NULL;
        if (radii) json_set(chain, "radius", radii);
    }
}

bool setup_fit_radii(json_object *physics, const setup_character *character, sinew_error *error) {
    return fit_to_skin(physics, character, add_radii, error);
}
