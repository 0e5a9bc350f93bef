// The one list of methods. The daemon's handlers, its check of params and `describe` come from it.
#ifndef SINEW_PROTOCOL_METHODS_H
#define SINEW_PROTOCOL_METHODS_H

#include "protocol/path.h"

#define SINEW_STEP_OPTIONS "origin", "meshes", "measure", "teleport", "pins", "detail"

// X(identifier, name on the wire, help, how many params are required, params...)
// clang-format off
#define SINEW_METHODS(X) \
    X(hello, "hello", "Names the daemon and its limits, and presents a token", 1, "protocol", "token") \
    X(describe, "describe", "Lists every method, setting and preset", 0, NULL) \
    X(stats, "stats", "Gives the daemon's figures", 0, NULL) \
    X(setup, "setup", "Makes a physics document for a skeleton and its skin", 1, "bones", "skins", "humanoid", "up", "physics", "options") \
    X(create, "rig.create", "Makes a rig from bones and a physics document", 2, "bones", "physics", "name", "animated", "world") \
    X(step, "rig.step", "Simulates one or more frames", 3, "rig", "dt", "pose", SINEW_STEP_OPTIONS) \
    X(update, "rig.update", "Replaces the physics document, and keeps the motion going", 2, "rig", "physics") \
    X(get, "rig.get", "Gives the physics document, with every default and preset filled in", 1, "rig") \
    X(reset, "rig.reset", "Makes the rig as new", 1, "rig") \
    X(kick, "rig.kick", "Shakes all chains, or a part of them", 1, "rig", "velocity", "chains", "point", "radius") \
    X(inspect, "rig.inspect", "Gives particles, volumes, ties, colliders, contacts and solve times", 1, "rig") \
    X(save, "rig.save", "Gives a snapshot of the motion", 1, "rig") \
    X(restore, "rig.restore", "Goes on from a snapshot", 2, "rig", "state") \
    X(destroy, "rig.destroy", "Ends the rig", 1, "rig") \
    X(world_create, "world.create", "Makes a world: colliders, wind and forces for many rigs", 1, "colliders", "wind", "forces") \
    X(world_step, "world.step", "Simulates rigs of a world together", 3, "world", "dt", "rigs") \
    X(world_update, "world.update", "Replaces a world's colliders, wind or forces", 1, "world", "colliders", "wind", "forces") \
    X(world_destroy, "world.destroy", "Ends a world that has no rigs", 1, "world") \
    X(lead_in, "clip.lead_in", "Gives the poses that ease from rest into a clip's first frame", 5, "bones", "outputs", "pose", "dt", "seconds") \
    X(loop, "clip.loop", "Gives a cycle's next lap to simulate, or the seamless result", 4, "bones", "outputs", "pose", "dt", "end", "transforms", "state") \
    X(cuts, "clip.cuts", "Measures where the body cuts each garment, on the skinned mesh", 4, "bones", "skins", "physics", "pose", "humanoid", "up") \
    X(list, "rig.list", "Lists the named rigs", 0, NULL) \
    X(subscribe, "rig.subscribe", "Asks for a named rig's frames", 1, "name") \
    X(unsubscribe, "rig.unsubscribe", "Stops a named rig's frames", 1, "name")
// clang-format on

#define SINEW_METHOD_ENUMERATOR(identifier, ...) sinew_method_##identifier,
typedef enum { SINEW_METHODS(SINEW_METHOD_ENUMERATOR) SINEW_METHOD_COUNT } sinew_method_id;
#undef SINEW_METHOD_ENUMERATOR

typedef struct {
    const char *name, *help;
    uint32_t required_count;
    const char *params[10]; // the required ones first, and NULL at the end
} sinew_method;

extern const sinew_method sinew_methods[SINEW_METHOD_COUNT];

// Fails with SINEW_UNKNOWN_METHOD.
bool sinew_find_method(sinew_bytes name, sinew_method_id *id, sinew_error *error);

// Checks that `params` is a map with the required keys, and with no unknown one.
bool sinew_check_params(sinew_method_id id, const sinew_value *params, sinew_error *error);

#endif
