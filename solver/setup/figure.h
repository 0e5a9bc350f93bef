// What the stages of a set-up share: the character at rest, and what has been found on it.
#ifndef SINEW_SETUP_FIGURE_H
#define SINEW_SETUP_FIGURE_H

#include "sinew/setup.h"
#include "solver/base/arena.h"
#include "solver/rig/skeleton.h"
#include "solver/setup/capsule.h"
#include "solver/setup/names.h"

// The parts of the body. Colliders are grouped by them.
typedef enum {
    REGION_HIPS,
    REGION_TORSO,
    REGION_HEAD,
    REGION_THIGH,
    REGION_SHIN,
    REGION_FOOT,
    REGION_ARM, // from the shoulder to the elbow
    REGION_FOREARM,
    REGION_HAND,
    REGION_COUNT,
} region;

#define REGION_BIT(name) (1U << REGION_##name)

enum { SAMPLE_BONES = 4, MOST_BONDS = 12, MOST_THIGHS = 4 };

// A point of the skin. Each stands for the same area, however the mesh is cut into triangles.
typedef struct {
    vec3 at;
    int32_t bones[SAMPLE_BONES]; // the heaviest first; NONE where there are fewer
    float weights[SAMPLE_BONES];
    uint32_t island;
    bool is_garment; // of one piece with cloth that covers the legs
} skin_sample;

// Skin that a bone shares with another, in samples.
typedef struct {
    int32_t bone;
    float area;
} skin_bond;

typedef struct {
    const char *name;
    affine rest;
    int32_t parent, first_child, next_sibling;
    uint32_t rank, subtree_end; // in the skeleton's order
    bone_naming naming;
    bool is_eligible; // among the bones where chains are looked for

    double skin, skin_below; // its weights summed over the samples; with its descendants'
    uint32_t sample_count;   // those in which it has a say
    uint32_t *samples;
    skin_bond bonds[MOST_BONDS];

    bool is_body;
    bool has_role;     // in the humanoid map
    region region;     // its own, or that of the body above it
    int32_t carrier;   // the nearest bone of the body, at or above it, or NONE
    int32_t double_of; // the bone of the body that this helper's skin surrounds, or NONE

    int32_t strand; // that simulates it, or NONE
    int32_t mover;  // the nearest strand at or above it, or NONE
    int32_t next;   // in its strand
} figure_bone;

// An unbranched run of simulated bones: one chain.
typedef struct {
    int32_t start, end;
    uint32_t count;
    int32_t *bones;
    vec3 *joints;  // count + 1
    double *radii; // of each bone's volume; NULL: they are not fitted
    double length, unit, skin;
    double reach;    // to the farthest end among its branches, or else its length
    bool needs_tail; // the solver would not aim its last bone at joints[count]

    int32_t source; // its index among the given chains, or NONE
    bool is_new;    // all its settings are chosen here
    bool is_converted, is_newly_linked;
    bool is_surface; // the solver lets it keep the depth that it has in each collider at rest
    uint32_t depth;  // strands above it

    int32_t sheet; // or NONE
    part_kind kind;
    bool covers_legs;
    unsigned meets, reaches; // regions: those that it should meet, and of them those within reach
    unsigned avoids;         // regions that it lies in at rest
    sinew_chain_def def;
    sinew_chain_def common; // as its kind has it, before it is fitted to these bones
} strand;

// Strands that the skin joins side by side: one link.
typedef struct {
    uint32_t count;
    int32_t *columns;
    bool is_closed;
    bool is_chosen; // by the user
    bool is_linked;
    int32_t layer;
} sheet;

typedef struct {
    capsule shape; // in the world
    int32_t bone;
    double shrunk; // from its radii, to leave the chains room
} body_capsule;

