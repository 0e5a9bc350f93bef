// The solver's team, with its scratch memory held to the budget. Scratch only grows, so the team is
// replaced when a rig asks for too much, or when one that needed much has gone. Only the
// scheduler's thread uses it.
#ifndef SINEWD_METERED_TEAM_H
#define SINEWD_METERED_TEAM_H

#include "server/rig.h"

typedef struct {
    server *owner;
    sinew_team *team;
    uint64_t generation; // of the team
    size_t charged;
} metered_team;

bool metered_team_start(metered_team *self, server *owner, sinew_error *error);
void metered_team_stop(metered_team *self);

// Makes room for a rig's new model, if the budget allows.
bool metered_team_admit(metered_team *self, rig *target, const sinew_rig *compiled,
                        sinew_error *error);

// Before each round of an admitted rig, since the team may be a new one.
bool metered_team_prepare(metered_team *self, rig *target, sinew_error *error);

// After a step that may have grown the scratch, as one of a world does.
void metered_team_recount(metered_team *self, rig *target);

// Gives the scratch back. The rigs that remain take what they need when they next step.
void metered_team_shrink(metered_team *self);

#endif
