// Swings segments out of what the passes left them deep in. Those cannot move a segment that is
// pushed along its length, nor a strand that is struck harder than they converge.
#ifndef SINEW_KERNEL_RECHECK_H
#define SINEW_KERNEL_RECHECK_H

#include "solver/kernel/frames.h"
#include "solver/kernel/probe.h"
#include "solver/kernel/solve.h"

// The chord of just under 45 degrees, on a unit circle.
#define LONGEST_TURN 0.76f

// A swing removes at most this many times what lies beyond the depth that starts one.
#define RECHECK_GAIN 2.0f

// A contact within this share of a segment from its near end has little hold on its direction.
#define SHORT_LEVER 0.25f

// Contacts whose normals have less than this cosine pinch a bar.
#define PINCHING (-0.3f)

static bool opposes(const workspace *work, const seat *place, uint32_t row_index, float4 normal) {
    uint32_t index = place->first_bar + row_index;
    if (row_index >= place->def->count || !work->opened[index]) return false;
    for (int32_t i = work->bars[index].last; i != NONE; i = work->table[i].previous)
        if (work->table[i].kind == CONSTRAINT_CONTACT &&
            dot_float4(work->table[i].normal, normal) < PINCHING)
            return true;
    return false;
}

static bool is_pinched(const workspace *work, const constraint *it) {
    const bar *own = it->owner;
    for (uint32_t next = 0; next < 3; next++)
        if (opposes(work, own->seats[0], own->row + next - 1, it->normal)) return true;
    return false;
}

// How much of an older overlap may go. None may where something else holds the bar in it.
static float recovery_of(const workspace *work, const constraint *it) {
    const bar *own = it->owner;
    if (own->seats[0]->tied || is_pinched(work, it)) return 0;
    return it->island->liveliness *
           (FASTEST_UNSWEPT * own->radius + RECOVERY_SPEED * own->unit * it->island->seconds);
}

static float4 any_perpendicular(float4 a) {
    bool upright = a[0] * a[0] < a[1] * a[1] + a[2] * a[2];
    return cross_float4(a, upright ? (float4){1, 0, 0, 0} : (float4){0, 1, 0, 0});
}

static float4 scaled_to(float4 a, float length) {
    return a * (length / sqrtf(square_float4(a) + TINY));
}

// Turns an edge about its start, until its end has risen that far along a normal.
static float4 swing_up(float4 edge, float4 normal, float rise, bool guards) {
    float length = norm_float4(edge), present = dot_float4(normal, edge);
    float height = min_float(present + rise, length);
    float4 aside = edge - normal * present;
    if (square_float4(aside) < 1e-12f * length * length) aside = any_perpendicular(edge);
    float4 swung_edge =
        scaled_to(aside, sqrtf(max_float(length * length - height * height, 0))) + normal * height;
    // Standing on its end, a segment would jump far aside for the least overlap.
    float most = min_float(4 * rise, LONGEST_TURN * length);
    if (!guards || square_float4(swung_edge - edge) <= most * most) return swung_edge;
    float cosine_of = 1 - 0.5f * most * most / (length * length);
    float4 towards = swung_edge - edge * (dot_float4(swung_edge, edge) / (length * length));
    return scaled_to(scaled_to(towards, most * sqrtf(0.5f + 0.5f * cosine_of)) + edge * cosine_of,
                     length);
}

// `start` is where the segment's near end has ended.
static float4 swing_out(const workspace *work, const bar *own, float4 start, float4 edge) {
    float4 near_move = start - near_end(own, work->positions);
    float4 edge_before = far_end(own, work->positions) - near_end(own, work->positions);
    for (int32_t i = own->last; i != NONE; i = work->table[i].previous) {
        const constraint *it = &work->table[i];
        if (it->kind != CONSTRAINT_CONTACT) continue;
        float along = it->weights[1];
        float moved =
            dot_float4(it->normal, near_move + (edge - edge_before) * along - it->surface);
        if (!(it->gap + moved < -recheck_depth(own))) continue;
        float depth = -(max_float(it->gap, -recovery_of(work, it)) + moved);
        depth = min_float(depth, RECHECK_GAIN * -(it->gap + moved + recheck_depth(own)));
        // Near the near end there is no lever to speak of; the segment before must do the work.
        if (depth > 0)
            edge = swing_up(edge, it->normal,
                            depth * along / max_float(along * along, SHORT_LEVER * SHORT_LEVER),
                            !(work->disabled & WITHOUT_FOLD_GUARD));
    }
    return edge;
}

static void swing_strand_out(const workspace *work, const seat *place) {
    row *rows = place->vector->rows;
    float4 start = lane_float4(rows[-1].end, place->lane);
    bool swung = false;
    for (uint32_t i = 0; i < place->def->count; i++) {
        float4 edge = lane_float4(rows[i].edge, place->lane);
        // The rest keep aiming at where they ended. Carried along, they would be ratcheted aside.
        if (swung)
            edge = scaled_to(lane_float4(rows[i].end, place->lane) - start, norm_float4(edge));
        float4 before = edge;
        int rounds = work->disabled & WITHOUT_RECHECK ? 1 : 2;
        for (int round = 0; work->opened[place->first_bar + i] && round < rounds; round++)
            edge = swing_out(work, &work->bars[place->first_bar + i], start, edge);
        swung |= square_float4(edge - before) > 0;
        set_lane3(&rows[i].edge, place->lane, edge);
        set_lane3(&rows[i].end, place->lane, start += edge);
    }
}

static void aim_again(pack *vector, wmask lanes, moment now) {
    mat3 parent = parent_frame_at(vector, now.left_after);
    vec3 chord = ZERO3;
    FOR_ROWS (own, vector) {
        mat3 rest_frame = rest_frame_at(own, parent, now.left_after);
        chord = extend_chord(vector, own, chord, own->edge);
        own->turn = pick4(lanes, aim(own, rest_frame, chord, WIDE(0.0f)), own->turn);
        parent = next_frame(vector, own, parent, rest_frame);
    }
}

// Runs after the substep's finish, while the joints' records still hold its start.
static void recheck(const workspace *work) {
    FOR_PACKS (vector, work) {
        unsigned lanes = 0;
        for (unsigned lane = 0; lane < vector->strands.lane_count; lane++) {
            const seat *place = &work->seats[vector->first_seat + lane];
            if (!place->island->rechecks) continue;
            swing_strand_out(work, place);
            lanes |= 1U << lane;
        }
        if (any(lanes_of(lanes) & vector->framed))
            aim_again(vector, lanes_of(lanes) & vector->framed, work->now);
    }
}

#endif
