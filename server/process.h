// Settings of the whole process, made before any thread starts.
#ifndef SINEWD_PROCESS_H
#define SINEWD_PROCESS_H

#include "server/options.h"

// OpenMP's threads spin while they wait, unless the environment says otherwise, and it is read
// before main. So unless the user has chosen, this sets it and runs the program again.
void process_wait_passively(char **argv);

// Lowers `max_connections` if the process cannot have enough descriptors.
void process_prepare(options *flags);

#endif