typedef struct {
    const sinew_setup_def *def;
    const sinew_setup_options *options;
    sinew_physics_def given;
    sinew_arena *kept, *scratch; // the result's memory, and the rest
    sinew_error *error;

    skeleton *skeleton;
    uint32_t bone_count;
    figure_bone *bones;
    uint32_t sample_count; // 0: there is no skin
    skin_sample *samples;
    uint32_t island_count;

    vec3 up, side;        // unit vectors; the character is taken to be symmetric across `side`
    double floor, middle; // along them
    double height, size;  // the size is its length, if that is more
    double gravity;       // its acceleration, in the skeleton's units
    uint32_t thigh_count;
    int32_t thighs[MOST_THIGHS], knees[MOST_THIGHS];

    uint32_t strand_count, sheet_count, capsule_count;
    strand *strands;
    sheet *sheets;
    body_capsule *capsules;
    uint32_t helper_count; // bones with skin that were left alone

    text_list notes;
} figure;

#define BORROW(it, pointer, count) TAKE((it)->scratch, pointer, count, (it)->error)
#define KEEP(it, pointer, count) TAKE((it)->kept, pointer, count, (it)->error)

// The stages, in order.
bool sinew_setup_place_bones(figure *it);
bool sinew_setup_sample_skin(figure *it);
bool sinew_setup_find_body(figure *it);
bool sinew_setup_take_chains(figure *it); // the given and the chosen
bool sinew_setup_detect_chains(figure *it);
bool sinew_setup_measure_strands(figure *it);
bool sinew_setup_find_sheets(figure *it);
bool sinew_setup_find_parts(figure *it);
bool sinew_setup_mark_garment_skin(figure *it);
bool sinew_setup_choose_scale(figure *it);
bool sinew_setup_choose_feel(figure *it);
bool sinew_setup_fit_body(figure *it);
bool sinew_setup_fit_radii(figure *it);
bool sinew_setup_choose_follow(figure *it);
bool sinew_setup_assemble(figure *it, sinew_setup *result);
bool sinew_setup_list_garments(figure *it, sinew_garments *result);
bool sinew_setup_write_notes(figure *it, const sinew_physics_def *physics);

// NONE is an error, which begins with `path`.
int32_t sinew_setup_find_bone(const figure *it, const char *name, const char *path);

// By vertex: its connected piece of skin, numbered on from `island_count`. NULL on failure.
uint32_t *sinew_setup_find_islands(figure *it, const sinew_mesh_def *mesh);

// A new strand through `next`, from `start` to the first bone that has none.
void sinew_setup_add_strand(figure *it, int32_t start);

// Measures the strand again, to this far end. `lengths` is scratch, for each of its bones.
void sinew_setup_move_end(strand *own, vec3 end, double *lengths);

// Where the bone's skin ends, for a bone without a child to aim at. False if it has too little.
bool sinew_setup_skin_end(const figure *it, int32_t bone, vec3 *end);

typedef struct {
    double half_thickness, half_width;
} skin_section;

// Of the skin across one bone of a strand. Zero if it has too little.
skin_section sinew_setup_section(const figure *it, const strand *own, uint32_t row);

// How far a point lies outside the sheet, along the level ray from the body's axis through it.
// False if the ray misses the sheet.
bool sinew_setup_offset_from_sheet(const figure *it, const sheet *cloth, vec3 point,
                                   double *offset);

// Fits a new garment's settings to its length, and notes which of them its group can hold.
bool sinew_setup_drape(figure *it, strand *own);

// Limits how much of a thigh's swing is felt by a column that hangs from it.
void sinew_setup_calm_stride(const figure *it, strand *own);

// Gives a converted chain the settings with which it moves as its springs did.
bool sinew_setup_convert_spring(figure *it, strand *own);

const char *sinew_setup_kind_name(part_kind kind);
const char *sinew_setup_region_name(region part);
unsigned sinew_setup_covered_regions(part_kind kind);

static inline bool is_leg(region part) { return part >= REGION_THIGH && part <= REGION_FOOT; }
static inline bool is_cloth(part_kind kind) { return kind >= KIND_SKIRT && kind <= KIND_CLOTH; }

static inline double factor_of(const figure *it, sinew_fit_factor which) {
    return it->options->factors[which] > 0 ? it->options->factors[which] : 1;
}

static inline vec3 origin_of(const figure *it, int32_t bone) { return it->bones[bone].rest.origin; }

static inline double height_of(const figure *it, vec3 point) {
    return vec3_dot(point, it->up) - it->floor;
}

