// A world is a rig without chains, and the states that have joined it.
#ifndef SINEW_STEP_WORLD_H
#define SINEW_STEP_WORLD_H

#include "sinew/world.h"
#include "solver/math/affine.h"
#include "solver/step/state.h"

// A state of the step at hand that shares colliders.
typedef struct {
    const sinew_state *state;
    box bounds; // of those, about the world's `base`
    point base; // its own
} neighbour;

// Boxes in a tree, in the order of its leaves.
typedef struct {
    tree shape;
    box *node_bounds;
    uint32_t *order;
    float4 *centers;
} box_tree;

struct sinew_world {
    sinew_rig *rig;
    sinew_arena scenery_memory, member_memory;
    box *collider_bounds;
    box_tree scenery;

    uint32_t slot_count, first_free;
    sinew_state **members; // by slot; NULL where one is free
    neighbour *neighbours;
    box_tree crowd;
    double base[3];
    bool shares_meshes;
};

// After the steps have placed their colliders: puts the shared ones in a tree.
void sinew_world_gather(sinew_world *world);

// Keeps the state's shared colliders as they are placed now.
void sinew_share_obstacles(sinew_state *state);

// Of the other rigs' shared colliders within the state's reach; 0 if there are none.
uint64_t sinew_hash_neighbours(const sinew_state *state);

// Whether any of those goes further than that in this frame.
bool sinew_neighbours_move(const sinew_state *state, float furthest);

#endif
