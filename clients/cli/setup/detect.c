// Names decide where they say anything. Where they do not, the shape of the skeleton does, read as
// glTF lays a character out: Y is up, +Z is forward, and left and right differ in X.
#include "setup/detect.h"

#include "setup/names.h"

#include <stdlib.h>

typedef struct {
    bone_role role;
    bool in_limb; // the nearest named bone at or above it is a limb's
    int joint_children;
    double lowest; // the least height in its subtree
    double widest; // the greatest distance from the middle there
    bool bears_limbs;
} survey_entry;

typedef struct {
    const bone_tree *tree;
    survey_entry *entries;
    double middle, floor, size;
} survey;

static double off_middle(const survey *s, int bone) {
    return fabs(s->tree->bones[bone].position.x - s->middle);
}

static bool is_central(const survey *s, int bone) { return off_middle(s, bone) < 0.02 * s->size; }

// A leg reaches the floor off the middle; an arm reaches far out to the side.
static bool is_shaped_like_limb(const survey *s, int top) {
    const survey_entry *entry = &s->entries[top];
    bool reaches_floor = entry->lowest < s->floor + 0.08 * s->size;
    return entry->widest > (reaches_floor ? 0.02 : 0.22) * s->size;
}

static void measure_extent(survey *s) {
    vec3 least = {INFINITY, INFINITY, INFINITY}, most = vec3_scale(least, -1);
    for (int i = 0; i < s->tree->count; i++) {
        if (!s->tree->bones[i].is_joint) continue;
        vec3 p = s->tree->bones[i].position;
        least = (vec3){fmin(least.x, p.x), fmin(least.y, p.y), fmin(least.z, p.z)};
        most = (vec3){fmax(most.x, p.x), fmax(most.y, p.y), fmax(most.z, p.z)};
    }
    s->floor = least.y;
    s->size = fmax(most.y - least.y, most.z - least.z);
    for (int i = s->tree->count - 1; i >= 0; i--) {
        const tree_bone *bone = &s->tree->bones[s->tree->order[i]];
        if (bone->is_joint) s->middle = bone->position.x;
    }
}

static void survey_bones(survey *s) {
    const bone_tree *tree = s->tree;
    measure_extent(s);
    for (int i = 0; i < tree->count; i++) {
        int bone = tree->order[i], parent = tree->bones[bone].parent;
        survey_entry *entry = &s->entries[bone];
        entry->role = tree->bones[bone].is_joint ? name_role(tree->bones[bone].name) : ROLE_UNKNOWN;
        entry->in_limb =
            entry->role == ROLE_LIMB ||
            (entry->role == ROLE_UNKNOWN && parent != NO_BONE && s->entries[parent].in_limb);
        entry->lowest = tree->bones[bone].position.y;
        entry->widest = off_middle(s, bone);
    }
    for (int i = tree->count - 1; i >= 0; i--) {
        int bone = tree->order[i], parent = tree->bones[bone].parent;
        if (parent == NO_BONE || !tree->bones[bone].is_joint) continue;
        survey_entry *above = &s->entries[parent];
        above->joint_children++;
        above->lowest = fmin(above->lowest, s->entries[bone].lowest);
        above->widest = fmax(above->widest, s->entries[bone].widest);
        above->bears_limbs |= !is_central(s, bone) && is_shaped_like_limb(s, bone);
    }
}

// For a whole run from a fork to a leaf, with no telling name in it.
static bool is_shaped_like_body(const survey *s, int top, int leaf) {
    const tree_bone *bones = s->tree->bones;
    int fork = bones[top].parent;
    if (fork == NO_BONE || !bones[fork].is_joint) return false;
    if (is_shaped_like_limb(s, top)) return true;
    // Fingers and toes fork off the middle.
    if (!is_central(s, fork)) return s->entries[fork].role != ROLE_SOFT;
    vec3 way = vec3_unit(vec3_sub(bones[leaf].position, bones[fork].position));
    bool is_neck = is_central(s, leaf) && way.z > -0.4 && way.y > -0.5;
    return is_neck && s->entries[fork].bears_limbs;
}

static bool continues_run(const survey *s, int bone) {
    if (bone == NO_BONE) return false;
    const tree_bone *own = &s->tree->bones[bone];
    const survey_entry *entry = &s->entries[bone];
    // The first joint of a skeleton carries all the rest.
    bool is_root = own->parent == NO_BONE || !s->tree->bones[own->parent].is_joint;
    return own->is_joint && own->chain == NO_CHAIN && entry->joint_children <= 1 &&
           (entry->role == ROLE_SOFT || (entry->role == ROLE_UNKNOWN && !is_root));
}

static void detect_from_leaf(const survey *s, int leaf, bool single_bones, int *ends) {
    const tree_bone *bones = s->tree->bones;
    if (!continues_run(s, leaf)) return;
    int top = leaf, first_soft = NO_BONE;
    for (int bone = leaf; continues_run(s, bone); bone = bones[bone].parent) {
        top = bone;
        if (s->entries[bone].role == ROLE_SOFT) first_soft = bone;
    }
    if (first_soft != NO_BONE)
        top = first_soft;
    else if (s->entries[top].in_limb || is_shaped_like_body(s, top, leaf))
        return;

    bool is_marker = name_marks_end(bones[leaf].name);
    if (is_marker && top == leaf) return;
    int last = is_marker ? bones[leaf].parent : leaf;
    if (last != top || single_bones) ends[top] = last;
}

bool detect_runs(const bone_tree *tree, bool single_bones, int *ends) {
    survey s = {.tree = tree, .entries = calloc((size_t)tree->count + 1, sizeof *s.entries)};
    if (!s.entries) return false;
    survey_bones(&s);
    for (int bone = 0; bone < tree->count; bone++)
        if (s.entries[bone].joint_children == 0) detect_from_leaf(&s, bone, single_bones, ends);
    free(s.entries);
    return true;
}
