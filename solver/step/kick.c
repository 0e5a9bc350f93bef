// Adds speed to a state's joints, all or some.
#include "solver/step/frame.h"

// In U a second.
#define VISIBLE_SPEED 20.0f

// Sideways to the strand, whichever way it hangs, and the same way for all that hang alike.
static vec3 visible_kick(const sinew_state *state, const strand *def) {
    const vec3 slant = {0.8f, 0.25f, 0.55f};
    segment_state first = sinew_get_segment(state, def, 0);
    vec3 along = unit(load3(first.edge)), aside = across(slant, along);
    if (square(aside) < 0.1f) aside = perpendicular(along);
    return with_length(aside, VISIBLE_SPEED * def->unit * (first.size != 0 ? first.size : 1));
}

static bool answers_to(const sinew_rig *rig, uint32_t chain, const char *name) {
    const char *group = rig->chain_groups[chain];
    return strcmp(rig->chain_names[chain], name) == 0 || (group && strcmp(group, name) == 0);
}

static bool is_named(const sinew_rig *rig, uint32_t chain, sinew_names names) {
    for (uint32_t i = 0; i < names.count; i++)
        if (answers_to(rig, chain, names.names[i])) return true;
    return !names.names;
}

static bool check_name(const sinew_rig *rig, const char *name, sinew_error *error) {
    for (uint32_t chain = 0; chain < rig->chain_count; chain++)
        if (answers_to(rig, chain, name)) return true;
    sinew_spelling spelling = {.wanted = name};
    for (uint32_t chain = 0; chain < rig->chain_count; chain++) {
        sinew_spelling_offer(&spelling, rig->chain_names[chain]);
        if (rig->chain_groups[chain]) sinew_spelling_offer(&spelling, rig->chain_groups[chain]);
    }
    return sinew_fail_unknown(error, "chains", "chain or group", &spelling);
}

static bool check_kick(const sinew_rig *rig, const sinew_kick *kick, sinew_error *error) {
    if (kick->velocity && !(square(load3(kick->velocity)) < FAR))
        return sinew_fail(error, SINEW_INVALID_PARAMS, "velocity: it is not finite, or too large");
    if (!isfinite(kick->point[0] + kick->point[1] + kick->point[2]))
        return sinew_fail(error, SINEW_INVALID_PARAMS, "point: it is not finite");
    if (!(kick->radius >= 0 && kick->radius < FAR))
        return sinew_fail(error, SINEW_INVALID_PARAMS, "radius: %g; allowed is 0 or more",
                          kick->radius);
    for (uint32_t i = 0; i < kick->chains.count; i++)
        if (!check_name(rig, kick->chains.names[i], error)) return false;
    return true;
}

static void kick_strand(sinew_state *state, uint32_t index, const sinew_kick *kick) {
    const strand *def = &state->rig->strands[index];
    const strand_memory *kept = &state->strands[index].kept;
    // A strand that was never laid is nowhere yet.
    if (kick->radius > 0 && !kept->anchored) return;
    vec3 velocity = kick->velocity ? load3(kick->velocity) : visible_kick(state, def);
    vec3 joint = add(offset_from(load_point(kept->anchor), load_point(kick->point)),
                     load3(kept->head_offset));
    for (uint32_t row = 0; row < def->count; row++) {
        segment_state own = sinew_get_segment(state, def, row);
        joint = add(joint, load3(own.edge));
        float share = kick->radius > 0 ? 1 - norm(joint) / kick->radius : 1;
        if (!(share > 0)) continue;
        store3(own.velocity, add_times(load3(own.velocity), velocity, share));
        sinew_put_segment(state, def, row, &own);
        sinew_wake(state);
    }
}

bool sinew_state_kick_part(sinew_state *state, const sinew_kick *kick, sinew_error *error) {
    const sinew_rig *rig = state->rig;
    if (!check_kick(rig, kick, error)) return false;
    for (uint32_t i = 0; i < rig->strand_count; i++)
        if (rig->strands[i].switched == STRAND_ON &&
            is_named(rig, rig->strands[i].chain, kick->chains))
            kick_strand(state, i, kick);
    return true;
}

void sinew_state_kick(sinew_state *state, const float velocity[3]) {
    sinew_error ignored;
    sinew_state_kick_part(state, &(sinew_kick){.velocity = velocity}, &ignored);
}
