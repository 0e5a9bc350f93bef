// Packs the strands of several steps into jobs, frame by frame and wave by wave.
#include "solver/base/minmax.h"
#include "solver/step/frame.h"
#include "solver/step/team.h"

// Reading the clock costs as much as a light job, so only some frames are timed.
enum { OPEN_JOBS = 4, TIMED_EVERY = 64 };

// A vector that still has free lanes, for one kind of job.
typedef struct {
    job work;
    uint32_t kind, segments;
} open_job;

typedef struct {
    sinew_team *team;
    worker *self;
    job *queue; // the team's; or, on one thread, `held`
    uint32_t queued, leader;
    open_job open[OPEN_JOBS];
    job held[MOST_JOBS_TOGETHER];
} packer;

static uint32_t strands_of(const job *work) {
    return work->block ? work->block->count : work->count;
}

static void note_seconds(const job *work, float each) {
    sinew_state *first = work->lanes[0].state;
    for (uint32_t i = 0; i < strands_of(work); i++) {
        lane_source lane = work->block
                               ? (lane_source){first, first->rig->schedule[work->block->first + i]}
                               : work->lanes[i];
        strand_state *own = &lane.state->strands[lane.strand];
        if (own->plan == PLAN_ADVANCE) own->solve_seconds = each;
    }
}

static void run_jobs(const sinew_team *team, const job *first, worker *self) {
    const job *end = first + first->together;
    uint32_t strands = 0, widest = 0;
    for (const job *work = first; work < end; work++) {
        strands += strands_of(work);
        widest = MAX(widest, strands_of(work));
    }
    const kernel *code = widest <= team->narrow->width ? team->narrow : team->kernel;
    if (first->lanes->state->clock.frame % TIMED_EVERY > 1 || first->steps == 0) {
        code->run(first, first->together, &self->memory);
        return;
    }
    double start = sinew_seconds();
    code->run(first, first->together, &self->memory);
    float each = (float)(sinew_seconds() - start) / (float)strands;
    for (const job *work = first; work < end; work++) note_seconds(work, each);
}

static void run_queued(void *context, uint32_t index, worker *self) {
    sinew_team *team = context;
    if (team->jobs[index].together == 0) return;
    double start = sinew_seconds();
    run_jobs(team, &team->jobs[index], self);
    if (self != team->workers) self->seconds += sinew_seconds() - start;
}

static void drain(packer *pack) {
    if (pack->self)
        run_jobs(pack->team, pack->queue, pack->self);
    else
        sinew_share_out(pack->team, pack->queued, run_queued, pack->team);
    pack->queued = 0;
}

static bool joins_leader(const packer *pack, const job *work) {
    const job *first = &pack->queue[pack->leader];
    return pack->queued && first->together < MOST_JOBS_TOGETHER && first->steps == work->steps &&
           is_vrm_job(first) && is_vrm_job(work);
}

static void submit(packer *pack, const job *work) {
    if (!joins_leader(pack, work)) {
        if (pack->queued > (pack->self ? 0 : QUEUED_JOBS - MOST_JOBS_TOGETHER)) drain(pack);
        pack->leader = pack->queued;
    }
    pack->queue[pack->queued] = *work;
    pack->queue[pack->queued++].together = 0;
    pack->queue[pack->leader].together++;
}

static void close_job(packer *pack, open_job *open) {
    if (open->work.count) submit(pack, &open->work);
    open->work.count = open->segments = 0;
}

static uint32_t steps_of(const sinew_state *state, const strand *def) {
    return def->vrm ? state->frame.vrm_steps : state->frame.substeps;
}

// Puts a strand in a vector with others of its kind, of any rig.
static void enlist_lane(packer *pack, lane_source lane) {
    const sinew_rig *rig = lane.state->rig;
    const strand *def = &rig->strands[lane.strand];
    bool advances = lane.state->strands[lane.strand].plan == PLAN_ADVANCE;
    uint32_t steps = advances ? steps_of(lane.state, def) : 0;
    uint32_t kind = steps << 8 | (def->vrm ? 0 : rig->iterations) | 1U << 31;
    open_job *open = pack->open, *last = pack->open + OPEN_JOBS - 1;
    while (open < last && open->kind != kind) open++;
    if (open->kind != kind) {
        for (open = pack->open; open < last && open->work.count;) open++;
        close_job(pack, open);
        open->kind = kind;
    }
    if (open->segments + def->count > MOST_MIXED_SEGMENTS) close_job(pack, open);
    open->work.steps = steps;
    open->work.lanes[open->work.count++] = lane;
    open->segments += def->count;
    if (open->work.count == pack->team->kernel->width) close_job(pack, open);
}

