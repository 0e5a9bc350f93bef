// What all of the daemon's threads share. daemon.h starts and stops it.
#ifndef SINEWD_SERVER_H
#define SINEWD_SERVER_H

#include "server/budget.h"
#include "server/directory.h"
#include "server/options.h"
#include "server/stats.h"

typedef struct {
    options flags;
    budget account;
    stats figures;
    sinew_writer description; // the result of `describe`
    _Atomic int64_t last_rig_id, last_world_id;
    directory *names;
    struct scheduler *simulation;
    struct reactor *reactors[MAX_IO_THREADS];
} server;

#endif
