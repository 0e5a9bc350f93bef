// A client's world. Its rigs' requests share its lane, so that a request for the world can have
// them all to itself.
#ifndef SINEWD_WORLD_H
#define SINEWD_WORLD_H

#include "server/request.h"
#include "sinew/world.h"

struct world {
    int64_t id; // first, for the session's table
    sinew_world *scenery;
    sinew_writer document; // what it holds, packed as a physics document, less its meshes
    size_t charged;        // to the budget
    size_t member_count;   // of the rigs that have joined it

    // Used by dispatch.c, on the session's thread. It is freed once its lane is empty, if it is
    // abandoned or not ready.
    lane queue;
    rig_queue unused;  // ended rigs that no request names
    bool is_ready;     // from its world.create until its world.destroy
    bool is_abandoned; // its session has ended
};

// An empty world with a new id.
world *world_create(session *client, sinew_error *error);

// Fails with SINEW_NOT_FOUND.
bool world_refuse_id(int64_t id, sinew_error *error);

// Brings its charge to what it takes now.
void world_recount(world *self);

// Frees what it holds, while its id stays for the requests in its lane.
void world_clear(world *self);

void world_destroy(world *self);

#endif
