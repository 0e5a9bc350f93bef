// A compiled rig. Floats that a kernel reads lie in groups of four, which is how it gathers them.
// U is the median bone length of a chain, and L that of the whole rig.
#ifndef SINEW_RIG_RIG_H
#define SINEW_RIG_RIG_H

#include "sinew/solver.h"
#include "solver/rig/mesh.h"

// Normalized forces are in metres a second squared on bones of this length.
#define NOMINAL_LENGTH 0.1f

enum { MAX_COLLIDERS = 4096 };

// The settings of one segment, free of scale, so that like strands share them.
typedef struct {
    float mass, spring, turn_damping, share; // share: of its bone's length
    float damping, drag, gravity_scale, wind_scale;
    float keep_shape, unfelt, influence, stretch; // unfelt: 1 - inertia; stretch: each way
    float radius, margin, friction, bounce;       // in U; for `vrm` motion the radius in the world
    float cone, bend, axial_spring, probes;       // radians; probes: collision-only dummies
    float starts_bone, ends_bone, joint_radius, unused;
    float vrm_stiffness, vrm_inertia, vrm_radius, vrm_influence;
    float vrm_gravity[4];
    float max_distance, backstop, unused_too[2];     // in U; FAR if there is none
    float vrm_cone, vrm_pitch, vrm_yaw, vrm_limited; // radians
    float vrm_limit_rotation[4];
} segment_tuning;

// A rod with its mass at the far end: a bone, or a piece of one between full dummies.
typedef struct {
    float reach[3];     // the bone's far end in its own space, unless a pose moves it
    float inverse_size; // of the bone's scale in the world, at rest
    uint32_t bone, output;
    uint32_t next_output; // whose translation shows its stretch
    int32_t reach_slot;   // the pose's transform whose translation is the far end, or NONE
    int32_t reach_output; // the same among the outputs
    int32_t rider_of;     // the bone at the far end, if others ride in between; else NONE
    int32_t trail;        // see vrm_trail; or NONE
} segment;

// What a strand needs beyond the plain path. A vector does a thing if any of its lanes needs it.
enum {
    NEEDS_CONTACT = 1 << 0,
    NEEDS_CONE = 1 << 1,
    NEEDS_BEND = 1 << 2,   // `bend_limit`, or a limit about an axis
    NEEDS_FRAMES = 1 << 3, // its bones' frames in every substep, for those or for boxes
    NEEDS_HEAD = 1 << 4,
    NEEDS_STRETCH = 1 << 5,
    NEEDS_BLEND = 1 << 6,
    NEEDS_CARRY = 1 << 7, // `inertia`, `center`, `max_speed` or `max_turn`
    NEEDS_PIECES = 1 << 8,
    NEEDS_RIDERS = 1 << 9,
    NEEDS_TETHER = 1 << 10, // `max_distance` or `backstop`
    NEEDS_FOLLOW = 1 << 11,
    NEEDS_TRAIL = 1 << 12, // another `vrm` strand hangs from it
    NEEDS_VRM_LIMITS = 1 << 13,
    NEEDS_LIMITS = NEEDS_CONE | NEEDS_BEND,
};

typedef enum { STRAND_ON, STRAND_MUTED, STRAND_OFF } strand_switch;

// A bone that a strand's animated pose follows. Directions are in the space of the chain's parent.
typedef struct {
    float axis[3]; // along the bone, in its own space
    float rest[3]; // the same at rest
    // From the bone to the chain, and to the cloth that it carries on each side.
    float outward[3][3];
    float weight;
    uint32_t bone, placement;
} leader;

// A collider in the order of a `vrm` strand's list.
typedef struct {
    uint32_t collider;
    int32_t row;      // the strand's own segment that carries it, or NONE
    float a[3], b[3]; // if so, in that bone's space
} listed_collider;

// How deep the two ends of a part of a cloth surface lie in a collider at rest. That is allowed.
typedef struct {
    float start, end;
} inset;

// An unbranched run of segments: what one lane carries.
typedef struct {
    float unit, volume, smooths, framed; // unit: U
    float rest_gravity[3], collides;     // its direction in the parent's space
    float head_floats, head_spring, head_reach, head_damping;
    float limit_x[2], limit_z[2];
    float max_speed, max_turn; // lengths and radians a second; FAR if there is none
    float rest_parent_size;
    float vrm_radius; // its thickest segment's
    float reach;      // from the anchor to the furthest that it can touch
    uint32_t chain, first, count, needs;
    uint32_t parent, center, chain_parent; // placements
    uint32_t wave;
    uint32_t even_rows;       // its first segments, whose bones lie in a row in the output
    uint32_t storage, stride; // of its state: see `block`
    uint32_t island;          // counted within its block
    uint32_t leader_count, list_count;
    int32_t top_priority; // among the colliders that it meets
    strand_switch switched;
    bool vrm, has_tip, meets_world, in_surface;

    const segment_tuning *tuning;
    const leader *leaders;
    const float4 *inwards; // with a tether, in each bone's space: towards the body that it covers
    const listed_collider *list; // NULL: the colliders' own order
    // For each collider: how many segments along the strand its contact begins, or FAR.
    const float *contact_from;
    // Only in a cloth surface. For each collider, the way from it to the strand at rest, in its
    // own space, or zero; and for each collider and segment, an inset.
    const float4 *sides;
    const inset *insets;
} strand;

// Placements that are no bone: the world, and the world moved by the step's `origin`.
enum { WORLD_PLACEMENT, ORIGIN_PLACEMENT, FIRST_BONE_PLACEMENT };

