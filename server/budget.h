// Counts all memory that clients cause. Any thread may use it.
#ifndef SINEWD_BUDGET_H
#define SINEWD_BUDGET_H

#include "sinew/error.h"

#include <stdatomic.h>
#include <stddef.h>

// Allocations up to this size always succeed, so that a full daemon still takes rig.destroy. A
// connection has one request at a time once the budget is spent, which bounds the excess.
enum { BUDGET_SMALL_BYTES = 8192 };

typedef struct {
    size_t limit;
    atomic_size_t used, peak;
} budget;

size_t budget_left(const budget *account);

// For what outlives a request. It leaves an eighth free, so that the rigs that exist can be
// stepped.
size_t budget_left_to_keep(const budget *account);

// Each fails with SINEW_LIMIT_EXCEEDED.
bool budget_take(budget *account, size_t bytes, sinew_error *error);
bool budget_take_to_keep(budget *account, size_t bytes, sinew_error *error);

// For memory that is in use already.
void budget_force(budget *account, size_t bytes);

void budget_release(budget *account, size_t bytes);

// The error for a failed malloc. Returns false.
bool out_of_memory(sinew_error *error);

#endif
