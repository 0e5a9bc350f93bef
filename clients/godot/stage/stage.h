// All that is simulated in one of Godot's 3D worlds. It exists while any node is on it.
#ifndef SINEW_GODOT_STAGE_H
#define SINEW_GODOT_STAGE_H

#include "clients/godot/stage/backend.h"
#include "clients/godot/stage/list.h"
#include "protocol/json.h"

// The scenery while it is being described.
typedef struct {
    json_object *root, *colliders, *forces;
    uint32_t mesh_count;
    sinew_document_mesh *meshes; // with room for one of each prop
    bool has_old_meshes;         // those that have not changed may be named alone
} scenery;

// A part of the scenery.
typedef struct prop {
    godot_node *owner;
    void (*describe)(struct prop *self, scenery *into);
} prop;

// What a SinewWorld3D sets.
typedef struct {
    godot_node *owner;
    const char *address; // empty: the embedded solver
    uint32_t threads;
    double longest_wait; // seconds
} stage_settings;

typedef struct stage {
    int64_t world_id;
    uint32_t holds, sharers;
    uint64_t epoch; // rises whenever the solver is another
    list actors, props;
    stage_settings settings;
    backend *solver; // NULL until it is needed
    bool cannot_open, is_scenery_stale;
} stage;

// Of the world that a node is in.
stage *stage_enter(godot_node *member);
void stage_leave(stage *self);

// Copies them. NULL gives the defaults. The rigs start anew if the solver is another.
void stage_configure(stage *self, const stage_settings *settings);

void stage_add_actor(stage *self, actor *who);
void stage_remove_actor(stage *self, actor *who);
void stage_set_sharing(stage *self, actor *who, bool shares);
// For an actor's `define`.
void stage_load(stage *self, actor *who, const sinew_remote_def *def);
// Ends its rig, so that the next load makes a new one.
void stage_unload(stage *self, actor *who);

// Steps `leader`, and with it every actor that joins in.
void stage_step(stage *self, actor *leader, int64_t clock, double dt);

void stage_kick(stage *self, actor *who, const sinew_kick *kick);
bool stage_inspect(stage *self, actor *who, sinew_inspection *picture);

#endif
