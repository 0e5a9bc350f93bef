// The rare parts of a strand's output, which are not worth a vector.
#include "solver/math/affine.h"
#include "solver/step/frame.h"

static void change_translation(char *output, float scale, vec3 offset) {
    float translation[3];
    memcpy(translation, output, sizeof translation);
    store3(translation, add_times(offset, load3(translation), scale));
    if (sinew_first_not_finite(translation, 3) == 3)
        memcpy(output, translation, sizeof translation);
}

static void output_stretch(sinew_state *state, const strand *def) {
    float length = 0, rest = 0;
    for (uint32_t row = 0; row < def->count; row++) {
        const segment_tuning *tuned = &def->tuning[row];
        if (tuned->starts_bone != 0) length = rest = 0;
        length += norm(field3(SEGMENT_FIELD(state, def, row, edge), def->stride));
        rest += norm(field3(SEGMENT_FIELD(state, def, row, target), def->stride));
        if (tuned->ends_bone == 0 || tuned->stretch == 0 || tuned->influence == 0 || rest == 0)
            continue;
        change_translation(output_of(state, state->rig->segments[def->first + row].next_output),
                           1 + (length / rest - 1) * (tuned->influence * state->frame.presence),
                           ZERO3);
    }
}

void sinew_output_translations(sinew_state *state, uint32_t index) {
    const strand *def = &state->rig->strands[index];
    float influence = def->tuning[0].influence * state->frame.presence;
    if (def->needs & NEEDS_STRETCH) output_stretch(state, def);
    if (!(def->needs & NEEDS_HEAD) || influence == 0) return;
    vec3 offset = unapply(load_columns(state->placements[def->parent].now),
                          load3(state->strands[index].kept.head_offset));
    change_translation(output_of(state, state->rig->segments[def->first].output), 1,
                       times(offset, influence));
}

void sinew_abandon_strand(sinew_state *state, uint32_t index) {
    const sinew_rig *rig = state->rig;
    const strand *def = &rig->strands[index];
    for (const segment *own = rig->segments + def->first;
         own < rig->segments + def->first + def->count; own++)
        memcpy(output_of(state, own->output),
               local_transform(rig->skeleton, own->bone, state->frame.pose),
               sizeof(sinew_transform));
    if (state->strands[index].plan != PLAN_SHOW) sinew_forget_strand(state, index);
    state->strands[index].abandoned = true;
}