static inline double hip_height(const figure *it) {
    return it->thigh_count ? height_of(it, origin_of(it, it->thighs[0])) : -INFINITY;
}

// VRoid hangs the columns of a skirt from the thighs, and those of a gown from the shins.
static inline bool may_carry_garment(region part) {
    return part <= REGION_TORSO || part == REGION_THIGH || part == REGION_SHIN;
}

static inline bool is_below(const figure *it, int32_t bone, int32_t top) {
    return it->bones[bone].rank >= it->bones[top].rank &&
           it->bones[bone].rank < it->bones[top].subtree_end;
}

static inline int32_t bone_at(const figure *it, uint32_t rank) {
    return (int32_t)it->skeleton->order[rank];
}

#define FOR_CHILDREN(child, it, bone)                                    \
    for (int32_t child = (it)->bones[bone].first_child; (child) != NONE; \
         (child) = (it)->bones[child].next_sibling)

#define FOR_STRANDS(own, it) \
    for (strand *own = (it)->strands; (own) < (it)->strands + (it)->strand_count; (own)++)

// NULL if none starts at the bone of this rank.
static inline strand *strand_starting_at(const figure *it, uint32_t rank) {
    int32_t own = it->bones[bone_at(it, rank)].strand;
    return own != NONE && it->strands[own].start == bone_at(it, rank) ? &it->strands[own] : NULL;
}

// Of a strand with a depth.
static inline strand *trunk_of(const figure *it, const strand *branch) {
    return &it->strands[it->bones[it->bones[branch->start].parent].mover];
}

static inline double weight_in(const skin_sample *sample, int32_t bone) {
    for (int i = 0; i < SAMPLE_BONES; i++)
        if (sample->bones[i] == bone) return sample->weights[i];
    return 0;
}

// Avatar makers leave the springs of garments that are not worn.
static inline bool is_bare(const figure *it, const strand *own) {
    return own->def.motion == SINEW_MOTION_VRM && it->sample_count > 0 &&
           it->bones[own->start].skin_below < 1;
}

// The thigh that a bone is at or below, as an index into `thighs`, or NONE.
static inline int32_t leg_of(const figure *it, int32_t bone) {
    for (uint32_t leg = 0; leg < it->thigh_count; leg++)
        if (is_below(it, bone, it->thighs[leg])) return (int32_t)leg;
    return NONE;
}

static inline bool is_spring(const strand *own) {
    return own->def.motion == SINEW_MOTION_VRM && !own->is_new && !own->is_converted;
}

// The point at a share of the strand's length.
static inline vec3 strand_point(const strand *own, double share) {
    double left = share * own->length;
    for (uint32_t i = 0; i < own->count; i++) {
        double length = vec3_distance(own->joints[i], own->joints[i + 1]);
        if (left < length) return vec3_lerp(own->joints[i], own->joints[i + 1], left / length);
        left -= length;
    }
    return own->joints[own->count];
}

static inline sinew_curve curve_of(const float *values, uint32_t count) {
    for (uint32_t i = 1; i < count; i++)
        if (values[i] != values[0]) return (sinew_curve){.count = count, .values = values};
    return (sinew_curve){.value = values[0]};
}

static inline double curve_at(sinew_curve curve, uint32_t row, uint32_t rows) {
    if (curve.count == 0) return curve.value;
    double at = rows > 1 ? (double)row * (curve.count - 1) / (rows - 1) : 0;
    uint32_t low = (uint32_t)at;
    return lerp(curve.values[low], curve.values[low + 1 < curve.count ? low + 1 : low], at - low);
}

static inline int compare_numbers(const void *a, const void *b) {
    double left = *(const double *)a, right = *(const double *)b;
    return (left > right) - (left < right);
}

// To the power of ten at or below `precision`, so that people can read it.
static inline float rounded(double value, double precision) {
    double steps = 1;
    while (steps * precision < 1 - 1e-6 && steps < 1e30) steps *= 10;
    while (steps * precision >= 10 && steps > 1e-30) steps /= 10;
    return (float)(round(value * steps) / steps + 0.0); // the sum turns -0 into 0
}

#endif
