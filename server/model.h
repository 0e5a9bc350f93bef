// What a rig simulates: its compiled form, and the physics document that it came from.
#ifndef SINEWD_MODEL_H
#define SINEWD_MODEL_H

#include "server/block.h"
#include "sinew/solver.h"
#include "solver/base/arena.h"

typedef struct geometry geometry;

// All zeros is empty.
typedef struct {
    sinew_rig *compiled;
    sinew_writer document;   // packed, less defaults and meshes
    geometry **meshes;       // in the order of the colliders; revisions share them
    geometry **named_meshes; // the same array's second half: those with a name, sorted
    uint32_t mesh_count, named_count;
    block *outputs_notice; // of a named rig: its rig.changed
    size_t bytes, charged; // of the budget; a revision is charged only for what it adds
} model;

// Records the document, once `compiled` is set, and charges the budget. `previous` may be NULL.
bool model_complete(model *self, const sinew_physics_def *physics, const model *previous,
                    budget *account, sinew_error *error);

// Exchanges a model and its revision, and moves the charge to the one now in force.
void model_swap(model *current, model *revision);

void model_release(model *self, budget *account);

// The bytes of one set of a mesh's vertices; 0 for an unknown name.
size_t model_vertex_bytes(const model *self, const char *name);

// Packs the document with all its defaults and meshes.
bool model_pack_physics(const model *self, sinew_writer *writer, sinew_arena *scratch,
                        sinew_error *error);

#endif
