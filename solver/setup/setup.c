#include "solver/setup/figure.h"

#include <stdlib.h>

// Normalized gravity takes L for 10 cm, and a figure is taken to stand 160 cm tall.
static const double lengths_per_figure = 16, lengths_per_metre = 10;

typedef struct {
    sinew_setup result; // first, so that it gives the address of the whole
    sinew_arena memory;
} owned_setup;

sinew_setup_def sinew_default_setup(void) {
    return (sinew_setup_def){
        .up = {0, 1, 0},
        .options = {.chains = true,
                    .links = true,
                    .colliders = true,
                    .springs = SINEW_SPRINGS_REPLACE_GARMENTS},
        .limits = sinew_default_limits(),
    };
}

// The automatic L is the median bone, so fifty short locks of hair would make a coat float. Where
// no chain has been tuned to it yet, L comes from the figure's size.
bool sinew_setup_choose_scale(figure *it) {
    double *units = NULL, length = it->given.reference_length;
    if (!BORROW(it, units, it->strand_count + 1)) return false;
    bool is_free = it->thigh_count > 0 && length == 0, is_needed = false;
    FOR_STRANDS(own, it) {
        units[own - it->strands] = own->unit;
        is_needed |= own->is_new || own->is_converted;
        is_free &= own->is_new || own->def.motion == SINEW_MOTION_VRM;
    }
    qsort(units, it->strand_count, sizeof *units, compare_numbers);
    if (is_free && is_needed)
        length = it->given.reference_length =
            rounded(it->size / lengths_per_figure, it->size / 500);
    if (length == 0) length = units[it->strand_count / 2];
    it->gravity = vec3_length(vec3_load(it->given.gravity.vector));
    if (it->given.gravity.mode == SINEW_GRAVITY_NORMALIZED)
        it->gravity *= lengths_per_metre * length;
    if (!(it->gravity > 0)) it->gravity = 1;
    return true;
}

static bool run_stages(figure *it, sinew_setup *result) {
    return sinew_setup_place_bones(it) && sinew_setup_sample_skin(it) &&
           sinew_setup_find_body(it) && sinew_setup_take_chains(it) &&
           sinew_setup_detect_chains(it) && sinew_setup_measure_strands(it) &&
           sinew_setup_find_sheets(it) && sinew_setup_find_parts(it) &&
           sinew_setup_mark_garment_skin(it) && sinew_setup_choose_scale(it) &&
           sinew_setup_choose_feel(it) && sinew_setup_fit_body(it) && sinew_setup_fit_radii(it) &&
           sinew_setup_choose_follow(it) && sinew_setup_assemble(it, result) &&
           sinew_setup_list_garments(it, &result->garments) &&
           sinew_setup_write_notes(it, &result->physics);
}

sinew_setup *sinew_set_up(const sinew_setup_def *def, sinew_error *error) {
    sinew_arena kept = sinew_arena_within(def->limits.bytes / 2, "the set-up"), scratch = kept;
    owned_setup *owned = NULL;
    if (!TAKE(&kept, owned, 1, error)) return NULL;
    owned->memory = kept;
    figure it = {.def = def,
                 .options = &def->options,
                 .given = def->physics ? *def->physics : sinew_default_physics(),
                 .kept = &owned->memory,
                 .scratch = &scratch,
                 .error = error};
    // A new document falls the way that the character stands.
    for (int axis = 0; axis < 3 && !def->physics; axis++)
        it.given.gravity.vector[axis] =
            rounded(-9.81 * def->up[axis] / vec3_length(vec3_load(def->up)), 0.001);
    bool is_done = run_stages(&it, &owned->result);
    owned->result.notes = (sinew_names){it.notes.count, it.notes.items};
    sinew_skeleton_release(it.skeleton);
    sinew_arena_release(&scratch);
    if (is_done) return &owned->result;
    sinew_setup_destroy(&owned->result);
    return NULL;
}

void sinew_setup_destroy(sinew_setup *setup) {
    if (setup) sinew_arena_release(&((owned_setup *)setup)->memory);
}
