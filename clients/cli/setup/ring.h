// The order of a garment's columns round the body, and where the cloth is open.
#ifndef SINEW_CLI_SETUP_RING_H
#define SINEW_CLI_SETUP_RING_H

#include "setup/tree.h"

typedef struct {
    int chain; // its index in the document
    tree_run run;
    bool joined; // to the next column; the last, to the first
    double key;  // for sorting
} ring_column;

// Sorts two or more columns and sets `joined`. The last is joined only if all are. False without
// memory.
bool ring_arrange(ring_column *columns, int count, const bone_tree *tree,
                  const sinew_mesh_def *skin);

#endif
