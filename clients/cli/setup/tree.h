// A character's bones in the rest pose, arranged for walking up and down, with the chains that a
// physics document lays over them.
#ifndef SINEW_CLI_SETUP_TREE_H
#define SINEW_CLI_SETUP_TREE_H

#include "setup/setup.h"
#include "solver/math/geometry.h"

enum { NO_BONE = -1, NO_CHAIN = -1 };

typedef struct {
    const char *name;
    int parent, first_child, next_sibling;
    bool is_joint;
    affine world;
    vec3 position; // the origin of `world`
    int chain;     // the index of the chain that simulates it
    bool carried;  // it is simulated, or hangs from a bone that is
} tree_bone;

typedef struct {
    int count;
    tree_bone *bones;
    int *order;           // parents first
    json_object *indices; // by name
} bone_tree;

// Chains that name no bone of the character are passed over: the daemon reports those.
bool tree_create(bone_tree *tree, const setup_character *character, json_object *physics,
                 sinew_error *error);
void tree_destroy(bone_tree *tree);

int tree_find(const bone_tree *tree, const char *name);

// The child that continues the bone's chain, or NO_BONE.
int tree_next_in_chain(const bone_tree *tree, int bone);

// Where a simulated bone ends, as the solver sees it.
vec3 tree_far_end(const bone_tree *tree, int bone);

// A chain's bones from its start, taking the first branch of any fork.
typedef struct {
    int start, last, count;
    double unit, longest; // U, and the length of the longest bone
} tree_run;

tree_run tree_measure_run(const bone_tree *tree, int start);

#endif
