#include "server/metered_team.h"

enum { LARGE_SCRATCH_SHARE = 32 }; // of the budget

static sinew_team *new_team(const server *owner, sinew_error *error) {
    return sinew_team_create((uint32_t)owner->flags.threads, owner->flags.simd, error);
}

bool metered_team_start(metered_team *self, server *owner, sinew_error *error) {
    *self = (metered_team){.owner = owner, .team = new_team(owner, error)};
    return self->team != NULL;
}

void metered_team_stop(metered_team *self) { sinew_team_destroy(self->team); }

static bool replace_team(metered_team *self) {
    sinew_team *fresh = new_team(self->owner, NULL);
    if (!fresh) return false;
    sinew_team_destroy(self->team);
    self->team = fresh;
    self->generation++;
    return true;
}

static size_t uncharged_bytes(const metered_team *self) {
    size_t bytes = sinew_team_bytes(self->team);
    return bytes > self->charged ? bytes - self->charged : 0;
}

static void note_growth(metered_team *self, rig *target, size_t growth) {
    self->charged += growth;
    if (growth > 0 && self->charged > self->owner->account.limit / LARGE_SCRATCH_SHARE)
        target->has_large_scratch = true;
}

// Scratch is not touched until a step, so asking for it and giving it up again costs no memory.
bool metered_team_admit(metered_team *self, rig *target, const sinew_rig *compiled,
                        sinew_error *error) {
    if (!sinew_team_reserve(self->team, compiled, error)) return false;
    size_t growth = uncharged_bytes(self);
    if (!budget_take_to_keep(&self->owner->account, growth, error)) {
        replace_team(self);
        return false;
    }
    note_growth(self, target, growth);
    return true;
}

void metered_team_recount(metered_team *self, rig *target) {
    size_t growth = uncharged_bytes(self);
    budget_force(&self->owner->account, growth);
    note_growth(self, target, growth);
}

bool metered_team_prepare(metered_team *self, rig *target, sinew_error *error) {
    if (target->team_generation == self->generation) return true;
    if (!sinew_team_reserve(self->team, target->current.compiled, error)) return false;
    metered_team_recount(self, target);
    target->team_generation = self->generation;
    return true;
}

void metered_team_shrink(metered_team *self) {
    if (!replace_team(self)) return;
    budget_release(&self->owner->account, self->charged);
    self->charged = 0;
}
