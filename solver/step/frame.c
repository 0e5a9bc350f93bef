#include "solver/step/frame.h"

#include "solver/step/obstacle.h"

#define LONGEST_FRAME 0.5f

// The longest substep, and the only step of `vrm` motion, is one of these.
#define STEPS_PER_SECOND 60

// A count of steps this near to a whole one is that one: 1/60 is no float.
#define STEP_SLACK 1e-4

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

static void plan_gusts(sinew_state *state) {
    const sinew_rig *rig = state->rig;
    double middle = state->clock.time + 0.5 * state->frame.seconds;
    for (int i = 0; i < GUSTS; i++) {
        double turns = rig->gusts[i].phase + rig->gusts[i].hertz * middle;
        state->frame.gust_phases[i][0] = (float)(turns - floor(turns));
    }
}

static void plan_time(sinew_state *state, float dt) {
    frame_plan *frame = &state->frame;
    frame->moves_on = dt > 0;
    frame->seconds = lesser(dt, LONGEST_FRAME) * state->rig->time_scale;
    // Anything shorter could not move a float, and its square is a denormal.
    if (frame->seconds < 1e-7f) frame->seconds = 0;
    double steps = (double)frame->seconds * STEPS_PER_SECOND;
    uint32_t least = (uint32_t)(steps + 1 - STEP_SLACK);
    frame->substeps = least > state->rig->substeps ? least : state->rig->substeps;
    frame->step_seconds = frame->seconds / (float)frame->substeps;
    plan_vrm_steps(state, steps);
    if (square(load3(state->rig->gusts[0].amplitude)) > 0) plan_gusts(state);
    state->clock.time += frame->seconds;
}

static void take_inputs(const sinew_step *step) {
    sinew_state *state = step->state;
    const sinew_rig *rig = state->rig;
    size_t frame = step->done, size = sizeof(sinew_transform);
    state->frame.pose = (const char *)step->pose + frame * rig->info.pose_count * size;
    if (rig->info.output_count)
        state->frame.transforms = (char *)step->transforms + frame * rig->info.output_count * size;
    if (frame < step->origin_count)
        memcpy(state->clock.origin, step->origins + 3 * frame, sizeof state->clock.origin);
    for (const sinew_mesh_frames *given = step->meshes;
         given && given < step->meshes + step->mesh_count; given++)
        if (frame < given->frame_count)
            sinew_stream_mesh(state, &rig->colliders[sinew_find_mesh(rig, given->name)],
                              (const char *)given->vertices +
                                  frame * (given->size / given->frame_count));
}

void sinew_begin_frame(const sinew_step *step) {
    sinew_state *state = step->state;
    const sinew_rig *rig = state->rig;
    take_inputs(step);
    plan_time(state, step->dt);
    state->frame.jumped = state->stale = false;
    // The output starts as the animation; kernels write only what they change.
    for (const output_run *run = rig->runs; run < rig->runs + rig->run_count; run++)
        memcpy(output_of(state, run->output),
               local_transform(rig->skeleton, rig->info.outputs[run->output], state->frame.pose),
               run->count * sizeof(sinew_transform));
}

// Takes a strand along with its parent, as it is.
static void carry(sinew_state *state, uint32_t index) {
    const strand *def = &state->rig->strands[index];
    const placement *parent = &state->placements[def->parent];
    if (memcmp((const char *)parent->before, (const char *)parent->now, sizeof parent->animated) ==
        0)
        return;
    mat3 change = product(load_columns(parent->now), inverse(load_columns(parent->before)));
    strand_memory *kept = &state->strands[index].kept;
    if (def->head_floats != 0) {
        store3(kept->head_offset, apply(change, load3(kept->head_offset)));
        store3(kept->head_velocity, apply(change, load3(kept->head_velocity)));
    }
    for (uint32_t i = def->first; i < def->first + def->count; i++) {
        segment_state *own = &state->segments[i];
        store3(own->edge, apply(change, load3(own->edge)));
        store3(own->velocity, apply(change, load3(own->velocity)));
        store3(own->target, apply(change, load3(own->target)));
    }
}

static bool has_jumped(const sinew_state *state, const strand *def, vec3 travel) {
    const placement *parent = &state->placements[def->parent];
    float most = state->rig->jump_distance * parent->size, rest = def->rest_parent_size;
    return parent->turned || state->placements[def->center].jumped ||
           !(square(travel) * rest * rest <= most * most);
}

static strand_plan plan_running(sinew_state *state, uint32_t index, point anchor) {
    const strand *def = &state->rig->strands[index];
    strand_state *own = &state->strands[index];
    if (!state->frame.moves_on) return PLAN_SHOW;
    point before = load_point(own->kept.anchor);
    bool jumped = has_jumped(state, def, offset_from(anchor, before));
    bool rides = jumped || def->switched == STRAND_MUTED || state->frame.seconds == 0;
    state->frame.jumped |= jumped;
    if (jumped && state->rig->teleport_mode == SINEW_TELEPORT_RESET)
        sinew_forget_strand(state, index);
    else if (rides)
        carry(state, index);
    store3(own->anchor_before, offset_from(rides ? anchor : before, load_point(state->clock.base)));
    own->swept = !rides;
    own->kept.anchored = true;
    store_point(own->kept.anchor, anchor);
    return rides ? PLAN_HOLD : PLAN_ADVANCE;
}

static strand_plan plan_strand(sinew_state *state, uint32_t index) {
    const sinew_rig *rig = state->rig;
    const strand *def = &rig->strands[index];
    const placement *parent = &state->placements[def->parent];
    strand_state *own = &state->strands[index];
    float translation[3];
    memcpy(translation, output_of(state, rig->segments[def->first].output), sizeof translation);
    point anchor = place(placed_now(parent), translation);
    if (def->switched == STRAND_OFF || parent->flat || !isfinite(anchor.x + anchor.y + anchor.z)) {
        if (own->kept.anchored && state->frame.moves_on) sinew_forget_strand(state, index);
        return PLAN_PASS;
    }
    vec3 now = offset_from(anchor, load_point(state->clock.base));
    store3(own->anchor_now, now);
    store3(own->anchor_before, now);
    own->swept = 0;
    own->abandoned = false;
    if (own->kept.anchored) {
        strand_plan plan = plan_running(state, index, anchor);
        return def->switched == STRAND_MUTED ? PLAN_PASS : plan;
    }
    if (def->switched == STRAND_MUTED) return PLAN_PASS;
    own->kept.anchored = true;
    store_point(own->kept.anchor, anchor);
    return state->frame.seconds > 0 ? PLAN_ADVANCE : PLAN_HOLD;
}

void sinew_begin_wave(sinew_state *state, uint32_t wave_index) {
    const sinew_rig *rig = state->rig;
    sinew_place_bones(state, wave_index);
    const wave *own = &rig->waves[wave_index];
    for (uint32_t at = own[0].first_scheduled; at < own[1].first_scheduled; at++)
        state->strands[rig->schedule[at]].plan = plan_strand(state, rig->schedule[at]);
}

void sinew_end_frame(sinew_step *step) {
    sinew_state *state = step->state;
    sinew_commit_places(state);
    step->teleports += state->frame.jumped;
    if (atomic_load_explicit(&state->recoveries, memory_order_relaxed))
        step->recoveries += atomic_exchange(&state->recoveries, 0);
    state->clock.frame++;
    step->done++;
}
