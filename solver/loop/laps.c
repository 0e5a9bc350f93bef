#include "solver/loop/laps.h"

#include <string.h>

enum { FEWEST_LAPS = 3 };

// A cycle has settled when two laps differ by less than this in every frame. One that never
// does is stopped after so much simulated time, or up to twice that to catch two laps that are
// about as close as any were.
#define SETTLED_DEGREES 0.02
#define SETTLED_SHIFT 2e-4
#define PATIENCE_SECONDS 20
#define NEAR_BEST_RATIO 1.5

void sinew_laps_pose(const sinew_laps *laps, bool wraps, sinew_transform *pose) {
    for (uint32_t i = 0; i < laps->cycle->carrier_count; i++) {
        const cycle_carrier *carrier = &laps->cycle->carriers[i];
        sinew_cycle_carry(carrier, (int)laps->done + wraps, &pose[carrier->node]);
    }
}

static sinew_transform *row_of(const sinew_laps *laps, sinew_transform *lap, uint32_t slot) {
    return lap + (size_t)slot * laps->skeleton->output_count;
}

// A simulated bone may itself carry the root motion. This moves it by whole cycles.
static void carry_row(const sinew_laps *laps, sinew_transform *row, int cycles) {
    for (uint32_t i = 0; i < laps->cycle->carrier_count; i++) {
        int32_t output = laps->skeleton->output_of[laps->cycle->carriers[i].node];
        if (output >= 0) sinew_cycle_carry(&laps->cycle->carriers[i], cycles, &row[output]);
    }
}

static double widest_angle(const sinew_transform *a, const sinew_transform *b, size_t count) {
    double widest = 0;
    for (size_t i = 0; i < count; i++)
        widest =
            fmax(widest, quat_angle_between(quat_load(a[i].rotation), quat_load(b[i].rotation)));
    return widest;
}

// Stretching bones and floating heads move without turning.
static bool translations_match(const sinew_transform *a, const sinew_transform *b, size_t count) {
    for (size_t i = 0; i < count; i++) {
        vec3 place = vec3_load(a[i].translation);
        if (vec3_distance(place, vec3_load(b[i].translation)) >
            SETTLED_SHIFT * vec3_length(place) + 1e-6)
            return false;
    }
    return true;
}

// The last row of `lap`, taken back one cycle.
static void copy_end(const sinew_laps *laps, sinew_transform *lap, sinew_transform *row) {
    memcpy(row, row_of(laps, lap, laps->slot_count - 1),
           laps->skeleton->output_count * sizeof *row);
    carry_row(laps, row, -1);
}

// The last lap began where the one before it ended. Fading from the last into the one before
// therefore ends in its own first pose, and at its own first speed.
static void blend_laps(sinew_laps *laps) {
    uint32_t last = laps->slot_count - 1, outputs = laps->skeleton->output_count;
    for (uint32_t slot = 1; slot <= last; slot++) {
        sinew_transform *row = row_of(laps, laps->current, slot);
        const sinew_transform *earlier = row_of(laps, laps->previous, slot);
        double share = smooth_step(0, last, slot);
        for (uint32_t i = 0; i < outputs; i++)
            row[i] = transform_blend(&row[i], &earlier[i], share);
    }
    copy_end(laps, laps->current, laps->previous);
    laps->seam = widest_angle(laps->previous, laps->current, outputs);
}

static bool has_settled(sinew_laps *laps) {
    if (laps->done < 2) return false;
    size_t count = (size_t)laps->slot_count * laps->skeleton->output_count;
    laps->difference = widest_angle(laps->current, laps->previous, count);
    if (laps->difference * DEGREES_PER_RADIAN < SETTLED_DEGREES &&
        translations_match(laps->current, laps->previous, count))
        return true;
    if (laps->done == 2 || laps->difference < laps->least_difference)
        laps->least_difference = laps->difference;
    double played = laps->done * laps->cycle->period;
    bool near_best = laps->difference <= NEAR_BEST_RATIO * laps->least_difference;
    return laps->done >= SINEW_MOST_LAPS ||
           (laps->done >= FEWEST_LAPS && played >= PATIENCE_SECONDS * (near_best ? 1 : 2));
}

bool sinew_laps_end(sinew_laps *laps) {
    for (uint32_t slot = 1; slot < laps->slot_count; slot++)
        carry_row(laps, row_of(laps, laps->current, slot), -(int)laps->done);
    laps->done++;
    if (has_settled(laps)) {
        blend_laps(laps);
        return true;
    }
    sinew_transform *ended = laps->current;
    laps->current = laps->previous;
    laps->previous = ended;
    copy_end(laps, ended, laps->current);
    return false;
}
