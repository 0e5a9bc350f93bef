// The mobility against which constraints are solved.
//
// A strand's true mobility couples all its joints. Within a pass each joint is taken for a lone
// mass instead, so that any constraint can join any joints; the strands' true response follows the
// pass. That converges if the lone masses yield no less than the strand. Leaving out the lengths
// only makes a strand yield more, and gives a scalar matrix M with no negative entries. Then for
// any positive weights c, the diagonal (M c) / c bounds M, by Gershgorin's theorem. With each
// joint's weight taken from the constraints on it, the bound is exact for a lone sideways contact.
#ifndef SINEW_KERNEL_MOBILITY_H
#define SINEW_KERNEL_MOBILITY_H

#include "solver/kernel/scratch.h"

// Keeps the mobility of a joint with no constraint finite.
#define LEAST_LOAD 1e-5f

// Factors M, which lasts for the frame.
static void factor_mobility(pack *vector) {
    wfloat beyond = WIDE(0.0f);
    for (row *own = vector->rows + vector->strands.row_count; own-- > vector->rows;) {
        wfloat stiffness = own->forces.impedance;
        wfloat yield = only(own->live, 1.0f / (beyond + own->forces.inertia + stiffness));
        own->mobility.chain_yield = yield;
        own->mobility.chain_transfer = only(own->live, stiffness * yield);
        beyond = only(own->live, stiffness - stiffness * own->mobility.chain_transfer);
    }
}

// Writes the pack's records of moves, each with its joint's mobility as the fourth float.
static void share_mobility(pack *vector, float4 *moves) {
    wfloat carried = WIDE(0.0f);
    for (row *own = vector->rows + vector->strands.row_count; own-- > vector->rows;) {
        own->mobility.inverse = carried + lesser(own->mobility.load, 1.0f) + LEAST_LOAD;
        carried = own->mobility.inverse * own->mobility.chain_transfer;
    }
    wfloat yielded = WIDE(0.0f);
    store_records(moves, (quad){vector->rows[-1].move, yielded});
    FOR_ROWS (own, vector) {
        row_mobility *it = &own->mobility;
        wfloat weight = lesser(it->load, 1.0f) + LEAST_LOAD;
        yielded = it->chain_yield * it->inverse + it->chain_transfer * yielded;
        it->inverse = only(own->live, weight / yielded);
        store_records(moves += WIDTH, (quad){own->move, yielded / weight});
    }
}

#endif
