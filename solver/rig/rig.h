// A compiled rig. Floats that a kernel reads lie in groups of four, which is how it gathers them.
#ifndef SINEW_RIG_H
#define SINEW_RIG_H

#include "sinew/solver.h"
#include "solver/rig/mesh.h"

// The settings of one segment, free of scale, so that like strands share them.
typedef struct {
    float mass, spring, turn_damping, share; // share: of its bone's length
    float damping, drag, gravity_scale, wind_scale;
    float keep_shape, unfelt, influence, stretch; // stretch: each way, of its length
    float radius, margin, friction, bounce;       // in U; for `vrm` motion the radius in the world
    float cone, bend, axial_spring, probes;       // probes: collision-only dummies
    float starts_bone, ends_bone, joint_radius, unused;
    float vrm_stiffness, vrm_inertia, vrm_radius, vrm_influence;
    float vrm_gravity[4];
} segment_tuning;

// A rod with its mass at the far end: a bone, or a piece of one between full dummies.
typedef struct {
    float reach[3];     // the bone's far end in its own space, unless a pose moves it
    float inverse_size; // of the bone's scale in the world, at rest
    uint32_t bone, output;
    uint32_t next_output; // whose translation shows its stretch
    int32_t pose_slot;
    int32_t reach_slot; // the pose's transform whose translation is the far end, or NONE
    int32_t rider_of;   // the bone at the far end, if others ride in between; else NONE
} segment;

// What a strand needs beyond the plain path. A vector does a thing if any of its lanes needs it.
enum {
    NEEDS_CONTACT = 1 << 0,
    NEEDS_LIMITS = 1 << 1,
    NEEDS_FRAMES = 1 << 2, // its bones' frames in every substep, for limits or boxes
    NEEDS_HEAD = 1 << 3,
    NEEDS_STRETCH = 1 << 4,
    NEEDS_BLEND = 1 << 5,
    NEEDS_CARRY = 1 << 6, // `inertia` or `center`
    NEEDS_PIECES = 1 << 7,
    NEEDS_RIDERS = 1 << 8,
    NEEDS_WIND = 1 << 9,
    NEEDS_SHAPES = 1 << 10, // a volume other than the capsule
};

typedef enum { STRAND_ON, STRAND_MUTED, STRAND_OFF } strand_switch;

// An unbranched run of segments: what one lane carries.
typedef struct {
    float unit, volume, smooths, framed; // unit: U
    float rest_gravity[3], collides;     // its direction in the parent's space
    float head_floats, head_spring, head_reach, head_damping;
    float limit_x[2], limit_z[2];
    const segment_tuning *tuning;
    // For each collider: how many segments along the strand its contact begins.
    const float *contact_from;
    uint32_t chain, first, count, needs;
    uint32_t parent, center; // placements
    uint32_t wave;
    uint32_t even_rows; // its first segments, whose bones lie in a row in the pose and the output
    int32_t island;
    float rest_parent_size;
    strand_switch switched;
    bool vrm, has_tip;
} strand;

// Placements that are no bone: the world, and the world moved by the step's `origin`.
enum { WORLD_PLACEMENT, ORIGIN_PLACEMENT, FIRST_BONE_PLACEMENT };

// A bone whose place in the world something needs. They are sorted by `wave`, parents first.
typedef struct {
    uint32_t bone, parent;
    uint32_t wave;           // the first that sees its final pose
    int32_t output, segment; // NONE unless it is simulated
    float rest_size;
} tracked_bone;

// For skinning: from the mesh's space at rest into a joint's.
typedef struct {
    float columns[12], origin[3];
    uint32_t placement;
} skin_joint;

typedef struct {
    const char *name; // NULL if it has none
    sinew_shape shape;
    bool inside;
    uint32_t placement;
    float a[3], b[3]; // a plane's point and normal; a box's centre
    float radius, radius_b, half_extents[3], rotation[4];
    mesh *mesh;
    uint32_t mesh_index;
    skin_joint *joints;
    bool *simulated_joints;
} collider;

// A point on a segment.
typedef struct {
    uint32_t strand, row;
    float along;
} tie_end;

typedef struct {
    float along_a, along_b, length, bridges;
    float stretch_give, squeeze_give, feedback_give, clearance; // a give of 0 is rigid
    tie_end a, b;
    bool starts_run; // the ties of one run share no joint, so a vector may solve them at once
    bool pushes;     // its bridges have feedback
} tie;

// Strands that are solved together, as one job.
typedef struct {
    uint32_t first, count; // in the schedule
    uint32_t first_tie, tie_count;
    bool self_collides;
} island;

// A segment that takes part in self collision, where it lies at rest.
typedef struct {
    float start[3], radius;
    float end[3], is_ball;
    uint32_t strand, row;
} self_body;

typedef struct {
    uint32_t first_scheduled, first_tracked;
} wave;

enum { GUSTS = 6 };

typedef struct {
    float wave_number[3], unused; // turns for each unit of length
    float amplitude[3], unused_too;
    double hertz, phase;
} gust;

// Outputs that lie side by side in a pose too.
typedef struct {
    uint32_t output, count;
} output_run;

// The most that one job asks of a thread's scratch memory.
typedef struct {
    uint32_t strands, longest;
    uint32_t island_strands, island_segments;
    uint32_t colliders, meshes, ties, tie_runs, self_bodies;
} job_extent;

struct sinew_rig {
    sinew_arena memory;
    sinew_rig_info info;
    skeleton *skeleton;

    uint32_t substeps, iterations;
    float time_scale;
    float gravity[3], gravity_scales; // whether it follows an animated scale
    float wind[3], unused;
    gust gusts[GUSTS];
    double wind_period;
    float jump_distance, jump_cosine;
    sinew_teleport_mode teleport_mode;

    uint32_t chain_count, strand_count, segment_count, tracked_count, collider_count, mesh_count;
    uint32_t tie_count, island_count, wave_count, self_count, run_count;
    const char **chain_names;
    strand *strands; // by their first bone, so that neither tuning nor width moves them
    segment *segments;
    tracked_bone *tracked;
    collider *colliders;
    tie *ties; // by island, each in the order of solving
    island *islands;
    uint32_t *schedule; // strands by wave, then island, then length
    wave *waves;        // and two more: what follows the last, and the end of that
    self_body *self_bodies;
    tree self_tree;
    output_run *runs;
    uint32_t base_strand; // whose anchor is the origin of a frame's floats
    uint64_t layout;      // a hash of what a snapshot must match
    job_extent extent;
    float substep_cost; // a guess in seconds, for sharing out work
};

#endif