// A bone whose place in the world something needs. They are sorted by `wave`, parents first.
typedef struct {
    uint32_t bone, parent;
    uint32_t wave;          // the first that sees its final pose
    int32_t output, strand; // NONE unless it is simulated
    uint32_t row;
    int32_t trail; // see vrm_trail; or NONE
    float rest_size;
} tracked_bone;

// For skinning: from the mesh's space at rest into a joint's. A joint that a chain moves has no
// final place when the mesh is skinned, so the nearest bone above it that none moves stands in for
// it.
typedef struct {
    float columns[12], origin[3];
    int32_t bone; // or NONE, for the rig's origin
    uint32_t placement;
} skin_joint;

typedef struct {
    float a[3], b[3]; // a plane's point and normal; a box's centre
    float radius, radius_b, half_extents[3], rotation[4];
    sinew_shape shape;
    uint32_t placement, mesh_index;
    int32_t priority;
    bool inside, shared;

    const char *name; // NULL if it has none
    mesh *mesh;
    skin_joint *joints;
    bool *simulated_joints;
} collider;

// A point on a segment.
typedef struct {
    uint32_t strand, row;
    float along;
} tie_end;

// In a cloth surface a tie is a rung: the lower edge of the quad whose upper edge joins the joints
// `top_a` and `top_b` of the same two strands.
typedef struct {
    float length, bridges, clearance;
    float stretch_compliance, squeeze_compliance, feedback_compliance; // 0 is rigid
    float facing; // 1 if the quad's normal points away from the body, else -1
    tie_end a, b;
    uint32_t top_a, top_b;
    bool collides; // as a rung, or by its bridges
    bool is_rung;

    const inset *insets; // of a rung, for each collider: its own, then its quad's
} tie;

enum { BLOCK_LANES = 16 };

// The strands of one job: small islands and lone strands that fill a vector, or one large island.
// An island is strands that ties or self collision join.
//
// Each 16 strands of an interleaved block keep their state as vectors, field after field, so that
// their stride is 16 floats. The few strands of a loose block keep theirs as structs, with a stride
// of 1, and share vectors with those of other rigs.
typedef struct {
    uint32_t first, count; // in the schedule
    uint32_t first_tie, tie_count;
    bool loose, self_collides;
} block;

// A segment, or the quad above a rung, that takes part in self collision or in a layer.
typedef struct {
    float start[3], radius; // at rest
    float end[3], is_ball;
    float4 corners[4]; // of a quad: the top and the end of one side, then of the other
    uint32_t strand, row;
    int32_t tie; // NONE for a segment
    int32_t layer;
    bool meets_all; // through `self_collision`
} self_body;

// A pin of the definition.
typedef struct {
    uint32_t strand, row, placement;
    float offset[3], strength;
} stored_pin;

typedef struct {
    uint32_t first_scheduled, first_tracked, first_block;
} wave;

enum { GUSTS = 6 };

typedef struct {
    float wave_number[3]; // turns for each unit of length
    float amplitude[3];
    double hertz, phase;
} gust;

typedef struct {
    gust gusts[GUSTS];
    float mean[3];
    bool blows, gusty;
} wind;

typedef struct {
    wind turbulence;
    float a[3], b[3], radius, half_extents[3], rotation[4], direction[3], strength, falloff;
    sinew_zone_shape shape;
    sinew_force_kind kind;
    uint32_t placement;
} force_zone;

// Outputs that lie side by side in a pose too.
typedef struct {
    uint32_t output, count;
} output_run;

// The most that one job asks of a thread's scratch memory.
typedef struct {
    uint32_t strands, longest, colliders, listed; // listed: in a `vrm` strand's own order
    uint32_t block_strands, block_segments;
    uint32_t block_rows; // of its vectors of 16, in all
    uint32_t ties, self_bodies, mesh_leaves;
} job_extent;

struct sinew_rig {
    sinew_arena memory;
    sinew_rig_info info;
    skeleton *skeleton;

    uint32_t substeps, iterations;
    float time_scale;
    float gravity[3], gravity_scales; // whether it follows an animated scale
    float jump_distance, jump_cosine;
    sinew_teleport_mode teleport_mode;
    wind wind;

    uint32_t chain_count, strand_count, segment_count, tracked_count, collider_count, mesh_count;
    uint32_t tie_count, block_count, wave_count, self_count, run_count, zone_count, pin_count;
    uint32_t shared_count, trail_count;
    uint32_t state_floats; // of all segments, as their blocks lay them out
    uint32_t slots;        // impulses that a segment or a tie remembers
    const char **chain_names, **chain_groups;
    strand *strands; // by their first bone, so that neither tuning nor width moves them
    segment *segments;
    tracked_bone *tracked;
    collider *colliders;
    force_zone *zones;
    stored_pin *pins;
    tie *ties; // by block, each in the order of solving
    block *blocks;
    uint32_t *schedule; // strands by wave, then block, then length
    wave *waves;        // and two more: what follows the last, and the end of that
    self_body *self_bodies;
    tree self_tree;
    output_run *runs;
    uint32_t base_strand; // whose anchor is the origin of a frame's floats
    uint64_t layout;      // a hash of what a snapshot must match
    uint64_t tie_layout;  // the same of the ties, for their impulses
    uint64_t
        fingerprint; // a hash of all that affects its motion, which wakes a state if it changes
    job_extent extent;
    float substep_cost; // a guess in seconds, for sharing out work
};

enum { SEGMENT_STATE_FLOATS = 28 };

// Takes over one reference to `bones`. `previous` may be NULL.
sinew_rig *sinew_compile(skeleton *bones, const sinew_rig *previous,
                         const sinew_physics_def *physics, sinew_limits limits, sinew_error *error);

// The last segment of a bone, as a strand and a row. False if the bone has none.
bool sinew_find_segment(const sinew_rig *rig, uint32_t bone, tie_end *found);

#endif
