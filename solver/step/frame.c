#include "solver/step/frame.h"

#include "solver/base/minmax.h"
#include "solver/step/deform.h"
#include "solver/step/world.h"

#define LONGEST_FRAME 0.5f

// The step of `vrm` motion is one of these. A longer frame gets its substeps for each, up to
// enough.
#define STEPS_PER_SECOND 60
#define ENOUGH_SUBSTEPS 4

// A violent frame gets up to this many times its substeps, so that in one of them no bone turns by
// more than this many radians, or goes further than this many L against another.
#define MOST_VIOLENCE 4.0f
#define VIOLENT_TURN 0.075f
#define VIOLENT_MOVE 0.3f

// A count of steps this near to a whole one is that one: 1/60 is no float.
#define STEP_SLACK 1e-4

// How long the physics takes to fade out or in, as `detail` goes to 0 or leaves it.
#define FADE_SECONDS 0.25f

static void plan_vrm_steps(sinew_state *state, double steps) {
    state_clock *clock = &state->clock;
    double whole = floor(steps + 0.5);
    bool in_step = whole >= 1 && fabs(steps - whole) < STEP_SLACK;
    if (in_step) steps = whole;
    double total = clock->vrm_leftover + steps, taken = floor(total + STEP_SLACK);
    clock->vrm_leftover = total - taken < STEP_SLACK && taken > 0 ? 0 : total - taken;
    // Frames that end on a step show it. Others lag one step, to have two to blend.
    if (steps > 0)
        clock->vrm_lag = in_step && clock->vrm_leftover == 0 ? 0 : 1 - clock->vrm_leftover;
    state->frame.vrm_steps = (uint32_t)taken;
    state->frame.vrm_leftover = (float)clock->vrm_leftover;
    state->frame.vrm_stride = taken > 0 ? (float)(1 / fmax(steps, STEP_SLACK)) : 0;
    state->frame.vrm_lag = (float)clock->vrm_lag;
}

static uint32_t wanted_substeps(const sinew_state *state) {
    return MAX((uint32_t)((float)state->rig->substeps * state->clock.detail + 0.999f), 1);
}

static void plan_time(sinew_state *state, float dt) {
    frame_plan *frame = &state->frame;
    frame->moves_on = dt > 0;
    frame->seconds = lesser(dt, LONGEST_FRAME) * state->rig->time_scale;
    // Anything shorter could not move a float, and its square is a denormal.
    if (frame->seconds < 1e-7f) frame->seconds = 0;
    double steps = (double)frame->seconds * STEPS_PER_SECOND;
    uint32_t wanted = wanted_substeps(state);
    frame->substeps =
        MAX(wanted, (uint32_t)(steps * MIN(wanted, ENOUGH_SUBSTEPS) + 1 - 10 * STEP_SLACK));
    frame->step_seconds = frame->seconds / (float)frame->substeps;
    plan_vrm_steps(state, steps);
    state->clock.time += frame->seconds;
}

// How many substeps the frame's fastest bone asks for.
static float substeps_for_motion(const sinew_state *state) {
    const sinew_rig *rig = state->rig;
    vec3 least = all3(FAR), most = all3(-FAR);
    float turn = 0;
    for (uint32_t i = 0; i < rig->waves[1].first_tracked; i++) {
        const placement *it = &state->placements[FIRST_BONE_PLACEMENT + i];
        if (it->jumped) continue;
        vec3 move = sub(load3(it->now + 12), load3(it->before + 12));
        turn = greater(square(spin_of(load3(it->arc))), turn);
        least = lesser3(least, move);
        most = greater3(most, move);
    }
    if (least.x > most.x) return 0;
    return greater(root(turn) / VIOLENT_TURN,
                   norm(sub(most, least)) / (VIOLENT_MOVE * rig->info.reference_length));
}

// One who asks for fewer substeps than enough wants speed, and gets no more.
static void allow_for_violence(sinew_state *state) {
    frame_plan *frame = &state->frame;
    if (!state->rig->collider_count || wanted_substeps(state) < ENOUGH_SUBSTEPS) return;
    float violence = substeps_for_motion(state) / (float)frame->substeps;
    if (!(violence > 1)) return;
    frame->substeps *= (uint32_t)ceilf(lesser(violence, MOST_VIOLENCE));
    frame->step_seconds = frame->seconds / (float)frame->substeps;
}

static void fade(sinew_state *state, float dt) {
    state_clock *clock = &state->clock;
    float change = clock->frame == 0 ? 1 : dt / FADE_SECONDS;
    float linear = clock->presence =
        clamp(clock->presence + (clock->detail > 0 ? change : -change), 0.0f, 1.0f);
    state->frame.presence = linear * linear * (3 - 2 * linear);
}

