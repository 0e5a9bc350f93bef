// The threads, and their scratch memory.
#include "solver/step/team.h"

#include "solver/base/minmax.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

#ifdef _OPENMP
#include <omp.h>
#endif

enum { MAX_THREADS = 1024 };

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
#ifndef _OPENMP
    threads = 1;
#endif
    sinew_team *team = calloc(1, sizeof *team);
    if (team) {
        *team = (sinew_team){.threads = threads,
                             .kernel = found,
                             .narrow = simd == SINEW_SIMD_AUTO && found->simd == SINEW_SIMD_AVX512
                                           ? sinew_find_kernel(SINEW_SIMD_AVX2)
                                           : found,
                             .workers = calloc(threads, sizeof(worker)),
                             .jobs = threads > 1 ? calloc(QUEUED_JOBS, sizeof(job)) : NULL};
        if (team->workers && (team->jobs || threads == 1)) return team;
    }
    sinew_team_destroy(team);
    sinew_fail(error, SINEW_LIMIT_EXCEEDED, "out of memory for a team");
    return NULL;
}

void sinew_team_destroy(sinew_team *team) {
    if (!team) return;
    free(team->scratch_block);
    free(team->workers);
    free(team->jobs);
    free(team);
}

sinew_simd sinew_team_simd(const sinew_team *team) { return team->kernel->simd; }

size_t sinew_team_bytes(const sinew_team *team) {
    return sizeof *team + (team->jobs ? QUEUED_JOBS * sizeof(job) : 0) +
           team->threads * (sizeof(worker) + team->workers->memory.bytes);
}

void sinew_team_disable(sinew_team *team, unsigned parts) {
    for (uint32_t i = 0; i < team->threads; i++) team->workers[i].memory.disabled = parts;
}

// A vector may pair one rig's longest strand with another's colliders, so each count is the most of
// any rig.
bool sinew_team_reserve(sinew_team *team, const sinew_rig *rig, sinew_error *error) {
    uint32_t counts[sizeof(job_extent) / sizeof(uint32_t)], wanted[sizeof counts / sizeof *counts];
    memcpy(counts, &team->reserved, sizeof counts);
    memcpy(wanted, &rig->extent, sizeof wanted);
    for (size_t i = 0; i < sizeof counts / sizeof *counts; i++)
        wanted[i] = MAX(wanted[i], counts[i]);
    if (team->scratch_block && memcmp(wanted, counts, sizeof counts) == 0) return true;
    job_extent extent;
    memcpy(&extent, wanted, sizeof extent);
    size_t bytes = MAX(team->kernel->scratch_bytes(&extent), team->narrow->scratch_bytes(&extent));
    if (bytes > team->workers->memory.bytes) {
        char *taken = bytes < SIZE_MAX / 2 / team->threads
                          ? malloc(bytes * team->threads + CACHE_LINE)
                          : NULL;
        if (!taken)
            return sinew_fail(error, SINEW_LIMIT_EXCEEDED, "out of memory for %zu bytes a thread",
                              bytes);
        free(team->scratch_block);
        team->scratch_block = taken;
        for (uint32_t i = 0; i < team->threads; i++) {
            team->workers[i].memory.memory = taken + -(uintptr_t)taken % CACHE_LINE + i * bytes;
            team->workers[i].memory.bytes = bytes;
            team->workers[i].memory.extent = &team->reserved;
        }
    }
    team->reserved = extent;
    return true;
}

// On Windows, omp_get_wtime counts in milliseconds.
double sinew_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

#ifdef _OPENMP
// The others are mostly within one job of done. Waiting passively, the caller would go to sleep at
// the barrier, and take longer than that to wake.
static void await_others(atomic_int *finished, int others) {
    double deadline = sinew_seconds() + WORTH_SHARING / 2;
    while (atomic_load_explicit(finished, memory_order_relaxed) < others &&
           sinew_seconds() < deadline)
        continue;
}
#endif

void sinew_share_out(sinew_team *team, uint32_t count,
                     void (*work)(void *context, uint32_t index, worker *self), void *context) {
    if (count < 2 || team->threads == 1) {
        for (uint32_t i = 0; i < count; i++) work(context, i, team->workers);
        return;
    }
#ifdef _OPENMP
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
#endif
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
