// Finds the runs of joints that look made to swing.
#ifndef SINEW_CLI_SETUP_DETECT_H
#define SINEW_CLI_SETUP_DETECT_H

#include "setup/tree.h"

// Sets ends[start] to the last bone of each run found, and leaves the other entries alone. Runs
// hold no bone that is simulated already. False without memory.
bool detect_runs(const bone_tree *tree, bool single_bones, int *ends);

#endif
