// Set-up: a skeleton and its skin in, a physics definition out. It does no I/O, and equal input
// gives an equal result on every platform. docs/setup.md describes what it chooses.
#ifndef SINEW_SETUP_H
#define SINEW_SETUP_H

#include "sinew/definition.h"
#include "sinew/error.h"

#ifdef __cplusplus
extern "C" {
#endif

// A bone of the humanoid map, by its VRM 1.0 role: "hips", "leftUpperLeg".
typedef struct {
    const char *role, *bone;
} sinew_role_def;

// What becomes of the chains of `vrm` motion in the given definition.
typedef enum {
    SINEW_SPRINGS_KEEP,
    SINEW_SPRINGS_REPLACE_GARMENTS, // those that cover the legs are set up anew; the rest stay
    SINEW_SPRINGS_CONVERT_GARMENTS, // those are converted, and keep their author's feel
    SINEW_SPRINGS_CONVERT,          // all are
} sinew_springs;

// Factors on what is chosen for garments, for a search that tries them on clips. 0 stands for 1.
typedef enum {
    SINEW_FIT_FOLLOW,    // the weights of `follow`
    SINEW_FIT_CLEARANCE, // the cloth's radius
    SINEW_FIT_LEGS,      // the radii of the capsules that garments cover
    SINEW_FIT_STIFFNESS,
    SINEW_FIT_DAMPING,
    SINEW_FIT_TIES, // the links' stiffness
    SINEW_FIT_FACTORS,
} sinew_fit_factor;

typedef struct {
    bool chains, links, colliders; // what to find
    sinew_names bones;             // where to look for chains. `names` NULL: everywhere
    bool single_bones;             // take lone bones too, which are mostly helpers
    bool only_garments;            // of what hangs free, take only cloth round the legs
    const char *preset;            // for every new chain; NULL: chosen for each part
    sinew_springs springs;
    float factors[SINEW_FIT_FACTORS];

    // What the user has chosen is made whatever is to be found.
    sinew_names chain_bones; // become chains, which end at forks
    bool individual;         // each of chain_bones is a chain of its own
    uint32_t link_count;     // of link_bones
    const sinew_names
        *link_bones;            // each list: the chains that have one of these bones are one cloth
    sinew_names collider_bones; // get capsules
} sinew_setup_options;

typedef struct {
    uint32_t bone_count, skin_count, role_count;
    const sinew_bone_def *bones;
    const sinew_mesh_def *skins;    // what shows of the character, as for skinned mesh colliders
    const sinew_role_def *humanoid; // with none, the body is told from names and shape
    float up[3];
    const sinew_physics_def *physics; // to add to; may be NULL
    sinew_setup_options options;
    sinew_limits limits; // `bones` and `bytes`
} sinew_setup_def;

// Where a bone's skin ends, in the bone's own space.
typedef struct {
    const char *bone;
    float tail[3];
} sinew_tail_def;

enum { SINEW_MOST_GARMENTS = 32 };

// The cloth among all the chains, given or found: skirts, coats, capes, sleeves and the like.
typedef struct {
    sinew_names names;          // each one's group, or else its kind
    const int32_t *worn;        // by bone: the garment that moves it, or -1
    const uint32_t *covered_by; // by bone: a bit for each garment that should stay off its skin
    float figure_size;          // its height or its length, whichever is more
} sinew_garments;

// The given chains and colliders come first, at their old indices.
typedef struct {
    sinew_physics_def physics;
    // For last bones that would otherwise point away from their skin. Give these bones this `tail`
    // when the rig is made.
    uint32_t tail_count;
    const sinew_tail_def *tails;
    sinew_names notes; // what was chosen, and why
    sinew_garments garments;
} sinew_setup;

// Finds chains, links and colliders, with +Y up, and replaces garments of `vrm` motion.
sinew_setup_def sinew_default_setup(void);

// Finding nothing is no error: the notes then say what to try. The result points into
// `def->physics`, which must outlive it.
sinew_setup *sinew_set_up(const sinew_setup_def *def, sinew_error *error);
void sinew_setup_destroy(sinew_setup *setup); // accepts NULL

bool sinew_is_humanoid_role(const char *role);

// The preset that a bone's name suggests, or NULL.
const char *sinew_preset_for_name(const char *name);

#ifdef __cplusplus
}
#endif
#endif
