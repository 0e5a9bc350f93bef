// A picture of a state after its last frame, for overlays and tests. Positions are in the world,
// less the origin in force. Bones, chains and colliders are indices into their definitions.
#ifndef SINEW_INSPECT_H
#define SINEW_INSPECT_H

#include "sinew/solver.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
    SINEW_PARTICLE_REAL,
    SINEW_PARTICLE_INTER_BONE,
    SINEW_PARTICLE_TIP,
    SINEW_PARTICLE_BRIDGE,
} sinew_particle_kind;

typedef struct {
    sinew_particle_kind kind;
    uint32_t chain, bone;
    float position[3];
    float radius;
} sinew_particle_view;

// One for each simulated bone that has a length.
typedef struct {
    sinew_volume shape; // a sphere stands at `b`
    uint32_t chain, bone;
    float a[3], b[3];
    float side[3]; // the unit normal of one long face of a box
    float radius;
} sinew_volume_view;

typedef struct {
    float a[3], b[3];
} sinew_tie_view;

// One for each collider. A sphere and a box stand at `a`; a plane passes through `a`, with `b` as
// its unit normal; for a mesh, `a` and `b` are the corners of its bounds.
typedef struct {
    sinew_shape shape;
    bool inside;
    float a[3], b[3];
    float radius, radius_b;
    float half_extents[3], rotation[4];
} sinew_collider_view;

typedef struct {
    uint32_t bone, collider;
    float point[3], normal[3];
    float depth; // of the volume without its margin; negative within the margin
} sinew_contact_view;

typedef struct {
    const char *name;    // lives as long as the rig
    float solve_seconds; // in a recent frame: its share of the vector that carried it
} sinew_chain_view;

typedef struct {
    uint32_t particle_count, volume_count, tie_count, collider_count, contact_count, chain_count;
    sinew_particle_view *particles;
    sinew_volume_view *volumes;
    sinew_tie_view *ties;
    sinew_collider_view *colliders;
    sinew_contact_view *contacts;
    sinew_chain_view *chains;
} sinew_inspection;

// Before the first frame it shows the rest pose. It changes no later result.
sinew_inspection *sinew_inspect(sinew_state *state, sinew_error *error);
void sinew_inspection_destroy(sinew_inspection *inspection);

#ifdef __cplusplus
}
#endif
#endif
