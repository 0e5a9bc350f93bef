#include "solver/loop/lead_in.h"

#include "solver/math/geometry.h"

// A frame rate that was stored as a float must not add a frame.
#define ROUNDING_FRAMES 1e-4

// A bone that is further from its rest place than this share of its offset places the character.
#define DISPLACED_SHARE 0.1

uint32_t sinew_lead_in_count(double seconds, double frames_per_second) {
    return (uint32_t)ceil(seconds * frames_per_second - ROUNDING_FRAMES);
}

// The trunk stands in its place throughout, so that the chains gather no speed. A thigh that
// carries only some of a skirt's columns is a limb, and must sweep the others up.
static bool is_trunk(const sinew_hierarchy *skeleton, uint32_t bone, const sinew_transform *first) {
    if (!sinew_bears_chain(skeleton, bone)) return false;
    vec3 rest = vec3_load(skeleton->bones[bone].rest.translation);
    return skeleton->outputs_below[bone] == skeleton->outputs_below[skeleton->root_of[bone]] ||
           vec3_distance(rest, vec3_load(first->translation)) >
               DISPLACED_SHARE * vec3_length(rest) + 1e-6;
}

sinew_transform sinew_lead_in(const sinew_hierarchy *skeleton, uint32_t bone,
                              const sinew_transform *first, uint32_t index, uint32_t count) {
    double share = smooth_step(0, 1, 2.0 * index / count);
    if (share == 1 || is_trunk(skeleton, bone, first)) return *first;
    sinew_transform eased = transform_blend(&skeleton->bones[bone].rest, first, share);
    // A chain's first bone may itself carry the character's place.
    if (skeleton->output_of[bone] >= 0)
        vec3_store(vec3_load(first->translation), eased.translation);
    return eased;
}
