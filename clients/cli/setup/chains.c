#include "setup/detect.h"
#include "setup/document.h"
#include "setup/names.h"

#include <stdlib.h>
#include <string.h>

static bool is_wanted(const bone_tree *tree, int bone, const char *prefix) {
    return tree->bones[bone].chain == NO_CHAIN &&
           strncmp(tree->bones[bone].name, prefix, strlen(prefix)) == 0;
}

// NO_BONE at a fork, so that each branch is a chain of its own and can be tuned and linked.
static int only_wanted_child(const bone_tree *tree, int bone, const char *prefix) {
    int only = NO_BONE;
    for (int child = tree->bones[bone].first_child; child != NO_BONE;
         child = tree->bones[child].next_sibling) {
        if (!is_wanted(tree, child, prefix)) continue;
        if (only != NO_BONE) return NO_BONE;
        only = child;
    }
    return only;
}

static void find_by_prefix(bone_tree *tree, const setup_search *search, int *ends) {
    for (int i = 0; i < tree->count; i++) {
        int start = tree->order[i];
        if (!is_wanted(tree, start, search->prefix)) continue;
        for (int bone = start; bone != NO_BONE;) {
            tree->bones[bone].chain = start;
            ends[start] = bone;
            bone = search->individual ? NO_BONE : only_wanted_child(tree, bone, search->prefix);
        }
    }
}

static void append_chain(json_object *physics, const bone_tree *tree, int start, int end,
                         const char *preset) {
    json_object *chain = json_object_new_object();
    json_set_text(chain, "start", tree->bones[start].name);
    json_set_text(chain, "end", tree->bones[end].name);
    if (!preset) preset = name_preset(tree->bones[start].name);
    if (preset) json_set_text(chain, "preset", preset);
    document_append(physics, "chains", chain);
}

bool setup_add_chains(json_object *physics, const setup_character *character,
                      const setup_search *search, sinew_error *error) {
    bone_tree tree;
    if (!tree_create(&tree, character, physics, error)) return false;
    int *ends = malloc(((size_t)tree.count + 1) * sizeof *ends);
    for (int i = 0; ends && i < tree.count; i++) ends[i] = NO_BONE;
    if (ends && search->prefix) find_by_prefix(&tree, search, ends);
    bool found = ends && (!search->detect || detect_runs(&tree, search->single_bones, ends));
    for (int i = 0; found && i < tree.count; i++) {
        int start = tree.order[i];
        if (ends[start] != NO_BONE)
            append_chain(physics, &tree, start, ends[start], search->preset);
    }
    free(ends);
    tree_destroy(&tree);
    return found || sinew_fail(error, SINEW_IO, "out of memory");
}
