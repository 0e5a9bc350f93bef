// What the stages that compile a rig share. Each stage fails with `error` filled.
#ifndef SINEW_COMPILER_H
#define SINEW_COMPILER_H

#include "solver/math/affine.h"
#include "solver/rig/rig.h"

// What the stages have learnt of one bone.
typedef struct {
    affine rest;
    uint32_t rank, subtree_end; // its subtree is this stretch of the skeleton's order
    int32_t first_child;
    uint32_t child_count;
    int32_t chain, next; // next: the bone that continues its run
    int32_t output, limb;
    int32_t carrier; // the strand that moves it: its own, or an ancestor's
    int32_t placement;
    uint32_t depth;
    vec3 reach; // its far end, in its own space
    int32_t reach_bone;
    float length;
    bool skipped, has_tip, starts_strand;
} bone_facts;

// A simulated bone that has a length.
typedef struct {
    uint32_t bone, strand, row; // row: its first segment within the strand
    uint32_t dummies, pieces;
    float place; // along its chain, 0 to 1
    float radius;
    vec3 edge; // in the world, at rest
} limb;

typedef struct {
    uint32_t start, deepest;
    int32_t center, main_strand;
    float unit;
    leader *leaders;
} chain_facts;

typedef struct {
    uint32_t first_limb, limb_count;
    uint32_t block;
} strand_facts;

typedef struct {
    sinew_rig *rig;
    const sinew_rig *previous;
    const sinew_physics_def *physics;
    const skeleton *skeleton;
    sinew_limits limits;
    sinew_error *error;
    sinew_arena temporary;
    bone_facts *bones;
    chain_facts *chains;
    strand_facts *strands;
    limb *limbs;
    uint32_t *groups; // linked strands, as in sets.h
    int32_t *collider_bones, *zone_bones, *pin_targets;
    bool is_layered; // its chains have two layers or more
    const char **warnings;
    char path[96];
} compiler;

#define KEEP(build, pointer, count) TAKE(&(build)->rig->memory, pointer, count, (build)->error)
#define BORROW(build, pointer, count) TAKE(&(build)->temporary, pointer, count, (build)->error)
#define REFUSE(build, ...) sinew_fail((build)->error, SINEW_INVALID_PARAMS, __VA_ARGS__)

// The stages, in order.
bool sinew_trace_chains(compiler *build);
bool sinew_compile_forces(compiler *build);
bool sinew_form_strands(compiler *build);
bool sinew_tune_strands(compiler *build);
bool sinew_compile_colliders(compiler *build);
bool sinew_compile_links(compiler *build);
bool sinew_choose_contacts(compiler *build);
bool sinew_fit_surfaces(compiler *build);
bool sinew_compile_guides(compiler *build);
bool sinew_schedule_strands(compiler *build);
bool sinew_form_blocks(compiler *build);
bool sinew_order_ties(compiler *build);
bool sinew_track_bones(compiler *build);
bool sinew_list_self_bodies(compiler *build);
void sinew_fingerprint_rig(sinew_rig *rig);

// Whether the strand takes part in self collision, or in a layer.
bool sinew_meets_strands(const compiler *build, const strand *member);

// The bone of that name; NONE for no name. False if it is unknown.
bool sinew_find_optional_bone(compiler *build, const char *name, const char *path, int32_t *bone);

bool sinew_warn(compiler *build, const char *format, ...) __attribute__((format(printf, 2, 3)));

// "LIST[index]SUFFIX", valid until the next call.
const char *sinew_path(compiler *build, const char *list, uint32_t index, const char *suffix);

// The value at `place`, 0 to 1.
float sinew_curve_at(sinew_curve curve, float place);

static inline const char *bone_name(const compiler *build, uint32_t bone) {
    return build->skeleton->bones[bone].name;
}

static inline int32_t parent_of(const compiler *build, uint32_t bone) {
    return build->skeleton->bones[bone].parent;
}

static inline affine rest_frame(const compiler *build, int32_t bone) {
    return bone == NONE ? WORLD : build->bones[bone].rest;
}

static inline bool in_subtree(const compiler *build, uint32_t bone, uint32_t top) {
    uint32_t rank = build->bones[bone].rank;
    return rank >= build->bones[top].rank && rank < build->bones[top].subtree_end;
}

static inline const limb *first_limb(const compiler *build, uint32_t strand_index) {
    return &build->limbs[build->strands[strand_index].first_limb];
}

// A strand's anchor is joint 0.
static inline tie_end joint_on(uint32_t strand_index, uint32_t joint) {
    return (tie_end){strand_index, joint ? joint - 1 : 0, joint ? 1.0f : 0.0f};
}

// Where a point on a strand lies at rest.
static inline point rest_point(const compiler *build, tie_end at) {
    const strand *owner = &build->rig->strands[at.strand];
    const bone_facts *bone = &build->bones[build->rig->segments[owner->first + at.row].bone];
    const limb *own = &build->limbs[bone->limb];
    float share = ((float)(at.row - own->row) + at.along) / (float)own->pieces;
    return place_point((affine){IDENTITY, bone->rest.origin}, as_point(times(own->edge, share)));
}

// The corners of a rung's quad at rest, from the last: the tops of `a` and `b`, then their ends.
static inline void rest_quad(const compiler *build, const tie *rung, vec3 corners[4]) {
    const tie_end ends[4] = {joint_on(rung->a.strand, rung->top_a),
                             joint_on(rung->b.strand, rung->top_b), rung->a, rung->b};
    for (int i = 0; i < 4; i++)
        corners[i] = offset_from(rest_point(build, ends[i]), rest_point(build, rung->b));
}

// The unit normal of those corners, at their middle.
static inline vec3 quad_normal(const vec3 corners[4]) {
    return unit(cross(sub(corners[3], corners[0]), sub(corners[2], corners[1])));
}

#endif
