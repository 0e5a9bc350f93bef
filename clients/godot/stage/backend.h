// Where a stage's rigs are simulated: in this process, or in a daemon.
#ifndef SINEW_GODOT_BACKEND_H
#define SINEW_GODOT_BACKEND_H

#include "clients/godot/stage/actor.h"
#include "sinew/inspect.h"

typedef struct backend backend;

// A function that fails reports that on the actor's node, or in `fault`.
typedef struct {
    void (*close)(backend *self); // after its actors are unloaded
    // Takes in what has arrived. False while nothing can be loaded or stepped.
    bool (*poll)(backend *self);
    void (*set_scenery)(backend *self, const sinew_document *scenery);
    // Makes the actor's rig, or revises it.
    void (*load)(backend *self, actor *who, const sinew_remote_def *def);
    void (*unload)(backend *self, actor *who);
    void (*step)(backend *self, actor *const *cast, uint32_t count, double dt);
    void (*kick)(backend *self, actor *who, const sinew_kick *kick);
    // It lasts as long as the scope. False if there is none yet.
    bool (*inspect)(backend *self, actor *who, sinew_inspection *picture);
} backend_functions;

struct backend {
    const backend_functions *call;
    sinew_error fault;   // SINEW_OK, or what is wrong with the connection or the scenery
    bool has_scenery;    // the last that it was given, so that meshes may be named alone
    bool lacks_scenery;  // and it is worth giving again
    double longest_wait; // for a daemon, in seconds a step
};

// Each gives NULL on failure.
backend *embedded_open(uint32_t threads, sinew_error *error);
backend *daemon_open(const char *address, sinew_error *error);

#endif
