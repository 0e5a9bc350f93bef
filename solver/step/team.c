// The threads, and how steps are shared out among them.
#include "solver/step/team.h"

#include <stdlib.h>
#include <time.h>

#ifdef _OPENMP
#include <omp.h>
#else
#pragma GCC diagnostic ignored "-Wunknown-pragmas"
#define omp_get_thread_num() 0
#define omp_get_num_threads() 1
#endif

#ifdef _WIN32
#define aligned_alloc(alignment, size) _aligned_malloc(size, alignment)
#define aligned_free _aligned_free
#else
#define aligned_free free
#endif

enum { MAX_THREADS = 1024, BUNDLES = 512, BUNDLE_STRANDS = 32 };

// Waking the team costs about this many seconds, so less work than that stays on the caller.
#define WORTH_SHARING 100e-6f

sinew_team *sinew_team_create(uint32_t threads, sinew_simd simd, sinew_error *error) {
    const kernel *found = sinew_find_kernel(simd);
    if (!found || threads < 1 || threads > MAX_THREADS) {
        if (found)
            sinew_fail(error, SINEW_INVALID_PARAMS, "threads: %u; allowed is 1 to %d", threads,
                       MAX_THREADS);
        else
            sinew_fail(error, SINEW_INVALID_PARAMS, "simd: this machine lacks %s",
                       sinew_simd_name(simd) ? sinew_simd_name(simd) : "it");
        return NULL;
    }
    sinew_team *team = calloc(1, sizeof *team);
    worker *workers = aligned_alloc(_Alignof(worker), threads * sizeof *workers);
    if (!team || !workers) {
        free(team);
        aligned_free(workers);
        sinew_fail(error, SINEW_LIMIT_EXCEEDED, "out of memory for a team");
        return NULL;
    }
    for (uint32_t i = 0; i < threads; i++) workers[i] = (worker){0};
    team->threads = threads;
    team->kernel = found;
    team->workers = workers;
    return team;
}

void sinew_team_destroy(sinew_team *team) {
    if (!team) return;
    aligned_free(team->workers[0].memory.memory);
    aligned_free(team->workers);
    free(team);
}

sinew_simd sinew_team_simd(const sinew_team *team) { return team->kernel->simd; }
size_t sinew_team_bytes(const sinew_team *team) {
    return sizeof *team + team->threads * team->scratch_bytes;
}
double sinew_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

void sinew_team_disable(sinew_team *team, unsigned parts) {
    for (uint32_t i = 0; i < team->threads; i++) team->workers[i].memory.disabled = parts;
}

static uint32_t larger(uint32_t a, uint32_t b) { return a > b ? a : b; }

bool sinew_team_reserve(sinew_team *team, const sinew_rig *rig, sinew_error *error) {
    // A vector may pair one rig's longest strand with another's colliders.
    job_extent mixed = {.longest = larger(team->mixed.longest, rig->extent.longest),
                        .colliders = larger(team->mixed.colliders, rig->extent.colliders),
                        .meshes = larger(team->mixed.meshes, rig->extent.meshes)};
    size_t bytes = team->kernel->scratch_bytes(&rig->extent),
           shared = team->kernel->scratch_bytes(&mixed);
    if (shared > bytes) bytes = shared;
    if (bytes > team->scratch_bytes) {
        char *memory = aligned_alloc(64, bytes * team->threads);
        if (!memory)
            return sinew_fail(error, SINEW_LIMIT_EXCEEDED, "out of memory for %zu bytes a thread",
                              bytes);
        aligned_free(team->workers[0].memory.memory);
        for (uint32_t i = 0; i < team->threads; i++)
            team->workers[i].memory.memory = memory + i * bytes;
        team->scratch_bytes = bytes;
    }
    team->mixed = mixed;
    return true;
}

// The others are mostly within one job of done. Waiting passively, the caller would go to sleep at
// the barrier, and take longer than that to wake.
static void await_others(atomic_int *finished, int others) {
    double deadline = sinew_seconds() + WORTH_SHARING / 2;
    while (atomic_load_explicit(finished, memory_order_relaxed) < others &&
           sinew_seconds() < deadline)
        continue;
}

