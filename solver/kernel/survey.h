// Finds the contacts of a state as it stands.
#ifndef SINEW_KERNEL_SURVEY_H
#define SINEW_KERNEL_SURVEY_H

#include "solver/kernel/load.h"

typedef struct {
    contact_listener *listen;
    void *context;
} audience;

static void load_standing(pack *vector, bump *memory, unsigned disabled) {
    load_strands(vector, memory, 0, false, disabled);
    vector->surveyed = true;
    wfloat radius_unit = vector->unit;
    for (unsigned lane = 0; lane < WIDTH; lane++)
        if (((const strand *)vector->def[lane])->vrm) LANE(radius_unit, lane) = 1;
    FOR_ROWS(own, vector) {
        own->size = READ(own->sources.state, segment_state, velocity).w;
        own->live = less((float)(own - vector->rows), vector->length) & less(0.0f, own->size);
        own->edge = READ(own->sources.state, segment_state, edge).v;
        own->end = add(own[-1].end, own->edge);
        own->move = ZERO3;
        load_volume(vector, own, radius_unit,
                    READ(own->sources.tuning, segment_tuning, starts_bone));
        // A bone at rest on a surface lies a rounding error to either side of its margin.
        own->slack = 0.1f * own->slack;
        own->side = READ(own->sources.state, segment_state, aside).v;
        own->probes = READ(own->sources.tuning, segment_tuning, cone).w;
    }
    open_surroundings(vector, memory);
}

static void report_row(const pack *vector, const row *own, audience hearing) {
    bar standing = bar_of_row(vector, own, own[-1].end, ZERO3, ZERO3);
    for (const contact *it = own->contacts.slots; it < own->contacts.slots + own->contacts.count;
         it++) {
        wfloat reach = reach_along(&standing, it->at.normal,
                                   pick(less(it->at.along, 1.0f), own->radius, own->end_radius));
        vec3 point = sub_times(add_times(standing.start, own->edge, it->at.along), it->at.normal,
                               reach + it->at.gap);
        FOR_LANES(lane, it->at.live) {
            sinew_contact_view view = {
                .bone = ((const segment *)ADDRESS(own->sources.segment, lane))->bone,
                .collider = (uint32_t)LANE(it->at.source, lane),
                .depth = -LANE(it->at.gap, lane) - LANE(own->margin, lane)};
            store_lane3(view.point, point, lane);
            store_lane3(view.normal, it->at.normal, lane);
            hearing.listen(hearing.context, &view,
                           LANE(vector->unit, lane) * LANE(own->size, lane));
        }
    }
}

static void survey_pack(const lane_source *lanes, uint32_t count, const scratch *memory,
                        audience hearing) {
    bump room = {memory->memory};
    pack *vector = BUMP(&room, pack, 1);
    open_pack(vector, lanes, count);
    load_standing(vector, &room, memory->disabled);
    search_rows(vector);
    for (uint32_t i = vector->first_contact; i < vector->end_contact; i++)
        report_row(vector, &vector->rows[i], hearing);
}

static void survey(sinew_state *state, const scratch *memory, contact_listener *listen,
                   void *context) {
    lane_source lanes[WIDTH];
    uint32_t count = 0;
    for (uint32_t i = 0; i < state->rig->strand_count; i++) {
        if (is_shown(state, i) && state->rig->strands[i].needs & NEEDS_CONTACT)
            lanes[count++] = (lane_source){state, i};
        if (count < WIDTH && (count == 0 || i + 1 < state->rig->strand_count)) continue;
        survey_pack(lanes, count, memory, (audience){listen, context});
        count = 0;
    }
}

#endif
