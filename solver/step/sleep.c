// A state whose input has not changed, and whose chains have stood still for a while, sleeps: it
// shows what it showed. Nothing in it changes meanwhile, so it wakes as if it had never slept.
#include "solver/step/frame.h"
#include "solver/step/surroundings.h"
#include "solver/step/world.h"

// Longer than any swing lingers at its turning point.
#define SECONDS_BEFORE_SLEEP 0.5f

// A pose is still if no bone that matters moves faster than this many L, or radians, a second. The
// state's liveliness then lasts this long, and fades over this much more.
#define STILL_SPEED 0.2f
#define LIVELY_SECONDS 1.0f
#define CALMING_SECONDS 0.5f

// Settling then sets in over this long.
#define SETTLING_SECONDS 3.0f

enum { TRANSFORM_WORDS = sizeof(sinew_transform) / sizeof(uint32_t), SAMPLED_BONES = 4 };

static bool has_gusts(const sinew_rig *rig) {
    for (uint32_t i = 0; i < rig->zone_count; i++)
        if (rig->zones[i].turbulence.gusty) return true;
    return rig->wind.gusty;
}

// A few bones near the root, which give away most moving characters for next to nothing.
static uint64_t hash_sample(const sinew_state *state) {
    const sinew_rig *rig = state->rig;
    uint64_t hash = HASH_START;
    for (uint32_t i = 0; i < rig->tracked_count && i < SAMPLED_BONES; i++)
        hash = sinew_hash_words(
            hash, local_transform(rig->skeleton, rig->tracked[i].bone, state->frame.pose),
            TRANSFORM_WORDS);
    return hash;
}

static uint64_t hash_input(const sinew_state *state) {
    const sinew_rig *world = sinew_world_rig(state);
    const uint64_t others[] = {
        state->rig->fingerprint,
        world && world->collider_count + world->zone_count + world->wind.blows ? world->fingerprint
                                                                               : 0,
        state->frame.substeps};
    uint64_t hash = sinew_hash_words(HASH_START, others, sizeof others / (sizeof(uint32_t)));
    hash = sinew_hash_words(hash, state->clock.origin,
                            sizeof state->clock.origin / (sizeof(uint32_t)));
    hash = sinew_hash_words(hash, state->pins,
                            state->clock.pin_count * sizeof(held_pin) / sizeof(uint32_t));
    return sinew_hash_words(hash, state->frame.pose,
                            (size_t)state->rig->info.pose_count * TRANSFORM_WORDS);
}

static bool input_repeats(sinew_state *state) {
    state_clock *clock = &state->clock;
    const sinew_rig *world = sinew_world_rig(state);
    uint64_t sample = hash_sample(state), before = clock->input_hash;
    bool may_repeat =
        sample == clock->sample_hash && !has_gusts(state->rig) && !(world && has_gusts(world));
    clock->sample_hash = sample;
    clock->input_hash = may_repeat ? hash_input(state) : 0;
    return may_repeat && clock->input_hash == before;
}

static void show_strand(sinew_state *state, uint32_t index) {
    const strand *def = &state->rig->strands[index];
    const segment *segments = state->rig->segments + def->first;
    for (uint32_t row = 0; row < def->count; row++) {
        quad shown = field4(SEGMENT_FIELD(state, def, row, shown), def->stride);
        memcpy(output_of(state, segments[row].output) + offsetof(sinew_transform, rotation), &shown,
               sizeof shown);
    }
    if (def->needs & (NEEDS_HEAD | NEEDS_STRETCH)) sinew_output_translations(state, index);
}

bool sinew_try_sleep(sinew_state *state, bool streams_meshes) {
    frame_plan *frame = &state->frame;
    frame->repeats = false;
    bool glanced = state->glanced;
    state->glanced = !frame->moves_on;
    if (!frame->moves_on) return false;
    frame->repeats = input_repeats(state) && !streams_meshes && frame->mark == SINEW_JUMP_NONE &&
                     frame->presence == 1;
    if (!frame->repeats) state->clock.calm_seconds = 0;
    if (state->clock.calm_seconds < SECONDS_BEFORE_SLEEP) return false;
    if (state->stale || glanced) sinew_refresh_places(state);
    return true;
}

