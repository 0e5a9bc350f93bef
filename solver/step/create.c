// Compiles a rig, and holds what stepping it will take to the memory budget.
#include "solver/step/kernel.h"

static sinew_rig *weigh(sinew_rig *rig, sinew_error *error) {
    if (!rig) return NULL;
    bool fits = sinew_arena_charge(&rig->memory, sinew_state_bytes(rig), error);
    rig->info.bytes = rig->memory.used;
    // Scratch memory belongs to a team, but a rig that could never be stepped is refused here.
    if (fits &&
        sinew_arena_charge(&rig->memory, sinew_best_kernel()->scratch_bytes(&rig->extent), error))
        return rig;
    sinew_rig_destroy(rig);
    return NULL;
}

sinew_rig *sinew_rig_create(const sinew_rig_def *def, sinew_error *error) {
    skeleton *bones = sinew_skeleton_create(def, error);
    return bones ? weigh(sinew_compile(bones, NULL, &def->physics, def->limits, error), error)
                 : NULL;
}

sinew_rig *sinew_rig_revise(const sinew_rig *rig, const sinew_physics_def *physics,
                            sinew_limits limits, sinew_error *error) {
    atomic_fetch_add(&rig->skeleton->owners, 1);
    return weigh(sinew_compile(rig->skeleton, rig, physics, limits, error), error);
}
