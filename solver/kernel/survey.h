// Finds the contacts of a state as it stands.
#ifndef SINEW_KERNEL_SURVEY_H
#define SINEW_KERNEL_SURVEY_H

#include "solver/kernel/substep.h"

// A bone at rest on a surface lies a rounding error to either side of its margin.
#define SURVEY_SLACK 0.1f

static void load_standing(pack *vector, bump *memory) {
    const lane_set *strands = &vector->strands;
    load_anchors(vector, memory, 0);
    wfloat radius_unit = strands->unit;
    for (unsigned lane = 0; lane < WIDTH; lane++)
        if (def_of(strands, lane)->vrm) LANE(radius_unit, lane) = 1;
    FOR_ROWS (own, vector) {
        uint32_t index = (uint32_t)(own - vector->rows);
        row_sources *at = &own->sources;
        for (unsigned lane = 0; lane < WIDTH; lane++) {
            const strand *def = def_of(strands, lane);
            at->listed[0][lane] = &def->tuning[index < def->count ? index : def->count - 1];
        }
        at->tuning = (address_set){at->listed[0], 0};
        at->state = strands->state + (size_t)index * ROW_STATE_FLOATS;
        own->size = GET_STATE(*at, velocity).w;
        own->live = less((float)index, strands->length) & less(0.0f, own->size);
        own->edge = GET_STATE(*at, edge).v;
        own->end = add(own[-1].end, own->edge);
        own->length = norm(own->edge);
        own->coast = own->move = ZERO3;
        load_volume(vector, own, radius_unit, TUNING(strands, *at, starts_bone).v.z);
        own->volume.slack = SURVEY_SLACK * own->volume.slack;
        own->volume.side = GET_STATE(*at, aside).v;
    }
}

static void survey_lanes(const lane_source *lanes, uint32_t count, const scratch *memory,
                         contact_listener *listen, void *context) {
    bump room = open_scratch(memory);
    simulation *it = BUMP(&room, simulation, 1);
    workspace *work = &it->work;
    *work = (workspace){.packs = BUMP(&room, pack, 1),
                        .pack_count = 1,
                        .substeps = 1,
                        .disabled = memory->disabled,
                        .surveys = true};
    open_lanes(&work->packs->strands, lanes, count, false, &room);
    load_standing(work->packs, &room);
    open_simulation(it, &room);
    add_contacts(it);
    for (const constraint *found = work->table; found < work->table + work->count; found++) {
        const bar *own = found->owner;
        const seat *place = own->seats[0];
        float4 point = weighted_sum(found, work->positions) - found->normal * found->distance;
        sinew_contact_view view = {
            .bone = place->state->rig->segments[place->def->first + own->row].bone,
            .collider = source_of(found->key),
            .depth = -found->gap - own->margin};
        memcpy(view.point, &point, sizeof view.point);
        memcpy(view.normal, &found->normal, sizeof view.normal);
        listen(context, &view, own->unit);
    }
}

static void survey(sinew_state *state, const scratch *memory, contact_listener *listen,
                   void *context) {
    lane_source lanes[WIDTH];
    uint32_t count = 0, segments = 0;
    for (uint32_t i = 0; i < state->rig->strand_count; i++) {
        const strand *def = &state->rig->strands[i];
        if (!is_shown(state, i) || !(def->needs & NEEDS_CONTACT)) continue;
        if (count == WIDTH || (count && segments + def->count > MOST_MIXED_SEGMENTS)) {
            survey_lanes(lanes, count, memory, listen, context);
            count = segments = 0;
        }
        lanes[count++] = (lane_source){state, i};
        segments += def->count;
    }
    if (count) survey_lanes(lanes, count, memory, listen, context);
}

#endif
