// Disjoint sets (union-find) over an array in which each member starts as its own leader.
#ifndef SINEW_SETS_H
#define SINEW_SETS_H

#include <stdint.h>

static inline uint32_t set_leader(uint32_t *sets, uint32_t member) {
    while (sets[member] != member) member = sets[member] = sets[sets[member]];
    return member;
}

// The lowest member leads, whatever the order of joining.
static inline void join_sets(uint32_t *sets, uint32_t a, uint32_t b) {
    a = set_leader(sets, a);
    b = set_leader(sets, b);
    sets[a > b ? a : b] = a > b ? b : a;
}

#endif