// Lone strands are a job for each vector of them.
static void submit_vectors(packer *pack, sinew_state *state, const block *own, uint32_t steps) {
    job work;
    work.block = NULL;
    work.steps = steps;
    work.in_place = true;
    for (uint32_t first = 0; first < own->count; first += work.count) {
        work.count = MIN(own->count - first, pack->team->kernel->width);
        for (uint32_t i = 0; i < work.count; i++)
            work.lanes[i] = (lane_source){state, state->rig->schedule[own->first + first + i]};
        submit(pack, &work);
    }
}

static void enlist_block(packer *pack, sinew_state *state, const block *own) {
    const uint32_t *members = state->rig->schedule + own->first;
    uint32_t advancing = 0, steps = steps_of(state, &state->rig->strands[*members]);
    for (uint32_t i = 0; i < own->count; i++)
        advancing += state->strands[members[i]].plan == PLAN_ADVANCE;
    bool has_islands = own->tie_count || own->self_collides;
    bool in_place = !own->loose && advancing == own->count;
    if (has_islands && advancing)
        submit(pack, &(job){{{state, *members}}, 1, steps, own, in_place, 0});
    else if (in_place)
        submit_vectors(pack, state, own, steps);
    for (uint32_t i = 0; !in_place && i < own->count; i++) {
        strand_plan plan = state->strands[members[i]].plan;
        if (plan != PLAN_PASS && !(has_islands && plan == PLAN_ADVANCE))
            enlist_lane(pack, (lane_source){state, members[i]});
    }
}

static void note_deepest(void *context, const sinew_contact_view *contact, float unit_length) {
    sinew_penetration *deepest = context;
    float depth = contact->depth / unit_length;
    bool ties = depth == deepest->depth && (int32_t)contact->bone < deepest->bone;
    if (depth > deepest->depth || ties)
        *deepest = (sinew_penetration){depth, (int32_t)contact->bone};
}

static void measure(const packer *pack, const sinew_step *step) {
    sinew_penetration *deepest = &step->penetration[step->done];
    *deepest = (sinew_penetration){0, NONE};
    if (step->state->frame.kind == FRAME_SKIPPED) return;
    pack->team->kernel->survey(step->state,
                               &(pack->self ? pack->self : pack->team->workers)->memory,
                               note_deepest, deepest);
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
        const sinew_rig *rig = state->rig;
        if (!has_frame(steps[i], frame) || state->frame.kind != FRAME_RUNS ||
            wave_index > rig->wave_count)
            continue;
        sinew_begin_wave(state, wave_index);
        for (uint32_t at = rig->waves[wave_index].first_block;
             at < rig->waves[wave_index + 1].first_block; at++)
            enlist_block(pack, state, &rig->blocks[at]);
        ran = true;
    }
    for (int slot = 0; slot < OPEN_JOBS; slot++) close_job(pack, &pack->open[slot]);
    if (pack->queued) drain(pack);
    return ran;
}

// False if no step had that frame.
static bool run_frame(packer *pack, sinew_step *const *steps, uint32_t count, uint32_t frame,
                      frame_stages stages) {
    bool ran = false;
    for (uint32_t i = 0; i < count; i++) {
        if (!has_frame(steps[i], frame)) continue;
        steps[i]->state->frame.code = pack->team->kernel;
        if (stages & STAGE_BEGIN) sinew_begin_frame(steps[i]);
        ran = true;
    }
    if (!ran) return false;
    for (uint32_t wave_index = 0;
         stages & STAGE_WAVES && run_wave(pack, steps, count, frame, wave_index);)
        wave_index++;
    for (uint32_t i = 0; i < count; i++) {
        if (!has_frame(steps[i], frame)) continue;
        if (stages & STAGE_WAVES && steps[i]->penetration) measure(pack, steps[i]);
        if (stages & STAGE_END) sinew_end_frame(steps[i]);
    }
    return true;
}

void sinew_run_together(sinew_team *team, worker *self, sinew_step *const *steps, uint32_t count,
                        frame_stages stages) {
    packer pack;
    pack.team = team;
    pack.self = self;
    pack.queue = self ? pack.held : team->jobs;
    pack.queued = pack.leader = 0;
    for (open_job *open = pack.open; open < pack.open + OPEN_JOBS; open++) {
        open->kind = open->segments = open->work.count = 0;
        open->work.block = NULL;
        open->work.in_place = false;
    }
    for (uint32_t frame = 0;
         run_frame(&pack, steps, count, frame, stages) && stages == WHOLE_FRAMES;)
        frame++;
}
