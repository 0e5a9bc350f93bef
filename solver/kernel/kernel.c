// Runs a job. This file is built once for each instruction set, with WIDTH, KERNEL and KERNEL_SIMD
// set; the headers beside it are its parts.
#include "solver/kernel/load.h"
#include "solver/kernel/self.h"
#include "solver/kernel/survey.h"
#include "solver/kernel/ties.h"
#include "solver/kernel/vrm.h"

static moment moment_of(uint32_t substep, uint32_t substeps) {
    float left = (float)(substeps - substep);
    return (moment){WIDE(left / (float)substeps), WIDE((left - 1) / (float)substeps)};
}

static void begin_substep(pack *vector, uint32_t substep, moment now) {
    move_freely(vector, now);
    move_scene(&vector->around, substep);
    search_rows(vector);
    for (uint32_t i = vector->first_contact; i < vector->end_contact; i++)
        prepare_contacts(&vector->rows[i].contacts);
    if (vector->needs & NEEDS_LIMITS) prepare_limits(vector, now);
}

// Gives the lanes that need another pass.
static wmask run_pass(pack *vector, wmask lanes, moment now, pass_kind kind) {
    wmask unsettled = vector->needs & NEEDS_LIMITS ? push_limits(vector, lanes, now) : NO_LANES;
    return vector->end_contact ? unsettled | push_contacts(vector, lanes, kind) : unsettled;
}

static void end_substep(pack *vector, moment now) {
    if (vector->end_contact && !(vector->around.disabled & WITHOUT_SMOOTHING))
        smooth_kinks(vector, now);
    finish(vector, now);
    rebound(vector);
    vector->nudged = false;
    FOR_ROWS(own, vector) own->coast = own->move;
}

static pass_kind kind_of_pass(uint32_t pass, uint32_t passes) {
    return pass + 1 == passes ? PASS_LAST : PASS_EARLY;
}

static void run_strands(pack *vector, bump *memory, uint32_t substeps, unsigned disabled) {
    uint32_t passes = vector->lanes[0].state->rig->iterations;
    load_pack(vector, memory, substeps, disabled);
    for (uint32_t substep = 0; substep < substeps; substep++) {
        moment now = moment_of(substep, substeps);
        begin_substep(vector, substep, now);
        wmask lanes = vector->live;
        for (uint32_t pass = 0; pass < passes && any(lanes); pass++)
            lanes = run_pass(vector, lanes, now, kind_of_pass(pass, passes));
        end_substep(vector, now);
    }
    store_pack(vector, substeps > 0);
}

static void load_island(crowd *all, bump *memory, uint32_t substeps, unsigned disabled) {
    const uint32_t *members = all->state->rig->schedule + all->def->first;
    all->packs = BUMP(memory, pack, all->def->count / WIDTH + 1);
    lane_source lanes[WIDTH];
    for (uint32_t i = 0, count = 0; i < all->def->count; i++) {
        if (all->state->strands[members[i]].plan == PLAN_ADVANCE)
            lanes[count++] = (lane_source){all->state, members[i]};
        if (count < WIDTH && (count == 0 || i + 1 < all->def->count)) continue;
        pack *vector = &all->packs[all->pack_count++];
        open_pack(vector, lanes, count);
        load_pack(vector, memory, substeps, disabled);
        count = 0;
    }
    all->step_seconds = WIDE(all->state->frame.step_seconds);
    seat_packs(all, memory);
    share_joints(all, SHARE_STARTS);
}

// Overlap that the passes left between strands, or under bridges, is removed without adding speed.
static void lift_island(const crowd *all, weave *cloth, const throng *them) {
    share_joints(all, SHARE_MOVES);
    bool under_bridges = measure_bridges(cloth), between = solve_self(all, them, SELF_MEASURE);
    if (!under_bridges && !between) return;
    share_joints(all, SHARE_NO_MOVES);
    solve_self(all, them, SELF_LIFT);
    lift_bridges(cloth);
    take_impulses(all, SHARE_NO_MOVES);
}

static void run_island(const job *work, bump *memory, unsigned disabled) {
    crowd all = {.state = work->lanes[0].state, .def = work->island};
    weave cloth;
    throng them;
    load_island(&all, memory, work->steps, disabled);
    open_weave(&all, &cloth, memory);
    open_throng(&all, &them, memory);
    pack *end = all.packs + all.pack_count;
    uint32_t passes = all.state->rig->iterations;
    for (uint32_t substep = 0; substep < work->steps; substep++) {
        moment now = moment_of(substep, work->steps);
        for (pack *vector = all.packs; vector < end; vector++) begin_substep(vector, substep, now);
        share_joints(&all, SHARE_STARTS);
        prepare_ties(&all, &cloth, substep);
        find_touching(&them, &cloth.around);
        for (uint32_t pass = 0; pass < passes; pass++) {
            pass_kind kind = kind_of_pass(pass, passes);
            if (pass > 0) share_joints(&all, SHARE_MOVES);
            bool touched = solve_self(&all, &them, SELF_PUSH), tied = push_ties(&cloth, kind);
            if (touched || tied) take_impulses(&all, SHARE_MOVES);
            for (pack *vector = all.packs; vector < end; vector++)
                run_pass(vector, vector->live, now, kind);
        }
        lift_island(&all, &cloth, &them);
        for (pack *vector = all.packs; vector < end; vector++) end_substep(vector, now);
    }
    for (pack *vector = all.packs; vector < end; vector++) store_pack(vector, true);
}

static void run(const job *work, const scratch *memory) {
    bump room = {memory->memory};
    if (work->island) {
        run_island(work, &room, memory->disabled);
        return;
    }
    pack *vector = BUMP(&room, pack, 1);
    open_pack(vector, work->lanes, work->count);
    if (((const strand *)vector->def[0])->vrm)
        run_vrm(vector, &room, work->steps, memory->disabled);
    else
        run_strands(vector, &room, work->steps, memory->disabled);
}

_Static_assert(sizeof(vrm_row) <= sizeof(row), "scratch_bytes counts only the larger kind of row");

// An island's strands are sorted by length, so its vectors waste less than one longest strand.
static size_t scratch_bytes(const job_extent *extent) {
    size_t packs = extent->island_strands / WIDTH + 1;
    size_t rows = extent->longest + extent->island_segments / WIDTH + packs + 1;
    size_t batches = extent->ties ? extent->ties / WIDTH + extent->tie_runs + 1 : 0;
    size_t joints = extent->island_strands ? rows * WIDTH : 0;
    size_t scene_bytes = padded(extent->colliders * sizeof(obstacle));
    return packs * (padded(sizeof(pack)) + scene_bytes) + scene_bytes +
           rows * (padded(sizeof(row)) + watch_bytes(extent)) +
           batches * (padded(sizeof(tie_batch)) + watch_bytes(extent)) +
           padded((joints + 2) * sizeof(joint)) + 64 + padded(extent->strands * sizeof(seat)) +
           throng_bytes(extent, joints);
}

const kernel KERNEL = {KERNEL_SIMD, WIDTH, scratch_bytes, run, survey};
