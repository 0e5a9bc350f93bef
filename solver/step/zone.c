// Puts a force zone where its bone is.
#include "solver/step/placed.h"
#include "solver/step/surroundings.h"

bool sinew_place_zone(const sinew_state *state, const force_zone *def, placed_zone *placed) {
    const placement *on = &state->placements[def->placement];
    affine frame = placed_now(on);
    point base = load_point(state->clock.base);
    mat3 axes = product(frame.linear, turn_matrix(load4(def->rotation)));
    store3(placed->a, offset_from(place(frame, def->a), base));
    store3(placed->b, offset_from(place(frame, def->b), base));
    store_columns(placed->axes, unit_columns(axes));
    store3(placed->direction, unit(apply(frame.linear, load3(def->direction))));
    store3(placed->half_extents,
           each_times(load3(def->half_extents), (vec3){norm(axes.x), norm(axes.y), norm(axes.z)}));
    placed->radius = def->radius * on->size;
    return !on->flat && square(load3(placed->a)) + square(load3(placed->b)) < FAR;
}
