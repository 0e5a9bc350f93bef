// Packs the strands of several steps into jobs, frame by frame and wave by wave.
#include "solver/step/frame.h"
#include "solver/step/team.h"

// Reading the clock costs as much as a light job, so only some frames are timed.
enum { OPEN_JOBS = 4, TIMED_EVERY = 16 };

typedef struct {
    sinew_team *team;
    worker *self;
    uint32_t queued;
    // Vectors that still have free lanes, each for one kind of job.
    job open[OPEN_JOBS];
    uint32_t kinds[OPEN_JOBS];
} packer;

static void run_job(const kernel *code, const job *work, worker *self) {
    sinew_state *first = work->lanes[0].state;
    if (first->clock.frame % TIMED_EVERY > 1 || work->steps == 0) {
        code->run(work, &self->memory);
        return;
    }
    double start = sinew_seconds();
    code->run(work, &self->memory);
    uint32_t count = work->island ? work->island->count : work->count;
    float each = (float)(sinew_seconds() - start) / (float)count;
    for (uint32_t i = 0; i < count; i++) {
        lane_source lane = work->island
                               ? (lane_source){first, first->rig->schedule[work->island->first + i]}
                               : work->lanes[i];
        strand_state *own = &lane.state->strands[lane.strand];
        if (own->plan == PLAN_ADVANCE) own->solve_seconds = each;
    }
}

static void run_queued(void *context, uint32_t index, worker *self) {
    sinew_team *team = context;
    double start = sinew_seconds();
    run_job(team->kernel, &team->jobs[index], self);
    if (self != team->workers) self->seconds += sinew_seconds() - start;
}

static void drain(packer *pack) {
    sinew_share_out(pack->team, pack->queued, run_queued, pack->team);
    pack->queued = 0;
}

static void submit(packer *pack, job *work) {
    if (pack->self) {
        run_job(pack->team->kernel, work, pack->self);
    } else {
        pack->team->jobs[pack->queued++] = *work;
        if (pack->queued == QUEUED_JOBS) drain(pack);
    }
    work->count = 0;
}

static void enlist(packer *pack, lane_source lane, uint32_t steps, uint32_t kind) {
    uint32_t slot = 0;
    while (slot < OPEN_JOBS && pack->kinds[slot] != kind) slot++;
    if (slot == OPEN_JOBS) {
        slot = 0;
        while (slot + 1 < OPEN_JOBS && pack->open[slot].count) slot++;
        if (pack->open[slot].count) submit(pack, &pack->open[slot]);
        pack->kinds[slot] = kind;
    }
    job *work = &pack->open[slot];
    work->steps = steps;
    work->lanes[work->count++] = lane;
    if (work->count == pack->team->kernel->width) submit(pack, work);
}

static void enlist_wave(packer *pack, sinew_state *state, uint32_t wave_index) {
    const sinew_rig *rig = state->rig;
    int32_t last_island = NONE;
    for (uint32_t at = rig->waves[wave_index].first_scheduled;
         at < rig->waves[wave_index + 1].first_scheduled; at++) {
        lane_source lane = {state, rig->schedule[at]};
        const strand *def = &rig->strands[lane.strand];
        strand_plan plan = state->strands[lane.strand].plan;
        if (plan == PLAN_PASS) continue;
        uint32_t steps = plan != PLAN_ADVANCE ? 0
                         : def->vrm           ? state->frame.vrm_steps
                                              : state->frame.substeps;
        if (def->island == NONE || plan != PLAN_ADVANCE) {
            enlist(pack, lane, steps, steps << 8 | (def->vrm ? 0 : rig->iterations) | 1U << 31);
        } else if (def->island != last_island) {
            last_island = def->island;
            submit(pack, &(job){.lanes = {lane},
                                .count = 1,
                                .steps = steps,
                                .island = &rig->islands[def->island]});
        }
    }
}

static void note_deepest(void *context, const sinew_contact_view *contact, float unit_length) {
    sinew_penetration *deepest = context;
    float depth = contact->depth / unit_length;
    bool ties = depth == deepest->depth && (int32_t)contact->bone < deepest->bone;
    if (depth > deepest->depth || ties)
        *deepest = (sinew_penetration){depth, (int32_t)contact->bone};
}

static void end_frame(packer *pack, sinew_step *step) {
    if (step->penetration) {
        sinew_penetration *deepest = &step->penetration[step->done];
        *deepest = (sinew_penetration){0, NONE};
        pack->team->kernel->survey(step->state,
                                   &(pack->self ? pack->self : pack->team->workers)->memory,
                                   note_deepest, deepest);
    }
    sinew_end_frame(step);
}

static bool has_frame(const sinew_step *step, uint32_t frame) {
    return step->done < step->frame_count && (step->slice == 0 || frame < step->slice);
}

// False if no step had that wave.
static bool run_wave(packer *pack, sinew_step *const *steps, uint32_t count, uint32_t frame,
                     uint32_t wave_index) {
    bool ran = false;
    for (uint32_t i = 0; i < count; i++) {
        sinew_state *state = steps[i]->state;
        if (!has_frame(steps[i], frame) || wave_index > state->rig->wave_count) continue;
        if (wave_index == 0) sinew_begin_frame(steps[i]);
        sinew_begin_wave(state, wave_index);
        enlist_wave(pack, state, wave_index);
        ran = true;
    }
    for (int slot = 0; slot < OPEN_JOBS; slot++)
        if (pack->open[slot].count) submit(pack, &pack->open[slot]);
    if (pack->queued) drain(pack);
    return ran;
}

void sinew_run_together(sinew_team *team, worker *self, sinew_step *const *steps, uint32_t count) {
    packer pack = {.team = team, .self = self};
    for (uint32_t frame = 0; run_wave(&pack, steps, count, frame, 0); frame++) {
        for (uint32_t wave_index = 1; run_wave(&pack, steps, count, frame, wave_index);)
            wave_index++;
        for (uint32_t i = 0; i < count; i++)
            if (has_frame(steps[i], frame)) end_frame(&pack, steps[i]);
    }
}
