// Shares steps out among a team's threads.
#include "solver/base/minmax.h"
#include "solver/step/frame.h"
#include "solver/step/team.h"
#include "solver/step/world.h"

enum { BUNDLES = 512, BUNDLE_STRANDS = 32 };

// A guess in seconds, of what a frame costs with no chains.
#define FRAME_COST 1e-7f

static uint32_t frames_left(const sinew_step *step) {
    uint32_t left = step->frame_count - step->done;
    return step->slice ? MIN(step->slice, left) : left;
}

static float frame_cost(const sinew_step *step) {
    const sinew_state *state = step->state;
    float share = state->frame.kind == FRAME_RUNS ? MAX(state->clock.detail, 0.1f) : 0.03f;
    return FRAME_COST + state->rig->substep_cost * (float)state->rig->substeps * share;
}

// A bundle is a stretch of steps with enough strands to fill vectors. One thread takes it through
// all its frames, with no barrier and with its state in the cache.
typedef struct {
    sinew_team *team;
    sinew_step *const *steps;
    frame_stages stages;
    uint32_t count, starts[BUNDLES + 1];
    float total, heaviest, one_frame;
} bundles;

static void form_bundles(bundles *formed, uint32_t step_count) {
    formed->count = formed->starts[0] = 0;
    formed->total = formed->heaviest = formed->one_frame = 0;
    for (uint32_t at = 0; at < step_count && formed->count < BUNDLES;
         formed->starts[++formed->count] = at) {
        float cost = 0;
        for (uint32_t strands = 0; at < step_count && strands < BUNDLE_STRANDS; at++) {
            const sinew_step *step = formed->steps[at];
            float each = frame_cost(step) * (formed->stages & STAGE_WAVES ? 1 : 0.03f);
            strands += MAX(step->state->rig->strand_count, 1);
            cost += step->state->frame.cost =
                each * (formed->stages == WHOLE_FRAMES ? (float)frames_left(step) : 1);
            formed->one_frame += each;
        }
        formed->total += cost;
        formed->heaviest = MAX(formed->heaviest, cost);
    }
}

// The time of a run is put down to its steps by their estimated cost.
static void run_timed(const bundles *formed, worker *self, uint32_t first, uint32_t end) {
    sinew_team *team = formed->team;
    sinew_step *const *steps = formed->steps;
    float total = 1e-30f;
    for (uint32_t i = first; i < end; i++) total += steps[i]->state->frame.cost;
    double start = sinew_seconds();
    sinew_run_together(team, self, steps + first, end - first, formed->stages);
    double seconds = sinew_seconds() - start;
    for (uint32_t i = 1; !self && i < team->threads; i++) {
        seconds += team->workers[i].seconds;
        team->workers[i].seconds = 0;
    }
    for (uint32_t i = first; i < end; i++)
        steps[i]->seconds += seconds * (steps[i]->state->frame.cost / total);
}

static void run_bundle(void *context, uint32_t index, worker *self) {
    const bundles *formed = context;
    run_timed(formed, self, formed->starts[index], formed->starts[index + 1]);
}

static void run_stages(sinew_team *team, sinew_step *const *steps, uint32_t count,
                       frame_stages stages) {
    bundles formed;
    formed.team = team;
    formed.stages = stages;
    for (uint32_t done = 0; done < count; done += formed.starts[formed.count]) {
        formed.steps = steps + done;
        form_bundles(&formed, count - done);
        bool lopsided = formed.heaviest * (float)team->threads > 1.3f * formed.total;
        if (lopsided && stages & STAGE_WAVES &&
            formed.one_frame > 1.5f * WORTH_SHARING * (float)formed.count)
            run_timed(&formed, NULL, 0, formed.starts[formed.count]);
        else if (formed.total > WORTH_SHARING)
            sinew_share_out(team, formed.count, run_bundle, &formed);
        else
            for (uint32_t i = 0; i < formed.count; i++) run_bundle(&formed, i, team->workers);
    }
}

static bool reserve_all(sinew_team *team, sinew_step *const *steps, uint32_t count,
                        sinew_error *error) {
    for (uint32_t i = 0; i < count; i++)
        if ((i == 0 || steps[i]->state->rig != steps[i - 1]->state->rig) &&
            !sinew_team_reserve(team, steps[i]->state->rig, error))
            return false;
    return true;
}

// With no scratch memory to be had, each frame shows the animation and counts as a recovery.
static void show_animation(sinew_step *step) {
    for (uint32_t left = frames_left(step); left > 0; left--, step->done++) {
        sinew_copy_animation(step);
        if (step->penetration) step->penetration[step->done] = (sinew_penetration){0, NONE};
        step->recoveries += step->state->rig->strand_count;
    }
}

void sinew_team_step(sinew_team *team, sinew_step *const *steps, uint32_t count) {
    sinew_error ignored;
    if (reserve_all(team, steps, count, &ignored))
        run_stages(team, steps, count, WHOLE_FRAMES);
    else
        for (uint32_t i = 0; i < count; i++) show_animation(steps[i]);
}

static bool check_together(const sinew_world *world, sinew_step *const *steps, uint32_t count,
                           sinew_error *error) {
    for (uint32_t i = 0; i < count; i++) {
        if (steps[i]->state->world != world)
            return sinew_fail(error, SINEW_INVALID_PARAMS, "rigs[%u]: it is not in this world", i);
        if (steps[i]->dt != steps[0]->dt)
            return sinew_fail(error, SINEW_INVALID_PARAMS,
                              "rigs[%u].dt: %g, but the first rig's is %g", i, steps[i]->dt,
                              steps[0]->dt);
        if (frames_left(steps[i]) != frames_left(steps[0]))
            return sinew_fail(error, SINEW_INVALID_PARAMS,
                              "rigs[%u].pose: %u frames, but the first rig has %u", i,
                              frames_left(steps[i]), frames_left(steps[0]));
    }
    return true;
}

bool sinew_world_step(sinew_team *team, sinew_world *world, sinew_step *const *steps,
                      uint32_t count, sinew_error *error) {
    if (!check_together(world, steps, count, error) || !reserve_all(team, steps, count, error))
        return false;
    bool shares = false;
    for (uint32_t i = 0; i < count; i++) shares |= steps[i]->state->rig->shared_count > 0;
    if (!shares) run_stages(team, steps, count, WHOLE_FRAMES);
    for (uint32_t left = shares ? frames_left(steps[0]) : 0; left > 0; left--) {
        for (uint32_t i = 0; i < count; i++) steps[i]->state->frame.meets_neighbours = true;
        run_stages(team, steps, count, STAGE_BEGIN);
        sinew_world_gather(world);
        for (uint32_t i = 0; i < count; i++) sinew_heed_neighbours(steps[i]->state);
        run_stages(team, steps, count, STAGE_WAVES);
        run_stages(team, steps, count, STAGE_END);
    }
    return true;
}
