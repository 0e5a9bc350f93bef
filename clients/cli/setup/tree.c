#include "setup/tree.h"

#include "setup/document.h"

#include <stdlib.h>

static void place(tree_bone *bone, const tree_bone *parent, const sinew_transform *rest) {
    bone->world = affine_mul(parent ? parent->world : AFFINE_IDENTITY, affine_from_transform(rest));
    bone->position = bone->world.origin;
}

static void link_bones(bone_tree *tree, const setup_character *character) {
    bool any_joint = false;
    for (int i = 0; character->is_joint && i < tree->count; i++)
        any_joint |= character->is_joint[i];
    for (int i = 0; i < tree->count; i++) {
        tree->bones[i] = (tree_bone){.name = character->bones[i].name,
                                     .parent = character->bones[i].parent,
                                     .first_child = NO_BONE,
                                     .next_sibling = NO_BONE,
                                     .is_joint = !any_joint || character->is_joint[i],
                                     .chain = NO_CHAIN};
        json_set(tree->indices, tree->bones[i].name, json_object_new_int(i));
    }
    for (int i = tree->count - 1; i >= 0; i--) {
        if (tree->bones[i].parent == NO_BONE) continue;
        tree_bone *parent = &tree->bones[tree->bones[i].parent];
        tree->bones[i].next_sibling = parent->first_child;
        parent->first_child = i;
    }
}

// Depth first, so that chains come out in the order in which an outliner shows them.
static int next_in_order(const bone_tree *tree, int bone) {
    if (tree->bones[bone].first_child != NO_BONE) return tree->bones[bone].first_child;
    while (bone != NO_BONE && tree->bones[bone].next_sibling == NO_BONE)
        bone = tree->bones[bone].parent;
    return bone == NO_BONE ? NO_BONE : tree->bones[bone].next_sibling;
}

static void place_bones(bone_tree *tree, const setup_character *character) {
    int placed = 0;
    for (int root = 0; root < tree->count; root++) {
        if (tree->bones[root].parent != NO_BONE) continue;
        for (int i = root; i != NO_BONE; i = next_in_order(tree, i)) {
            tree_bone *bone = &tree->bones[i];
            place(bone, i == root ? NULL : &tree->bones[bone->parent], &character->bones[i].rest);
            tree->order[placed++] = i;
        }
    }
}

// `carried` first marks the bones whose chain takes their whole subtree.
static void lay_chains(bone_tree *tree, json_object *physics) {
    for (int index = 0; index < document_count(physics, "chains"); index++) {
        json_object *chain = document_item(physics, "chains", index);
        int start = tree_find(tree, document_text(chain, "start"));
        int bone = tree_find(tree, document_text(chain, "end"));
        if (start == NO_BONE) continue;
        tree->bones[start].chain = index;
        tree->bones[start].carried = bone == NO_BONE;
        for (; bone != NO_BONE && tree->bones[bone].chain == NO_CHAIN;
             bone = tree->bones[bone].parent)
            tree->bones[bone].chain = index;
    }
    for (int pass = 0; pass < 2; pass++) {
        for (int i = 0; i < tree->count; i++) {
            tree_bone *bone = &tree->bones[tree->order[i]];
            const tree_bone *parent = bone->parent == NO_BONE ? NULL : &tree->bones[bone->parent];
            bool inherited = parent && parent->carried;
            if (pass == 0 && inherited) bone->chain = parent->chain;
            bone->carried |= inherited || (pass == 1 && bone->chain != NO_CHAIN);
        }
    }
}

bool tree_create(bone_tree *tree, const setup_character *character, json_object *physics,
                 sinew_error *error) {
    *tree = (bone_tree){.count = (int)character->bone_count,
                        .bones = calloc(character->bone_count + 1, sizeof *tree->bones),
                        .order = calloc(character->bone_count + 1, sizeof *tree->order),
                        .indices = json_object_new_object()};
    if (!tree->bones || !tree->order || !tree->indices) {
        tree_destroy(tree);
        return sinew_fail(error, SINEW_IO, "out of memory");
    }
    link_bones(tree, character);
    place_bones(tree, character);
    lay_chains(tree, physics);
    return true;
}

void tree_destroy(bone_tree *tree) {
    free(tree->bones);
    free(tree->order);
    json_object_put(tree->indices);
}

int tree_find(const bone_tree *tree, const char *name) {
    json_object *index = name ? json_member(tree->indices, name) : NULL;
    return index ? json_object_get_int(index) : NO_BONE;
}

int tree_next_in_chain(const bone_tree *tree, int bone) {
    int child = tree->bones[bone].first_child;
    while (child != NO_BONE && tree->bones[child].chain != tree->bones[bone].chain)
        child = tree->bones[child].next_sibling;
    return child;
}

vec3 tree_far_end(const bone_tree *tree, int bone) {
    const tree_bone *own = &tree->bones[bone];
    int next = tree_next_in_chain(tree, bone);
    if (next == NO_BONE) next = own->first_child;
    if (next != NO_BONE) return tree->bones[next].position;
    if (own->parent == NO_BONE) return own->position;
    return vec3_lerp(tree->bones[own->parent].position, own->position, 2);
}

static int compare_lengths(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

tree_run tree_measure_run(const bone_tree *tree, int start) {
    // The first bones of a very long chain tell its median well enough.
    enum { MOST_MEASURED = 256 };
    double lengths[MOST_MEASURED];
    int measured = 0;
    tree_run run = {.start = start};
    for (int bone = start; bone != NO_BONE; bone = tree_next_in_chain(tree, bone)) {
        double length = vec3_distance(tree->bones[bone].position, tree_far_end(tree, bone));
        bool guessed = tree->bones[bone].first_child == NO_BONE && measured > 0;
        if (length > 0 && !guessed && measured < MOST_MEASURED) lengths[measured++] = length;
        run.longest = fmax(run.longest, length);
        run.last = bone;
        run.count++;
    }
    qsort(lengths, (size_t)measured, sizeof *lengths, compare_lengths);
    if (measured > 0) run.unit = (lengths[(measured - 1) / 2] + lengths[measured / 2]) / 2;
    return run;
}
