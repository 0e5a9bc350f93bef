// Seeded draws that are the same with any compiler. No call's arguments, and no operator's
// operands, may hold two draws: compilers order those otherwise.
#ifndef SINEW_TESTS_SEEDS_H
#define SINEW_TESTS_SEEDS_H

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

static inline double uniform(uint64_t *random, double low, double high) {
    *random = *random * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    uint64_t mixed = (*random ^ *random >> 32) * UINT64_C(0xd6e8feb86659fd93);
    return low + (high - low) * (double)(mixed >> 11) / 9007199254740992.0;
}

static inline uint32_t below(uint64_t *random, uint32_t count) {
    return (uint32_t)uniform(random, 0, count);
}

static inline bool chance(uint64_t *random, double share) { return uniform(random, 0, 1) < share; }

// SINEW_SEEDS=FIRST:COUNT replaces the usual ones.
static inline uint64_t first_seed(void) {
    const char *given = getenv("SINEW_SEEDS");
    return given ? strtoull(given, NULL, 10) : 0;
}

static inline uint64_t end_of_seeds(uint64_t usual_count) {
    char *rest = getenv("SINEW_SEEDS");
    uint64_t first = rest ? strtoull(rest, &rest, 10) : 0;
    return first + (rest && *rest ? strtoull(rest + 1, NULL, 10) : usual_count);
}

#define FOR_SEEDS(seed, usual_count, stride) \
    for (uint64_t seed = first_seed(); (seed) < end_of_seeds(usual_count); (seed) += (stride))

#endif
