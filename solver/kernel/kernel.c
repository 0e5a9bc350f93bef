// Runs a job. This file is built once for each instruction set, with WIDTH, KERNEL and KERNEL_SIMD
// set; the headers beside it are its parts.
#include "solver/base/minmax.h"
#include "solver/kernel/skin.h"
#include "solver/kernel/store.h"
#include "solver/kernel/survey.h"
#include "solver/kernel/vrm.h"

static void add_pack(workspace *work, const lane_source *lanes, uint32_t count, bool in_place,
                     bump *memory) {
    pack *vector = &work->packs[work->pack_count++];
    open_lanes(&vector->strands, lanes, count, in_place, memory);
    load_pack(vector, memory, work->substeps);
    if (work->substeps) factor_mobility(vector);
}

// The strands of a block share one drift, since their ties and pairs must.
static void load_block(workspace *work, const job *given, bump *memory) {
    sinew_state *state = given->lanes->state;
    const uint32_t *members = state->rig->schedule + given->block->first;
    lane_source lanes[WIDTH];
    work->packs = BUMP(memory, pack, given->block->count / WIDTH + 1);
    work->seat_of = BUMP(memory, seat *, state->rig->strand_count);
    for (uint32_t i = 0, count = 0; i < given->block->count; i++) {
        work->seat_of[members[i]] = NULL;
        if (state->strands[members[i]].plan == PLAN_ADVANCE)
            lanes[count++] = (lane_source){state, members[i]};
        if (count < WIDTH && (count == 0 || i + 1 < given->block->count)) continue;
        add_pack(work, lanes, count, given->in_place, memory);
        count = 0;
    }
    FOR_PACKS (vector, work) vector->drift = spread3(work->packs->drift, 0);
}

static void run_strands(const job *given, bump *memory, unsigned disabled) {
    simulation *it = BUMP(memory, simulation, 1);
    workspace *work = &it->work;
    *work = (workspace){.substeps = given->steps,
                        .passes = given->lanes->state->rig->iterations,
                        .disabled = disabled,
                        .per_substep = 1 / (float)MAX(given->steps, 1),
                        .block = given->block};
    if (given->block) {
        load_block(work, given, memory);
    } else {
        work->packs = BUMP(memory, pack, 1);
        add_pack(work, given->lanes, given->count, given->in_place, memory);
    }
    if (given->steps) open_simulation(it, memory);
    for (uint32_t substep = 0; substep < given->steps; substep++) run_substep(it, substep);
    FOR_PACKS (vector, work) store_pack(vector, given->steps > 0);
    if (work->tie_count) close_ties(work);
}

static void run(const job *given, uint32_t count, const scratch *memory) {
    for (const job *end = given + count; given < end;) {
        bump room = open_scratch(memory);
        if (is_vrm_job(given))
            given += run_vrm(given, (uint32_t)(end - given), &room, memory->disabled);
        else
            run_strands(given++, &room, memory->disabled);
    }
}

static size_t strands_bytes(const job_extent *extent) {
    enum { MOST_ARRAYS = 26 }; // each is padded to a cache line
    size_t packs = extent->block_strands / WIDTH + 1;
    size_t rows = MAX(extent->longest, (size_t)extent->block_rows * (BLOCK_LANES / WIDTH)) + packs;
    size_t mixed = MIN((size_t)extent->longest * WIDTH, MAX(extent->longest, MOST_MIXED_SEGMENTS));
    size_t bars = MAX(mixed, extent->block_segments) + extent->ties;
    size_t joints = rows * WIDTH + 2 * (size_t)extent->self_bodies;
    size_t for_each_bar = sizeof(bar) + 1 + CONSTRAINTS_PER_BAR * sizeof(constraint) +
                          sizeof(mesh_watch) + sizeof(uint32_t);
    size_t for_each_pack = sizeof(pack) + sizeof(pack_bounds) + sizeof(pack *) +
                           WIDTH * (sizeof(seat) + sizeof(island)) + 2 * padded(1);
    return padded(
        sizeof(simulation) + leaf_cache_bytes(extent) + packs * for_each_pack +
        BLOCK_LANES * sizeof(island) + rows * (sizeof(row) + ROW_STATE_FLOATS * sizeof(float)) +
        joints * 4 * sizeof(float4) + bars * for_each_bar + batch_room(bars) * sizeof(pair_batch) +
        (extent->ties / WIDTH + 1) * sizeof(tie_bounds) + extent->strands * sizeof(seat *) +
        self_pairs_bytes(extent->self_bodies, extent->strands) + MOST_ARRAYS * padded(1));
}

static size_t scratch_bytes(const job_extent *extent) {
    return MAX(strands_bytes(extent), vrm_pack_bytes(extent));
}

const kernel KERNEL = {KERNEL_SIMD, WIDTH, scratch_bytes, run, survey, skin};
