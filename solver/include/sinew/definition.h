// What to simulate, as plain data. Start each struct from its default function. The fields are
// those of the physics document, and docs/settings.md gives their meaning and range. Angles are in
// degrees. The caller owns every pointer; the solver copies what it keeps.
#ifndef SINEW_DEFINITION_H
#define SINEW_DEFINITION_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// Relative to the parent bone, or to the world for a bone without one.
typedef struct {
    float translation[3];
    float rotation[4]; // xyzw
    float scale[3];
} sinew_transform;

typedef struct {
    const char *name;
    int32_t parent; // an index, or -1
    sinew_transform rest;
    bool has_tail;
    float tail[3]; // the far end, in the bone's own space
} sinew_bone_def;

// `value` for every bone, or with a `count`, `values` spread evenly from first bone to last.
typedef struct {
    float value;
    uint32_t count;
    const float *values;
} sinew_curve;

// The same for directions: `values` holds 3 x `count` numbers.
typedef struct {
    float value[3];
    uint32_t count;
    const float *values;
} sinew_vector_curve;

typedef struct {
    uint32_t count;
    const char *const *names;
} sinew_names;

typedef struct {
    bool enabled;
    float range[2]; // min, max
} sinew_axis_limit;

typedef enum { SINEW_MOTION_CHAIN, SINEW_MOTION_SPRING, SINEW_MOTION_VRM } sinew_motion;

typedef enum {
    SINEW_VOLUME_CAPSULE,
    SINEW_VOLUME_CYLINDER,
    SINEW_VOLUME_BOX,
    SINEW_VOLUME_SPHERE,
} sinew_volume;

// The chain's animated pose swings about its anchor with this share of the bone's swing from rest,
// as far as the bone swings towards the chain.
typedef struct {
    const char *bone;
    float weight;
} sinew_follow_def;

// Draws the far end of `bone` to a point in the space of `target`.
typedef struct {
    const char *bone;
    const char *target; // NULL: `offset` is a point in the world
    float offset[3];
    float strength; // 0 to 1
} sinew_pin_def;

typedef struct {
    const char *name; // NULL: the name of `start`
    const char *start;
    const char *end;  // NULL: the whole subtree
    sinew_names skip; // bones between `start` and `end` that ride along and are not output
    bool enabled, mute;
    sinew_motion motion;
    sinew_curve stiffness, damping, drag;
    bool taper;
    sinew_curve influence, stretch, gravity_scale, wind_scale, mass, keep_shape, inertia;
    const char *center; // NULL: none
    float tip_length;   // in U
    sinew_curve cone_limit, bend_limit;
    sinew_axis_limit limit_x, limit_z;
    struct {
        bool simulate;
        float stiffness, max_offset;
    } head;
    bool collide;
    sinew_names colliders; // `names` NULL: all of them. Not NULL with a count of 0: none
    sinew_volume shape;
    sinew_curve radius, margin, friction, bounce;
    sinew_curve subdivision; // rounded to whole numbers
    bool collision_only, densify;
    struct {
        sinew_curve stiffness, drag, gravity_power, hit_radius;
        sinew_vector_curve gravity_dir;
        sinew_curve limit_angle, limit_pitch, limit_yaw;
        sinew_vector_curve limit_rotation; // an axis, as long as the angle
    } vrm;
    const char *group, *preset; // labels, or NULL: the fields here already hold their settings
    uint32_t follow_count, pin_count;
    const sinew_follow_def *follow;
    const sinew_pin_def *pins;
    sinew_curve max_distance, backstop; // in U; negative: none
    float max_speed, max_turn;          // in L and degrees a second; negative: none
    sinew_curve turn_damping;           // of `chain` motion: a share of critical damping
    int32_t layer; // 0: none. A chain stays outside the chains of lower layers, from 1 up
    bool world;    // meets the colliders of the rig's world, and those that other rigs share
} sinew_chain_def;

// Settings that several chains share. The solver reads only the chains.
typedef struct {
    const char *name;
    const char *preset;       // may be NULL
    sinew_chain_def settings; // with the preset applied; it names no bones
} sinew_group_def;

typedef enum {
    SINEW_SHAPE_SPHERE,
    SINEW_SHAPE_CAPSULE,
    SINEW_SHAPE_CYLINDER,
    SINEW_SHAPE_BOX,
    SINEW_SHAPE_PLANE,
    SINEW_SHAPE_MESH,
} sinew_shape;

// Counts are of numbers, not of vertices or triangles. A named mesh without vertices keeps the
// geometry it had, in sinew_rig_revise.
//
// A skinned mesh has `joints` (bone indices) and `weights`, equally many (1 to 8) for each vertex.
// Its vertices are where they lie in the rest pose, in the world.
typedef struct {
    uint32_t vertices_count, triangles_count, joints_count, weights_count;
    const float *vertices;
    const uint32_t *triangles;
    const uint32_t *joints;
    const float *weights;
} sinew_mesh_def;