// Tells whether the frame brings vertices.
static bool take_meshes(const sinew_step *step) {
    const sinew_rig *rig = step->state->rig;
    bool streams = false;
    for (uint32_t i = 0; i < step->mesh_count; i++) {
        const sinew_mesh_frames *given = &step->meshes[i];
        if (step->done >= given->frame_count) continue;
        sinew_stream_mesh(step->state, &rig->colliders[sinew_find_mesh(rig, given->name)],
                          (const char *)given->vertices +
                              step->done * (given->size / given->frame_count));
        streams = true;
    }
    return streams;
}

void sinew_copy_animation(const sinew_step *step) {
    sinew_state *state = step->state;
    const sinew_rig *rig = state->rig;
    size_t frame = step->done, size = sizeof(sinew_transform);
    state->frame.pose = (const char *)step->pose + frame * rig->info.pose_count * size;
    if (rig->info.output_count)
        state->frame.transforms = (char *)step->transforms + frame * rig->info.output_count * size;
    for (const output_run *run = rig->runs; run < rig->runs + rig->run_count; run++)
        memcpy(output_of(state, run->output),
               local_transform(rig->skeleton, rig->info.outputs[run->output], state->frame.pose),
               run->count * size);
}

static void take_inputs(const sinew_step *step) {
    sinew_state *state = step->state;
    size_t frame = step->done;
    sinew_copy_animation(step);
    if (frame < step->origin_count)
        memcpy(state->clock.origin, step->origins + 3 * frame, sizeof state->clock.origin);
    state->frame.mark = frame == 0 ? step->teleport : SINEW_JUMP_NONE;
    state->frame.jumped = state->frame.repeats = false;
    if (frame == 0 && step->sets_pins) sinew_set_pins(state, step->pins, step->pin_count);
    if (frame == 0 && step->sets_detail) state->clock.detail = step->detail;
}

// When the physics comes back, it starts from the pose.
static void forget_motion(sinew_state *state) {
    const sinew_rig *rig = state->rig;
    for (uint32_t i = 0; i < rig->strand_count; i++) {
        sinew_forget_strand(state, i);
        state->strands[i].plan = PLAN_PASS;
    }
    memset(state->impulse_counts + rig->segment_count, 0, rig->tie_count);
    sinew_wake(state);
    if (rig->shared_count) return;
    for (uint32_t i = 0; i < FIRST_BONE_PLACEMENT + rig->tracked_count; i++)
        state->placements[i].has_past = false;
    for (uint32_t i = 0; i < rig->mesh_count; i++) state->meshes[i].has_past = false;
    state->stale = true;
}

// Other rigs still meet the shared colliders of one whose physics is skipped.
static bool places_bones(const sinew_state *state) {
    return state->frame.kind == FRAME_RUNS ||
           (state->frame.kind == FRAME_SKIPPED && state->rig->shared_count);
}

void sinew_begin_frame(const sinew_step *step) {
    sinew_state *state = step->state;
    frame_plan *frame = &state->frame;
    bool was_present = state->clock.presence > 0, streams = take_meshes(step);
    take_inputs(step);
    plan_time(state, step->dt);
    fade(state, step->dt);
    if (state->clock.presence == 0 && was_present) forget_motion(state);
    frame->kind = state->clock.presence == 0        ? FRAME_SKIPPED
                  : sinew_try_sleep(state, streams) ? FRAME_SLEEPS
                                                    : FRAME_RUNS;
    if (places_bones(state)) sinew_place_bones(state, 0);
    if (frame->kind == FRAME_RUNS) {
        sinew_note_stillness(state, streams);
        allow_for_violence(state);
    }
    if (frame->meets_neighbours)
        sinew_share_obstacles(state);
    else
        sinew_heed_neighbours(state);
}

void sinew_begin_wave(sinew_state *state, uint32_t wave_index) {
    const sinew_rig *rig = state->rig;
    if (wave_index > 0) sinew_place_bones(state, wave_index);
    const wave *own = &rig->waves[wave_index];
    sinew_plan_strands(state, rig->schedule + own[0].first_scheduled,
                       own[1].first_scheduled - own[0].first_scheduled);
    if (state->frame.jumped) sinew_carry_ties(state, wave_index);
}

void sinew_end_frame(sinew_step *step) {
    sinew_state *state = step->state;
    if (places_bones(state)) sinew_commit_places(state);
    if (state->frame.kind == FRAME_RUNS) sinew_note_calm(state);
    if (state->frame.kind == FRAME_SLEEPS) sinew_show_sleeper(state);
    if (state->frame.moves_on) sinew_commit_pins(state);
    step->teleports += state->frame.jumped;
    if (atomic_load_explicit(&state->recoveries, memory_order_relaxed))
        step->recoveries += atomic_exchange(&state->recoveries, 0);
    state->frame.meets_neighbours = false;
    state->clock.frame++;
    step->done++;
}
