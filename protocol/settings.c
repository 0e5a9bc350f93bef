#include "protocol/settings.h"

#include <string.h>

// clang-format off

#define ROW(field, kind) .key = #field, .type = SINEW_TYPE_##kind, .offset = offsetof(DEF, field)
#define ROW_IN(map, field, kind) \
    .group = #map, .key = #field, .type = SINEW_TYPE_##kind, .offset = offsetof(DEF, map.field)
#define MESH_ROW(field, kind) \
    .key = #field, .type = SINEW_TYPE_##kind, .offset = offsetof(DEF, mesh.field), \
    .count_offset = offsetof(DEF, mesh.field##_count), .applies = MESH
#define MAPS_ROW(field, count, section) \
    ROW(field, MAPS), .count_offset = offsetof(DEF, count), .items = SINEW_SECTION_##section
#define RANGE(low, high) .min = (low), .max = (high)
#define FROM(low) RANGE(low, SINEW_UNBOUNDED)
#define SLIDER(low, high) .slider = {low, high}

static const char *const gravity_modes[] = {"normalized", "scene", "zero", NULL};
static const char *const teleport_modes[] = {"keep", "reset", NULL};
static const char *const motions[] = {"chain", "spring", "vrm", NULL};
static const char *const volumes[] = {"capsule", "cylinder", "box", "sphere", NULL};
static const char *const shapes[] = {"sphere", "capsule", "cylinder", "box", "plane", "mesh", NULL};
static const char *const zone_shapes[] = {"sphere", "capsule", "box", "everywhere", NULL};
static const char *const force_kinds[] = {"directional", "radial", "vortex", "turbulence", NULL};

#define DEF sinew_physics_def
static const sinew_setting rig_settings[] = {
    {ROW(enabled, BOOL),
     .help = "Off returns the animation"},
    {ROW_IN(solver, substeps, INTEGER), RANGE(1, 64),
     .help = "Steps a frame. A long frame gets more, and so does a violent one"},
    {ROW_IN(solver, iterations, INTEGER), RANGE(1, 32),
     .help = "Constraint passes a substep"},
    {ROW_IN(solver, time_scale, NUMBER), RANGE(0, 10), SLIDER(0, 2),
     .help = "2 runs the physics twice as fast"},
    {ROW(reference_length, NUMBER), FROM(1e-9), SLIDER(0.01, 1), .may_be_auto = true,
     .help = "L, in world units; auto takes the median bone length of all chains"},
    {ROW_IN(gravity, mode, CHOICE), .choices = gravity_modes,
     .help = "normalized is m/s² as if L were 10 cm, so a rig moves alike at any size; scene is the rig's own units per s²"},
    {ROW_IN(gravity, vector, VECTOR),
     .help = "The acceleration of gravity, in the world's axes"},
    {ROW_IN(wind, strength, NUMBER), RANGE(0, 1000), SLIDER(0, 30),
     .help = "An acceleration, always normalized; 6 to 10 is plain to see"},
    {ROW_IN(wind, direction, VECTOR),
     .help = "Where the wind blows to, in the world's axes"},
    {ROW_IN(wind, turbulence, NUMBER), RANGE(0, 10), SLIDER(0, 1),
     .help = "The strength of gusts; 0 is a steady wind"},
    {ROW_IN(wind, noise_scale, NUMBER), RANGE(0, 1000), SLIDER(0, 10),
     .help = "Low gives broad waves, high gives flutter"},
    {ROW_IN(wind, seed, INTEGER), RANGE(INT32_MIN, INT32_MAX), SLIDER(0, 100),
     .help = "The same seed gives the same gusts"},
    {ROW_IN(wind, period, NUMBER), RANGE(0, 1e6), SLIDER(0, 10),
     .help = "Seconds after which the gusts repeat, for loops; 0 is never"},
    {ROW_IN(teleport, distance, NUMBER), FROM(0), SLIDER(1, 100),
     .help = "An anchor that moves further in one frame, in L, has jumped"},
    {ROW_IN(teleport, angle, NUMBER), RANGE(0, 180),
     .help = "An anchor that turns further in one frame, in degrees, has jumped"},
    {ROW_IN(teleport, mode, CHOICE), .choices = teleport_modes,
     .help = "After a jump, keep carries the chain along as it is, and reset lays it on the pose"},
    {ROW(self_collision, BOOL),
     .help = "Bones of different chains, and distant bones of one, push each other apart, unless they overlap at rest"},
    {ROW_IN(warn, inter_bone_dummies, INTEGER), RANGE(0, INT32_MAX), SLIDER(0, 1000),
     .help = "More dummies along bones than this draw a warning; 0 is silent"},
    {ROW_IN(warn, bridge_dummies, INTEGER), RANGE(0, INT32_MAX), SLIDER(0, 1000),
     .help = "More dummies between chains than this draw a warning; 0 is silent"},
};
#undef DEF

#define OWN_MOTION .applies = (1 << SINEW_MOTION_CHAIN | 1 << SINEW_MOTION_SPRING)
#define VRM_MOTION .applies = (1 << SINEW_MOTION_VRM)

#define DEF sinew_chain_def
enum { MOTION_ROW = 6 };
static const sinew_setting chain_settings[] = {
    {ROW(name, NAME), .own = true,
     .help = "What links call this chain; without it, the name of its first bone"},
    {ROW(start, NAME), .required = true, .own = true,
     .help = "The first simulated bone. Its head is the anchor, and follows the animation"},
    {ROW(end, NAME), .own = true,
     .help = "The last simulated bone; without it, the chain takes the whole subtree"},
    {ROW(skip, NAMES), .own = true,
     .help = "Bones between start and end that ride along, and are not output"},
    {ROW(group, NAME), .own = true,
     .help = "One of groups, whose settings the chain takes. Its own keys override the group's, and those the preset's"},
    {.key = "preset", .type = SINEW_TYPE_PRESET, OWN_MOTION,
     .help = "Values that the chain's own keys override"},
    [MOTION_ROW] =
    {ROW(motion, CHOICE), .choices = motions,
     .help = "chain returns to the animation without overshoot, spring rings, and vrm runs the algorithm of VRMC_springBone 1.0"},
    {ROW(enabled, BOOL),
     .help = "Off returns the animation"},
    {ROW(mute, BOOL),
     .help = "Returns the animation, and keeps the state to resume from"},
    {ROW(stiffness, CURVE), RANGE(0, 1), OWN_MOTION,
     .help = "A lone bone is pulled back to its animated direction at 10 × this, in Hz; 0 is a rope"},
    {ROW(damping, CURVE), RANGE(0, 1), OWN_MOTION,
     .help = "Speed relative to the anchor decays at 20 × this, per second"},
    {ROW(drag, CURVE), RANGE(0, 1), OWN_MOTION,
     .help = "Speed through the air decays at 20 × this, per second"},
    {ROW(turn_damping, CURVE), RANGE(0.1, 1), .applies = 1 << SINEW_MOTION_CHAIN,
     .help = "The share of critical damping on a bone's own turning. Less overshoots, and flares in a spin"},
    {ROW(taper, BOOL), OWN_MOTION,
     .help = "Stiffness falls evenly from all at the first bone to half at the last"},
    {ROW(influence, CURVE), RANGE(0, 1),
     .help = "0 is exactly the animation, 1 the physics. It blends the output, not the state"},
    {ROW(stretch, CURVE), RANGE(0, 1), OWN_MOTION,
     .help = "0.2 lets a bone's length vary by ±10%; at 0, lengths are exact"},
    {ROW(gravity_scale, CURVE), RANGE(-100, 100), SLIDER(-1, 3), OWN_MOTION,
     .help = "Multiplies gravity"},
    {ROW(wind_scale, CURVE), RANGE(-100, 100), SLIDER(0, 3), OWN_MOTION,
     .help = "Multiplies the wind"},
    {ROW(mass, CURVE), RANGE(0.001, 1000), SLIDER(0.1, 10), OWN_MOTION,
     .help = "Weighs in links and self collision, resists wind, and slows a spring"},
    {ROW(keep_shape, CURVE), RANGE(0, 1), OWN_MOTION,
     .help = "The share of gravity that the rest pose already includes; at 1 a sculpted shape does not sag while upright"},
    {ROW(inertia, CURVE), RANGE(0, 1), OWN_MOTION,
     .help = "How much of the anchor's travel the chain feels"},
    {ROW(max_speed, NUMBER), RANGE(0, 1e6), SLIDER(0, 100), .optional = true, OWN_MOTION,
     .help = "In L a second: the anchor's speed beyond this carries the chain along unfelt, so a dash does not whip it"},
    {ROW(max_turn, NUMBER), RANGE(0, 1e6), SLIDER(0, 1440), .optional = true, OWN_MOTION,
     .help = "In degrees a second: the same for the anchor's turning"},
    {MAPS_ROW(follow, follow_count, FOLLOW), OWN_MOTION,
     .help = "Bones that swing the chain's animated pose, as a thigh lifts the columns of a skirt that hang before it"},
    {MAPS_ROW(pins, pin_count, PIN), .own = true, OWN_MOTION,
     .help = "Bones of the chain that are drawn to other bones, as a hem to the hand that holds it"},
    {ROW(center, NAME),
     .help = "A bone whose motion the chain does not feel at all"},
    {ROW(tip_length, NUMBER), RANGE(0.001, 10000), SLIDER(0.1, 3),
     .help = "In U: the length of a last bone that has neither a tail nor a child"},
    {ROW(cone_limit, CURVE), RANGE(0, 180), OWN_MOTION,
     .help = "The widest angle between a bone and its animated direction, in degrees"},
    {ROW(bend_limit, CURVE), RANGE(0, 180), OWN_MOTION,
     .help = "The widest swing of a bone from its animated local rotation, in degrees"},
    {ROW(limit_x, RANGE), RANGE(-180, 180), OWN_MOTION,
     .help = "The swing about the bone's own X, in degrees; [0, 0] makes a hinge"},
    {ROW(limit_z, RANGE), RANGE(-180, 180), OWN_MOTION,
     .help = "The swing about the bone's own Z, in degrees; [0, 0] makes a hinge"},
    {ROW(max_distance, CURVE), RANGE(0, 10000), SLIDER(0, 5), .optional = true, OWN_MOTION,
     .help = "In U: the farthest that a joint may go from its animated place. Contact outranks it"},
    {ROW(backstop, CURVE), RANGE(0, 10000), SLIDER(0, 2), .optional = true, OWN_MOTION,
     .help = "In U: the farthest that a joint may go from its animated place towards the body that it covers"},
    {ROW_IN(head, simulate, BOOL), OWN_MOTION,
     .help = "A floating head: the anchor is itself on a spring"},
    {ROW_IN(head, stiffness, NUMBER), RANGE(0, 1), OWN_MOTION,
     .help = "The head's spring rings at 10 × this, in Hz"},
    {ROW_IN(head, max_offset, NUMBER), RANGE(0, 1000), SLIDER(0, 2), OWN_MOTION,
     .help = "In U: how far the head may stray; 0 is no limit"},
    {ROW(collide, BOOL),
     .help = "Off passes through every collider"},
    {ROW(colliders, NAMES), .optional = true,
     .help = "The colliders, or groups of them, that the chain meets; without it, all"},
    {ROW(world, BOOL),
     .help = "Meets the colliders of the rig's world, and those that other rigs share, whatever colliders lists"},
    {ROW(layer, INTEGER), RANGE(0, 100), SLIDER(0, 4), OWN_MOTION,
     .help = "The chain stays outside the chains and surfaces of lower layers, from 1 up; 0 takes no part"},
    {ROW(shape, CHOICE), .choices = volumes, OWN_MOTION,
     .help = "The bone's volume. A box is square, along the bone's own axes; a sphere is at the joints only"},
    {ROW(radius, CURVE), RANGE(0, 100), SLIDER(0, 1), OWN_MOTION,
     .help = "In U: half the volume's width"},
    {ROW(margin, CURVE), RANGE(0, 10), SLIDER(0, 0.5), OWN_MOTION,
     .help = "In U: slack kept around the volume"},
    {ROW(friction, CURVE), RANGE(0, 10), SLIDER(0, 2), OWN_MOTION,
     .help = "The Coulomb coefficient, relative to the moving surface"},
    {ROW(bounce, CURVE), RANGE(0, 1), OWN_MOTION,
     .help = "Restitution, for real impacts only"},
    {ROW(subdivision, INTEGER_CURVE), RANGE(0, 10), OWN_MOTION,
     .help = "Dummies along each bone, cut back where they would crowd each other; 0 is none"},
    {ROW(collision_only, BOOL), OWN_MOTION,
     .help = "Dummies lie between their joints and hand their push to them; off, they are full particles"},
    {ROW(densify, BOOL), OWN_MOTION,
     .help = "With subdivision, adds dummies until their spheres cover the bone, up to 50"},
    {ROW_IN(vrm, stiffness, CURVE), FROM(0), SLIDER(0, 4), VRM_MOTION,
     .help = "The pull back to the rest direction, in the file's units a second"},
    {ROW_IN(vrm, drag, CURVE), RANGE(0, 1), VRM_MOTION,
     .help = "The share of speed lost in each step of 1/60 s"},
    {ROW_IN(vrm, gravity_power, CURVE), FROM(-SINEW_UNBOUNDED), SLIDER(0, 2), VRM_MOTION,
     .help = "The pull of gravity, in the file's units a second"},
    {ROW_IN(vrm, gravity_dir, VECTOR_CURVE), VRM_MOTION,
     .help = "The direction of gravity, in the world's axes"},
    {ROW_IN(vrm, hit_radius, CURVE), FROM(0), SLIDER(0, 0.5), VRM_MOTION,
     .help = "The radius of the sphere at each joint, in the file's units"},
    {ROW_IN(vrm, limit_angle, CURVE), RANGE(0, 180), VRM_MOTION,
     .help = "The cone of VRMC_springBone_limit: the widest angle from the limit's Y axis, in degrees"},
    {ROW_IN(vrm, limit_pitch, CURVE), RANGE(0, 180), VRM_MOTION,
     .help = "The widest swing about the limit's X axis, in degrees"},
    {ROW_IN(vrm, limit_yaw, CURVE), RANGE(0, 90), VRM_MOTION,
     .help = "The widest swing towards the limit's X axis, in degrees; 0 makes a hinge"},
    {ROW_IN(vrm, limit_rotation, VECTOR_CURVE), VRM_MOTION,
     .help = "Turns the limit's axes, whose Y lies along the bone: an axis, as long as the angle in degrees"},
};
#undef DEF

enum {
    SPHERE = 1 << SINEW_SHAPE_SPHERE,
    CAPSULE = 1 << SINEW_SHAPE_CAPSULE,
    CYLINDER = 1 << SINEW_SHAPE_CYLINDER,
    BOX = 1 << SINEW_SHAPE_BOX,
    PLANE = 1 << SINEW_SHAPE_PLANE,
    MESH = 1 << SINEW_SHAPE_MESH,
};

#define DEF sinew_collider_def
enum { SHAPE_ROW = 0 };
static const sinew_setting collider_settings[] = {
    [SHAPE_ROW] =
    {ROW(shape, CHOICE), .choices = shapes, .required = true,
     .help = "Decides which of the other keys apply"},
    {ROW(name, NAME),
     .help = "What chains, steps and updates call this collider"},
    {ROW(groups, NAMES),
     .help = "Further names, which colliders may share"},
    {ROW(bone, NAME),
     .help = "Sizes are in this bone's space, and follow its final pose; without it, the collider stands in the world"},
    {ROW(priority, INTEGER), RANGE(-100, 100), SLIDER(-2, 2),
     .help = "Where two colliders leave no room, or the lower would drag a garment off the body, the lower lets go until it is clear"},
    {ROW(shared, BOOL),
     .help = "The other rigs of the world meet it too, when they are stepped together"},
    {ROW(center, VECTOR), .applies = SPHERE | BOX,
     .help = "The middle"},
    {ROW(a, VECTOR), .applies = CAPSULE | CYLINDER,
     .help = "One end of the axis"},
    {ROW(b, VECTOR), .applies = CAPSULE | CYLINDER,
     .help = "The other end of the axis"},
    {ROW(radius, NUMBER), FROM(0), SLIDER(0, 1), .required = true, .applies = SPHERE | CAPSULE | CYLINDER,
     .help = "Half the width"},
    {ROW(radius_b, NUMBER), FROM(0), SLIDER(0, 1), .optional = true, .applies = CAPSULE,
     .help = "The radius at b, for a taper; without it, the same as radius"},
    {ROW(inside, BOOL), .applies = SPHERE | CAPSULE,
     .help = "Keeps bones in, not out"},
    {ROW(half_extents, VECTOR), FROM(0), .required = true, .applies = BOX,
     .help = "Half the size along each of the box's axes"},
    {ROW(rotation, QUATERNION), .nonzero = true, .applies = BOX,
     .help = "Turns the box about its middle"},
    {ROW(point, VECTOR), .applies = PLANE,
     .help = "A point on the plane"},
    {ROW(normal, VECTOR), .nonzero = true, .applies = PLANE,
     .help = "Points to the side on which bones stay"},
    {MESH_ROW(vertices, FLOATS),
     .help = "x, y and z of each vertex; of a skinned mesh, in the world in the rest pose"},
    {MESH_ROW(triangles, INDICES),
     .help = "Three vertex indices for each triangle. The mesh may be open or closed"},
    {MESH_ROW(joints, INDICES),
     .help = "To skin the mesh: equally many bone indices, 1 to 8, for each vertex"},
    {MESH_ROW(weights, FLOATS),
     .help = "A weight for each of joints"},
    {.key = "node", .type = SINEW_TYPE_NODE, .applies = MESH,
     .help = "In a file only: a node of the asset, whose mesh gives the geometry"},
};
#undef DEF

#define DEF sinew_link_def
static const sinew_setting link_settings[] = {
    {ROW(chains, NAMES), .optional = true,
     .help = "Two or more chains in order. Each bone's far end, and each dummy, is tied to its match next door"},
    {ROW(bones, NAMES), .optional = true,
     .help = "In place of chains: one pair of bones to tie"},
    {ROW(closed, BOOL),
     .help = "Also ties the last chain to the first: a skirt, not a cape"},
    {ROW(stiffness, NUMBER), RANGE(0, 1),
     .help = "How firmly a tie resists stretching"},
    {ROW(compression, NUMBER), RANGE(0, 1),
     .help = "How firmly a tie resists squeezing"},
    {ROW(surface, BOOL),
     .help = "The cloth between neighbouring chains collides as a surface, with no bridges and no gaps"},
    {ROW(subdivision, INTEGER), RANGE(0, 10),
     .help = "Bridge dummies along each tie, which only collide; none where the ends' spheres already meet"},
    {ROW(feedback, NUMBER), RANGE(0, 2),
     .help = "How much of a bridge's push reaches the tie's ends; at 1 the contact is resolved"},
    {ROW(exclude, NAME_PAIRS),
     .help = "Pairs of bones whose ties get no bridges"},
};
#undef DEF

enum {
    SPHERE_ZONE = 1 << SINEW_ZONE_SPHERE,
    CAPSULE_ZONE = 1 << SINEW_ZONE_CAPSULE,
    BOX_ZONE = 1 << SINEW_ZONE_BOX,
    ENDLESS_ZONE = 1 << SINEW_ZONE_EVERYWHERE,
};

#define DEF sinew_force_def
static const sinew_setting force_settings[] = {
    [SHAPE_ROW] =
    {ROW(shape, CHOICE), .choices = zone_shapes, .required = true,
     .help = "The zone within which joints feel it"},
    {ROW(kind, CHOICE), .choices = force_kinds,
     .help = "directional pushes along direction; radial away from the middle, or a capsule's axis; vortex round direction, right-handed; turbulence in gusts"},
    {ROW(name, NAME),
     .help = "A label"},
    {ROW(bone, NAME),
     .help = "Sizes and direction are in this bone's space; without it, the zone stands in the world"},
    {ROW(strength, NUMBER), RANGE(-1000, 1000), SLIDER(-30, 30),
     .help = "An acceleration, normalized as the wind's; negative reverses it"},
    {ROW(direction, VECTOR),
     .help = "Of a directional force, or the axis of a vortex"},
    {ROW(falloff, NUMBER), RANGE(0, 1), .applies = SPHERE_ZONE | CAPSULE_ZONE | BOX_ZONE,
     .help = "The outer share of the zone, across which the force fades to nothing"},
    {ROW(noise_scale, NUMBER), RANGE(0, 1000), SLIDER(0, 10),
     .help = "Of turbulence: low gives broad waves, high gives flutter"},
    {ROW(center, VECTOR), .applies = SPHERE_ZONE | BOX_ZONE | ENDLESS_ZONE,
     .help = "The middle"},
    {ROW(a, VECTOR), .applies = CAPSULE_ZONE,
     .help = "One end of the axis"},
    {ROW(b, VECTOR), .applies = CAPSULE_ZONE,
     .help = "The other end of the axis"},
    {ROW(radius, NUMBER), FROM(0), SLIDER(0, 5), .required = true, .applies = SPHERE_ZONE | CAPSULE_ZONE,
     .help = "Half the width"},
    {ROW(half_extents, VECTOR), FROM(0), .required = true, .applies = BOX_ZONE,
     .help = "Half the size along each of the box's axes"},
    {ROW(rotation, QUATERNION), .nonzero = true, .applies = BOX_ZONE,
     .help = "Turns the box about its middle"},
};
#undef DEF

#define DEF sinew_pin_def
static const sinew_setting pin_settings[] = {
    {ROW(bone, NAME), .required = true,
     .help = "A simulated bone, whose far end is drawn. The chain above it gives way, and lengths hold"},
    {ROW(target, NAME),
     .help = "The bone that it is drawn to; without it, offset is a point in the world"},
    {ROW(offset, VECTOR),
     .help = "The point, in the space of target"},
    {ROW(strength, NUMBER), RANGE(0, 1),
     .help = "1 holds the end on the point; less lets it give"},
};
#undef DEF

#define DEF sinew_follow_def
static const sinew_setting follow_settings[] = {
    {ROW(bone, NAME), .required = true,
     .help = "Its swing from rest counts as far as it is towards the chain, or towards the chain's share of a surface"},
    {ROW(weight, NUMBER), RANGE(0, 1),
     .help = "The share of that swing by which the chain's animated pose turns about its anchor"},
};
#undef DEF

#define ROWS(table) .settings = (table), .count = sizeof(table) / sizeof *(table)

_Static_assert(sizeof chain_settings / sizeof *chain_settings <= SINEW_MAX_SETTINGS, "one bit each");

const sinew_section sinew_sections[SINEW_SECTION_COUNT] = {
    {.name = "rig", ROWS(rig_settings), .def_size = sizeof(sinew_physics_def),
     .help = "Which bones of a skeleton Sinew simulates, and how"},
    {.name = "chain", .list = "chains", ROWS(chain_settings), .def_size = sizeof(sinew_chain_def),
     .selector = &chain_settings[MOTION_ROW],
     .help = "Runs of bones to simulate"},
    {.name = "collider", .list = "colliders", ROWS(collider_settings), .def_size = sizeof(sinew_collider_def),
     .selector = &collider_settings[SHAPE_ROW],
     .help = "Shapes that bones cannot pass"},
    {.name = "link", .list = "links", ROWS(link_settings), .def_size = sizeof(sinew_link_def),
     .help = "Ties between neighbouring chains, which make them one cloth"},
    {.name = "force", .list = "forces", ROWS(force_settings), .def_size = sizeof(sinew_force_def),
     .selector = &force_settings[SHAPE_ROW],
     .help = "Zones that accelerate the joints within them"},
    {.name = "follow", ROWS(follow_settings), .def_size = sizeof(sinew_follow_def),
     .help = "A bone that a chain follows"},
    {.name = "pin", ROWS(pin_settings), .def_size = sizeof(sinew_pin_def),
     .help = "A bone of a chain that is held"},
};

// clang-format on

const char *sinew_preset_help(const char *name) {
    static const char *const lines[][2] = {
        {"hair", "Soft and flowing"},
        {"cloth", "Loose"},
        {"tail", "A round swing"},
        {"accessory", "A firm swing"},
        {"antenna", "Barely bends"},
        {"jelly", "Wobbly"},
        {"jiggle", "Heavy sag and wobble"},
        {"spring", "Bouncy"},
        {"skirt", "Sways, and keeps its flare"},
        {"coat", "Heavy, and hangs straight"},
        {"cape", "Trails in the air"},
        {"sleeve", "Hangs from a moving arm"},
        {"long_hair", "Flows, and keeps its style"},
    };
    for (size_t i = 0; i < sizeof lines / sizeof *lines; i++)
        if (strcmp(name, lines[i][0]) == 0) return lines[i][1];
    return NULL;
}