typedef struct {
    sinew_shape shape;
    const char *name; // may be NULL
    sinew_names groups;
    const char *bone; // NULL: it stands in the world
    bool inside;
    float center[3], a[3], b[3];
    float radius;
    float radius_b; // negative: the same as `radius`
    float half_extents[3], rotation[4];
    float point[3], normal[3];
    sinew_mesh_def mesh;
    int32_t priority; // where two colliders leave no room, the lower lets go
    bool shared;      // the other rigs of the world meet it too
} sinew_collider_def;

typedef struct {
    sinew_names chains; // in order, or
    sinew_names bones;  // one pair
    bool closed;
    float stiffness, compression;
    int32_t subdivision;
    float feedback;
    sinew_names exclude; // pairs of bones, back to back
    bool surface;        // the cloth between neighbouring chains collides, with no bridges
} sinew_link_def;

typedef enum {
    SINEW_ZONE_SPHERE,
    SINEW_ZONE_CAPSULE,
    SINEW_ZONE_BOX,
    SINEW_ZONE_EVERYWHERE,
} sinew_zone_shape;

typedef enum {
    SINEW_FORCE_DIRECTIONAL, // along `direction`
    SINEW_FORCE_RADIAL,      // away from the zone's middle, or from a capsule's axis
    SINEW_FORCE_VORTEX,      // round the line through the middle along `direction`, right-handed
    SINEW_FORCE_TURBULENCE,  // smooth gusts with no mean
} sinew_force_kind;

// A zone that accelerates the joints within it. Chains feel it as they do the wind.
typedef struct {
    sinew_zone_shape shape;
    sinew_force_kind kind;
    const char *name; // may be NULL
    const char *bone; // NULL: it stands in the world
    float center[3], a[3], b[3];
    float radius;
    float half_extents[3], rotation[4];
    float direction[3];
    float strength;    // normalized, as the wind's; negative reverses it
    float falloff;     // 0 to 1: the outer share of the zone, across which it fades to nothing
    float noise_scale; // of turbulence, as the wind's
} sinew_force_def;

typedef struct {
    float strength, direction[3], turbulence, noise_scale, period;
    int32_t seed;
} sinew_wind_def;

typedef enum {
    SINEW_GRAVITY_NORMALIZED,
    SINEW_GRAVITY_SCENE,
    SINEW_GRAVITY_ZERO,
} sinew_gravity_mode;

typedef enum { SINEW_TELEPORT_KEEP, SINEW_TELEPORT_RESET } sinew_teleport_mode;

typedef struct {
    bool enabled;
    struct {
        int32_t substeps, iterations;
        float time_scale;
    } solver;
    float reference_length; // 0: automatic
    struct {
        sinew_gravity_mode mode;
        float vector[3];
    } gravity;
    sinew_wind_def wind;
    struct {
        float distance; // in L
        float angle;
        sinew_teleport_mode mode;
    } teleport;
    bool self_collision;
    struct {
        int32_t inter_bone_dummies, bridge_dummies;
    } warn;
    uint32_t chain_count, collider_count, link_count;
    const sinew_chain_def *chains;
    const sinew_collider_def *colliders;
    const sinew_link_def *links;
    uint32_t group_count, force_count;
    const sinew_group_def *groups;
    const sinew_force_def *forces;
} sinew_physics_def;

// Beyond these, compiling fails with SINEW_LIMIT_EXCEEDED before the memory is taken.
typedef struct {
    uint32_t bones, triangles;
    size_t bytes; // of the rig and one state
} sinew_limits;

typedef struct {
    uint32_t bone_count;
    const sinew_bone_def *bones; // in any order
    uint32_t animated_count;     // 0: a pose holds every bone
    const uint32_t *animated;    // ascending indices
    sinew_physics_def physics;
    sinew_limits limits;
} sinew_rig_def;

// What the rigs of a world have in common. Nothing in it has a `bone`, and no mesh is skinned.
typedef struct {
    uint32_t collider_count, force_count;
    const sinew_collider_def *colliders;
    const sinew_force_def *forces;
    sinew_wind_def wind; // adds to each rig's own
    sinew_limits limits;
} sinew_world_def;

sinew_bone_def sinew_default_bone(void);
sinew_chain_def sinew_default_chain(void);
sinew_collider_def sinew_default_collider(void);
sinew_link_def sinew_default_link(void);
sinew_follow_def sinew_default_follow(void);
sinew_pin_def sinew_default_pin(void);
sinew_force_def sinew_default_force(void);
sinew_world_def sinew_default_world(void);
sinew_physics_def sinew_default_physics(void);
sinew_limits sinew_default_limits(void);
sinew_rig_def sinew_default_rig(void);

// The name of a preset, or NULL past the last.
const char *sinew_preset_name(uint32_t index);

// Sets the preset's values in `chain` and leaves the rest. False if no preset has that name.
bool sinew_apply_preset(sinew_chain_def *chain, const char *name);

#ifdef __cplusplus
}
#endif
#endif
