// The solver's team, with its scratch memory held to the budget. Scratch only grows, so the team is
// replaced when a rig asks for too much, or when one that needed much has gone. The scheduler's
// alone.
#ifndef SINEWD_CREW_H
#define SINEWD_CREW_H

#include "server/rig.h"

typedef struct {
    server *owner;
    sinew_team *team;
    uint64_t generation; // of the team
    size_t charged;
} crew;

bool crew_start(crew *self, server *owner, sinew_error *error);
void crew_stop(crew *self);

// Makes room for a rig's new model, if the budget allows.
bool crew_admit(crew *self, rig *target, const sinew_rig *compiled, sinew_error *error);

// Before each round of an admitted rig, since the team may be a new one.
bool crew_prepare(crew *self, rig *target, sinew_error *error);

// Gives the scratch back. The rigs that remain take what they need when they next step.
void crew_shrink(crew *self);

#endif