void sinew_share_out(sinew_team *team, uint32_t count,
                     void (*work)(void *context, uint32_t index, worker *self), void *context) {
    if (count < 2 || team->threads == 1) {
        for (uint32_t i = 0; i < count; i++) work(context, i, team->workers);
        return;
    }
    atomic_int finished = 0;
#pragma omp parallel num_threads((int)team->threads)
    {
#pragma omp for schedule(dynamic) nowait
        for (uint32_t i = 0; i < count; i++) work(context, i, &team->workers[omp_get_thread_num()]);
        if (omp_get_thread_num() == 0)
            await_others(&finished, omp_get_num_threads() - 1);
        else
            atomic_fetch_add_explicit(&finished, 1, memory_order_relaxed);
    }
}

typedef struct {
    void (*work)(void *context, uint32_t index);
    void *context;
} plain_work;

static void run_plain(void *context, uint32_t index, worker *self) {
    (void)self;
    const plain_work *plain = context;
    plain->work(plain->context, index);
}

void sinew_team_for(sinew_team *team, uint32_t count, void (*work)(void *context, uint32_t index),
                    void *context) {
    sinew_share_out(team, count, run_plain, &(plain_work){work, context});
}

static float frame_cost(const sinew_step *step) {
    const sinew_rig *rig = step->state->rig;
    return 1e-7f + rig->substep_cost * (float)rig->substeps;
}

static float step_cost(const sinew_step *step) {
    uint32_t left = step->frame_count - step->done;
    return frame_cost(step) * (float)(step->slice && step->slice < left ? step->slice : left);
}

// A bundle is a stretch of steps with enough strands to fill vectors. One thread takes it through
// all its frames, with no barrier and with its state in the cache.
typedef struct {
    sinew_team *team;
    sinew_step *const *steps;
    uint32_t count, starts[BUNDLES + 1];
    float total, heaviest, one_frame;
} bundles;

static void form_bundles(bundles *formed, uint32_t step_count) {
    uint32_t at = 0;
    for (; at < step_count && formed->count < BUNDLES; formed->starts[++formed->count] = at) {
        float cost = 0;
        for (uint32_t strands = 0; at < step_count && strands < BUNDLE_STRANDS; at++) {
            strands += larger(formed->steps[at]->state->rig->strand_count, 1);
            cost += step_cost(formed->steps[at]);
            formed->one_frame += frame_cost(formed->steps[at]);
        }
        formed->total += cost;
        if (cost > formed->heaviest) formed->heaviest = cost;
    }
}

// The time of a run is put down to its steps by their estimated cost.
static void run_timed(sinew_team *team, worker *self, sinew_step *const *steps, uint32_t count) {
    float total = 1e-30f;
    for (uint32_t i = 0; i < count; i++) total += steps[i]->state->frame.cost = step_cost(steps[i]);
    double start = sinew_seconds();
    sinew_run_together(team, self, steps, count);
    double seconds = sinew_seconds() - start;
    for (uint32_t i = 1; !self && i < team->threads; i++) {
        seconds += team->workers[i].seconds;
        team->workers[i].seconds = 0;
    }
    for (uint32_t i = 0; i < count; i++)
        steps[i]->seconds += seconds * (steps[i]->state->frame.cost / total);
}

static void run_bundle(void *context, uint32_t index, worker *self) {
    const bundles *formed = context;
    run_timed(formed->team, self, formed->steps + formed->starts[index],
              formed->starts[index + 1] - formed->starts[index]);
}

void sinew_team_step(sinew_team *team, sinew_step *const *steps, uint32_t count) {
    while (count) {
        bundles formed;
        formed.team = team;
        formed.steps = steps;
        formed.count = formed.starts[0] = 0;
        formed.total = formed.heaviest = formed.one_frame = 0;
        form_bundles(&formed, count);
        uint32_t taken = formed.starts[formed.count];
        bool lopsided = formed.heaviest * (float)team->threads > 1.3f * formed.total;
        if (lopsided && formed.one_frame > 1.5f * WORTH_SHARING * (float)formed.count)
            run_timed(team, NULL, steps, taken);
        else if (formed.total > WORTH_SHARING)
            sinew_share_out(team, formed.count, run_bundle, &formed);
        else
            for (uint32_t i = 0; i < formed.count; i++) run_bundle(&formed, i, team->workers);
        steps += taken;
        count -= taken;
    }
}
