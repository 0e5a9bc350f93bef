// The kernels of one instruction set. kernel/kernel.c is built once for each.
#ifndef SINEW_STEP_KERNEL_H
#define SINEW_STEP_KERNEL_H

#include "sinew/inspect.h"
#include "solver/step/state.h"

enum { MAX_WIDTH = BLOCK_LANES };

// Strands of several blocks share a job only up to this many segments, which bounds its memory.
enum { MOST_MIXED_SEGMENTS = 512 };

typedef struct {
    sinew_state *state;
    uint32_t strand;
} lane_source;

// One vector of lone strands, perhaps of several rigs; or a block that holds islands. All its
// strands have one kind of motion, and take the same number of substeps and passes.
typedef struct {
    lane_source lanes[MAX_WIDTH];
    uint32_t count;
    uint32_t steps;
    const block *block; // of the first lane's state; then the job is its strands that advance
    bool in_place;      // its lanes are those of an interleaved block, and no other job has any
    uint8_t together;   // the jobs from this one on that one call runs; 0 if an earlier one leads
} job;

// Jobs in `vrm` motion that take the same number of steps are quicker together.
enum { MOST_JOBS_TOGETHER = 4 };

static inline bool is_vrm_job(const job *work) {
    return work->lanes->state->rig->strands[work->lanes->strand].vrm;
}

typedef struct {
    char *memory; // aligned to 64
    size_t bytes;
    const job_extent *extent; // that it was taken for
    unsigned disabled;
} scratch;

// Parts of the solver that tests turn off, to show what each one does.
enum {
    WITHOUT_CULLING = 1 << 0,
    WITHOUT_MIDDLES = 1 << 1,
    WITHOUT_SEVERAL_CONTACTS = 1 << 2,
    WITHOUT_SWEEP = 1 << 3,
    WITHOUT_FOLD_GUARD = 1 << 4,
    WITHOUT_SMOOTHING = 1 << 5,
    WITHOUT_RECHECK = 1 << 6,
    WITHOUT_WARM_START = 1 << 7,
};

void sinew_team_disable(sinew_team *team, unsigned parts);

// Hears of each contact of a bone's volume, within its margin. `unit` is U, scaled.
typedef void contact_listener(void *context, const sinew_contact_view *contact, float unit);

// The most contacts that a segment or a tie has at once. It keeps the deepest.
enum { MAX_CONTACTS = 8 };

typedef struct kernel {
    sinew_simd simd;
    uint32_t width;
    size_t (*scratch_bytes)(const job_extent *extent);
    void (*run)(const job *first, uint32_t count, const scratch *memory);
    // Finds the contacts of a state as it stands, and changes nothing.
    void (*survey)(sinew_state *state, const scratch *memory, contact_listener *listen,
                   void *context);
    // `palette` has four columns for each of the mesh's joints.
    void (*skin)(const mesh *geometry, const float4 *palette, float4 *skinned);
} kernel;

// NULL if this machine lacks it.
const kernel *sinew_find_kernel(sinew_simd simd);

static inline const kernel *sinew_best_kernel(void) { return sinew_find_kernel(SINEW_SIMD_AUTO); }

#endif