// Any change wakes a state whose own input repeats. One that idles minds only what is not still.
static bool is_disturbed(sinew_state *state) {
    const frame_plan *frame = &state->frame;
    if (!frame->repeats)
        return frame->meets_neighbours && frame->kind == FRAME_RUNS && frame->moves_on &&
               frame->liveliness < 1 &&
               sinew_neighbours_move(state, STILL_SPEED * frame->seconds *
                                                state->rig->info.reference_length);
    uint64_t before = state->clock.neighbour_hash;
    state->clock.neighbour_hash = frame->meets_neighbours ? sinew_hash_neighbours(state) : 0;
    return state->clock.neighbour_hash != before;
}

void sinew_heed_neighbours(sinew_state *state) {
    if (!is_disturbed(state)) return;
    state->frame.repeats = false;
    sinew_wake(state);
    if (state->frame.kind == FRAME_SLEEPS) sinew_place_bones(state, 0);
    state->frame.liveliness = 1;
    state->frame.settling = 0;
    state->frame.kind = FRAME_RUNS;
}

void sinew_show_sleeper(sinew_state *state) {
    for (uint32_t i = 0; i < state->rig->strand_count; i++)
        if (is_shown(state, i)) show_strand(state, i);
}

static bool is_placement_still(const placement *it, float most, float furthest) {
    mat3 change = matrix_difference(load_columns(it->now), load_columns(it->before));
    float limit = most * most * it->size * it->size;
    return !it->jumped && square(change.x) <= limit && square(change.y) <= limit &&
           square(change.z) <= limit &&
           square(sub(load3(it->now + 12), load3(it->before + 12))) <= furthest * furthest;
}

// Of its own animation, which the output holds at this point.
static bool is_strand_still(const sinew_state *state, uint32_t index, float most) {
    const strand *def = &state->rig->strands[index];
    if (def->vrm || def->switched != STRAND_ON) return true;
    if (!state->strands[index].kept.anchored) return false;
    for (uint32_t row = 0; !state->frame.repeats && row < def->count; row++) {
        sinew_transform posed;
        memcpy(&posed, output_of(state, state->rig->segments[def->first + row].output),
               sizeof posed);
        quad now = quad_unit(load4(posed.rotation));
        quad before = field4(SEGMENT_FIELD(state, def, row, posed), def->stride);
        now = quad_times(now, quad_dot(now, before) < 0 ? -1.0f : 1.0f);
        if (square(sub(now.v, before.v)) + (now.w - before.w) * (now.w - before.w) >
            0.25f * most * most)
            return false;
    }
    return true;
}

static bool is_pose_still(const sinew_state *state) {
    const sinew_rig *rig = state->rig;
    float most = STILL_SPEED * state->frame.seconds;
    for (uint32_t i = 0; i < FIRST_BONE_PLACEMENT + rig->waves[1].first_tracked; i++)
        if (!is_placement_still(&state->placements[i], most, most * rig->info.reference_length))
            return false;
    for (uint32_t i = 0; i < rig->strand_count; i++)
        if (!is_strand_still(state, i, most)) return false;
    return true;
}

void sinew_note_stillness(sinew_state *state, bool streams_meshes) {
    double *still = &state->clock.still_seconds;
    const sinew_rig *world = sinew_world_rig(state);
    if (streams_meshes || has_gusts(state->rig) || (world && has_gusts(world)) ||
        (state->frame.moves_on && !is_pose_still(state)))
        *still = 0;
    state->frame.liveliness =
        clamp((LIVELY_SECONDS - (float)*still) / CALMING_SECONDS + 1, 0.0f, 1.0f);
    float beyond = ((float)*still - (LIVELY_SECONDS + CALMING_SECONDS)) / SETTLING_SECONDS;
    state->frame.settling = clamp(beyond, 0.0f, 1.0f) * clamp(beyond, 0.0f, 1.0f);
    if (state->frame.settling < 1) *still += state->frame.seconds;
}

void sinew_note_calm(sinew_state *state) {
    if (!state->frame.repeats) return;
    bool calm = sinew_can_refresh_shared(state);
    for (const strand_state *own = state->strands; own < state->strands + state->rig->strand_count;
         own++)
        calm &= own->plan == PLAN_PASS || (own->calm && !own->abandoned);
    state->clock.calm_seconds = calm ? state->clock.calm_seconds + state->frame.seconds : 0;
    // A restored state derives its places anew, so one that falls asleep must do the same.
    state->stale |= state->clock.calm_seconds >= SECONDS_BEFORE_SLEEP;
}
