// Pins: those of the definition, and those that come with a step.
#include "solver/step/frame.h"
#include "solver/step/surroundings.h"

void sinew_locate_pins(sinew_state *state) {
    for (uint32_t i = 0; i < state->clock.pin_count; i++)
        if (!sinew_find_segment(state->rig, state->pins[i].bone, &state->pinned[i]))
            state->pinned[i] = (tie_end){0};
}

// A bone that stays pinned has its target travel from the old place.
void sinew_set_pins(sinew_state *state, const sinew_pin *pins, uint32_t count) {
    held_pin taken[SINEW_MAX_PINS];
    for (uint32_t i = 0; i < count; i++) {
        const double *before = pins[i].target;
        for (uint32_t old = 0; old < state->clock.pin_count; old++)
            if (state->pins[old].bone == pins[i].bone) before = state->pins[old].target_before;
        taken[i] = (held_pin){.bone = pins[i].bone, .strength = pins[i].strength};
        store_point(taken[i].target, load_point(pins[i].target));
        store_point(taken[i].target_before, load_point(before));
    }
    if (count != state->clock.pin_count || memcmp(state->pins, taken, count * sizeof *taken) != 0)
        sinew_wake(state);
    memcpy(state->pins, taken, count * sizeof *taken);
    state->clock.pin_count = count;
    sinew_locate_pins(state);
}

void sinew_commit_pins(sinew_state *state) {
    for (held_pin *own = state->pins; own < state->pins + state->clock.pin_count; own++)
        store_point(own->target_before, load_point(own->target));
}

static bool place_pin(const sinew_state *state, point before, point now, placed_pin *placed) {
    vec3 target = offset_from(now, load_point(state->clock.base)), move = offset_from(now, before);
    store3(placed->target, target);
    store3(placed->move, norm(move) <= state->rig->jump_distance ? move : ZERO3);
    return placed->strength > 0 && square(target) < FAR;
}

bool sinew_next_pin(const sinew_state *state, uint32_t strand_index, uint32_t *cursor,
                    placed_pin *placed) {
    const sinew_rig *rig = state->rig;
    while (*cursor < rig->pin_count) {
        const stored_pin *own = &rig->pins[(*cursor)++];
        const placement *on = &state->placements[own->placement];
        if (own->strand != strand_index) continue;
        *placed = (placed_pin){.row = own->row, .strength = own->strength};
        if (place_pin(state, place(placed_before(on), own->offset),
                      place(placed_now(on), own->offset), placed))
            return true;
    }
    while (*cursor < rig->pin_count + state->clock.pin_count) {
        uint32_t index = (*cursor)++ - rig->pin_count;
        const held_pin *own = &state->pins[index];
        if (state->pinned[index].along == 0 || state->pinned[index].strand != strand_index)
            continue;
        *placed = (placed_pin){.row = state->pinned[index].row, .strength = own->strength};
        if (place_pin(state, load_point(own->target_before), load_point(own->target), placed))
            return true;
    }
    return false;
}
