// Builds a rig, steps it, and finds where its output puts the bones. A failure ends the program.
#ifndef SINEW_TESTS_SCENE_H
#define SINEW_TESTS_SCENE_H

#include "sinew/inspect.h"
#include "sinew/world.h"
#include "space.h"

enum { SCENE_BONES = 256, SCENE_CHAINS = 48, SCENE_COLLIDERS = 16, SCENE_LINKS = 4, ROOT = 0 };
enum { SCENES_TOGETHER = 4 };

// The length of a bone, for which normalized gravity is the usual one.
#define BONE 0.1
#define GRAVITY 9.81
#define DOWN V(0, -BONE, 0)
#define ACROSS V(BONE, 0, 0)
#define ORIGIN V(0, 0, 0)

typedef struct scene scene;
struct scene {
    sinew_rig_def def;
    sinew_physics_def *physics;
    sinew_bone_def bones[SCENE_BONES];
    sinew_chain_def chains[SCENE_CHAINS];
    sinew_collider_def colliders[SCENE_COLLIDERS];
    sinew_link_def links[SCENE_LINKS];
    uint32_t first_bone[SCENE_CHAINS], bone_count[SCENE_CHAINS];

    // What the next frame is stepped with.
    double dt, time;
    sinew_transform pose[SCENE_BONES];
    double origin[3];
    sinew_mesh_frames stream; // sent if it has a name
    sinew_step extras;        // its teleport mark, pins and detail are sent once
    bool measures;            // true unless a test clears it
    unsigned disabled;        // WITHOUT_ flags, read at the start
    void (*animate)(scene *it);

    sinew_rig *rig;
    sinew_state *state;
    sinew_team *team;

    // What the last frame gave: the pose with the output laid over it, less the origin.
    sinew_transform shown[SCENE_BONES];
    space placed[SCENE_BONES];
    sinew_penetration penetration;
    uint32_t teleports, recoveries;
};

// Zeroed memory that lasts until free_scenes, as scenes and inspections do.
void *keep(size_t bytes);
void *keep_copy(const void *data, size_t bytes);
void free_scenes(void);
void require(bool holds, const sinew_error *error);

#define LIST(type, ...) ((type *)keep_copy((type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__})))
#define COUNT(array) (sizeof(array) / sizeof *(array))
#define NAMES(...) \
    ((sinew_names){COUNT(((const char *[]){__VA_ARGS__})), LIST(const char *, __VA_ARGS__)})
#define CURVE(...) ((sinew_curve){0, COUNT(((float[]){__VA_ARGS__})), LIST(float, __VA_ARGS__)})

// It has one bone, "root", and runs at 60 frames a second.
scene *new_scene(void);
uint32_t add_bone(scene *it, const char *name, int32_t parent, vec translation);
void set_tail(scene *it, uint32_t bone, vec tail);

// Chain N is named "cN", and its bones "cN.0" and so on. The last has a tail.
sinew_chain_def *add_chain(scene *it, int32_t parent, vec anchor, vec each, uint32_t bones);
sinew_chain_def *name_chain(scene *it, const char *start);
sinew_link_def *link_all(scene *it);

// A scene of one chain from the origin.
scene *chain_scene(vec each, uint32_t bones);

// The same without stiffness.
scene *rope(vec each, uint32_t bones);

// A ring of hanging chains round the Y axis, each bone leaning out by `flare`.
void add_ring(scene *it, uint32_t columns, uint32_t bones, double radius, double flare);

// Takes away stiffness, damping and drag.
void slacken(sinew_chain_def *chain);

sinew_collider_def *add_collider(scene *it, sinew_shape shape);
sinew_collider_def *add_sphere(scene *it, vec center, double radius);
sinew_collider_def *add_rod(scene *it, sinew_shape shape, vec a, vec b, double radius);
sinew_collider_def *add_box(scene *it, vec center, vec half_extents);
sinew_collider_def *add_plane(scene *it, vec point, vec normal);

// An open mesh of cells x cells squares, from center - u - v to center + u + v.
sinew_collider_def *add_sheet(scene *it, vec center, vec u, vec v, uint32_t cells);

// A closed mesh: a cube of cells x cells squares a side, blown up to a sphere.
sinew_collider_def *add_ball(scene *it, vec center, double radius, uint32_t cells);

// Binds all of a mesh to one bone.
void skin_to(sinew_collider_def *surface, uint32_t bone);

// The first frame starts a scene, if this has not.
const sinew_rig_info *start(scene *it);
void update(scene *it);
void step(scene *it);

// Replaces the state by a new one, restored from its snapshot.
void reload_state(const sinew_rig *rig, sinew_state **state);
void reload(scene *it);

// Steps scenes that have joined `world` together, with the first one's team.
void step_together(sinew_world *world, scene *const *all, uint32_t count);
void run(scene *it, double seconds);
void kick(scene *it, vec velocity);
const sinew_inspection *inspect(scene *it);

// Fills `placed` from `shown`.
void place_bones(scene *it);

// Of a chain made by add_chain. Joint 0 is the anchor.
vec joint(const scene *it, uint32_t chain, uint32_t index);
vec tip(const scene *it, uint32_t chain);
vec bone_vector(const scene *it, uint32_t chain, uint32_t index);

#endif
